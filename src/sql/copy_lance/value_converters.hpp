// The ways to copy the values of a vector without children.
#pragma once

#include <functional>

#include "sql/copy_lance/converter.hpp"

namespace lakeferry::sql {

// As they are: 1, 2, 4, 8 or 16 bytes each.
ConverterPtr CopyFixed(size_t width);

// For signed integers of 2 or 4 bytes.
ConverterPtr WidenTo64(size_t width);

// Through DuckDB's cast, unless `from` and `to` are stored alike.
ConverterPtr CastThen(const duckdb::LogicalType& from, const duckdb::LogicalType& to, ConverterPtr next);

// Gets a value, as its bytes or as a string's content, and adds it to the column. False when it does not fit.
using ValueFunction = std::function<bool(std::string_view value, Column& out)>;

// One value at a time. `problem` ends the sentence that names the column and the value which did not fit.
ConverterPtr ConvertEach(ValueFunction convert, std::string path, std::string problem);

}  // namespace lakeferry::sql
