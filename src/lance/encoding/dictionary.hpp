// Numbers distinct values in order of first appearance.
#pragma once

#include "lance/schema.hpp"

namespace lakeferry::lance {

// Values of up to 63 bytes are compared as a few machine words, without a branch on their length.
class Dictionary {
 public:
  // `width` is 0 for variable-width values, else 8 or 16.
  explicit Dictionary(size_t width, size_t expected_entries = 0);

  // Writes each value's number to `keys`.
  void Encode(const Values& values, uint32_t* keys);

  const Column& Entries() const { return entries_; }

 private:
  template <size_t kWords>
  void EncodeFixed(const Values& values, uint32_t* keys);
  void EncodeIntegers(const Values& values, uint32_t* keys);
  void PlaceWindow(const Values& integers);
  template <size_t kWords>
  void EncodeShort(const Values& values, uint32_t* keys);
  void EncodeLong(const Values& values, uint32_t* keys);

  template <size_t kWords, bool kVariable>
  uint32_t FindOrInsert(const Values& values, size_t index);
  uint32_t Insert(size_t slot, std::string_view value);
  const uint64_t* AddWords(std::string_view value);
  void Rebuild(size_t words_per_entry);
  size_t SlotOf(uint64_t hash) const { return hash >> shift_; }

  Column entries_;
  size_t expected_entries_;
  size_t words_per_entry_ = 0;  // 0 once a value has been too long for words.
  Buffer<uint64_t> words_;
  Buffer<uint32_t> slots_;  // Open addressing. An entry's number, or kEmptySlot.
  unsigned shift_ = 0;

  // Integers that lie close together are found without hashing: this has the known key of each from `window_start_`
  // on, then an entry that stays empty for all others, then one for zero, which is what a NULL holds.
  Buffer<uint32_t> window_;
  uint64_t window_start_ = 0;
};

// The bytes of a page's dictionary buffer. Fixed-width entries are widened to `stored_width`.
void SerializeDictionary(const Values& entries, size_t stored_width, size_t offset_width, ByteBuffer& out);

// Fails when the key type of a dictionary field cannot number that many entries.
void CheckKeysFit(const Field& field, size_t entries);

// Adds unsigned integers in `width` bytes each.
template <typename Integers>
void AppendNarrowed(const Integers& integers, size_t width, ByteBuffer& out) {
  char* next = out.Extend(integers.size() * width);
  for (const uint64_t integer : integers) {
    StoreAt(next, integer);
    next += width;
  }
}

// Adds count + 1 offsets of `offset_width` bytes, the first of them `first`.
void AppendRebasedOffsets(const Values& values, size_t first, size_t offset_width, ByteBuffer& out);

}  // namespace lakeferry::lance
