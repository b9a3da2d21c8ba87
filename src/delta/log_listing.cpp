#include "delta/log_listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/text.hpp"

namespace lakeferry::delta {
namespace {

constexpr size_t kVersionDigits = 20;
// No export is still writing a file of this age.
constexpr std::chrono::hours kAbandonedAge(24);

std::optional<int64_t> VersionIn(std::string_view name) {
  const std::string_view digits = name.substr(0, kVersionDigits);
  uint64_t version = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), version);
  const bool valid = error == std::errc() && end - digits.data() == kVersionDigits &&
                     version < static_cast<uint64_t>(std::numeric_limits<int64_t>::max());
  return valid ? std::optional<int64_t>(version) : std::nullopt;
}

std::optional<int64_t> VersionOfTarget(std::string_view name) {
  const auto version = name.starts_with('.') ? VersionIn(name.substr(1)) : std::nullopt;
  return version && name == CheckpointTargetName(*version) ? version : std::nullopt;
}

}  // namespace

std::string CommitKey(int64_t version) {
  return fmt::format("{}/{:020}.json", kLogFolder, version);
}

std::string CheckpointKey(int64_t version) {
  return fmt::format("{}/{:020}.checkpoint.parquet", kLogFolder, version);
}

std::string CheckpointTargetName(int64_t version) {
  return fmt::format(".{:020}.checkpoint", version);
}

LogListing LogListing::Of(store::Store& store) {
  LogListing listing;
  const auto abandoned_before = std::chrono::system_clock::now() - kAbandonedAge;
  for (store::Entry& entry : store.List(kLogFolder, store::Depth::kChildren)) {
    if (entry.is_folder) {
      continue;
    }
    const std::string_view name = std::string_view(entry.key).substr(kLogFolder.size() + 1);
    if (const auto version = VersionIn(name)) {
      listing.newest_version = std::max(listing.newest_version, version);
      if (name.substr(kVersionDigits) == ".json") {
        listing.commits.insert(*version);
        continue;
      }
      if (name.substr(kVersionDigits) == ".checkpoint.parquet") {
        listing.checkpoints.insert(*version);
        if (entry.size == 0) {
          listing.newest_empty_checkpoint = std::max(listing.newest_empty_checkpoint, version);
        }
      }
    }
    if (entry.modified < abandoned_before && (store::IsTemporaryName(name) || VersionOfTarget(name))) {
      listing.abandoned.push_back(entry.key);
    }
    listing.has_hint |= entry.key == kHintKey;
    listing.others.push_back(std::move(entry.key));
  }
  std::erase_if(listing.abandoned, [&](const std::string& key) {
    const auto version = VersionOfTarget(BaseName(key));
    return version && listing.checkpoints.contains(*version);
  });
  return listing;
}

std::optional<int64_t> LogListing::NewestCommit() const {
  return commits.empty() ? std::nullopt : std::optional(*commits.rbegin());
}

bool LogListing::IsCompleteFrom(int64_t version) const {
  return std::distance(commits.lower_bound(version), commits.end()) == NewestCommit().value_or(-1) + 1 - version;
}

std::optional<int64_t> LogListing::UsableCheckpoint() const {
  if (checkpoints.empty() || !IsCompleteFrom(*checkpoints.rbegin() + 1)) {
    return std::nullopt;
  }
  return *checkpoints.rbegin();
}

bool LogListing::IsReadable() const {
  const auto checkpoint = UsableCheckpoint();
  return checkpoint ? checkpoint != newest_empty_checkpoint : IsCompleteFrom(0);
}

}  // namespace lakeferry::delta
