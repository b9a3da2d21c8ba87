#include "sql/delta_export/table_export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "delta/digest.hpp"
#include "delta/protocol.hpp"
#include "sql/delta_export/checkpoint_reader.hpp"
#include "sql/delta_export/deleted_rows.hpp"
#include "sql/delta_export/file_entries.hpp"
#include "sql/delta_export/ownership.hpp"

namespace lakeferry::sql::delta_export {
namespace {

using delta::AddFile;

// Raise it when a lake would now be exported differently, so that existing logs are compared in full once more.
constexpr int kRulesVersion = 2;
constexpr std::string_view kCopyRemedy = "Export with copy_files := true, or rewrite the table with CREATE OR REPLACE";

std::vector<AddFile> EntriesInPlace(const TableJob& job) {
  std::vector<AddFile> files;
  files.reserve(job.Files().size() + 1);
  for (const ducklake::DataFile& file : job.Files()) {
    files.push_back({job.folder.ToLogPath(file.path, file.path_is_relative), file.size});
  }
  return files;
}

uint64_t Fingerprint(const TableJob& job, const delta::Column& columns) {
  const Options& options = job.options;
  uint64_t fingerprint = delta::DigestOf(kRulesVersion, options.copy_files, options.timestamp_ntz,
                                         options.block_writers, job.table.table.uuid, job.table.table.name,
                                         DigestColumns(columns), DigestInlinedRows(job.table.contents));
  // How the log names a file with an absolute path depends on where the table lies.
  const uint64_t place = delta::Digest(job.folder.Store().Locate(""));
  for (const ducklake::DataFile& file : job.Files()) {
    fingerprint += delta::Digest(file.path, DigestDeletes(job, file) + file.id + (file.path_is_relative ? 0 : place));
  }
  return fingerprint | 1;
}

}  // namespace

TableExport::TableExport(const ExportJob& job, const LakeTable& table, std::optional<int64_t> version_seen)
    : lake_job_(job), table_(table), version_seen_(version_seen) {}

void TableExport::Prepare() {
  Guard(&TableExport::Compare);
}

void TableExport::Publish() {
  Guard(&TableExport::Commit);
}

void TableExport::Guard(void (TableExport::*step)()) {
  const auto failure = FailureOf([&] { (this->*step)(); });
  if (!failure) {
    return;
  }
  // A rival that wins a version prunes the copies and checkpoints that we were using. The table then gets another try.
  bool is_overtaken = false;
  IgnoringFailure([&] { is_overtaken = log_ && log_->IsOvertaken(); });
  statistics_.reset();
  if (!is_overtaken) {
    Stop(Status::kExportFailed, *failure);
  }
}

bool TableExport::OpenLog() {
  const ducklake::Table& table = table_.table;
  const ducklake::Table& owner = OwnerOfFolder(lake_job_, table);
  uses_spare_folder_ = owner.id != table.id;
  if (uses_spare_folder_ && !lake_job_.options.copy_files) {
    Stop(Status::kNeedsRewrite,
         fmt::format("Its folder '{}' is also that of {}.{}, and holds one log. Export with copy_files := true, or "
                     "create the table under a name that was never used",
                     table.folder, owner.schema.name, owner.name));
    return false;
  }
  const std::string folder = uses_spare_folder_ ? SpareFolder(table) : table.folder;
  job_.emplace(TableJob{lake_job_, table_, TableFolder(lake_job_.context, folder, table.folder)});
  log_.emplace(job_->folder.Store(), job_->runtime);
  if (const auto reason = WhyForeign(*log_, job_->folder.Store(), job_->view)) {
    log_.reset();
    Stop(Status::kNeedsRewrite, *reason);
    return false;
  }
  // A rival may have exported a later snapshot since we read the lake. Ours must not replace it.
  return !log_->Newest() || log_->Newest()->snapshot <= job_->view.snapshot || version_seen_ == log_->Version();
}

bool TableExport::IsDeclined(const delta::Column& columns) {
  const ducklake::TableContents& contents = table_.contents;
  if (job_->view.is_encrypted || contents.has_encrypted_files) {
    Stop(Status::kNeedsRewrite,
         "The lake is encrypted, and Delta readers cannot decrypt its files. Copy the table to an unencrypted lake");
  } else if (contents.has_rival_delete_files) {
    Stop(Status::kNeedsRewrite,
         "The catalog gives one data file two delete files. Rewrite the table with CREATE OR REPLACE");
  } else if (const auto clash = delta::FindNameClash(columns)) {
    Stop(Status::kUnsupportedColumnName, *clash + ". Rename one of them");
  } else if (const auto type = delta::FindForeignType(columns);
             type && !contents.IsEmpty() && !job_->options.copy_files) {
    Stop(Status::kNeedsRewrite, *type + ". Export with copy_files := true to get it as text");
  } else if (!contents.inlined.empty() && job_->view.lake.name.empty()) {
    Stop(Status::kNeedsRewrite, "Some rows are inlined in the catalog. Attach it as a lake: ATTACH 'ducklake:...'");
  }
  return outcome_.has_value();
}

void TableExport::Compare() {
  const delta::Column columns = ToColumnTree(table_);
  if (!OpenLog() || IsDeclined(columns)) {
    return;
  }
  fingerprint_ = Fingerprint(*job_, columns);
  if (log_->Holds(fingerprint_)) {
    ReportUnchanged();
    return;
  }

  std::vector<AddFile> files;
  job_->runtime.ParallelFor(2, [&](size_t side) {
    if (side == 0) {
      before_ = log_->Load(std::bind_front(ReadForeignCheckpoint, std::ref(job_->context)));
    } else {
      files = EntriesInPlace(*job_);
    }
  });
  const delta::FileIndex earlier(before_.files);
  plan_ = PlanTable(*job_, FindLayouts(*job_, files, earlier), files);
  if (plan_->obstacle) {
    Stop(Status::kNeedsRewrite, fmt::format("{}. {}", *plan_->obstacle, kCopyRemedy));
    return;
  }
  side_files_.emplace(job_->folder.Store(), log_->Version() + 1);
  CompleteEntries(*job_, *plan_, earlier, *side_files_, files);
  DescribeNewVersion(std::move(files));
  change_ = delta::Diff(before_, earlier, after_);
  if (!IsChanged()) {
    ReportUnchanged();
  } else if (job_->options.dry_run) {
    Succeed(DescribeChange("Would commit", log_->Version() + 1));
  } else {
    AskForStatistics();
  }
}

void TableExport::DescribeNewVersion(std::vector<AddFile> files) {
  const delta::TableFeatures features{.deletion_vectors = std::ranges::any_of(
                                          files, [](const AddFile& file) { return file.deletion_vector != nullptr; }),
                                      .blocks_writers = job_->options.block_writers};
  const bool is_same_table = before_.metadata.id == table_.table.uuid;
  after_.protocol = delta::ChooseProtocol(plan_->schema, features);
  after_.metadata = {table_.table.uuid,
                     table_.table.name,
                     plan_->schema.schema,
                     plan_->schema.partition_columns,
                     delta::ChooseConfiguration(plan_->schema, features, before_.metadata.configuration),
                     is_same_table ? before_.metadata.created_time : delta::Now()};
  after_.files = std::move(files);
}

// The table properties follow from the rest.
bool TableExport::IsChanged() const {
  return !change_.is_invisible || before_.protocol != after_.protocol || before_.metadata.name != after_.metadata.name;
}

void TableExport::AskForStatistics() {
  writes_checkpoint_ = log_->IsCheckpointDue(before_, after_, change_);
  if (writes_checkpoint_) {
    wanted_files_.resize(after_.files.size());
    std::iota(wanted_files_.begin(), wanted_files_.end(), 0);
  } else {
    std::ranges::transform(change_.additions, std::back_inserter(wanted_files_), &delta::Change::Addition::file);
  }
  std::vector<delta::FileFacts> facts;
  for (const size_t index : wanted_files_) {
    const AddFile& entry = after_.files[index];
    if (index == job_->Files().size()) {
      facts.push_back({.rows = entry.origin.rows});
      continue;
    }
    const ducklake::DataFile& file = job_->Files()[index];
    const auto stored_rows = static_cast<uint64_t>(file.rows);
    const uint64_t rows = plan_->copies_file[index] ? entry.origin.rows : stored_rows;
    facts.push_back({plan_->layouts.of_file[index], rows, entry.deletion_vector != nullptr, rows != stored_rows});
    wanted_ids_.push_back(file.id);
  }
  statistics_.emplace(plan_->layouts.table, job_->options.timestamp_ntz, std::move(facts));
}

delta::Provenance TableExport::NewProvenance() const {
  const auto& newest = log_->Newest();
  const bool has_held_rows = newest && newest->has_held_rows && before_.metadata.id == table_.table.uuid;
  return {.lake_uuid = job_->view.Uuid(),
          .schema_uuid = table_.table.schema.uuid,
          .table_uuid = table_.table.uuid,
          .table_name = table_.table.name,
          .snapshot = job_->view.snapshot,
          .fingerprint = fingerprint_,
          .has_held_rows = has_held_rows || !after_.files.empty()};
}

void TableExport::Commit() {
  const bool describes_all = change_.additions.size() == after_.files.size();
  statistics_->LimitDataSkipping(after_.metadata.configuration,
                                 describes_all ? nullptr : &before_.metadata.configuration);
  const delta::StatisticsText text = [&](ByteBuffer& out, size_t file, delta::Quoting quoting) {
    const size_t slot =
        writes_checkpoint_ ? file : std::ranges::lower_bound(wanted_files_, file) - wanted_files_.begin();
    statistics_->AppendJson(out, slot, quoting);
  };
  const delta::NextVersion next{before_, after_, change_, text, NewProvenance()};
  const std::string predecessor = log_->Newest() ? log_->Newest()->table_uuid : table_.table.uuid;
  if (!log_->Commit(next, *side_files_)) {
    return;
  }
  // A rival that saw only the drop of the folder's earlier table has removed the commits that ours builds on.
  if (predecessor != table_.table.uuid && !log_->ContinuesTable(predecessor)) {
    delta::Log(job_->folder.Store(), job_->runtime).Remove();
    side_files_->Keep(false);
    return;
  }
  const auto failure = FailureOf([&] { log_->FollowUp(next, writes_checkpoint_, job_->options.last_checkpoint); });
  if (failure && !before_.reliable) {
    Stop(Status::kExportFailed, *failure);
  } else {
    Succeed(DescribeChange("Committed", log_->Version()) + (failure ? ". Upkeep of the log failed: " + *failure : ""));
  }
}

std::string TableExport::DescribeChange(std::string_view verb, int64_t version) const {
  const auto is_copy = [&](const auto& addition) { return after_.files[addition.file].origin.copy_of != 0; };
  const auto added = std::ranges::count(change_.additions, true, &delta::Change::Addition::changes_data);
  const auto copied = std::ranges::count_if(
      change_.additions, [&](const auto& addition) { return addition.changes_data && is_copy(addition); });
  std::string message = fmt::format("{} version {}: files added {}{}, removed {}", verb, version, added,
                                    copied > 0 ? fmt::format(" (copies {})", copied) : "", change_.removals.size());

  std::vector<std::string> needs = after_.protocol.reader_features;
  if (after_.protocol.reader_version == 2) {
    needs.emplace_back("columnMapping");
  }
  if (plan_->names_outside_files) {
    needs.emplace_back("absolute paths");
  }
  if (plan_->has_rare_encodings) {
    needs.emplace_back("Parquet encodings that Spark lacks");
  }
  return needs.empty() ? message : fmt::format("{}. Readers must support {}", message, fmt::join(needs, ", "));
}

void TableExport::ReportUnchanged() {
  if (!job_->options.dry_run) {
    log_->SettleHint(job_->options.last_checkpoint);
  }
  Succeed(fmt::format("Unchanged at version {}", log_->Version()));
}

void TableExport::Succeed(std::string message) {
  const auto& newest = log_->Newest();
  const bool has_held_rows =
      !table_.contents.IsEmpty() || (newest && newest->has_held_rows && newest->table_uuid == table_.table.uuid);
  if (uses_spare_folder_) {
    message += fmt::format(". It shares its folder with another table, so read it at '{}'", SpareFolder(table_.table));
  }
  outcome_ = {table_.table.schema.name, table_.table.name, has_held_rows ? Status::kExported : Status::kNoDataFiles,
              table_.contents.last_change, std::move(message)};
}

void TableExport::Stop(Status status, const std::string& reason) {
  const std::string stale =
      log_ && log_->Exists() ? fmt::format(". Readers still see an older export, version {}", log_->Version()) : "";
  outcome_ = {table_.table.schema.name, table_.table.name, status, table_.contents.last_change, reason + stale};
}

}  // namespace lakeferry::sql::delta_export
