// Header values as DuckDB text. They should be UTF-8; those that are not are read as Latin-1, which loses no byte.
#pragma once

#include <string_view>

#include "duckdb/common/types/vector.hpp"

#include "warc/fields.hpp"

namespace lakeferry::sql::read_warc {

duckdb::string_t CopyText(std::string_view text, duckdb::Vector& target);

// NULL if `value.data()` is null. The result may point to `value`.
void WriteHeaderValue(std::string_view value, size_t row, duckdb::Vector& target);

void WriteHeaderMap(const warc::MergedFields& fields, size_t row, duckdb::Vector& target);

}  // namespace lakeferry::sql::read_warc
