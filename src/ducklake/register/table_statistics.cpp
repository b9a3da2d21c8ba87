#include "ducklake/register/table_statistics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "ducklake/duckdb_versions.hpp"
#include "ducklake/register/catalog_sql.hpp"
#include "ducklake/types.hpp"

namespace lakeferry::ducklake::registration {
namespace {

using duckdb::LogicalType;
using duckdb::Value;
using Id = duckdb::LogicalTypeId;

struct StoredColumn {
  bool may_hold_null = true;
  bool may_hold_nan = true;
  std::optional<std::string> min;
  std::optional<std::string> max;
};

// A table has none until it first holds rows.
struct StoredStatistics {
  int64_t next_row_id = 0;
  std::map<int64_t, StoredColumn> columns;
};

std::optional<StoredStatistics> ReadStored(MetadataTransaction& metadata, int64_t table_id) {
  const auto next_row_id =
      metadata.QueryInt(fmt::format("SELECT next_row_id FROM ducklake_table_stats WHERE table_id = {}", table_id));
  if (!next_row_id) {
    return std::nullopt;
  }
  StoredStatistics stored{.next_row_id = *next_row_id};
  const std::string sql = fmt::format(
      "SELECT column_id, contains_null, contains_nan, min_value, max_value FROM ducklake_table_column_stats "
      "WHERE table_id = {}",
      table_id);
  metadata.ForEachRow(sql, [&](const Row& row) {
    stored.columns[row.Int(0)] = {row.OptionalInt(1) != 0, row.OptionalInt(2) != 0, row.OptionalText(3),
                                  row.OptionalText(4)};
  });
  return stored;
}

Value ParseBound(const std::optional<std::string>& text, const LogicalType& type) {
  if (!text || !HasBounds(type)) {
    return Value();
  }
  return type.id() == Id::VARCHAR ? Value(*text) : compat::TryCast(Value(*text), type).value_or(Value());
}

Value FormatBound(const Value& bound) {
  return AsText(bound.DefaultCastAs(TypeOfBoundText(bound.type())));
}

ColumnSummary Summarize(const StoredColumn& stored, const LogicalType& type) {
  ColumnSummary summary{.may_hold_null = stored.may_hold_null,
                        .may_hold_nan = type.IsFloating() && stored.may_hold_nan,
                        .min = ParseBound(stored.min, type),
                        .max = ParseBound(stored.max, type)};
  summary.is_bounded = !summary.min.IsNull() && !summary.max.IsNull();
  return summary;
}

// Nothing if the column must go without a row.
std::optional<ColumnSummary> Combine(const std::optional<StoredStatistics>& stored, const MappedLeaf& leaf,
                                     ColumnSummary summary) {
  if (summary.has_file_of_nulls && HasBounds(leaf.type)) {
    return std::nullopt;
  }
  if (stored) {
    const auto before = stored->columns.find(leaf.column->id);
    if (before == stored->columns.end()) {
      return std::nullopt;
    }
    summary.Merge(Summarize(before->second, leaf.type));
  }
  if (summary.is_bounded && !summary.may_hold_nan) {
    return summary;
  }
  // DuckLake never looks at the bounds of the other types, nor at those of a column that may hold NaN.
  if (HasBounds(leaf.type) && !leaf.type.IsFloating()) {
    return std::nullopt;
  }
  return ColumnSummary{.may_hold_null = summary.may_hold_null, .may_hold_nan = true};
}

// Time travel reads the one row of a column in the type that it had then, which wider bounds would not fit.
std::set<int64_t> WidenedColumns(const SchemaChange& schema) {
  std::set<int64_t> widened;
  for (const ColumnChange& change : schema.changes) {
    if (change.old_type) {
      widened.insert(change.column->id);
    }
  }
  return widened;
}

void DeleteColumnRows(MetadataTransaction& metadata, int64_t table_id, const std::set<int64_t>& columns) {
  if (!columns.empty()) {
    metadata.Execute(fmt::format("DELETE FROM ducklake_table_column_stats WHERE table_id = {} AND column_id IN ({})",
                                 table_id, fmt::join(columns, ", ")));
  }
}

void ReplaceColumnRows(MetadataTransaction& metadata, int64_t table_id, const Plan& plan,
                       const std::optional<StoredStatistics>& stored,
                       const std::map<int64_t, ColumnSummary>& summaries) {
  const std::set<int64_t> widened = WidenedColumns(plan.schema);
  std::set<int64_t> replaced;
  BulkInsert rows(
      metadata, "ducklake_table_column_stats (table_id, column_id, contains_null, contains_nan, min_value, max_value)");
  for (const MappedLeaf& leaf : plan.groups[0].mapping.leaves) {
    const int64_t id = leaf.column->id;
    replaced.insert(id);
    const auto added = summaries.find(id);
    const auto total =
        added == summaries.end() || widened.contains(id) ? std::nullopt : Combine(stored, leaf, added->second);
    if (total) {
      const bool rules_out_nan = leaf.type.IsFloating() && !total->may_hold_nan;
      rows.Add({table_id, id, Value::BOOLEAN(total->may_hold_null),
                rules_out_nan ? Value::BOOLEAN(false) : Value(Id::BOOLEAN), FormatBound(total->min),
                FormatBound(total->max)});
    }
  }
  if (stored) {
    DeleteColumnRows(metadata, table_id, replaced);
  }
  rows.Finish();
}

}  // namespace

void CheckWidening(MetadataTransaction& metadata, const Target& target, const SchemaChange& schema) {
  for (const ColumnChange& change : schema.changes) {
    const LogicalType type = ToDuckDBType(*change.column);
    if (!change.old_type || FitOf(*change.old_type, type) != Fit::kWithinRange) {
      continue;
    }
    std::optional<StoredStatistics> stored = ReadStored(metadata, target.table.id);
    const ColumnSummary old =
        stored ? Summarize(stored->columns[change.column->id], *change.old_type) : ColumnSummary();
    if (stored && !HoldsRange(old.min, old.max, type)) {
      Fail(ErrorKind::kInvalidInput,
           "No file was registered. Column '{0}' would widen from {1} to {2}, which may not hold all of the table's "
           "values exactly. Rewrite the files with CAST({0} AS {1}), or change its type with ALTER TABLE",
           change.path, change.old_type->ToString(), type.ToString());
    }
  }
}

int64_t UpdateTableStatistics(MetadataTransaction& metadata, int64_t table_id, const Plan& plan,
                              const std::map<int64_t, ColumnSummary>& summaries) {
  const int64_t rows = plan.RowCount();
  if (rows == 0) {
    DeleteColumnRows(metadata, table_id, WidenedColumns(plan.schema));
    return 0;
  }
  int64_t bytes = 0;
  for (const PlannedFile& file : plan.files) {
    bytes += file.source->footer.rows > 0 ? file.source->footer.file_size : 0;
  }
  const std::optional<StoredStatistics> stored = plan.target.exists ? ReadStored(metadata, table_id) : std::nullopt;
  if (stored) {
    metadata.Execute(
        fmt::format("UPDATE ducklake_table_stats SET record_count = record_count + {1}, next_row_id = "
                    "next_row_id + {1}, file_size_bytes = file_size_bytes + {2} WHERE table_id = {0}",
                    table_id, rows, bytes));
  } else {
    metadata.Execute(
        fmt::format("INSERT INTO ducklake_table_stats (table_id, record_count, next_row_id, "
                    "file_size_bytes) VALUES ({0}, {1}, {1}, {2})",
                    table_id, rows, bytes));
  }
  ReplaceColumnRows(metadata, table_id, plan, stored, summaries);
  return stored ? stored->next_row_id : 0;
}

}  // namespace lakeferry::ducklake::registration
