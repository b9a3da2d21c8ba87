// Tells when two spellings of a path mean the same file.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/text.hpp"

namespace lakeferry::ducklake {

inline constexpr std::string_view kSchemeEnd = "://";

bool IsUrl(std::string_view path);

// Resolves the folders of local paths, each once. Safe from any thread.
class FolderResolver {
 public:
  // An absolute path without dots or links, except that the file itself may be a link. URLs stay as they are.
  std::string Resolve(std::string_view path);

 private:
  std::mutex mutex_;
  std::map<std::string, std::string, std::less<>> resolved_;
};

// These three take resolved paths or URLs.
bool SameFile(std::string_view left, std::string_view right);

// Equal for the same file. Catalogs store it, so it must never change.
int64_t PathHash(std::string_view path);

// The rest of `path` if it lies under `folder`, which ends in '/'.
std::optional<std::string> PathUnder(std::string_view folder, std::string_view path);

// Finds entries by their member `path`, under any spelling.
template <typename Entry>
class PathIndex {
 public:
  void Add(Entry entry) {
    const int64_t hash = PathHash(entry.path);
    entries_.emplace(hash, std::move(entry));
  }

  std::vector<const Entry*> Find(std::string_view path) const {
    std::vector<const Entry*> found;
    for (auto [entry, end] = entries_.equal_range(PathHash(path)); entry != end; ++entry) {
      if (SameFile(entry->second.path, path)) {
        found.push_back(&entry->second);
      }
    }
    return found;
  }

 private:
  std::unordered_multimap<int64_t, Entry> entries_;
};

}  // namespace lakeferry::ducklake
