#pragma once

#include <memory>
#include <mutex>

#include "base/column.hpp"

namespace lakeferry::lance {

// Reuses row blocks, whose memory is then already mapped and often still cached. Safe from any thread.
class BlockPool {
 public:
  // A block that has grown past `max_kept_bytes` is freed and not reused, as is one much smaller than the latest.
  BlockPool(RowBlock model, size_t max_kept_bytes) : model_(std::move(model)), max_kept_bytes_(max_kept_bytes) {}

  // An empty block, which returns to the pool with its last owner. The pool outlives it.
  std::shared_ptr<RowBlock> Take();

  // Prepares a block of this pool to hold `rows` in all, like those it has.
  static void Expect(RowBlock& block, size_t rows);

  // Updates the pool's total for a block of its own that has grown.
  void Measure(RowBlock& block);

  size_t AllocatedBytes() const;

 private:
  struct Entry : RowBlock {
    size_t AllocatedBytes() const;

    Region region;  // Lent to the columns.
    size_t region_bytes = 0;
    size_t measured_bytes = 0;
  };

  void Return(std::unique_ptr<Entry> entry);

  const RowBlock model_;
  const size_t max_kept_bytes_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Entry>> idle_;
  size_t allocated_bytes_ = 0;
  size_t latest_bytes_ = 0;
};

}  // namespace lakeferry::lance
