// Users' text, written into SQL so that it stays text.
#pragma once

#include <string>
#include <string_view>

namespace lakeferry::ducklake {

// Both are valid in DuckDB, SQLite and PostgreSQL.
std::string QuoteIdentifier(std::string_view name);
std::string QuoteLiteral(std::string_view text);

// A pattern that matches only `path`.
std::string EscapeGlob(std::string_view path);

// A call of read_parquet for exactly this file: no character acts as a wildcard, and no folder gives a column.
std::string ReadParquet(std::string_view path);

}  // namespace lakeferry::ducklake
