// Numbers strings by their 16 bytes in a vector, which hold a short string or point to a long one. So it finds equal
// short strings, and the long ones that come from a dictionary, a constant or a join, without reading any text.
#pragma once

#include <array>

#include "base/column.hpp"

namespace lakeferry::sql {

class RepeatFinder {
 public:
  struct Handle {
    uint64_t head;  // The length, then four bytes of text.
    uint64_t tail;
  };

  // It gives up at a string too long for a keyed column, or at more than `limit` distinct ones.
  explicit RepeatFinder(size_t limit) : limit_(std::min(limit, kMaxDistinct)) { slots_.fill(kNoString); }

  std::span<const Handle> Distinct() const { return {distinct_.data(), count_}; }

  // Sets each key to `first_key` plus the number of `handle_of(index)`. Returns false when it gives up.
  [[gnu::noinline]] bool Number(auto handle_of, uint32_t first_key, std::span<uint32_t> keys) {
    limit_ = std::min(limit_, kMaxHashedForEachRow);
    for (size_t index = 0; index < keys.size(); ++index) {
      const uint32_t number = Find(handle_of(index));
      if (number == kNone) [[unlikely]] {
        return false;
      }
      keys[index] = first_key + number;
    }
    return true;
  }

  // The same, faster, where rows of equal `positions` have equal strings.
  [[gnu::noinline]] bool Number(auto handle_of, const uint32_t* positions, uint32_t first_key,
                                std::span<uint32_t> keys) {
    struct Known {
      uint32_t position = UINT32_MAX;
      uint32_t number = 0;
    };
    std::array<Known, kSlots> known{};
    size_t lookups = 0;
    for (size_t index = 0; index < keys.size(); ++index) {
      Known& entry = known[positions[index] % kSlots];
      if (entry.position != positions[index]) [[unlikely]] {
        entry = {positions[index], Find(handle_of(index))};
        if (entry.number == kNone || (++lookups > kSlots && count_ > kMaxHashedForEachRow)) {
          return false;
        }
      }
      keys[index] = first_key + entry.number;
    }
    return true;
  }

 private:
  static constexpr size_t kMaxDistinct = 512;
  static constexpr size_t kMaxHashedForEachRow = 64;  // With more, collisions cost what the keys save.
  static constexpr uint16_t kNone = UINT16_MAX;
  static constexpr Handle kNoString{UINT64_MAX, 0};
  static constexpr unsigned kSlotBits = 10;
  static constexpr size_t kSlots = size_t{1} << kSlotBits;

  [[gnu::always_inline]] uint32_t Find(Handle string) {
    // Left alone, the compiler takes both words through a vector register.
    asm("" : "+r"(string.head), "+r"(string.tail));
    const size_t slot = (string.head + std::rotl(string.tail, 3)) * 0x9e3779b97f4a7c15 >> (64 - kSlotBits);
    if (slots_[slot].head == string.head && slots_[slot].tail == string.tail) [[likely]] {
      return numbers_[slot];
    }
    return FindFrom(slot, string.head, string.tail);
  }

  [[gnu::noinline]] uint32_t FindFrom(size_t slot, uint64_t head, uint64_t tail) {
    for (; slots_[slot].head != kNoString.head; slot = (slot + 1) % kSlots) {
      if (slots_[slot].head == head && slots_[slot].tail == tail) {
        return numbers_[slot];
      }
    }
    if (count_ == limit_ || static_cast<uint32_t>(head) > kMaxKeyedValueBytes) {
      return kNone;
    }
    slots_[slot] = distinct_[count_] = {head, tail};
    return numbers_[slot] = static_cast<uint16_t>(count_++);
  }

  size_t limit_;
  size_t count_ = 0;
  std::array<Handle, kSlots> slots_;
  std::array<uint16_t, kSlots> numbers_;
  std::array<Handle, kMaxDistinct> distinct_;
};

}  // namespace lakeferry::sql
