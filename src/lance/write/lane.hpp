// Cuts consecutive rows into fragments.
#pragma once

#include <deque>

#include "lance/write/block_pool.hpp"
#include "lance/write/fragment_writer.hpp"

namespace lakeferry::lance {

inline constexpr uint64_t kDefaultRowsPerFile = 1 << 20;
inline constexpr uint64_t kDefaultBytesPerFile = 512 * kMiB;

struct FileLimits {
  uint64_t max_rows = kDefaultRowsPerFile;
  uint64_t target_bytes = kDefaultBytesPerFile;
};

// What the lanes of one write share. `mutex` guards the lanes and the counters.
struct LaneContext {
  size_t RawBytes(const RowBlock& block, Range rows) const;

  const FileLayout& layout;
  const FileLimits limits;
  NewFiles& files;
  const IndexSet& indexes;
  BlockPool& blocks;
  WorkQueue& queue;
  const std::function<void()> on_progress;  // Called without the mutex, after the backlog has shrunk.
  std::mutex mutex;
  uint32_t fragment_count = 0;
  size_t backlog_bytes = 0;  // Raw bytes that lanes have accepted and not encoded yet.
  double encoded_ratio = 0;  // Of the latest rows; 0 until the first are encoded.
};

// The caller holds the context's mutex.
class Lane {
 public:
  explicit Lane(LaneContext& context) : context_(context) {}

  void Add(std::shared_ptr<RowBlock> block);

  // No more rows follow.
  void End();

  // Once the queue has drained.
  void CollectFragments(std::vector<Fragment>& fragments) const;

 private:
  struct WaitingRows {
    std::shared_ptr<const RowBlock> block;
    Range rows;
  };

  struct OpenFragment {
    OpenFragment(LaneContext& context, uint64_t rows_before)
        : writer(context.layout, context.files, context.indexes, context.queue, context.fragment_count++, rows_before,
                 context.limits.target_bytes) {}

    FragmentWriter writer;
    int64_t encoded_bytes = 0;
    size_t pending_raw_bytes = 0;
  };

  void Enqueue(std::shared_ptr<const RowBlock> block);
  void PlaceWaitingRows();
  bool IsFull(const OpenFragment& fragment) const;
  size_t RowsThatFit(const OpenFragment& fragment, const WaitingRows& next) const;
  void Place(OpenFragment& fragment, const std::shared_ptr<const RowBlock>& block, Range rows);
  void CloseCurrent();

  LaneContext& context_;
  std::shared_ptr<RowBlock> small_rows_;
  std::deque<WaitingRows> waiting_;
  std::deque<OpenFragment> fragments_;
  OpenFragment* current_ = nullptr;
  uint64_t placed_rows_ = 0;
  bool ended_ = false;
};

}  // namespace lakeferry::lance
