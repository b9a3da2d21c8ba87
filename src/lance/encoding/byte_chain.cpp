#include "lance/encoding/byte_chain.hpp"

namespace lakeferry::lance {

size_t SlabPool::AllocatedBytes() const {
  const std::scoped_lock lock(mutex_);
  return allocated_bytes_;
}

char* SlabPool::Take() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    // A small write should not pay for clearing a huge page.
    const size_t bytes = allocated_bytes_ < kHugePageBytes / 2 ? slab_bytes_ : kHugePageBytes;
    char* region = regions_.emplace_back(AllocateRegion(bytes)).get();
    allocated_bytes_ += bytes;
    idle_.reserve(allocated_bytes_ / slab_bytes_);
    for (size_t end = bytes; end > 0; end -= slab_bytes_) {
      idle_.push_back(region + end - slab_bytes_);
    }
  }
  char* slab = idle_.back();
  idle_.pop_back();
  return slab;
}

void SlabPool::Return(const std::vector<char*>& slabs) {
  if (!slabs.empty()) {
    const std::scoped_lock lock(mutex_);
    idle_.insert(idle_.end(), slabs.rbegin(), slabs.rend());
  }
}

void ByteChain::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    if (room_ == 0) {
      next_ = slabs_.emplace_back(pool_->Take());
      room_ = pool_->SlabBytes();
    }
    const size_t count = bytes.copy(next_, room_);
    Borrow({next_, count});
    next_ += count;
    room_ -= count;
    bytes.remove_prefix(count);
  }
}

void ByteChain::Borrow(std::string_view bytes) {
  if (!parts_.empty() && parts_.back().data() + parts_.back().size() == bytes.data()) {
    parts_.back() = {parts_.back().data(), parts_.back().size() + bytes.size()};
  } else {
    parts_.push_back(bytes);
  }
  size_ += bytes.size();
}

}  // namespace lakeferry::lance
