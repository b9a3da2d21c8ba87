// lakeferry_parquet_nanoseconds() finds the columns from which read_parquet would drop digits.
#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace lakeferry::sql {

void RegisterParquetNanoseconds(duckdb::ExtensionLoader& loader);

}  // namespace lakeferry::sql
