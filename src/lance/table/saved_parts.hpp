// Each finished part keeps its description at `_parts/<job>/<number>.part` until it is committed or discarded. That
// makes its files durable, lets a killed job continue, and settles which attempt counts when a task runs twice.
//
// A commit leaves a mark and then checks that the descriptions are there. A discard deletes them and then looks for a
// mark. So of two that run at once, at least one notices the other and stops.
#pragma once

#include "lance/table/part.hpp"

namespace lakeferry::lance {

inline constexpr std::string_view kPartSuffix = ".part";
inline constexpr std::string_view kCommitMarkSuffix = ".commit";

// Returns the description that counts. If that is an earlier attempt's, `files` are not kept.
std::string SavePart(store::Store& store, const Part& part, NewFiles& files);

// The descriptions of one job, or of all when `job` is empty, in no order.
std::vector<std::string> ReadSavedParts(store::Store& store, std::string_view job, Runtime& runtime);

// Publishes the rows as one version, in the order of the parts' numbers. Returns nothing if there was nothing to write.
std::optional<uint64_t> CommitParts(store::Store& store, std::vector<Part> parts, Runtime& runtime);

// Deletes the parts' files, unless a version may refer to them. Returns how many it deleted.
size_t DiscardParts(store::Store& store, const std::vector<Part>& parts, Runtime& runtime);

}  // namespace lakeferry::lance
