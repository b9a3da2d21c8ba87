// lakeferry_read_json(): DuckDB's JSON reader splits and parses the files, and FillFromJson converts what it parsed.
#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace lakeferry::sql {

void RegisterReadJson(duckdb::ExtensionLoader& loader);

}  // namespace lakeferry::sql
