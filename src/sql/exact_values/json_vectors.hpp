// Parsed JSON documents to a vector of a type that DuckDB's JSON reader has detected in others.
#pragma once

#include <cstddef>
#include <span>

namespace duckdb {
class Vector;
}

namespace duckdb_yyjson {
struct yyjson_val;  // NOLINT(readability-identifier-naming)
}

namespace lakeferry::sql {

// So many are still in the cache when their last column is filled.
inline constexpr size_t kDocumentsAtOnce = 128;

enum class JsonStrings { kCopy, kBorrow };

// A null pointer gives NULL. A part of the result whose type is JSON takes any value, and one whose type the reader
// never gives, such as TINYINT, only nulls.
void FillFromJson(std::span<duckdb_yyjson::yyjson_val* const> documents, size_t first_row, JsonStrings strings,
                  duckdb::Vector& result);

}  // namespace lakeferry::sql
