#include "sql/read_huggingface/row_groups.hpp"

#include <numeric>

#include "sql/read_huggingface/hub_file_system.hpp"
#include "sql/read_huggingface/split_schema.hpp"

namespace lakeferry::sql::read_huggingface {
namespace {

uint64_t TotalBytes(const BoundSplit& split) {
  const std::vector<hub::RepoFile>& files = split.listing.files;
  return std::transform_reduce(files.begin(), files.end(), uint64_t{0}, std::plus(), std::mem_fn(&hub::RepoFile::size));
}

uint64_t FirstFileRows(const BoundSplit& split) {
  return std::reduce(split.first_rows_per_group.begin(), split.first_rows_per_group.end());
}

double Ratio(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

void SelectChecked(ParquetFile& file, const ParquetSelection& selection) {
  RequireSameColumns(file, selection.schema);
  file.Select(selection);
}

}  // namespace

std::shared_ptr<ParquetFile> BoundSplit::Open(duckdb::ClientContext& context, size_t file) const {
  return std::make_shared<ParquetFile>(context, parquet_scan, OpenHubFile(client, listing.commit, listing.files[file]));
}

uint64_t BoundSplit::EstimateRows() const {
  return static_cast<uint64_t>(Ratio(TotalBytes(*this), listing.files[0].size) *
                               static_cast<double>(FirstFileRows(*this)));
}

uint64_t BoundSplit::EstimateGroupBytes() const {
  return listing.files[0].size / std::max<size_t>(first_rows_per_group.size(), 1);
}

RowGroups::RowGroups(duckdb::ClientContext& context, BoundSplit& split, ParquetSelection selection, size_t files_ahead,
                     uint64_t row_limit)
    : context_(context),
      split_(split),
      selection_(std::move(selection)),
      files_ahead_(files_ahead),
      row_limit_(row_limit),
      files_(split.listing.files.size()),
      total_bytes_(TotalBytes(split)) {
  const std::scoped_lock lock(split.first_file_mutex);
  if (split.first_file) {
    files_[opened_++].reader = std::move(split.first_file);
    SelectChecked(*files_[0].reader, selection_);
  }
}

std::optional<NumberedGroup> RowGroups::Next() {
  std::unique_lock lock(mutex_);
  while (file_ < files_.size() && rows_ < row_limit_) {
    File& file = files_[file_];
    if (file.error) {
      std::rethrow_exception(file.error);
    }
    if (file.reader) {
      if (auto group = TakeGroup(file)) {
        return group;
      }
    } else if (ShouldOpenNext()) {
      OpenNext(lock);
    } else {
      opened_one_.wait(lock);  // The thread that is opening the file notices cancellation.
    }
  }
  return std::nullopt;
}

// Moves on to the next file if this one has no group left.
std::optional<NumberedGroup> RowGroups::TakeGroup(File& file) {
  std::unique_ptr<RowGroup> group = file.reader->NextGroup();
  if (!group) {
    file.reader.reset();
    ++file_;
    group_in_file_ = 0;
    return std::nullopt;
  }
  const std::vector<uint64_t>& rows = file.reader->RowsPerGroup();
  rows_ += rows[group_in_file_++];
  return NumberedGroup{std::move(group), groups_++,
                       Ratio(split_.listing.files[file_].size, total_bytes_ * rows.size())};
}

bool RowGroups::ShouldOpenNext() const {
  const size_t ahead = opened_ - file_;
  return opened_ < files_.size() && ahead < files_ahead_ && rows_ + ahead * FirstFileRows(split_) < row_limit_;
}

void RowGroups::OpenNext(std::unique_lock<std::mutex>& lock) {
  const size_t index = opened_++;
  lock.unlock();
  File file;
  try {
    file.reader = split_.Open(context_, index);
    SelectChecked(*file.reader, selection_);
  } catch (...) {
    file.error = std::current_exception();
  }
  lock.lock();
  files_[index] = std::move(file);
  opened_one_.notify_all();
}

}  // namespace lakeferry::sql::read_huggingface
