// Conversions that never change a value. They let `lakeferry convert` guess the types of CSV and JSON from the first
// rows: where DuckDB's readers would round or drop what a later row holds, these throw a ConversionException.
#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace lakeferry::sql {

// Adds lakeferry_cast, lakeferry_from_json and lakeferry_read_json.
void RegisterExactValues(duckdb::ExtensionLoader& loader);

}  // namespace lakeferry::sql
