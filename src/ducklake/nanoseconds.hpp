// DuckDB reads Parquet's INT96, and its times and timestamps in UTC, only to the microsecond.
#pragma once

#include <set>
#include <string>

#include "base/runtime.hpp"

namespace duckdb {
class ClientContext;
}

namespace lakeferry::ducklake {

// The top-level columns in which that cuts a value. Reads the columns that have such a type, and no others.
std::set<std::string> ColumnsLosingNanoseconds(duckdb::ClientContext& context, Runtime& runtime,
                                               const std::string& path);

}  // namespace lakeferry::ducklake
