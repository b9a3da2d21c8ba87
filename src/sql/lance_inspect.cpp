#include "sql/lance_inspect.hpp"

#include "base/error.hpp"
#include "lance/inspect/column_summary.hpp"
#include "lance/inspect/version_summary.hpp"
#include "lance/table/versions.hpp"
#include "sql/common/query_runtime.hpp"
#include "sql/common/row_function.hpp"
#include "sql/common/storage.hpp"

namespace lakeferry::sql {
namespace {

using duckdb::LogicalType;
using duckdb::Value;
using Id = duckdb::LogicalTypeId;

LogicalType VersionType() {
  return LogicalType::STRUCT({{"version", Id::UBIGINT},
                              {"created", Id::TIMESTAMP_TZ},
                              {"operation", Id::VARCHAR},
                              {"rows", Id::UBIGINT},
                              {"fragments", Id::UBIGINT},
                              {"writer", Id::VARCHAR},
                              {"job", Id::VARCHAR}});
}

LogicalType ColumnType() {
  return LogicalType::STRUCT({{"name", Id::VARCHAR},
                              {"type", Id::VARCHAR},
                              {"nullable", Id::BOOLEAN},
                              {"size_bytes", Id::UBIGINT},
                              {"encodings", LogicalType::LIST(Id::VARCHAR)}});
}

LogicalType IndexType() {
  return LogicalType::STRUCT({{"name", Id::VARCHAR},
                              {"type", Id::VARCHAR},
                              {"column", Id::VARCHAR},
                              {"segments", Id::UBIGINT},
                              {"indexed_rows", Id::UBIGINT},
                              {"coverage", Id::DOUBLE},
                              {"size_bytes", Id::UBIGINT}});
}

Value TextOrNull(const std::string& text) {
  return text.empty() ? Value() : Value(text);
}

Value ListVersions(const lance::Versions& versions, Runtime& runtime) {
  const LogicalType type = VersionType();
  Row rows(versions.Numbers().size());
  runtime.ParallelFor(rows.size(), [&](size_t index) {
    runtime.CheckCancelled();
    const lance::VersionSummary each = lance::SummarizeVersion(*versions.Read(versions.Numbers()[index]));
    rows[index] = Value::STRUCT(
        type, {Value::UBIGINT(each.version), Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(each.created_micros)),
               TextOrNull(each.operation), Value::UBIGINT(each.rows), Value::UBIGINT(each.fragments),
               TextOrNull(each.writer), TextOrNull(each.job)});
  });
  return Value::LIST(type, std::move(rows));
}

Value ListColumns(store::Store& store, const lance::Manifest& manifest, Runtime& runtime) {
  const LogicalType type = ColumnType();
  Row rows;
  for (const lance::ColumnSummary& each : lance::SummarizeColumns(store, manifest, runtime)) {
    rows.push_back(Value::STRUCT(
        type, {each.name, each.type, Value::BOOLEAN(each.nullable), each.bytes ? Value::UBIGINT(*each.bytes) : Value(),
               Value::LIST(Id::VARCHAR, Row(each.encodings.begin(), each.encodings.end()))}));
  }
  return Value::LIST(type, std::move(rows));
}

Value ListIndexes(const lance::Manifest& manifest, uint64_t all_rows) {
  const LogicalType type = IndexType();
  Row rows;
  for (const lance::IndexSummary& each : lance::SummarizeIndexes(manifest)) {
    const double coverage = all_rows == 0 ? 1 : static_cast<double>(each.indexed_rows) / static_cast<double>(all_rows);
    rows.push_back(
        Value::STRUCT(type, {each.name, TextOrNull(each.type), TextOrNull(each.column), Value::UBIGINT(each.segments),
                             Value::UBIGINT(each.indexed_rows), Value::DOUBLE(coverage),
                             each.bytes > 0 ? Value::UBIGINT(each.bytes) : Value()}));
  }
  return Value::LIST(type, std::move(rows));
}

Row Inspect(duckdb::ClientContext& context, const std::string& dataset, std::optional<uint64_t> version,
            const std::set<std::string>& wanted) {
  QueryRuntime runtime(context);
  const auto store = OpenStore(context, dataset);
  const auto versions =
      version || wanted.contains("versions") ? lance::Versions::All(*store) : lance::Versions::Newest(*store);
  if (versions.Latest() == 0) {
    Fail(ErrorKind::kInvalidInput, "'{}' is no Lance dataset: it has no committed version", store->Locate(""));
  }
  if (version && !std::ranges::binary_search(versions.Numbers(), *version)) {
    Fail(ErrorKind::kInvalidInput, "'{}' has no version {}; its oldest is {} and its latest {}", store->Locate(""),
         *version, versions.Numbers().front(), versions.Latest());
  }
  const auto manifest = versions.Read(version.value_or(versions.Latest()));
  const lance::VersionSummary summary = lance::SummarizeVersion(*manifest);
  return {Value::UBIGINT(summary.version),
          Value::UBIGINT(summary.rows),
          Value::UBIGINT(summary.deleted_rows),
          Value::UBIGINT(summary.fragments),
          Value::UBIGINT(summary.data_file_bytes),
          std::string(manifest->DataFormat()),
          wanted.contains("columns") ? ListColumns(*store, *manifest, runtime) : Value(),
          ListIndexes(*manifest, summary.rows),
          wanted.contains("versions") ? ListVersions(versions, runtime) : Value()};
}

RowSource Bind(const duckdb::TableFunctionBindInput& input) {
  return [dataset = input.inputs[0].ToString(), version = PositiveArgument(input, "version")](
             duckdb::ClientContext& context, const std::set<std::string>& wanted) {
    return std::vector<Row>{Inspect(context, dataset, version, wanted)};
  };
}

}  // namespace

void RegisterLanceInspect(duckdb::ExtensionLoader& loader) {
  const duckdb::TableFunction function = RowFunction("lance_inspect", {Id::VARCHAR},
                                                     {{"version", Id::UBIGINT},
                                                      {"rows", Id::UBIGINT},
                                                      {"deleted_rows", Id::UBIGINT},
                                                      {"fragments", Id::UBIGINT},
                                                      {"data_file_bytes", Id::UBIGINT},
                                                      {"file_version", Id::VARCHAR},
                                                      {"columns", LogicalType::LIST(ColumnType())},
                                                      {"indexes", LogicalType::LIST(IndexType())},
                                                      {"versions", LogicalType::LIST(VersionType())}},
                                                     Bind);
  RegisterTableFunction(
      loader, {function},
      {.arguments = {"dataset"},
       .options = {{"version", Id::UBIGINT}},
       .description = "Describes a Lance dataset in one row: its rows, its versions, its indexes with "
                      "their coverage, and each column's size and encodings.",
       .example = "SELECT unnest(columns, recursive := true) FROM lance_inspect('events.lance')"});
}

}  // namespace lakeferry::sql
