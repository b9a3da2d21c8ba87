#include "sql/copy_lance/string_converter.hpp"

#include "base/error.hpp"
#include "sql/copy_lance/repeat_finder.hpp"

namespace lakeferry::sql {
namespace {

using duckdb::string_t;

static_assert(sizeof(string_t) == sizeof(RepeatFinder::Handle));

class StringConverter final : public Converter {
 public:
  StringConverter(size_t max_bytes, std::string path) : max_bytes_(max_bytes), path_(std::move(path)) {}

  void Append(duckdb::Vector& vector, size_t size, const Selection& selection, Column& out) const override {
    const VectorRows source(vector, size, selection);
    const Selection rows = source.Positions();
    const uint8_t* valid = source.AddTo(out);
    const auto* strings = source.Data<string_t>();
    const auto copy = [&](auto at) {
      if (valid == nullptr) {
        Add(at, [](size_t /*index*/) { return UINT64_MAX; }, rows, out);
      } else {
        Add(at, [valid](size_t index) { return uint64_t{0} - valid[index]; }, rows, out);
      }
    };
    if (rows.indices == nullptr) {
      copy([first = strings + rows.first](size_t index) { return reinterpret_cast<const char*>(first + index); });
    } else {
      copy([strings, indices = rows.indices](size_t index) {
        return reinterpret_cast<const char*>(strings + indices[index]);
      });
    }
  }

 private:
  static constexpr size_t kInlinedAt = sizeof(uint32_t);
  static constexpr size_t kPointerAt = sizeof(uint64_t);
  static constexpr size_t kMemoryPage = 4096;
  static constexpr size_t kRoundStrings = 512;
  static constexpr size_t kMinRowsPerEntry = 4;

  // `mask_of` is zero for a NULL. A column stays keyed only as long as all its rows repeat themselves.
  void Add(auto at, auto mask_of, const Selection& rows, Column& out) const {
    const size_t count = rows.count;
    // A NULL of the struct above is not tied to a position.
    const uint32_t* positions = rows.parent_validity == nullptr ? rows.indices : nullptr;
    size_t done = 0;
    while (done < count && out.takes_keys && (out.IsKeyed() || out.Entries().count == 0)) {
      const Range round{done, std::min<size_t>(done + STANDARD_VECTOR_SIZE, count)};
      if (!AddKeyed(at, mask_of, positions, round, out)) {
        out.RemoveKeys();
        break;
      }
      done = round.end;
    }
    Copy(
        at, [at, mask_of](size_t index) { return static_cast<uint32_t>(Load<uint32_t>(at(index)) & mask_of(index)); },
        {done, count}, out);
  }

  bool AddKeyed(auto at, auto mask_of, const uint32_t* positions, Range rows, Column& out) const {
    const size_t earlier_rows = out.keys.size();
    const auto first_key = static_cast<uint32_t>(out.Entries().count);
    const std::span keys(out.keys.Extend(rows.size()), rows.size());
    const auto handle_of = [at, mask_of, first = rows.begin](size_t index) {
      const char* string = at(first + index);
      const uint64_t mask = mask_of(first + index);
      return RepeatFinder::Handle{Load<uint64_t>(string) & mask, Load<uint64_t>(string + kPointerAt) & mask};
    };
    RepeatFinder finder(out.keys.size() / kMinRowsPerEntry - first_key);
    if (positions != nullptr ? !finder.Number(handle_of, positions + rows.begin, first_key, keys)
                             : !finder.Number(handle_of, first_key, keys)) {
      out.keys.Resize(earlier_rows);
      return false;
    }
    const auto entries = finder.Distinct();
    Copy([entries](size_t entry) { return reinterpret_cast<const char*>(&entries[entry]); },
         [entries](size_t entry) { return static_cast<uint32_t>(entries[entry].head); }, {0, entries.size()}, out);
    return true;
  }

  void Copy(auto at, auto length_of, Range rows, Column& out) const {
    for (size_t first = rows.begin; first < rows.end; first += kRoundStrings) {
      const Range round{first, std::min(first + kRoundStrings, rows.end)};
      uint32_t* __restrict ends = out.offsets.Extend(round.size());
      size_t end = out.values.size();
      uint32_t longest = 0;
#pragma GCC unroll 4
      for (size_t index = round.begin; index < round.end; ++index) {
        const uint32_t length = length_of(index);
        longest = std::max(longest, length);
        ends[index - round.begin] = static_cast<uint32_t>(end += length);
      }
      CheckFits(end);
      char* bytes = out.values.Extend(end - out.values.size());
      if (longest <= string_t::INLINE_LENGTH) {
#pragma GCC unroll 4
        for (size_t index = round.begin; index < round.end; ++index) {
          const size_t length = length_of(index);
          std::memcpy(bytes, at(index) + kInlinedAt, string_t::INLINE_LENGTH);
          bytes += length;
        }
      } else if (longest <= 32) {
        CopyPadded<32>(at, length_of, round, bytes);
      } else if (longest <= 48) {
        CopyPadded<48>(at, length_of, round, bytes);
      } else {
        CopyPadded<kSlackBytes>(at, length_of, round, bytes);
      }
    }
  }

  // Copies of a fixed size beat exact ones, whose branches on the length are mispredicted. They may write into the
  // buffer's slack, and read past a string's end as far as its page of memory goes.
  template <size_t kCopyBytes>
  [[gnu::noinline]] static void CopyPadded(auto at, auto length_of, Range round, char* __restrict bytes) {
    for (size_t index = round.begin; index < round.end; ++index) {
      const size_t length = length_of(index);
      auto inlined = reinterpret_cast<uintptr_t>(at(index) + kInlinedAt);
      auto pointer = Load<uintptr_t>(at(index) + kPointerAt);
      // With both already in registers the compiler selects, where it would otherwise branch.
      asm("" : "+r"(inlined), "+r"(pointer));
      uintptr_t start =
          __builtin_expect_with_probability(length > string_t::INLINE_LENGTH, 1, 0.5) != 0 ? pointer : inlined;
      asm("" : "+r"(start));
      if (length <= kCopyBytes && start % kMemoryPage <= kMemoryPage - kCopyBytes) [[likely]] {
        std::memcpy(bytes, std::bit_cast<const char*>(start), kCopyBytes);
      } else {
        std::memcpy(bytes, std::bit_cast<const char*>(start), length);
      }
      bytes += length;
    }
  }

  void CheckFits(size_t bytes) const {
    if (bytes > max_bytes_) [[unlikely]] {
      Fail(ErrorKind::kInvalidInput, "A row of the column '{}' is too large: its type holds about {} GiB. {}", path_,
           CeilDiv(max_bytes_, kGiB),
           max_bytes_ < UINT32_MAX ? "SET arrow_large_buffer_size = true doubles that" : "Store it as a blob");
    }
  }

  const size_t max_bytes_;
  const std::string path_;
};

}  // namespace

ConverterPtr CopyStrings(size_t max_bytes, std::string path) {
  return std::make_unique<StringConverter>(max_bytes, std::move(path));
}

}  // namespace lakeferry::sql
