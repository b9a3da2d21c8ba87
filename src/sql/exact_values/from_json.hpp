// JSON text to a given type.
#pragma once

namespace duckdb {
class DataChunk;
class Vector;
}  // namespace duckdb

namespace lakeferry::sql {

// The first argument holds the documents.
void FromJsonExactly(duckdb::DataChunk& arguments, duckdb::Vector& result);

}  // namespace lakeferry::sql
