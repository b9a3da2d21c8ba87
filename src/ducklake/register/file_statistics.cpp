#include "ducklake/register/file_statistics.hpp"

#include <fmt/core.h>

#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"

#include "ducklake/duckdb_versions.hpp"
#include "ducklake/register/catalog_sql.hpp"
#include "ducklake/register/facts.hpp"

namespace lakeferry::ducklake::registration {
namespace {

using duckdb::FlatVector;
using duckdb::LogicalType;
using duckdb::Value;
using duckdb::Vector;
using Id = duckdb::LogicalTypeId;

constexpr size_t kBatchSize = 256;

enum RowColumn : size_t { kFile, kColumnId, kBytes, kValueCount, kNullCount, kMin, kMax, kContainsNan };

duckdb::vector<LogicalType> RowTypes() {
  return {Id::BIGINT, Id::BIGINT, Id::BIGINT, Id::BIGINT, Id::BIGINT, Id::VARCHAR, Id::VARCHAR, Id::BOOLEAN};
}

template <typename T>
void Set(Vector& vector, size_t row, std::optional<T> value) {
  compat::Cells<T>(vector)[row] = value.value_or(T{});
  FlatVector::SetNull(vector, row, !value);
}

// One bound of many files. They become text a vector at a time, which is far quicker than one by one.
class Bounds {
 public:
  Bounds(const LogicalType& type, size_t count)
      : values_(type.id() == Id::VARCHAR || type.id() == Id::SQLNULL ? Id::VARCHAR : type, count), count_(count) {}

  void Set(size_t row, const Value& bound) {
    if (bound.IsNull()) {
      FlatVector::SetNull(values_, row, true);
    } else {
      values_.SetValue(row, bound);
    }
  }

  // By way of the table's type: 0.1 as a FLOAT is another number as a DOUBLE.
  void Format(const LogicalType& table_type, Vector& text) {
    compat::SetRowCount(values_, count_);
    if (values_.GetType().id() == Id::VARCHAR) {
      text.Reference(values_);
      return;
    }
    Vector converted(TypeOfBoundText(table_type), count_);
    duckdb::VectorOperations::DefaultCast(values_, converted, count_);
    duckdb::VectorOperations::DefaultCast(converted, text, count_);
  }

 private:
  Vector values_;
  size_t count_;
};

ColumnSummary FillRows(const Plan& plan, std::span<const size_t> files, const MappedLeaf& leaf,
                       duckdb::DataChunk& rows) {
  const LogicalType& bound_type = BoundType(leaf, plan.files[files[0]]);
  Bounds min(bound_type, files.size());
  Bounds max(bound_type, files.size());
  const bool is_floating = leaf.type.IsFloating();
  ColumnSummary summary;
  for (size_t row = 0; row < files.size(); ++row) {
    const Facts facts = FindFacts(leaf, plan.files[files[row]]);
    Set<int64_t>(rows.data[kFile], row, files[row]);
    Set<int64_t>(rows.data[kColumnId], row, leaf.column->id);
    Set<int64_t>(rows.data[kBytes], row, facts.bytes);
    Set(rows.data[kValueCount], row, facts.nulls ? std::optional(facts.entries - *facts.nulls) : std::nullopt);
    Set(rows.data[kNullCount], row, facts.nulls);
    Set(rows.data[kContainsNan], row, is_floating && !facts.may_hold_nan ? std::optional(false) : std::nullopt);
    min.Set(row, facts.min);
    max.Set(row, facts.may_hold_nan ? Value() : facts.max);  // NaN sorts above every number.
    summary.may_hold_null = summary.may_hold_null || facts.nulls != 0;
    summary.may_hold_nan = summary.may_hold_nan || facts.may_hold_nan;
    summary.has_file_of_nulls = summary.has_file_of_nulls || facts.IsAllNull();
    summary.is_bounded = summary.is_bounded && !facts.min.IsNull();
    summary.Include(facts.min, facts.max);
  }
  min.Format(leaf.type, rows.data[kMin]);
  max.Format(leaf.type, rows.data[kMax]);
  compat::SetRowCount(rows, files.size());
  if (!summary.min.IsNull() && leaf.type.id() != Id::VARCHAR) {
    summary.min = summary.min.DefaultCastAs(leaf.type);
    summary.max = summary.max.DefaultCastAs(leaf.type);
  }
  return summary;
}

}  // namespace

void ColumnSummary::Include(const Value& low, const Value& high) {
  if (!low.IsNull() && (min.IsNull() || low < min)) {
    min = low;
  }
  if (!high.IsNull() && (max.IsNull() || max < high)) {
    max = high;
  }
}

void ColumnSummary::Merge(const ColumnSummary& other) {
  may_hold_null = may_hold_null || other.may_hold_null;
  may_hold_nan = may_hold_nan || other.may_hold_nan;
  has_file_of_nulls = has_file_of_nulls || other.has_file_of_nulls;
  is_bounded = is_bounded && other.is_bounded;
  Include(other.min, other.max);
}

FileStatistics::FileStatistics(duckdb::ClientContext& context, const Plan& plan)
    : plan_(plan), rows_(std::make_unique<duckdb::ColumnDataCollection>(context, RowTypes())) {
  for (const Group& group : plan.groups) {
    size_t count = 0;
    for (const size_t file : group.files) {
      if (plan.files[file].source->footer.rows == 0) {
        continue;
      }
      if (count++ % kBatchSize == 0) {
        batches_.emplace_back();
      }
      batches_.back().push_back(file);
    }
  }
}

FileStatistics::~FileStatistics() = default;

void FileStatistics::Compute(size_t batch) {
  const std::vector<size_t>& files = batches_[batch];
  duckdb::DataChunk rows;
  rows.Initialize(duckdb::Allocator::DefaultAllocator(), RowTypes(), files.size());
  for (const MappedLeaf& leaf : plan_.groups[plan_.files[files[0]].group].mapping.leaves) {
    // DuckLake describes these in other terms, and takes a row without them for an empty column.
    if (leaf.type.id() == Id::VARIANT || leaf.type.id() == Id::GEOMETRY) {
      continue;
    }
    rows.Reset();
    const ColumnSummary summary = FillRows(plan_, files, leaf, rows);
    const std::scoped_lock lock(mutex_);
    rows_->Append(rows);
    summaries_[leaf.column->id].Merge(summary);
  }
}

void FileStatistics::Write(MetadataTransaction& metadata, int64_t table_id, int64_t first_file_id) {
  InsertFrom(
      metadata,
      fmt::format("INSERT INTO ducklake_file_column_stats (table_id, data_file_id, column_id, column_size_bytes, "
                  "value_count, null_count, min_value, max_value, contains_nan) "
                  "SELECT {}, * REPLACE (col0 + {} AS col0) FROM new_rows",
                  table_id, first_file_id),
      *rows_);
}

}  // namespace lakeferry::ducklake::registration
