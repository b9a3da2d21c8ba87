#include "lance/write/data_writer.hpp"

namespace lakeferry::lance {
namespace {

constexpr size_t kMaxBlockBytes = 64 * kMiB;
constexpr size_t kMinBlockBytes = 256 * kKiB;
constexpr size_t kMaxBlockRows = 128 * 1024;
// A thread's first blocks are small, so that encoding starts early. Large ones then keep dictionaries in the cache.
constexpr size_t kEarlyBlockBytes = 3 * kMiB / 2;
constexpr size_t kLaterBlockBytes = 18 * kMiB;
constexpr size_t kEarlyBytes = 32 * kMiB;
// From this many rows on, they show how large their block will be.
constexpr size_t kTypicalRows = 2048;
constexpr size_t kUsualBatchRows = 122'880;

// How far each thread may run ahead of the oldest batch: one batch, within these bounds.
constexpr size_t kMinLeadBytes = 4 * kMiB;
constexpr size_t kMaxLeadBytes = 128 * kMiB;

void AllowKeys(Column& column) {
  column.takes_keys = column.kind == Column::Kind::kVariable;
  std::ranges::for_each(column.children, AllowKeys);
}

RowBlock ModelBlock(const FileLayout& layout, const IndexSet& indexes) {
  RowBlock block = MakeRowBlock(layout.TableSchema());
  for (const auto& [column, format] : layout.Streams()) {
    if (format->TakesKeyedColumns() && !indexes.Reads(column)) {
      AllowKeys(block.columns[column]);
    }
  }
  return block;
}

}  // namespace

DataWriter::Producer::Producer(DataWriter& writer) : writer_(writer) {
  ++writer_.producers_;
}

bool DataWriter::Producer::MakeRoom() {
  WorkQueue& queue = writer_.queue_;
  queue.RethrowFailure();
  // While some thread has no rows to produce, encoding is left to that one.
  if (writer_.producers_ < writer_.threads_ && writer_.HasRoom(batch_)) {
    return true;
  }
  if (queue.HasAvailable()) {
    queue.RunAvailable();
  }
  return writer_.HasRoom(batch_);
}

RowBlock& DataWriter::Producer::Block() {
  if (!block_) {
    block_ = writer_.blocks_.Take();
  }
  return *block_;
}

void DataWriter::Producer::RowsAdded() {
  size_t total = 1;
  size_t largest = 1;
  for (const Column& column : block_->columns) {
    const size_t bytes = column.ByteSize({0, column.length});
    total += bytes;
    largest = std::max(largest, bytes);
  }
  const size_t earlier_rows = std::exchange(block_rows_, block_->Rows());
  const size_t enough_rows = EnoughRows(total, largest);
  if (total >= writer_.block_bytes_ ||
      (block_rows_ >= enough_rows && block_rows_ / kReadBatchRows > earlier_rows / kReadBatchRows)) {
    Submit();
  } else if (earlier_rows < kTypicalRows && block_rows_ >= kTypicalRows) {
    const size_t most_rows = writer_.block_bytes_ * block_rows_ / total + kTypicalRows;
    BlockPool::Expect(*block_, std::min({RoundUp(enough_rows, kReadBatchRows), most_rows,
                                         std::max(previous_batch_rows_, batch_rows_)}));
  }
}

// For rows like those in the block, which has `bytes` in all and `largest_bytes` in one column.
size_t DataWriter::Producer::EnoughRows(size_t bytes, size_t largest_bytes) const {
  const size_t enough_bytes =
      std::min(submitted_bytes_ < kEarlyBytes ? kEarlyBlockBytes : kLaterBlockBytes, writer_.block_bytes_ / 2);
  return std::min({CeilDiv(block_rows_ * enough_bytes, bytes), CeilDiv(block_rows_ * kPageInputBytes, largest_bytes),
                   kMaxBlockRows});
}

void DataWriter::Producer::StartBatch(uint64_t batch) {
  Submit();
  writer_.has_whole_batch_ = writer_.has_whole_batch_ || batch_rows_ > 0;
  previous_batch_rows_ = batch_rows_ > 0 ? batch_rows_ : previous_batch_rows_;
  batch_ = batch;
  batch_rows_ = batch_bytes_ = 0;
}

void DataWriter::Producer::Finish() {
  Submit();
  --writer_.producers_;
}

void DataWriter::Producer::Submit() {
  if (!block_ || block_->Rows() == 0) {
    return;
  }
  writer_.blocks_.Measure(*block_);
  const size_t bytes = writer_.context_.RawBytes(*block_, {0, block_->Rows()});
  batch_rows_ += std::exchange(block_rows_, 0);
  batch_bytes_ += bytes;
  submitted_bytes_ += bytes;
  const std::scoped_lock lock(writer_.context_.mutex);
  writer_.largest_batch_rows_ = std::max(writer_.largest_batch_rows_, batch_rows_);
  writer_.largest_batch_bytes_ = std::max(writer_.largest_batch_bytes_, batch_bytes_);
  writer_.Accept(batch_, std::move(block_), bytes);
}

DataWriter::DataWriter(const FileLayout& layout, FileLimits limits, NewFiles& files, const IndexSet& indexes,
                       Runtime& runtime, const std::function<void()>& on_progress)
    : runtime_(runtime),
      threads_(runtime.ThreadCount()),
      raw_budget_(runtime.MemoryLimit() / 8),
      block_bytes_(std::clamp(raw_budget_ / (2 * threads_), kMinBlockBytes, kMaxBlockBytes)),
      reservation_(runtime),
      blocks_(ModelBlock(layout, indexes), 4 * block_bytes_),
      queue_(runtime, on_progress),
      context_{layout, limits, files, indexes, blocks_, queue_, on_progress} {
  lanes_.push_back(std::make_unique<Lane>(context_));
}

void DataWriter::Accept(uint64_t batch, std::shared_ptr<RowBlock> block, size_t bytes) {
  reservation_.Resize(blocks_.AllocatedBytes() + context_.layout.AllocatedBytes());
  if (batch <= oldest_batch_) {
    return lanes_.back()->Add(std::move(block));
  }
  WaitingBatch& waiting = waiting_[batch];
  if (waiting.own_lane) {
    return waiting.own_lane->Add(std::move(block));
  }
  waiting.blocks.push_back(std::move(block));
  waiting.bytes += bytes;
  waiting_bytes_ += bytes;
}

// A failure counts as room, so that the caller goes on to learn of it.
bool DataWriter::HasRoom(uint64_t batch) {
  const std::scoped_lock lock(context_.mutex);
  bool has_lane = batch <= oldest_batch_;
  if (const auto found = waiting_.find(batch); found != waiting_.end()) {
    WaitingBatch& waiting = found->second;
    if (!waiting.own_lane && waiting.bytes >= kMinLeadBytes && ShouldDetach()) {
      waiting.own_lane = std::make_unique<Lane>(context_);
      ++detached_batches_;
      MoveToLane(waiting, *waiting.own_lane);
    }
    has_lane = waiting.own_lane != nullptr;
  }
  if (has_lane) {
    return context_.backlog_bytes <= threads_ * block_bytes_ || queue_.HasFailed();
  }
  const size_t lead = std::min(threads_ * std::clamp(largest_batch_bytes_, kMinLeadBytes, kMaxLeadBytes), raw_budget_);
  return context_.backlog_bytes + waiting_bytes_ <= lead || queue_.HasFailed();
}

// Only where batches make fragments of a fair size, the row limit is not the user's, and memory allows.
bool DataWriter::ShouldDetach() const {
  // Until one has ended, a batch that is well under way is taken for a row group of a table.
  const bool is_guess = !has_whole_batch_ && largest_batch_rows_ >= 2 * kReadBatchRows;
  const size_t growth = is_guess ? std::max<size_t>(kUsualBatchRows / largest_batch_rows_, 1) : 1;
  const double encoded_bytes = static_cast<double>(growth * largest_batch_bytes_) * context_.encoded_ratio;
  const bool batches_are_large =
      largest_batch_rows_ >= kDefaultRowsPerFile / 2 || encoded_bytes >= static_cast<double>(kDefaultBytesPerFile) / 4;
  return batches_are_large && !context_.layout.HasBlobSources() && context_.limits.max_rows == kDefaultRowsPerFile &&
         (detached_batches_ + 2) * context_.layout.MaxUnfinishedBytes() <= runtime_.MemoryLimit() / 4;
}

void DataWriter::MoveToLane(WaitingBatch& batch, Lane& lane) {
  waiting_bytes_ -= std::exchange(batch.bytes, 0);
  for (auto& block : std::exchange(batch.blocks, {})) {
    lane.Add(std::move(block));
  }
}

void DataWriter::SetOldestBatch(uint64_t batch) {
  if (batch <= oldest_batch_) {
    return;
  }
  {
    const std::scoped_lock lock(context_.mutex);
    oldest_batch_ = std::max(oldest_batch_.load(), batch);
    for (auto next = waiting_.begin(); next != waiting_.end() && next->first <= batch; next = waiting_.erase(next)) {
      if (next->second.own_lane) {
        lanes_.back()->End();
        lanes_.push_back(std::move(next->second.own_lane));
        --detached_batches_;
      }
      MoveToLane(next->second, *lanes_.back());
    }
  }
  context_.on_progress();
}

std::vector<Fragment> DataWriter::Finish() {
  SetOldestBatch(UINT64_MAX);
  {
    const std::scoped_lock lock(context_.mutex);
    lanes_.back()->End();
  }
  queue_.Drain();
  std::vector<Fragment> fragments;
  for (const auto& lane : lanes_) {
    lane->CollectFragments(fragments);
  }
  return fragments;
}

}  // namespace lakeferry::lance
