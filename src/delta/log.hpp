// One table's _delta_log: who wrote it last, what it holds, and the commit of its next version.
//
// A version is published in this order, so that the log is valid wherever the process dies: side files, the commit,
// the checkpoint, the hint, and last the deletion of what is no longer needed.
#pragma once

#include <optional>
#include <string>

#include "base/runtime.hpp"
#include "delta/log_listing.hpp"
#include "delta/log_replay.hpp"
#include "delta/side_files.hpp"
#include "delta/statistics.hpp"
#include "delta/table_state.hpp"

namespace lakeferry::delta {

struct NextVersion {
  const TableState& before;
  const TableState& after;
  const Change& change;
  const StatisticsText& statistics;
  Provenance provenance;
};

// Describes the log as it was when constructed, and as this object has changed it since. One thread at a time.
class Log {
 public:
  // `store` is the table's folder. Lists the log and reads the start of its newest commit.
  Log(store::Store& store, Runtime& runtime);

  bool Exists() const { return listing_.newest_version.has_value(); }
  int64_t Version() const { return listing_.newest_version.value_or(-1); }

  // Whether someone has since committed the version after that, or removed the log.
  bool IsOvertaken() const;

  // Whether the version before the newest is, at this moment, an export of that table.
  bool ContinuesTable(std::string_view table_uuid) const;

  // Nothing if there is no log, or if the last commit that changed anything was not made by an export.
  const std::optional<Provenance>& Newest() const { return newest_; }

  // Whether the log is known, without reading more of it, to hold the export with this fingerprint.
  bool Holds(uint64_t fingerprint) const;

  // Requires that there is no log, or that Newest() is known.
  TableState Load(const CheckpointReader& read_checkpoint) const;

  bool IsCheckpointDue(const TableState& before, const TableState& after, const Change& change) const;

  // False if a rival took the version. The statistics must cover the added files. The side files are kept unless the
  // commit is known not to have happened.
  bool Commit(const NextVersion& next, SideFiles& side_files);

  // What follows a commit: its checkpoint if wanted, for which the statistics must cover every file, the hint, and
  // the deletion of old checkpoints, of unused copies and of what killed exports left.
  void FollowUp(const NextVersion& committed, bool wants_checkpoint, std::optional<bool> wants_hint);

  // Points _last_checkpoint at the newest checkpoint, or deletes it. Writes nothing if it is right already.
  // Unless told, keeps a hint only where DuckLake's orphan cleanup cannot leave it dangling.
  void SettleHint(std::optional<bool> wanted);

  void Remove();

 private:
  // The export that the log amounts to at a version: its own commit, or the last before those that change nothing.
  std::optional<Provenance> FindExport(int64_t version) const;
  bool Publish(const std::string& key, std::string_view text, bool exclusive, SideFiles& side_files);
  void WriteCheckpoint(const TableState& state, const StatisticsText& statistics);
  void DeleteCheckpoint(int64_t version);

  store::Store& store_;
  Runtime& runtime_;
  LogListing listing_;
  std::optional<Provenance> newest_;
  int64_t commit_time_ = 0;
};

// Milliseconds since 1970.
int64_t Now();

}  // namespace lakeferry::delta
