// Where encoded bytes wait for their page to be written. They live in reused slabs, because a growing buffer would
// pay the kernel for fresh memory on every page.
#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"

namespace lakeferry::lance {

// Safe from any thread. Must outlive its chains.
class SlabPool {
 public:
  // `slab_bytes` is a power of two of at most 2 MiB.
  explicit SlabPool(size_t slab_bytes) : slab_bytes_(slab_bytes) {}

  size_t SlabBytes() const { return slab_bytes_; }
  size_t AllocatedBytes() const;
  char* Take();
  void Return(const std::vector<char*>& slabs);

 private:
  const size_t slab_bytes_;
  mutable std::mutex mutex_;
  std::vector<Region> regions_;
  std::vector<char*> idle_;
  size_t allocated_bytes_ = 0;
};

class ByteChain {
 public:
  explicit ByteChain(SlabPool& pool) : pool_(&pool) {}
  ByteChain(ByteChain&&) noexcept = default;
  ByteChain& operator=(ByteChain&&) = delete;
  ~ByteChain() { pool_->Return(slabs_); }

  size_t size() const { return size_; }

  void Append(std::string_view bytes);

  // Adds bytes without a copy. They must stay alive as long as the chain.
  void Borrow(std::string_view bytes);

  const std::vector<std::string_view>& Parts() const { return parts_; }

 private:
  SlabPool* pool_;
  std::vector<char*> slabs_;
  std::vector<std::string_view> parts_;
  char* next_ = nullptr;
  size_t room_ = 0;
  size_t size_ = 0;
};

}  // namespace lakeferry::lance
