#include "delta/log.hpp"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "base/error.hpp"
#include "delta/checkpoint.hpp"
#include "delta/commit_json.hpp"
#include "delta/state_summary.hpp"

namespace lakeferry::delta {
namespace {

constexpr int64_t kCheckpointInterval = 10;
// A reader may be opening the last one while we write the next.
constexpr size_t kCheckpointsKept = 2;
// A commit with this many actions, and at least an eighth as many as there are files, is too slow to replay.
constexpr size_t kLargeCommitActions = 256;
constexpr size_t kAdditionsPerTask = 512;
constexpr size_t kCommitInfoBytes = 4 * kKiB;
constexpr int kMostListings = 10;

std::string ReadFirstLines(store::ObjectReader& commit) {
  std::string start(std::min<uint64_t>(commit.Size(), kCommitInfoBytes), '\0');
  commit.ReadAt(0, start);
  start.resize(start.rfind('\n') + 1);
  return start;
}

ByteBuffer FormatCommit(const NextVersion& next, const Provenance& provenance, int64_t time, Runtime& runtime) {
  const TableState& after = next.after;
  const bool restate = !next.before.reliable || next.before.metadata.id != after.metadata.id;
  ByteBuffer text;
  text.Append(FormatCommitInfo(provenance, time));
  if (restate || next.before.protocol != after.protocol) {
    text.Append(FormatProtocol(after.protocol));
  }
  if (restate || next.before.metadata != after.metadata) {
    text.Append(FormatMetadata(after.metadata));
  }
  FileActionWriter removals(text, after.metadata, time);
  for (const AddFile* file : next.change.removals) {
    removals.Remove(*file);
  }

  const std::span additions = next.change.additions;
  std::mutex mutex;
  runtime.ParallelFor(CeilDiv(additions.size(), kAdditionsPerTask), [&](size_t task) {
    ByteBuffer lines;
    FileActionWriter writer(lines, after.metadata, time);
    for (const auto& addition : additions.subspan(task * kAdditionsPerTask) | std::views::take(kAdditionsPerTask)) {
      writer.BeginAdd(after.files[addition.file], addition.changes_data);
      next.statistics(lines, addition.file, Quoting::kEscaped);
      writer.EndAdd();
    }
    const std::scoped_lock lock(mutex);
    text.Append(lines.Bytes());
  });
  return text;
}

}  // namespace

int64_t Now() {
  const auto elapsed = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
}

Log::Log(store::Store& store, Runtime& runtime) : store_(store), runtime_(runtime) {
  // A listing that overlaps a rival's commit may show its checkpoint alone, and one that overlaps the removal of the
  // log may show commits that are gone.
  for (int listings = 1; listings <= kMostListings; ++listings) {
    listing_ = LogListing::Of(store);
    if (listing_.NewestCommit() != listing_.newest_version) {
      continue;
    }
    newest_ = FindExport(Version());
    if (newest_ || !Exists() || store.Stat(CommitKey(Version()))) {
      return;
    }
  }
  // A removal has taken the commit of one of our checkpoints. Whatever table that was, it is no other writer's.
  if (listing_.newest_empty_checkpoint == Version() ||
      (listing_.checkpoints.contains(Version()) && ReadSummary(*store.Open(CheckpointKey(Version()))))) {
    newest_.emplace();
  }
}

std::optional<Provenance> Log::FindExport(int64_t version) const {
  try {
    for (; listing_.commits.contains(version); --version) {
      const std::string key = CommitKey(version);
      const std::string location = store_.Locate(key);
      if (auto provenance = ParseProvenance(ReadFirstLines(*store_.Open(key)), location)) {
        return provenance;
      }
      if (const std::string text = store_.Read(key); !ChangesNothing(text, location)) {
        return ParseProvenance(text, location);
      }
    }
  } catch (const Error& error) {
    if (error.Kind() != ErrorKind::kNotFound) {
      throw;
    }
  }
  return std::nullopt;
}

bool Log::Holds(uint64_t fingerprint) const {
  return newest_ && newest_->fingerprint == fingerprint && newest_->exclusive && listing_.IsReadable();
}

TableState Log::Load(const CheckpointReader& read_checkpoint) const {
  return Exists() ? ReplayLog(store_, listing_, newest_.value(), read_checkpoint, runtime_) : TableState();
}

bool Log::IsCheckpointDue(const TableState& before, const TableState& after, const Change& change) const {
  const auto last = listing_.UsableCheckpoint();
  // The commits of a dropped table may be removed at any moment, so its successor must not depend on them.
  return !before.reliable || before.metadata.id != after.metadata.id || !last ||
         Version() + 1 - *last >= kCheckpointInterval ||
         change.ActionCount() >= std::max(kLargeCommitActions, after.files.size() / 8);
}

bool Log::IsOvertaken() const {
  return store_.Stat(CommitKey(Version() + 1)) || (Exists() && !store_.Stat(CommitKey(Version())));
}

bool Log::ContinuesTable(std::string_view table_uuid) const {
  const auto previous = FindExport(Version() - 1);
  return previous && previous->table_uuid == table_uuid;
}

bool Log::Commit(const NextVersion& next, SideFiles& side_files) {
  Provenance provenance = next.provenance;
  provenance.state_digest = next.after.StateDigest();
  provenance.file_count = next.after.files.size();
  provenance.exclusive = store_.PutsAreConditional();
  commit_time_ = Now();
  const ByteBuffer text = FormatCommit(next, provenance, commit_time_, runtime_);
  const int64_t version = Version() + 1;
  if (!Publish(CommitKey(version), text.Bytes(), provenance.exclusive, side_files)) {
    return false;
  }
  listing_.commits.insert(version);
  listing_.newest_version = version;
  newest_ = provenance;
  return true;
}

bool Log::Publish(const std::string& key, std::string_view text, bool exclusive, SideFiles& side_files) {
  side_files.Keep(true);
  try {
    if (store_.PutIfAbsent(key, text) == store::PutOutcome::kAlreadyExists) {
      side_files.Keep(false);
      return false;
    }
  } catch (const Error& error) {
    side_files.Keep(error.Kind() == ErrorKind::kOutcomeUnknown);
    throw;
  }
  // A rival that has replaced our commit may have built on it first, so the side files stay either way.
  return exclusive || store_.Read(key) == text;
}

void Log::FollowUp(const NextVersion& committed, bool wants_checkpoint, std::optional<bool> wants_hint) {
  for (const std::string& key : std::exchange(listing_.abandoned, {})) {
    store_.Delete(key);
  }
  const int64_t last_checkpoint = listing_.UsableCheckpoint().value_or(0);
  if (wants_checkpoint) {
    WriteCheckpoint(committed.after, committed.statistics);
  }
  SettleHint(wants_hint);
  // In a log that lacks its first commits, old checkpoints are the only way to old versions.
  while (listing_.checkpoints.size() > kCheckpointsKept && listing_.IsCompleteFrom(0)) {
    DeleteCheckpoint(*listing_.checkpoints.begin());
  }
  DeleteUnusedCopies(store_, committed.after.files, Version());
  // This lists the data files too, so it waits for a checkpoint.
  const bool may_have_vectors = Version() > 0 || committed.after.protocol.ListsReaderFeatures();
  if (wants_checkpoint && may_have_vectors && newest_->exclusive && listing_.IsCompleteFrom(last_checkpoint)) {
    DeleteUncommittedVectors(store_, last_checkpoint, Version());
  }
  // This lists a whole bucket's uploads, so it waits for a checkpoint or for the kind of file that is sent in parts.
  const auto is_copy = [&](const auto& addition) { return committed.after.files[addition.file].origin.copy_of != 0; };
  if ((wants_checkpoint && Version() > 0) || std::ranges::any_of(committed.change.additions, is_copy)) {
    AbortUploads(store_, Version());
  }
}

void Log::WriteCheckpoint(const TableState& state, const StatisticsText& statistics) {
  const ByteBuffer parquet = EncodeCheckpoint(state, statistics, commit_time_, runtime_);
  if (store_.HasLinks()) {
    // DuckLake's orphan cleanup deletes every *.parquet file that it does not know, but passes over links.
    const std::string target = CheckpointTargetName(Version());
    store_.Replace(fmt::format("{}/{}", kLogFolder, target), parquet.Bytes());
    store_.Adopt(fmt::format("{}/{}", kLogFolder, target));
    store_.Link(CheckpointKey(Version()), target);
  } else {
    store_.PutIfAbsent(CheckpointKey(Version()), parquet.Bytes());
  }
  listing_.checkpoints.insert(Version());
}

void Log::SettleHint(std::optional<bool> wanted) {
  const auto checkpoint = listing_.UsableCheckpoint();
  if (!checkpoint || !wanted.value_or(store_.HasLinks())) {
    if (std::exchange(listing_.has_hint, false)) {
      store_.Delete(kHintKey);
    }
    return;
  }
  const std::string start = fmt::format(R"({{"version":{},)", *checkpoint);
  if (listing_.has_hint && store_.Read(kHintKey).starts_with(start)) {
    return;
  }
  const auto provenance = *checkpoint == Version() ? newest_ : FindExport(*checkpoint);
  const uint64_t rows = provenance.value_or(Provenance()).file_count + kCheckpointTableRows;
  store_.Replace(kHintKey, fmt::format(R"({}"size":{}}})", start, rows));
  listing_.has_hint = true;
}

void Log::DeleteCheckpoint(int64_t version) {
  store_.Delete(CheckpointKey(version));
  if (store_.HasLinks()) {
    store_.Delete(fmt::format("{}/{}", kLogFolder, CheckpointTargetName(version)));
  }
  listing_.checkpoints.erase(version);
}

void Log::Remove() {
  // Commits go last and newest first, so that what remains is a shorter log, which the next export goes on to remove.
  SettleHint(false);
  while (!listing_.checkpoints.empty()) {
    DeleteCheckpoint(*listing_.checkpoints.rbegin());
  }
  for (const std::string& key : listing_.others) {
    store_.Delete(key);
  }
  for (const int64_t version : std::views::reverse(listing_.commits)) {
    store_.Delete(CommitKey(version));
  }
  store_.DeleteFolderIfEmpty(kLogFolder);
  listing_ = {};
  newest_.reset();
}

}  // namespace lakeferry::delta
