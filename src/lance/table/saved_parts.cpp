#include "lance/table/saved_parts.hpp"

#include <set>
#include <unordered_set>

#include "base/error.hpp"

namespace lakeferry::lance {
namespace {

std::string KeyOf(const Part& part) {
  return fmt::format("{}/{}/{}{}", kPartFolder, part.job, part.number, kPartSuffix);
}

void DeleteWithFolders(store::Store& store, const std::vector<std::string>& keys, Runtime& runtime) {
  runtime.ParallelFor(keys.size(), [&](size_t index) { store.Delete(keys[index]); });
  std::set<std::string, std::greater<>> deepest_first;
  for (const std::string& key : keys) {
    for (size_t slash = key.find('/'); slash != std::string::npos; slash = key.find('/', slash + 1)) {
      deepest_first.insert(key.substr(0, slash));
    }
  }
  for (const std::string& folder : deepest_first) {
    store.DeleteFolderIfEmpty(folder);
  }
}

void ForgetParts(store::Store& store, const std::vector<Part>& parts, Runtime& runtime) {
  std::vector<std::string> keys;
  std::ranges::transform(parts, std::back_inserter(keys), KeyOf);
  DeleteWithFolders(store, keys, runtime);
}

void RequireOneWrite(const std::vector<Part>& parts) {
  const Part& first = parts.front();
  for (size_t index = 1; index < parts.size(); ++index) {
    const Part& part = parts[index];
    if (part.number == parts[index - 1].number) {
      Fail(ErrorKind::kInvalidInput, "Part {} is listed twice, which would double its rows; keep one", part.number);
    }
    if (!HaveSameLayout(part.schema, first.schema) || part.field_ids != first.field_ids) {
      Fail(ErrorKind::kInvalidInput, "Parts {} and {} have different columns; cast both queries to the same types",
           first.number, part.number);
    }
    if (part.mode != first.mode || part.version != first.version) {
      Fail(ErrorKind::kInvalidInput, "Parts {} and {} differ in APPEND, OVERWRITE or STORAGE_VERSION", first.number,
           part.number);
    }
  }
}

void RequireMatchingSegments(std::span<const IndexSegment> segments) {
  std::map<std::string_view, const IndexSegment*> first_by_name;
  for (const IndexSegment& segment : segments) {
    if (!first_by_name.emplace(segment.name, &segment).first->second->Matches(segment)) {
      Fail(ErrorKind::kInvalidInput, "The parts differ in the index '{}'; give them all the same index options",
           segment.name);
    }
  }
}

std::unordered_set<std::string> KeysUnder(store::Store& store, std::initializer_list<std::string_view> folders) {
  std::unordered_set<std::string> keys;
  for (const std::string_view folder : folders) {
    for (store::Entry& entry : store.List(folder, store::Depth::kRecursive)) {
      keys.insert(std::move(entry.key));
    }
  }
  return keys;
}

void RequireFiles(store::Store& store, const std::vector<Part>& parts) {
  const std::unordered_set<std::string> present = KeysUnder(store, {"data", "_indices"});
  for (const Part& part : parts) {
    for (const std::string& key : part.keys) {
      if (!present.contains(key)) {
        Fail(ErrorKind::kInvalidInput,
             "Part {} needs '{}', which is missing, so nothing was committed. The part was written to another "
             "dataset, discarded or cleaned away; write it again",
             part.number, store.Locate(key));
      }
    }
  }
}

// One in the folder of each job. A repeated commit has the same, and so removes those of a killed one.
std::vector<std::string> CommitMarks(const std::vector<Part>& parts) {
  std::set<std::string_view> jobs;
  std::vector<std::string> marks;
  for (const Part& part : parts) {
    if (jobs.insert(part.job).second) {
      marks.push_back(KeyOf(part).append(kCommitMarkSuffix));
    }
  }
  return marks;
}

void RequireWaiting(store::Store& store, const std::vector<Part>& parts) {
  const std::unordered_set<std::string> present = KeysUnder(store, {kPartFolder});
  for (const Part& part : parts) {
    if (!present.contains(KeyOf(part))) {
      Fail(ErrorKind::kConflict,
           "Part {} is no longer waiting, so nothing was committed: '{}' already has these rows, or it was discarded",
           part.number, store.Locate(""));
    }
  }
}

void RequireNoCommit(store::Store& store, const std::vector<Part>& parts) {
  for (const std::string& key : KeysUnder(store, {kPartFolder})) {
    const auto is_of_its_job = [&](const Part& part) {
      return key.starts_with(fmt::format("{}/{}/", kPartFolder, part.job));
    };
    if (key.ends_with(kCommitMarkSuffix) && std::ranges::any_of(parts, is_of_its_job)) {
      Fail(ErrorKind::kConflict,
           "A commit of these parts has begun in '{}', so their files stay. If it does not end, lance_remove_leftovers "
           "removes them",
           store.Locate(""));
    }
  }
}

std::optional<uint64_t> Publish(DatasetUpdate& update, const NewData& data, bool commit_when_empty) {
  if (!data.segments.empty()) {
    return update.CommitNumbered(data);
  }
  if (data.fragments.empty() && !commit_when_empty && !update.ReplacesRows()) {
    return std::nullopt;
  }
  return update.Commit(data, [](std::span<const Fragment> /*numbered*/) { return std::vector<IndexSegment>(); });
}

uint64_t EarliestReadVersion(const std::vector<Part>& parts) {
  return std::ranges::min_element(parts, {}, &Part::read_version)->read_version;
}

// Versions that are gone may have added any file, and later ones may still refer to it.
std::optional<std::set<std::string>> FilesAddedAfter(store::Store& store, uint64_t read_version) {
  const Versions versions = Versions::Newest(store);
  std::set<std::string> names;
  for (uint64_t version = read_version + 1; version <= versions.Latest(); ++version) {
    const std::unique_ptr<const Manifest> manifest = versions.Find(version);
    if (!manifest) {
      return std::nullopt;
    }
    names.merge(FilesAddedBy(manifest->Transaction()));
  }
  return names;
}

}  // namespace

std::string SavePart(store::Store& store, const Part& part, NewFiles& files) {
  const std::string description = part.Describe();
  return files.Publish(KeyOf(part), description) ? description : store.Read(KeyOf(part));
}

std::vector<std::string> ReadSavedParts(store::Store& store, std::string_view job, Runtime& runtime) {
  std::vector<store::Entry> entries = store.List(store::JoinKeys(kPartFolder, job), store::Depth::kRecursive);
  std::erase_if(entries, [](const store::Entry& entry) { return !entry.key.ends_with(kPartSuffix); });
  std::vector<std::string> descriptions(entries.size());
  runtime.ParallelFor(entries.size(), [&](size_t index) {
    runtime.CheckCancelled();
    try {
      descriptions[index] = store.Read(entries[index].key);
    } catch (const Error& error) {
      if (error.Kind() != ErrorKind::kNotFound) {  // Else it has just been committed.
        throw;
      }
    }
  });
  std::erase(descriptions, "");
  return descriptions;
}

std::optional<uint64_t> CommitParts(store::Store& store, std::vector<Part> parts, Runtime& runtime) {
  std::ranges::sort(parts, {}, &Part::number);
  RequireOneWrite(parts);
  const Part& first = parts.front();
  NewData data{first.schema, first.version, first.field_ids};
  for (const Part& part : parts) {
    data.fragments.insert(data.fragments.end(), part.fragments.begin(), part.fragments.end());
    data.segments.insert(data.segments.end(), part.segments.begin(), part.segments.end());
  }
  if (std::ranges::all_of(parts, [&](const Part& part) { return part.job == first.job; })) {
    data.job = first.job;
  }
  RequireMatchingSegments(data.segments);
  RequireFiles(store, parts);

  const std::vector<std::string> marks = CommitMarks(parts);
  Runtime never_cancelled;
  const auto unmark = [&] { IgnoringFailure([&] { DeleteWithFolders(store, marks, never_cancelled); }); };
  std::optional<uint64_t> version;
  try {
    runtime.ParallelFor(marks.size(), [&](size_t index) { store.Replace(marks[index], ""); });
    RequireWaiting(store, parts);
    DatasetUpdate update(store, first.mode, runtime, EarliestReadVersion(parts));
    version = Publish(update, data, first.commit_when_empty);
  } catch (const Error& error) {
    if (error.Kind() != ErrorKind::kOutcomeUnknown) {
      unmark();
    }
    throw;
  } catch (...) {
    unmark();
    throw;
  }
  unmark();
  IgnoringFailure([&] { ForgetParts(store, parts, runtime); });
  return version;
}

size_t DiscardParts(store::Store& store, const std::vector<Part>& parts, Runtime& runtime) {
  ForgetParts(store, parts, runtime);
  RequireNoCommit(store, parts);
  const auto added = FilesAddedAfter(store, EarliestReadVersion(parts));
  const auto is_added = [&](const Fragment& fragment) { return !added || added->contains(fragment.file_name); };
  std::vector<std::string> keys;
  for (const Part& part : parts) {
    if (std::ranges::none_of(part.fragments, is_added)) {
      keys.insert(keys.end(), part.keys.begin(), part.keys.end());
    }
  }
  DeleteWithFolders(store, keys, runtime);
  store.DeleteFolderIfEmpty("");
  return keys.size();
}

}  // namespace lakeferry::lance
