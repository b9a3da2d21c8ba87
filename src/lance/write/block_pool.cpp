#include "lance/write/block_pool.hpp"

namespace lakeferry::lance {
namespace {

template <typename Visit>
void ForEachBuffer(std::vector<Column>& columns, const Visit& visit) {
  for (Column& column : columns) {
    visit(column.validity);
    visit(column.offsets);
    visit(column.values);
    visit(column.keys);
    ForEachBuffer(column.children, visit);
  }
}

}  // namespace

size_t BlockPool::Entry::AllocatedBytes() const {
  size_t bytes = region_bytes;
  for (const Column& column : columns) {
    bytes += column.CapacityBytes();
  }
  return bytes;
}

std::shared_ptr<RowBlock> BlockPool::Take() {
  std::unique_ptr<Entry> entry;
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    entry = std::make_unique<Entry>();
    std::ranges::transform(model_.columns, std::back_inserter(entry->columns), &Column::EmptyCopy);
  } else {
    entry = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
  }
  std::ranges::for_each(entry->columns, &Column::Clear);
  return std::shared_ptr<Entry>(entry.release(), [this](Entry* used) { Return(std::unique_ptr<Entry>(used)); });
}

// Buffers that grew one by one would be copied again and again, and be too small for huge pages.
void BlockPool::Expect(RowBlock& block, size_t rows) {
  auto& entry = static_cast<Entry&>(block);
  const auto room_for = [&](const auto& buffer) {
    const size_t bytes = buffer.Bytes().size() * rows / block.Rows();
    return RoundUp(bytes + bytes / 16, kSlackBytes) + kSlackBytes;
  };
  size_t total = 0;
  ForEachBuffer(block.columns, [&](const auto& buffer) { total += room_for(buffer); });
  if (rows <= block.Rows() || total < kHugePageBytes * 3 / 4 || total < entry.AllocatedBytes() * 3 / 2) {
    return;
  }
  entry.region_bytes = std::max(total, kHugePageBytes);
  Region region = AllocateRegion(entry.region_bytes);
  char* next = region.get();
  ForEachBuffer(block.columns, [&](auto& buffer) {
    const size_t room = room_for(buffer);
    buffer.MoveInto({next, room});
    next += room;
  });
  entry.region = std::move(region);
}

void BlockPool::Measure(RowBlock& block) {
  auto& entry = static_cast<Entry&>(block);
  const size_t bytes = entry.AllocatedBytes();
  const std::scoped_lock lock(mutex_);
  allocated_bytes_ += bytes - std::exchange(entry.measured_bytes, bytes);
  latest_bytes_ = bytes;
}

size_t BlockPool::AllocatedBytes() const {
  const std::scoped_lock lock(mutex_);
  return allocated_bytes_;
}

void BlockPool::Return(std::unique_ptr<Entry> entry) {
  const std::scoped_lock lock(mutex_);
  if (entry->measured_bytes > max_kept_bytes_ || entry->measured_bytes < latest_bytes_ / 4) {
    allocated_bytes_ -= entry->measured_bytes;
  } else {
    idle_.push_back(std::move(entry));
  }
}

}  // namespace lakeferry::lance
