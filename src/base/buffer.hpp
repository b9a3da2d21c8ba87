// A growable array for hot paths. Unlike std::vector it leaves new elements uninitialised, and it keeps kSlackBytes
// of addressable memory past its end so that kernels may read and write whole words there.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <type_traits>
#include <utility>

#include "base/bytes.hpp"

namespace lakeferry {

inline constexpr size_t kSlackBytes = 64;

inline constexpr size_t kHugePageBytes = 2 * kMiB;

// Like realloc, but throws when out of memory.
void* Reallocate(void* memory, size_t bytes);

struct FreeMemory {
  void operator()(char* memory) const { std::free(memory); }
};
using Region = std::unique_ptr<char, FreeMemory>;

// Fresh memory costs a fault per page, so from half a huge page on this takes whole huge ones.
Region AllocateRegion(size_t bytes);

template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(size_t count) { Resize(count); }
  Buffer(Buffer&& other) noexcept { Swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Swap(other);
    return *this;
  }
  ~Buffer() { std::free(Owned()); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }

  std::string_view Bytes() const { return AsBytes(std::span(data_, size_)); }

  // Of the memory that the buffer owns.
  size_t CapacityBytes() const { return is_lent_ ? 0 : capacity_ * sizeof(T); }

  // Lives in `memory` until it outgrows that. It is aligned, and has room for the content and the slack.
  void MoveInto(std::span<char> memory) {
    T* target = reinterpret_cast<T*>(memory.data());
    std::copy_n(data_, size_, target);
    std::free(Owned());
    data_ = target;
    capacity_ = (memory.size() - kSlackBytes) / sizeof(T);
    is_lent_ = true;
  }

  // Keeps the memory for reuse.
  void Clear() { size_ = 0; }

  void Reserve(size_t count) {
    if (count > capacity_ || data_ == nullptr) [[unlikely]] {
      Grow(count);
    }
  }

  void Resize(size_t count) {
    Reserve(count);
    size_ = count;
  }

  // Adds `count` uninitialised elements and returns the first.
  T* Extend(size_t count) {
    Resize(size_ + count);
    return end() - count;
  }

  void Push(T value) { *Extend(1) = value; }
  void Append(const T* values, size_t count) { std::copy_n(values, count, Extend(count)); }
  void Fill(size_t count, T value) { std::fill_n(Extend(count), count, value); }

  void Append(std::string_view bytes)
    requires std::is_same_v<T, char>
  {
    Append(bytes.data(), bytes.size());
  }

 private:
  T* Owned() const { return is_lent_ ? nullptr : data_; }

  [[gnu::noinline]] void Grow(size_t count) {
    const size_t capacity = std::max(count, capacity_ + capacity_ / 2);
    T* grown = static_cast<T*>(Reallocate(Owned(), capacity * sizeof(T) + kSlackBytes));
    if (std::exchange(is_lent_, false)) {
      std::copy_n(data_, size_, grown);
    }
    data_ = grown;
    capacity_ = capacity;
  }

  void Swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(is_lent_, other.is_lent_);
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  bool is_lent_ = false;
};

using ByteBuffer = Buffer<char>;

}  // namespace lakeferry
