// The columns of a split. Arrow gives a column without values the type NULL, so one file may not show every type.
#pragma once

#include "sql/read_huggingface/row_groups.hpp"

namespace lakeferry::sql::read_huggingface {

// The first file's columns. Where those have NULL types, a sample of the other files is asked, `threads` at a time.
ParquetSchema FindSplitSchema(duckdb::ClientContext& context, const BoundSplit& split, size_t threads);

// read_parquet would drop an extra column and round a number to fit, without a word.
void RequireSameColumns(const ParquetFile& file, const ParquetSchema& schema);

}  // namespace lakeferry::sql::read_huggingface
