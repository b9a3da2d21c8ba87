#include "lance/table/leftovers.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "lance/table/saved_parts.hpp"

namespace lakeferry::lance {
namespace {

struct Role {
  std::string_view kind;
  std::string owner;
};

// Ours, and those of Lance's two local writers.
bool IsTemporary(std::string_view name) {
  const size_t mark = name.rfind('#');
  const bool is_staged = mark != std::string_view::npos && mark + 1 < name.size() &&
                         name.find_first_not_of("0123456789", mark + 1) == std::string_view::npos;
  return store::IsTemporaryName(name) || name.starts_with(".tmp") || is_staged;
}

std::optional<Role> RoleOf(const std::string& key) {
  const std::vector<std::string_view> path = Split(key, '/');
  if (path.size() < 2) {
    return store::IsTemporaryName(key) ? std::optional(Role{"temporary", key}) : std::nullopt;
  }
  const std::string_view folder = path.front();
  const bool is_direct = path.size() == 2;
  if (folder == "_indices" && !is_direct) {
    return Role{"index", fmt::format("_indices/{}/", path[1])};
  }
  if (folder == kPartFolder && path.size() == 3) {
    return Role{"part", key};
  }
  if (folder == "data" && path.size() == 3 && key.ends_with(".blob")) {
    return Role{"blob", fmt::format("data/{}.lance", path[1])};
  }
  if (!is_direct ||
      (folder != "data" && folder != "_deletions" && folder != "_transactions" && folder != "_versions")) {
    return std::nullopt;
  }
  if (IsTemporary(path.back())) {
    return Role{"temporary", key};
  }
  if (folder == "data" && key.ends_with(".lance")) {
    return Role{"data", key};
  }
  if (folder == "_deletions" && (key.ends_with(".arrow") || key.ends_with(".bin"))) {
    return Role{"deletions", key.substr(0, key.rfind('.'))};
  }
  return folder == "_transactions" && key.ends_with(".txn") ? std::optional(Role{"transaction", key}) : std::nullopt;
}

// Besides numbered versions there are detached ones, those of branches, and those staged for an external commit.
bool IsManifest(std::string_view key) {
  const std::vector<std::string_view> path = Split(key, '/');
  return path.size() >= 2 && path[path.size() - 2] == "_versions" && !IsTemporary(path.back()) &&
         path.back().find(".manifest") != std::string_view::npos;
}

struct Needs {
  std::vector<std::string> owners;
  bool may_need_any_blob;  // Only its data files could tell which.
};

Needs ReadNeeds(store::Store& store, const std::string& key) {
  std::string file = store.Read(key);
  try {
    const Manifest manifest(std::move(file));
    if ((manifest.Flags() & ~kWritableFlags) != 0) {
      Fail(ErrorKind::kNotSupported, "it uses features that lakeferry does not know");
    }
    return {OwnersNamedBy(manifest), manifest.Has(kHasManagedBlobs)};
  } catch (const Error& error) {
    Fail(error.Kind(), "Cannot tell which files '{}' needs, so nothing was removed: {}", store.Locate(key),
         error.what());
  }
}

std::vector<std::string> ListManifests(store::Store& store) {
  std::vector<std::string> keys;
  for (const char* folder : {"_versions", "tree"}) {
    for (store::Entry& entry : store.List(folder, store::Depth::kRecursive)) {
      if (IsManifest(entry.key)) {
        keys.push_back(std::move(entry.key));
      }
    }
    if (keys.empty()) {
      Fail(ErrorKind::kInvalidInput,
           "'{}' is no Lance dataset, so nothing was removed. If its first write was killed, write it again first, or "
           "delete the folder",
           store.Locate(""));
    }
  }
  std::ranges::sort(keys);
  return keys;
}

using Suspects = std::multimap<std::string, Leftover>;  // By owner.

// A job may run for longer than the age limit, and committing what is left of its parts would lose rows unnoticed.
void SpareRunningJob(store::Store& store, const std::string& job, Runtime& runtime, Suspects& suspects) {
  const std::string folder = fmt::format("{}/{}/", kPartFolder, job);
  for (auto next = suspects.lower_bound(folder); next != suspects.end() && next->first.starts_with(folder);) {
    next = suspects.erase(next);
  }
  for (const std::string& description : ReadSavedParts(store, job, runtime)) {
    for (const std::string& key : Part::Parse(description).keys) {
      if (const auto role = RoleOf(key)) {
        suspects.erase(role->owner);
      }
    }
  }
}

Suspects FindSuspects(store::Store& store, std::chrono::system_clock::time_point cutoff, Runtime& runtime) {
  Suspects suspects;
  std::set<std::string> running_jobs;
  bool is_committing = false;
  for (store::Entry& file : store.List("", store::Depth::kRecursive)) {
    const auto role = RoleOf(file.key);
    if (role && file.modified < cutoff) {
      suspects.emplace(role->owner, Leftover{std::move(file), role->kind});
    } else if (role && role->kind == "part") {
      running_jobs.emplace(Split(file.key, '/')[1]);
      is_committing |= file.key.ends_with(kCommitMarkSuffix);
    }
  }
  // That commit may need files whose descriptions are gone.
  if (is_committing) {
    return {};
  }
  for (const std::string& job : running_jobs) {
    SpareRunningJob(store, job, runtime, suspects);
  }
  return suspects;
}

void Remove(store::Store& store, std::span<const Leftover> leftovers, Runtime& runtime) {
  runtime.ParallelFor(leftovers.size(), [&](size_t index) {
    const Leftover& leftover = leftovers[index];
    if (leftover.upload) {
      store.AbortUpload(*leftover.upload);
      return;
    }
    store.Delete(leftover.file.key);
    if (leftover.kind == "index" || leftover.kind == "blob" || leftover.kind == "part") {
      store.DeleteFolderIfEmpty(leftover.file.key.substr(0, leftover.file.key.rfind('/')));
    }
  });
}

void SortByKey(std::vector<Leftover>& leftovers) {
  std::ranges::sort(leftovers, {}, [](const Leftover& leftover) -> const std::string& { return leftover.file.key; });
}

void AddOldUploads(store::Store& store, std::chrono::system_clock::time_point cutoff,
                   std::vector<Leftover>& leftovers) {
  try {
    for (const store::UnfinishedUpload& upload : store.ListUnfinishedUploads()) {
      if (upload.started < cutoff && RoleOf(upload.key)) {
        const store::Entry file{.key = upload.key, .modified = upload.started};
        leftovers.push_back({file, "upload", upload});
      }
    }
  } catch (const Error& error) {
    // Listing uploads is a right of its own, over the whole bucket, that many writers lack.
    if (error.Kind() != ErrorKind::kPermission && error.Kind() != ErrorKind::kNotSupported) {
      throw;
    }
  }
}

}  // namespace

// Base paths are ignored: taking a file elsewhere for one of ours can only keep too much.
std::vector<std::string> OwnersNamedBy(const Manifest& manifest) {
  std::vector<std::string> owners = {
      store::JoinKeys("_transactions", manifest.Message().Bytes(kManifestTransactionFile))};
  for (const std::string_view bytes : manifest.Message().Repeated(kManifestFragments)) {
    const ProtoView fragment(bytes);
    for (const std::string_view file : fragment.Repeated(kFragmentFiles)) {
      const std::string_view path = ProtoView(file).Bytes(kDataFilePath);
      owners.push_back(store::JoinKeys("data", BaseName(path)));
    }
    if (fragment.Has(kFragmentDeletionFile)) {
      const ProtoView file = fragment.Message(kFragmentDeletionFile);
      owners.push_back(fmt::format("_deletions/{}-{}-{}", fragment.Int(kFragmentId), file.Int(kDeletionReadVersion),
                                   file.Int(kDeletionId)));
    }
  }
  for (const IndexSegment& segment : ParseIndexSection(manifest.IndexSection())) {
    owners.push_back(segment.KeyOf(""));
  }
  return owners;
}

std::vector<Leftover> FindLeftovers(store::Store& store, std::chrono::system_clock::time_point cutoff,
                                    Runtime& runtime) {
  Suspects suspects = FindSuspects(store, cutoff, runtime);
  // Listed after the files, so that a version committed meanwhile still keeps its own.
  const std::vector<std::string> manifests = ListManifests(store);
  std::mutex mutex;
  bool keeps_blobs = false;
  runtime.ParallelFor(manifests.size(), [&](size_t index) {
    if (const std::scoped_lock lock(mutex); suspects.empty()) {
      return;
    }
    const Needs needs = ReadNeeds(store, manifests[index]);
    const std::scoped_lock lock(mutex);
    keeps_blobs |= needs.may_need_any_blob;
    for (const std::string& owner : needs.owners) {
      suspects.erase(owner);
    }
  });

  std::vector<Leftover> leftovers;
  for (auto& [owner, leftover] : suspects) {
    if (!keeps_blobs || leftover.kind != "blob") {
      leftovers.push_back(std::move(leftover));
    }
  }
  AddOldUploads(store, cutoff, leftovers);
  SortByKey(leftovers);
  return leftovers;
}

// Old parts can still be committed. So, as in a discard, their descriptions go first, and then we look again.
std::vector<Leftover> RemoveLeftovers(store::Store& store, std::chrono::system_clock::time_point cutoff,
                                      Runtime& runtime) {
  std::vector<Leftover> leftovers = FindLeftovers(store, cutoff, runtime);
  std::vector<Leftover> descriptions;
  std::ranges::copy_if(leftovers, std::back_inserter(descriptions),
                       [](const Leftover& leftover) { return leftover.file.key.ends_with(kPartSuffix); });
  if (!descriptions.empty()) {
    Remove(store, descriptions, runtime);
    leftovers = FindLeftovers(store, cutoff, runtime);
  }
  Remove(store, leftovers, runtime);
  leftovers.insert(leftovers.end(), descriptions.begin(), descriptions.end());
  SortByKey(leftovers);
  return leftovers;
}

}  // namespace lakeferry::lance
