#include "ducklake/register/schema_rows.hpp"

#include <fmt/core.h>

#include "ducklake/register/catalog_sql.hpp"
#include "ducklake/register/inlined_table.hpp"
#include "ducklake/sql_text.hpp"

namespace lakeferry::ducklake::registration {
namespace {

void WriteTable(MetadataTransaction& metadata, const Table& table, int64_t table_id, int64_t snapshot) {
  metadata.Execute(
      fmt::format("INSERT INTO ducklake_table (table_id, table_uuid, begin_snapshot, schema_id, table_name, path, "
                  "path_is_relative) "
                  "VALUES ({}, '{}', {}, {}, {}, {}, true)",
                  table_id, table.uuid, snapshot, table.schema.id, QuoteLiteral(table.name),
                  QuoteLiteral(table.folder.substr(table.schema.folder.size()))));
}

void AddColumnRows(BulkInsert& rows, const Column& column, std::optional<int64_t> parent_id, int64_t table_id,
                   int64_t snapshot) {
  rows.Add({column.id, snapshot, table_id, column.order, column.name, column.type, Nullable(column.initial_default),
            Nullable(column.default_value), duckdb::Value::BOOLEAN(column.nullable), Nullable(parent_id),
            Nullable(column.default_value_type), Nullable(column.default_value_dialect)});
  for (const Column& child : column.children) {
    AddColumnRows(rows, child, column.id, table_id, snapshot);
  }
}

void RetireNarrowColumn(MetadataTransaction& metadata, const ColumnChange& change, int64_t table_id, int64_t snapshot) {
  const std::string of_column = fmt::format("table_id = {} AND column_id = {}", table_id, change.column->id);
  metadata.Execute(fmt::format("UPDATE ducklake_column SET end_snapshot = {} WHERE {} AND end_snapshot IS NULL",
                               snapshot, of_column));
  // Bounds are text. A file's FLOAT 0.1 lies above the DOUBLE 0.1, which a default or a folder of 0.1 now reads as.
  if (change.old_type->id() == duckdb::LogicalTypeId::FLOAT) {
    metadata.Execute(
        "UPDATE ducklake_file_column_stats SET "
        "min_value = least(TRY_CAST(min_value AS FLOAT), TRY_CAST(min_value AS DOUBLE))::VARCHAR, "
        "max_value = greatest(TRY_CAST(max_value AS FLOAT), TRY_CAST(max_value AS DOUBLE))::VARCHAR WHERE " +
        of_column);
  }
}

}  // namespace

void WriteSchema(MetadataTransaction& metadata, const Plan& plan, int64_t table_id, const Head& next) {
  if (!plan.target.exists) {
    WriteTable(metadata, plan.target.table, table_id, next.snapshot);
  }
  BulkInsert columns(metadata,
                     "ducklake_column (column_id, begin_snapshot, table_id, column_order, column_name, column_type, "
                     "initial_default, default_value, nulls_allowed, parent_column, default_value_type, "
                     "default_value_dialect)");
  for (const ColumnChange& change : plan.schema.changes) {
    if (change.old_type) {
      RetireNarrowColumn(metadata, change, table_id, next.snapshot);
    }
    AddColumnRows(columns, *change.column, change.parent_id, table_id, next.snapshot);
  }
  columns.Finish();
  metadata.Execute(
      fmt::format("INSERT INTO ducklake_schema_versions (begin_snapshot, schema_version, table_id) VALUES ({}, {}, {})",
                  next.snapshot, next.schema_version, table_id));
  CreateInlinedTable(metadata, table_id, next.schema_version, plan.schema.columns);
}

}  // namespace lakeferry::ducklake::registration
