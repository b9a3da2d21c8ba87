// The rows of ducklake_file_column_stats for a plan, and what they add up to.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "ducklake/register/plan.hpp"

namespace duckdb {
class ColumnDataCollection;
}

namespace lakeferry::ducklake::registration {

struct ColumnSummary {
  bool may_hold_null = false;
  bool may_hold_nan = false;
  bool has_file_of_nulls = false;
  bool is_bounded = true;  // Every file has bounds, and these cover them.
  duckdb::Value min = duckdb::Value();
  duckdb::Value max = duckdb::Value();

  void Include(const duckdb::Value& low, const duckdb::Value& high);
  void Merge(const ColumnSummary& other);
};

class FileStatistics {
 public:
  FileStatistics(duckdb::ClientContext& context, const Plan& plan);
  FileStatistics(const FileStatistics&) = delete;
  FileStatistics& operator=(const FileStatistics&) = delete;
  ~FileStatistics();

  // Each batch must be computed once, on any thread.
  size_t BatchCount() const { return batches_.size(); }
  void Compute(size_t batch);

  // By column id, in the table's types.
  const std::map<int64_t, ColumnSummary>& Summaries() const { return summaries_; }

  // Plan::files[i] has the id first_file_id + i.
  void Write(MetadataTransaction& metadata, int64_t table_id, int64_t first_file_id);

 private:
  const Plan& plan_;
  std::vector<std::vector<size_t>> batches_;  // Files of one group each.
  std::mutex mutex_;
  std::unique_ptr<duckdb::ColumnDataCollection> rows_;
  std::map<int64_t, ColumnSummary> summaries_;
};

}  // namespace lakeferry::ducklake::registration
