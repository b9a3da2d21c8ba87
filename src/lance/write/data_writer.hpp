// Writes the data files for rows that several threads produce at once, and keeps their order.
//
// Rows come in numbered batches. Those of the oldest unfinished batch go straight to a lane, where every thread helps
// to encode them. Later batches wait as raw rows, which is brief since a batch only has to be copied, not encoded,
// before the next may follow. A batch too large to wait gets a lane, and so fragments, of its own.
#pragma once

#include <map>

#include "lance/write/lane.hpp"

namespace lakeferry::lance {

// Safe from any thread. Destroying the writer stops its tasks.
class DataWriter {
 public:
  // One thread's way in. Where order does not matter, every producer stays in batch 0.
  class Producer {
   public:
    explicit Producer(DataWriter& writer);

    // False asks the caller to pause until `on_progress` has been called. The thread has then done all it can.
    bool MakeRoom();
    bool HasRoom() { return writer_.HasRoom(batch_); }

    // Add rows to every column of the block, then call RowsAdded.
    RowBlock& Block();
    void RowsAdded();

    // Batch numbers rise, with gaps.
    void StartBatch(uint64_t batch);
    void Finish();

   private:
    size_t EnoughRows(size_t bytes, size_t largest_bytes) const;
    void Submit();

    DataWriter& writer_;
    std::shared_ptr<RowBlock> block_;
    size_t block_rows_ = 0;
    uint64_t batch_ = 0;
    size_t batch_rows_ = 0;
    size_t previous_batch_rows_ = SIZE_MAX;
    size_t batch_bytes_ = 0;
    size_t submitted_bytes_ = 0;
  };

  // `on_progress` may come from any thread.
  DataWriter(const FileLayout& layout, FileLimits limits, NewFiles& files, const IndexSet& indexes, Runtime& runtime,
             const std::function<void()>& on_progress);
  ~DataWriter() { queue_.Stop(); }

  // The size at which a block is passed on. Callers add no more than about this at a time.
  size_t BlockBytes() const { return block_bytes_; }

  // Promises that all batches before this one are complete.
  void SetOldestBatch(uint64_t batch);

  // After every producer has finished. Returns the fragments in row order.
  std::vector<Fragment> Finish();

 private:
  struct WaitingBatch {
    std::vector<std::shared_ptr<RowBlock>> blocks;
    size_t bytes = 0;
    std::unique_ptr<Lane> own_lane;
  };

  void Accept(uint64_t batch, std::shared_ptr<RowBlock> block, size_t bytes);
  bool HasRoom(uint64_t batch);
  bool ShouldDetach() const;
  void MoveToLane(WaitingBatch& batch, Lane& lane);

  Runtime& runtime_;
  const size_t threads_;
  const size_t raw_budget_;
  const size_t block_bytes_;
  MemoryReservation reservation_;
  BlockPool blocks_;
  WorkQueue queue_;
  LaneContext context_;  // Its mutex guards all below.

  std::vector<std::unique_ptr<Lane>> lanes_;  // In row order; the last takes the oldest batch.
  std::map<uint64_t, WaitingBatch> waiting_;
  size_t waiting_bytes_ = 0;
  size_t detached_batches_ = 0;
  size_t largest_batch_rows_ = 0;
  size_t largest_batch_bytes_ = 0;
  std::atomic<bool> has_whole_batch_ = false;
  std::atomic<uint64_t> oldest_batch_ = 0;
  std::atomic<size_t> producers_ = 0;
};

}  // namespace lakeferry::lance
