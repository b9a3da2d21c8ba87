// The statistics of the whole table, from which DuckDB answers min() and max() and drops filters without reading.
//
// NULL bounds cannot say "unknown" there: DuckLake's next INSERT takes them for "no values yet" and puts its own in.
// It never brings back a row that is gone, so a column whose bounds are unknown loses its row. So does one that is NULL
// throughout a file, because ducklake_rewrite_data_files would make its bounds NULL.
#pragma once

#include "ducklake/register/file_statistics.hpp"

namespace lakeferry::ducklake::registration {

// Fails if widening a column could change a value that the table already holds.
void CheckWidening(MetadataTransaction& metadata, const Target& target, const SchemaChange& schema);

// Adds the plan's files, and returns the row id of their first row.
int64_t UpdateTableStatistics(MetadataTransaction& metadata, int64_t table_id, const Plan& plan,
                              const std::map<int64_t, ColumnSummary>& summaries);

}  // namespace lakeferry::ducklake::registration
