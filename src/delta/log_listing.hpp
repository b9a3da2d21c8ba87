// The names in a table's _delta_log, and the versions that they stand for.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/store.hpp"

namespace lakeferry::delta {

inline constexpr std::string_view kLogFolder = "_delta_log";
inline constexpr std::string_view kHintKey = "_delta_log/_last_checkpoint";

std::string CommitKey(int64_t version);
std::string CheckpointKey(int64_t version);

// The file that a linked checkpoint points at. Neither Delta readers nor DuckLake's orphan cleanup heed its name.
std::string CheckpointTargetName(int64_t version);

struct LogListing {
  // `store` is the table's folder.
  static LogListing Of(store::Store& store);

  std::optional<int64_t> NewestCommit() const;

  // Whether every commit from `version` to the newest is there.
  bool IsCompleteFrom(int64_t version) const;

  // The newest checkpoint from which commits lead to the newest version.
  std::optional<int64_t> UsableCheckpoint() const;

  bool IsReadable() const;

  std::set<int64_t> commits;
  std::set<int64_t> checkpoints;
  std::optional<int64_t> newest_empty_checkpoint;  // Such as a link whose target was not copied with it.
  std::vector<std::string> others;                 // The keys of all files but the commits.
  std::vector<std::string> abandoned;              // Old temporary files, and checkpoints that never got their link.
  bool has_hint = false;
  std::optional<int64_t> newest_version;  // In the name of any file, also of kinds that only other writers make.
};

}  // namespace lakeferry::delta
