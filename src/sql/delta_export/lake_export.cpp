#include "sql/delta_export/lake_export.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "ducklake/caller_transaction.hpp"
#include "sql/common/query_runtime.hpp"
#include "sql/delta_export/dropped_tables.hpp"
#include "sql/delta_export/file_statistics.hpp"
#include "sql/delta_export/flush.hpp"

namespace lakeferry::sql::delta_export {
namespace {

// Every lost attempt means that a rival's export succeeded.
constexpr int kMaxAttempts = 30;

// A flush, a compaction or a cleanup since the lake was read makes an export fail that would succeed now.
constexpr int kMaxFailures = 3;

struct Retry {
  std::optional<int64_t> version_seen;
  int failures = 0;
};

// By table id.
using Pending = std::map<int64_t, Retry>;

bool HasFailed(const TableExport& table) {
  return table.Result() && table.Result()->status == Status::kExportFailed;
}

// Exports the selected tables side by side.
std::deque<TableExport> Attempt(const ExportJob& job, Pending& earlier) {
  std::deque<TableExport> exports;
  for (const LakeTable& table : job.view.selected) {
    exports.emplace_back(job, table, earlier[table.table.id].version_seen);
  }
  job.runtime.ParallelFor(exports.size(), [&](size_t index) { exports[index].Prepare(); });

  std::vector<TableExport*> changed;
  for (TableExport& table : exports) {
    if (table.AwaitsStatistics()) {
      changed.push_back(&table);
    }
  }
  const StatisticsArenas arenas = ReadFileStatistics(job, changed);
  job.runtime.ParallelFor(changed.size(), [&](size_t index) { changed[index]->Publish(); });
  return exports;
}

// Adds the outcomes that are final, and returns the tables that get another attempt.
Pending Settle(const ExportJob& job, std::deque<TableExport> exports, const Pending& earlier, bool is_last,
               std::vector<Outcome>& outcomes) {
  const bool is_view_stale = std::ranges::any_of(exports, HasFailed) && HasMovedOn(job.context, job.view);
  Pending pending;
  for (TableExport& table : exports) {
    if (!table.Result() && is_last) {
      table.Stop(Status::kExportFailed, "Other exports kept committing first. Export again");
    }
    const int failures = earlier.at(table.TableId()).failures + (HasFailed(table) ? 1 : 0);
    if (!table.Result() || (HasFailed(table) && is_view_stale && failures < kMaxFailures && !is_last)) {
      pending[table.TableId()] = {table.VersionSeen(), failures};
    } else {
      outcomes.push_back(*table.Result());
    }
  }
  return pending;
}

}  // namespace

std::vector<Outcome> ExportLake(duckdb::ClientContext& context, const Options& options) {
  const ducklake::Lake lake = ducklake::FindDefaultLake(context);
  RefuseUncommittedChanges(context, lake);
  const bool may_flush = MakeWayForCommit(context, lake) && !options.dry_run;
  QueryRuntime runtime(context);
  LakeView view = ReadLakeView(context, lake, options);
  const ExportJob job{context, runtime, options, view};
  if (may_flush && FlushInlinedRows(job)) {
    view = ReadLakeView(context, lake, options);
  }

  auto [outcomes, successors] = RemoveDroppedTables(job);
  Pending pending;
  for (int attempt = 1;; ++attempt) {
    pending = Settle(job, Attempt(job, pending), pending, attempt == kMaxAttempts, outcomes);
    for (const int64_t id : std::exchange(successors, {})) {
      pending.try_emplace(id);
    }
    if (pending.empty()) {
      break;
    }
    const auto ids = std::views::keys(pending);
    view = ReadLakeView(context, ducklake::FindDefaultLake(context), std::set(ids.begin(), ids.end()));
  }
  std::ranges::sort(outcomes, {}, [](const Outcome& row) { return std::tie(row.status, row.schema, row.table); });
  return outcomes;
}

}  // namespace lakeferry::sql::delta_export
