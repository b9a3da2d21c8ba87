#include "sql/parquet_nanoseconds.hpp"

#include "base/error.hpp"
#include "ducklake/nanoseconds.hpp"
#include "sql/common/query_runtime.hpp"
#include "sql/common/row_function.hpp"
#include "store/url.hpp"

namespace lakeferry::sql {
namespace {

using Id = duckdb::LogicalTypeId;

RowSource Bind(const duckdb::TableFunctionBindInput& input) {
  return [paths = duckdb::ListValue::GetChildren(input.inputs[0])](duckdb::ClientContext& context, const auto&) {
    QueryRuntime runtime(context);
    std::vector<std::set<std::string>> columns(paths.size());
    runtime.ParallelFor(paths.size(), [&](size_t at) {
      const std::string path = paths[at].ToString();
      try {
        columns[at] = ducklake::ColumnsLosingNanoseconds(context, runtime, path);
      } catch (const Error& error) {
        Fail(error.Kind(), "Cannot read '{}': {}", store::UrlForMessage(path), error.what());
      }
    });
    std::vector<Row> rows;
    for (size_t at = 0; at < paths.size(); ++at) {
      for (const std::string& column : columns[at]) {
        rows.push_back({paths[at], duckdb::Value(column)});
      }
    }
    return rows;
  };
}

}  // namespace

void RegisterParquetNanoseconds(duckdb::ExtensionLoader& loader) {
  const NamedTypes columns = {{"file_name", Id::VARCHAR}, {"column_name", Id::VARCHAR}};
  RegisterTableFunction(
      loader, {RowFunction("lakeferry_parquet_nanoseconds", {duckdb::LogicalType::LIST(Id::VARCHAR)}, columns, Bind)},
      {.arguments = {"paths"},
       .description = "Lists the columns of Parquet files that hold nanoseconds which read_parquet would drop.",
       .example = "FROM lakeferry_parquet_nanoseconds(['trades.parquet'])"});
}

}  // namespace lakeferry::sql
