#pragma once

#include <set>
#include <vector>

#include "sql/delta_export/outcome.hpp"
#include "sql/delta_export/table_job.hpp"

namespace lakeferry::sql::delta_export {

struct Removals {
  std::vector<Outcome> outcomes;
  // Tables that were created in a folder while its log was being removed. Their own logs may have lost commits with it,
  // so the caller exports them.
  std::set<int64_t> successors;
};

// Removes the logs and side files that this lake's exports left for tables that no longer exist. They are found by
// listing folders, since the catalog forgets a table once its snapshots expire.
Removals RemoveDroppedTables(const ExportJob& job);

}  // namespace lakeferry::sql::delta_export
