// Finds and removes what killed writers left in a dataset.
#pragma once

#include <string_view>

#include "base/runtime.hpp"
#include "lance/table/manifest.hpp"
#include "store/store.hpp"

namespace lakeferry::lance {

struct Leftover {
  store::Entry file;
  std::string_view kind;  // data, blob, index, deletions, transaction, part, temporary or upload.
  std::optional<store::UnfinishedUpload> upload;
};

// A file's owner is what a version names to keep it: the file itself, its index, or the data file of a blob.
std::vector<std::string> OwnersNamedBy(const Manifest& manifest);

// The files last changed before `cutoff` that have one of Lance's names, and to which no version of any branch refers.
// A job's parts are as young as its last. Sorted by key.
// Fails, rather than guess, when there is no version or when one cannot be understood.
std::vector<Leftover> FindLeftovers(store::Store& store, std::chrono::system_clock::time_point cutoff,
                                    Runtime& runtime);

// Removes them, and returns what it removed.
std::vector<Leftover> RemoveLeftovers(store::Store& store, std::chrono::system_clock::time_point cutoff,
                                      Runtime& runtime);

}  // namespace lakeferry::lance
