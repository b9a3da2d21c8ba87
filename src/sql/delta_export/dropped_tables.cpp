#include "sql/delta_export/dropped_tables.hpp"

#include <algorithm>
#include <set>

#include "delta/side_files.hpp"
#include "sql/common/storage.hpp"
#include "sql/delta_export/ownership.hpp"
#include "sql/delta_export/selection.hpp"

namespace lakeferry::sql::delta_export {
namespace {

struct Candidate {
  std::string schema;
  std::string name;
  std::string folder;
};

std::vector<std::string> SubfolderNames(const ExportJob& job, const std::string& folder) {
  std::vector<std::string> names;
  for (const store::Entry& entry : OpenStore(job.context, folder)->List("", store::Depth::kChildren)) {
    if (entry.is_folder) {
      names.push_back(entry.key);
    }
  }
  return names;
}

void AddCandidates(const ExportJob& job, const std::string& schema, const std::string& folder,
                   std::vector<Candidate>& candidates) {
  for (const std::string& name : SubfolderNames(job, folder)) {
    if (std::string table_folder = folder + name + '/'; !job.view.live_tables_by_folder.contains(table_folder)) {
      candidates.push_back({schema, name, std::move(table_folder)});
    }
  }
}

// Each folder that may be a dropped table's. A schema whose folder cannot be listed goes to `failures`.
std::vector<Candidate> FindCandidates(const ExportJob& job, std::vector<Outcome>& failures) {
  std::vector<Candidate> candidates;
  std::set<std::string> listed;
  for (const ducklake::Schema& schema : job.view.schemas) {
    if (!CoversSchema(job.options, schema.name) || !listed.insert(schema.folder).second) {
      continue;
    }
    if (const auto failure = FailureOf([&] { AddCandidates(job, schema.name, schema.folder, candidates); })) {
      failures.push_back({schema.name, "*", Status::kRemoveFailed, {}, "Cannot look for dropped tables: " + *failure});
    }
  }
  // The catalog forgets dropped schemas too. Other folders may be anyone's, so failing to list them is no error.
  std::vector<std::string> others;
  if (job.options.tables.empty() && job.options.schemas.empty()) {
    FailureOf([&] { others = SubfolderNames(job, job.view.lake.data_path); });
  }
  for (const std::string& name : others) {
    if (const std::string folder = job.view.lake.data_path + name + '/'; !listed.contains(folder)) {
      FailureOf([&] { AddCandidates(job, name, folder, candidates); });
    }
  }
  return candidates;
}

// What a dropped table left in its folder.
struct Remains {
  std::string folder;
  std::shared_ptr<store::Store> store;
  std::optional<delta::Log> log;
  delta::SideFileListing side_files;
  Outcome outcome;
  bool is_spare = false;  // The table lives, and has only left this folder for its own.

  template <typename Step>
  void Try(Step step) {
    if (const auto failure = outcome.status == Status::kRemoveFailed ? std::nullopt : FailureOf(step)) {
      outcome.status = Status::kRemoveFailed;
      outcome.message = *failure;
    }
  }
};

std::unique_ptr<Remains> FindRemains(const ExportJob& job, const Candidate& candidate) {
  auto remains = std::make_unique<Remains>(Remains{candidate.folder, OpenStore(job.context, candidate.folder)});
  store::Store& store = *remains->store;
  // A log that cannot be read is not known to be ours.
  if (FailureOf([&] { remains->log.emplace(store, job.runtime); }) || !remains->log->Newest()) {
    return nullptr;
  }
  const delta::Provenance& newest = *remains->log->Newest();
  // A log from a later snapshot belongs to a table that we cannot see yet.
  if (!IsOfThisLake(newest, job.view) || newest.snapshot > job.view.snapshot) {
    return nullptr;
  }
  const auto live = std::ranges::find(job.view.live_tables, newest.table_uuid, &ducklake::Table::uuid);
  remains->is_spare = live != job.view.live_tables.end();
  if (remains->is_spare && (candidate.folder != SpareFolder(*live) || OwnerOfFolder(job, *live).id != live->id)) {
    return nullptr;
  }
  remains->outcome = {candidate.schema, newest.table_name.empty() ? candidate.name : newest.table_name,
                      Status::kRemovedDropped, std::nullopt,
                      (job.options.dry_run ? "Would remove " : "Removed ") + store.Locate(delta::kLogFolder)};
  remains->Try([&] { remains->side_files = delta::SideFileListing::Of(store); });
  return remains;
}

LakeView ReadTablesAnew(const ExportJob& job) {
  return ReadLakeView(job.context, ducklake::FindDefaultLake(job.context), std::set<int64_t>());
}

// Returns the tables that were created in those folders meanwhile.
std::set<int64_t> Remove(const ExportJob& job, std::vector<std::unique_ptr<Remains>>& found) {
  // If a folder has no table even now, nothing that was listed in it belongs to the export of a namesake.
  const LakeView before = ReadTablesAnew(job);
  std::erase_if(found, [&](const auto& remains) { return before.live_tables_by_folder.contains(remains->folder); });
  job.runtime.ParallelFor(found.size(), [&](size_t index) {
    Remains& remains = *found[index];
    remains.Try([&] {
      // The log goes last, since only it tells a later export whose folder this is.
      remains.side_files.Delete(*remains.store);
      remains.log->Remove();
    });
  });
  const LakeView after = ReadTablesAnew(job);
  std::set<int64_t> successors;
  for (const auto& remains : found) {
    for (auto [table, end] = after.live_tables_by_folder.equal_range(remains->folder); table != end; ++table) {
      successors.insert(after.live_tables[table->second].id);
    }
  }
  return successors;
}

}  // namespace

Removals RemoveDroppedTables(const ExportJob& job) {
  Removals removals;
  const std::vector<Candidate> candidates = FindCandidates(job, removals.outcomes);
  std::vector<std::unique_ptr<Remains>> found(candidates.size());
  job.runtime.ParallelFor(candidates.size(), [&](size_t index) { found[index] = FindRemains(job, candidates[index]); });
  std::erase(found, nullptr);
  if (!found.empty() && !job.options.dry_run) {
    removals.successors = Remove(job, found);
  }
  for (const auto& remains : found) {
    if (!remains->is_spare || remains->outcome.status == Status::kRemoveFailed) {
      removals.outcomes.push_back(remains->outcome);
    }
  }
  return removals;
}

}  // namespace lakeferry::sql::delta_export
