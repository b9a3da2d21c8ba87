// Which types a column can take in without changing a value.
#pragma once

#include <optional>

#include "duckdb/common/types/value.hpp"

namespace lakeferry::ducklake::registration {

enum class Fit {
  kAlways,
  kWithinRange,    // The bounds decide: ask HoldsRange.
  kWithoutDigits,  // Only the values tell, as for nanoseconds into microseconds.
  kNever,
};

// For types without fields.
Fit FitOf(const duckdb::LogicalType& from, const duckdb::LogicalType& to);

// The narrowest type that holds the values of both.
std::optional<duckdb::LogicalType> CommonType(const duckdb::LogicalType& left, const duckdb::LogicalType& right);

// Whether all values between two bounds, which are NULL if unknown, keep their meaning as `to`.
bool HoldsRange(const duckdb::Value& min, const duckdb::Value& max, const duckdb::LogicalType& to);

// True for structs, lists and maps.
bool HasFields(const duckdb::LogicalType& type);

// Whether DuckLake keeps a minimum and maximum that it compares correctly.
bool HasBounds(const duckdb::LogicalType& type);

// The type whose text the catalog holds for a bound: booleans are written as 0 and 1.
duckdb::LogicalType TypeOfBoundText(const duckdb::LogicalType& type);

}  // namespace lakeferry::ducklake::registration
