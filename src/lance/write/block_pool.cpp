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

// Growing step by step would copy the content again and again.
void ReserveAll(RowBlock& block, const std::vector<size_t>& sizes) {
  auto size = sizes.begin();
  ForEachBuffer(block.columns, [&](auto& buffer) {
    if (*size > 0) {
      buffer.Reserve(*size + *size / 16);
    }
    ++size;
  });
}

}  // namespace

std::shared_ptr<RowBlock> BlockPool::Take() {
  std::unique_ptr<Entry> entry;
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    const std::vector<size_t> sizes = latest_sizes_;
    lock.unlock();
    entry = std::make_unique<Entry>();
    std::ranges::transform(model_.columns, std::back_inserter(entry->columns), &Column::EmptyCopy);
    if (!sizes.empty()) {
      ReserveAll(*entry, sizes);
    }
  } else {
    entry = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
  }
  std::ranges::for_each(entry->columns, &Column::Clear);
  return std::shared_ptr<Entry>(entry.release(), [this](Entry* used) { Return(std::unique_ptr<Entry>(used)); });
}

void BlockPool::Measure(RowBlock& block) {
  size_t bytes = 0;
  for (const Column& column : block.columns) {
    bytes += column.CapacityBytes();
  }
  const std::scoped_lock lock(mutex_);
  allocated_bytes_ += bytes - std::exchange(static_cast<Entry&>(block).measured_bytes, bytes);
  if (bytes <= max_kept_bytes_) {
    latest_sizes_.clear();
    ForEachBuffer(block.columns, [&](const auto& buffer) { latest_sizes_.push_back(buffer.size()); });
  }
}

size_t BlockPool::AllocatedBytes() const {
  const std::scoped_lock lock(mutex_);
  return allocated_bytes_;
}

void BlockPool::Return(std::unique_ptr<Entry> entry) {
  const std::scoped_lock lock(mutex_);
  if (entry->measured_bytes > max_kept_bytes_) {
    allocated_bytes_ -= entry->measured_bytes;
  } else {
    idle_.push_back(std::move(entry));
  }
}

}  // namespace lakeferry::lance
