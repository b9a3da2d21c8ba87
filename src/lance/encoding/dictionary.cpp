#include "lance/encoding/dictionary.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "base/error.hpp"
#include "lance/encoding/kernels.hpp"

namespace lakeferry::lance {
namespace {

// Without this bit it is the number of the first entry, which any value can be compared with.
constexpr uint32_t kEmptySlot = 1U << 31;
constexpr size_t kMaxWords = 8;
constexpr size_t kMaxWordBytes = kMaxWords * sizeof(uint64_t);
constexpr std::array<uint64_t, kMaxWords> kMultipliers = {0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f, 0x165667b19e3779f9,
                                                          0xd6e8feb86659fd93, 0x85ebca77c2b2ae63, 0x27d4eb2f165667c5,
                                                          0xbf58476d1ce4e5b9, 0x94d049bb133111eb};

// Loading from kMaxWordBytes - n gives a mask for the first n bytes.
constexpr auto kMaskWindow = [] {
  std::array<uint8_t, 2 * kMaxWordBytes> window{};
  std::fill_n(window.begin(), kMaxWordBytes, 0xff);
  return window;
}();

template <size_t kWords>
using Words = std::array<uint64_t, kWords>;

// A word of the value padded with zeros. A variable-width value has its length in the last byte of its last word.
[[gnu::always_inline]] inline uint64_t WordOf(std::string_view value, size_t word, bool holds_length) {
  const uint64_t mask = Load<uint64_t>(&kMaskWindow[kMaxWordBytes - value.size() + 8 * word]);
  return (Load<uint64_t>(value.data() + 8 * word) & mask) | (holds_length ? uint64_t{value.size()} << 56 : 0);
}

template <size_t kWords, bool kVariable>
[[gnu::always_inline]] inline Words<kWords> WordsAt(const Values& values, size_t index) {
  const size_t start = kVariable ? values.offsets[index] : index * sizeof(Words<kWords>);
  const size_t length = kVariable ? values.offsets[index + 1] - start : sizeof(Words<kWords>);
  Words<kWords> words;
  for (size_t word = 0; word < kWords; ++word) {
    words[word] = WordOf({values.data + start, length}, word, kVariable && word + 1 == kWords);
  }
  return words;
}

template <size_t kWords>
[[gnu::always_inline]] inline bool Differ(const Words<kWords>& words, const uint64_t* others) {
  uint64_t difference = 0;
  for (size_t word = 0; word < kWords; ++word) {
    difference |= others[word] ^ words[word];
  }
  return difference != 0;
}

[[gnu::always_inline]] inline uint64_t HashWords(const uint64_t* words, size_t count) {
  uint64_t sum = words[0];
  for (size_t word = 1; word < count; ++word) {
    sum += words[word] * kMultipliers[word];
  }
  return (sum ^ (sum >> 32)) * kMultipliers[0];
}

// Small tables are kept sparse, because a collision costs a mispredicted branch on every later hit.
size_t SlotsFor(size_t entries) {
  return std::bit_ceil(std::max(std::clamp<size_t>(entries * 32, 1024, 16384), entries * 4));
}

// Each of these counts has a loop of its own.
size_t WordsFor(size_t bytes) {
  for (const size_t words : {1, 2, 3, 5, 8}) {
    if (bytes <= words * sizeof(uint64_t)) {
      return words;
    }
  }
  return 0;
}

}  // namespace

Dictionary::Dictionary(size_t width, size_t expected_entries)
    : entries_(width == 0 ? Column::Kind::kVariable : Column::Kind::kFixed, width),
      expected_entries_(expected_entries) {
  Rebuild(WordsFor(std::max<size_t>(width, 1)));
}

void Dictionary::Encode(const Values& values, uint32_t* keys) {
  const bool variable = values.IsVariable();
  if (variable && words_per_entry_ != 0) {
    const size_t needed = WordsFor(LongestValue(values) + 1);
    if (needed == 0 || needed > words_per_entry_) {
      Rebuild(needed);
    }
  }
  switch (words_per_entry_) {
    case 1:
      return variable ? EncodeShort<1>(values, keys) : EncodeIntegers(values, keys);
    case 2:
      return variable ? EncodeShort<2>(values, keys) : EncodeFixed<2>(values, keys);
    case 3:
      return EncodeShort<3>(values, keys);
    case 5:
      return EncodeShort<5>(values, keys);
    case kMaxWords:
      return EncodeShort<kMaxWords>(values, keys);
    default:
      return EncodeLong(values, keys);
  }
}

template <size_t kWords>
void Dictionary::EncodeShort(const Values& source, uint32_t* __restrict keys) {
  const Values values = source;
  for (size_t index = 0; index < values.count; ++index) {
    keys[index] = FindOrInsert<kWords, true>(values, index);
  }
}

void Dictionary::PlaceWindow(const Values& integers) {
  constexpr uint64_t kMaxWindow = 1 << 17;
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
  for (size_t index = 0; index < integers.count; ++index) {
    const auto value = Load<int64_t>(integers.data + index * sizeof(int64_t));
    lowest = value != 0 ? std::min(lowest, value) : lowest;
    highest = value != 0 ? std::max(highest, value) : highest;
  }
  const uint64_t span = static_cast<uint64_t>(highest) - static_cast<uint64_t>(lowest);
  if (lowest <= highest && span < std::min(kMaxWindow, 16 * expected_entries_ + 4 * integers.count)) {
    const uint64_t margin = span / 4 + 16;
    window_start_ = static_cast<uint64_t>(lowest) - margin;
    window_.Fill(span + 2 * margin + 2, kEmptySlot);
  }
}

void Dictionary::EncodeIntegers(const Values& source, uint32_t* __restrict keys) {
  const Values values = source;
  if (entries_.length == 0) {
    PlaceWindow(values);
  }
  if (window_.empty()) {
    return EncodeFixed<1>(values, keys);
  }
  const uint64_t start = window_start_;
  const size_t outside = window_.size() - 2;
  uint32_t* const window = window_.data();
  size_t strays = 0;
  for (size_t index = 0; index < values.count; ++index) {
    const auto value = Load<uint64_t>(values.data + index * sizeof(uint64_t));
    size_t place = std::min(value - start, outside);
    asm("" : "+r"(place));  // Keeps the choice below free of a branch, which NULLs would mispredict.
    place = value == 0 ? outside + 1 : place;
    uint32_t key = window[place];
    if (key == kEmptySlot) [[unlikely]] {
      key = FindOrInsert<1, false>(values, index);
      place == outside ? ++strays : window[place] = key;
    }
    keys[index] = key;
  }
  if (strays > values.count / 8) {
    window_.Clear();
  }
}

// A first pass finds the values that lie in their own slot. It has no branch, so its cache misses overlap.
template <size_t kWords>
void Dictionary::EncodeFixed(const Values& source, uint32_t* __restrict keys) {
  constexpr size_t kRoundValues = 256;
  const Values values = source;
  for (size_t first = 0; first < values.count; first += kRoundValues) {
    if (entries_.length == 0) {
      FindOrInsert<kWords, false>(values, 0);
    }
    uint32_t missed[kRoundValues];
    size_t misses = 0;
    for (size_t index = first, end = std::min(first + kRoundValues, values.count); index < end; ++index) {
      const auto words = WordsAt<kWords, false>(values, index);
      const uint32_t key = slots_[SlotOf(HashWords(words.data(), kWords))] & ~kEmptySlot;
      keys[index] = key;
      missed[misses] = static_cast<uint32_t>(index);
      misses += Differ(words, &words_[key * kWords]) ? 1 : 0;
    }
    for (const uint32_t index : std::span(missed, misses)) {
      keys[index] = FindOrInsert<kWords, false>(values, index);
    }
  }
}

template <size_t kWords, bool kVariable>
[[gnu::always_inline]] inline uint32_t Dictionary::FindOrInsert(const Values& values, size_t index) {
  const auto words = WordsAt<kWords, kVariable>(values, index);
  size_t slot = SlotOf(HashWords(words.data(), kWords));
  for (; slots_[slot] != kEmptySlot; slot = (slot + 1) & (slots_.size() - 1)) {
    if (!Differ(words, &words_[slots_[slot] * kWords])) [[likely]] {
      return slots_[slot];
    }
  }
  return Insert(slot, values[index]);
}

void Dictionary::EncodeLong(const Values& values, uint32_t* keys) {
  for (size_t index = 0; index < values.count; ++index) {
    const std::string_view value = values[index];
    const Values known{entries_.values.data(), entries_.offsets.data()};
    size_t slot = SlotOf(XXH3_64bits(value.data(), value.size()));
    while (slots_[slot] != kEmptySlot && known[slots_[slot]] != value) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    keys[index] = slots_[slot] != kEmptySlot ? slots_[slot] : Insert(slot, value);
  }
}

[[gnu::noinline]] uint32_t Dictionary::Insert(size_t slot, std::string_view value) {
  const auto key = static_cast<uint32_t>(entries_.length);
  slots_[slot] = key;
  entries_.AppendValue(value);
  AddWords(value);
  if (SlotsFor(entries_.length) > slots_.size()) {
    Rebuild(words_per_entry_);
  }
  return key;
}

const uint64_t* Dictionary::AddWords(std::string_view value) {
  uint64_t* words = words_.Extend(words_per_entry_);
  for (size_t word = 0; word < words_per_entry_; ++word) {
    words[word] = WordOf(value, word, entries_.kind == Column::Kind::kVariable && word + 1 == words_per_entry_);
  }
  return words;
}

void Dictionary::Rebuild(size_t words_per_entry) {
  words_per_entry_ = words_per_entry;
  words_.Clear();
  slots_.Clear();
  slots_.Fill(SlotsFor(std::max(entries_.length, expected_entries_)), kEmptySlot);
  shift_ = 64 - std::countr_zero(slots_.size());
  const Values entries = entries_.AllValues();
  for (uint32_t key = 0; key < entries.count; ++key) {
    const std::string_view value = entries[key];
    const uint64_t* words = AddWords(value);
    size_t slot =
        SlotOf(words_per_entry == 0 ? XXH3_64bits(value.data(), value.size()) : HashWords(words, words_per_entry));
    while (slots_[slot] != kEmptySlot) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    slots_[slot] = key;
  }
}

void CheckKeysFit(const Field& field, size_t entries) {
  const DataType type = field.Type();
  const size_t key_bits = type.width * 8 - (type.has_signed_keys ? 1 : 0);
  if (std::cmp_greater(std::bit_width(entries - 1), key_bits)) {
    Fail(ErrorKind::kInvalidInput,
         "The column '{}' has more distinct values than its type {} can number; write it to a string column",
         field.name, field.logical_type);
  }
}

void AppendRebasedOffsets(const Values& values, size_t first, size_t offset_width, ByteBuffer& out) {
  const auto write = [&, offsets = values.offsets, count = values.count]<typename Offset>(Offset shift) {
    char* __restrict target = out.Extend((count + 1) * sizeof(Offset));
    for (size_t index = 0; index <= count; ++index) {
      StoreAt<Offset>(target + index * sizeof(Offset), offsets[index] + shift);
    }
  };
  const uint64_t shift = first - values.offsets[0];
  offset_width == sizeof(uint32_t) ? write(static_cast<uint32_t>(shift)) : write(shift);
}

void SerializeDictionary(const Values& entries, size_t stored_width, size_t offset_width, ByteBuffer& out) {
  if (!entries.IsVariable()) {
    stored_width == entries.width ? out.Append(entries.Bytes())
                                  : WidenTo128(entries, out.Extend(entries.count * stored_width));
    return;
  }
  // The header is two integers as wide as the offsets: that width in bits, and where the bytes start.
  for (const uint64_t word : {offset_width * 8, (entries.count + 3) * offset_width}) {
    out.Append(reinterpret_cast<const char*>(&word), offset_width);
  }
  AppendRebasedOffsets(entries, 0, offset_width, out);
  out.Append(entries.Bytes());
}

}  // namespace lakeferry::lance
