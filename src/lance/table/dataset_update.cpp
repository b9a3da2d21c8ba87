#include "lance/table/dataset_update.hpp"

#include "base/error.hpp"
#include "base/uuid.hpp"

namespace lakeferry::lance {
namespace {

constexpr std::string_view kTransactionFolder = "_transactions";

// What a rival's first write, or a killed one, has put there before any version exists.
bool IsPartOfUnfinishedDataset(store::Store& store, const store::Entry& entry) {
  if (entry.is_folder && entry.key == "data") {
    return std::ranges::all_of(store.List(entry.key, store::Depth::kRecursive), [](const store::Entry& file) {
      return file.key.ends_with(".lance") || file.key.ends_with(".blob");
    });
  }
  return entry.is_folder ? entry.key == "_versions" || entry.key == kTransactionFolder || entry.key == "_indices"
                         : store::IsTemporaryName(entry.key);
}

bool IsWritableFormat(std::string_view format) {
  return format == "2.0" || format == "2.1" || format == "2.2";
}

bool NeedsNewestFormat(const Schema& fields) {
  return std::ranges::any_of(fields, [](const Field& field) {
    return field.IsBlob() || field.logical_type == "map" || NeedsNewestFormat(field.children);
  });
}

bool CanAppend(const NewData& data, const Manifest& manifest) {
  return HaveSameLayout(manifest.TableSchema(), data.schema) &&
         (manifest.DataFormat() == FileVersionName(data.version) || manifest.Has(kMixesFileVersions));
}

FreeIds LeaveGap(const FreeIds& start, FreeIds now) {
  constexpr uint64_t kLead = 4;
  now.fragment += kLead * (now.fragment - start.fragment);
  if (now.row && start.row) {
    *now.row += kLead * (*now.row - *start.row);
  }
  return now;
}

}  // namespace

DatasetUpdate::DatasetUpdate(store::Store& store, WriteMode mode, Runtime& runtime,
                             std::optional<uint64_t> read_version)
    : store_(store), mode_(mode), runtime_(runtime), versions_(store, {}), files_(store, runtime) {
  // A target that is meant to be new is mostly empty, which one listing shows.
  const bool is_empty = mode == WriteMode::kCreate && !read_version && store.List("", store::Depth::kChildren).empty();
  if (!is_empty) {
    versions_ = Versions::Newest(store);
  }
  if (const uint64_t start = read_version.value_or(versions_.Latest()); start > 0) {
    latest_ = versions_.Find(start);
    if (!latest_) {
      Fail(ErrorKind::kConflict, "Version {} of '{}', on which this write began, is gone; run the write again", start,
           store.Locate(""));
    }
    RequireWritable();
  } else if (!read_version && !is_empty) {
    RequireUnusedFolder();
  }
  if (RequiredSchema() != nullptr) {
    kept_segments_ = ParseIndexSection(latest_->IndexSection());
  }
  transaction_ = {RequiredSchema() != nullptr ? Operation::kAppend : Operation::kOverwrite, KnownVersion(),
                  Uuid::Random().ToString()};
}

const Schema* DatasetUpdate::RequiredSchema() const {
  return mode_ == WriteMode::kAppend && latest_ ? &latest_->TableSchema() : nullptr;
}

FileVersion DatasetUpdate::ChooseFileVersion(std::optional<FileVersion> requested) const {
  const bool keeps_format = latest_ && IsWritableFormat(latest_->DataFormat());
  const FileVersion usual = keeps_format ? ParseFileVersion(latest_->DataFormat()) : FileVersion::kV22;
  if (RequiredSchema() == nullptr) {
    return requested.value_or(usual);
  }
  // Files of a newer version can have brought in types that the usual one lacks.
  return latest_->Has(kMixesFileVersions) && NeedsNewestFormat(*RequiredSchema()) ? FileVersion::kV22 : usual;
}

void DatasetUpdate::RequireUnusedFolder() const {
  const std::vector<store::Entry> entries = store_.List("", store::Depth::kChildren);
  // An earlier part has checked the data files, of which each later one would otherwise list more.
  const bool has_parts = std::ranges::count(entries, kPartFolder, &store::Entry::key) > 0;
  for (const store::Entry& entry : entries) {
    if (has_parts && entry.is_folder && (entry.key == kPartFolder || entry.key == "data")) {
      continue;
    }
    if (!IsPartOfUnfinishedDataset(store_, entry)) {
      Fail(ErrorKind::kIo,
           "'{}' is no Lance dataset and not empty (it holds '{}'), so it must not exist or be empty; "
           "choose another path",
           store_.Locate(""), entry.key);
    }
  }
}

void DatasetUpdate::RequireWritable() const {
  if (mode_ == WriteMode::kCreate) {
    Fail(ErrorKind::kIo,
         "The Lance dataset '{}' already exists, and must not exist to be created. "
         "Use APPEND to add rows to it, or OVERWRITE to replace them",
         store_.Locate(""));
  }
  if (const uint64_t unknown = latest_->Flags() & ~kWritableFlags; unknown != 0) {
    Fail(ErrorKind::kNotSupported,
         "The Lance dataset '{}' uses features that lakeferry does not know (feature flags {:#x}); "
         "write to it with Lance itself, or to a new path",
         store_.Locate(""), unknown);
  }
  if (mode_ == WriteMode::kAppend && !IsWritableFormat(latest_->DataFormat())) {
    Fail(ErrorKind::kNotSupported,
         "The Lance dataset '{}' has file version {}, and APPEND needs 2.0, 2.1 or 2.2; "
         "rewrite it with OVERWRITE first",
         store_.Locate(""), latest_->DataFormat());
  }
}

void DatasetUpdate::RequireConditionalPuts() {
  // With one of our files in place, the test takes a single request.
  files_.AwaitUploads();
  if (!store_.PutsAreConditional()) {
    Fail(ErrorKind::kNotSupported,
         "The store of '{}' has no conditional put, so a commit could erase another writer's; "
         "write to a local disk or to a store that honours If-None-Match",
         store_.Locate(""));
  }
}

// A round is lost only to a rival that wins it, so some writer always gets on. But index files hold row ids and take
// long to write. So after a loss they are written for ids further ahead than rivals have come, to outlast the next one.
uint64_t DatasetUpdate::Commit(NewData data, const SegmentWriter& write_segments) {
  CatchUpBesideUploads(data);
  RequireConditionalPuts();
  const FreeIds start = FirstFreeIds();
  for (bool is_numbered = false;; is_numbered = true) {
    if (!is_numbered || !HaveFreeIds(data.fragments, FirstFreeIds())) {
      NumberFragments(data.fragments, data.segments.empty() ? FirstFreeIds() : LeaveGap(start, FirstFreeIds()));
      data.segments = write_segments(data.fragments);
      if (!data.segments.empty()) {
        CatchUpBesideUploads(data);
        continue;
      }
    }
    if (TryPublish(data)) {
      return KnownVersion() + 1;
    }
    CatchUp(data);
  }
}

uint64_t DatasetUpdate::CommitNumbered(const NewData& data) {
  RequireConditionalPuts();
  do {
    CatchUp(data);
    if (!HaveFreeIds(data.fragments, FirstFreeIds())) {
      Fail(ErrorKind::kConflict,
           "The ids of the new fragments overlap, or '{}' has used them since they were chosen, so nothing was "
           "committed; write the fragments again",
           store_.Locate(""));
    }
  } while (!TryPublish(data));
  return KnownVersion() + 1;
}

bool DatasetUpdate::TryPublish(const NewData& data) {
  RequireMatchingIndexes(data);
  WriteTransactionFile(data);
  const uint64_t version = KnownVersion() + 1;
  const std::string manifest = BuildNextVersion(latest_.get(), transaction_, data);
  runtime_.CheckCancelled();
  if (!files_.Publish(versions_.KeyOf(version), manifest)) {
    return false;
  }
  versions_.UpdateHint(version);
  return true;
}

// The builders have seen the segments that were there at the start, but not those that rivals have added.
void DatasetUpdate::RequireMatchingIndexes(const NewData& data) const {
  if (transaction_.operation != Operation::kAppend || data.segments.empty()) {
    return;
  }
  for (const IndexSegment& theirs : ParseIndexSection(latest_->IndexSection())) {
    const auto ours = std::ranges::find(data.segments, theirs.name, &IndexSegment::name);
    const auto was_seen = [&](const IndexSegment& kept) { return kept.name == theirs.name && kept.Matches(theirs); };
    if (ours != data.segments.end() && !ours->Matches(theirs) && std::ranges::none_of(kept_segments_, was_seen)) {
      Fail(ErrorKind::kConflict,
           "Another writer gave '{}' a different index '{}' during this write, so nothing was committed; run it again",
           store_.Locate(""), theirs.name);
    }
  }
}

// Runs before the first round too: during a long write, the next version may have come and been cleaned away again.
void DatasetUpdate::CatchUp(const NewData& data) {
  const uint64_t known = KnownVersion();
  versions_ = Versions::Newest(store_);
  const auto conflict = [&](std::string_view what) {
    Fail(ErrorKind::kConflict, "Another writer {} '{}' during this write, so nothing was committed; run it again", what,
         store_.Locate(""));
  };
  if (versions_.Latest() < known) {
    conflict("deleted");
  }
  for (uint64_t version = known + 1; version <= versions_.Latest(); ++version) {
    latest_ = versions_.Find(version);
    if (!latest_) {
      conflict("changed and cleaned up");
    }
    RequireNotCommittedBy(*latest_, data);
    RequireWritable();
    if (version == 1 && mode_ == WriteMode::kAppend) {
      // We meant to create the dataset, and a rival was first.
      transaction_.operation = Operation::kAppend;
      transaction_.read_version = version;
    } else if (!CanFollowVersion(*latest_)) {
      conflict("replaced the content of");
    }
  }
  if (transaction_.operation == Operation::kAppend && !CanAppend(data, *latest_)) {
    conflict("changed the schema of");
  }
}

// After a long wait for the uploads, what was learnt beside them is too old to build on.
void DatasetUpdate::CatchUpBesideUploads(const NewData& data) {
  CatchUp(data);
  const auto start = std::chrono::steady_clock::now();
  files_.AwaitUploads();
  if (std::chrono::steady_clock::now() - start > std::chrono::seconds(10)) {
    CatchUp(data);
  }
}

// Parts can be handed in twice.
void DatasetUpdate::RequireNotCommittedBy(const Manifest& rival, const NewData& data) const {
  const std::set<std::string> added = FilesAddedBy(rival.Transaction());
  if (std::ranges::any_of(data.fragments,
                          [&](const Fragment& fragment) { return added.contains(fragment.file_name); })) {
    Fail(ErrorKind::kConflict, "Version {} of '{}' already has these rows, so they were not committed again",
         rival.Version(), store_.Locate(""));
  }
}

bool DatasetUpdate::CanFollowVersion(const Manifest& rival) const {
  const std::string_view file_name = rival.Message().Bytes(kManifestTransactionFile);
  if (!rival.Transaction().empty() || file_name.empty() || file_name.find('/') != std::string_view::npos) {
    return CanFollow(transaction_.operation, rival.Transaction());
  }
  return CanFollow(transaction_.operation, store_.Read(store::JoinKeys(kTransactionFolder, file_name)));
}

// Older Lance writers know only this copy of the transaction, and need it to follow our version. They are older
// than format 2.2 too, so for that format the copy is not worth a round trip or two syncs.
void DatasetUpdate::WriteTransactionFile(const NewData& data) {
  transaction_.has_file = data.version != FileVersion::kV22 && (!latest_ || !latest_->Has(kOmitsTransactionFiles));
  const std::string key = store::JoinKeys(kTransactionFolder, transaction_.FileName());
  if (key == transaction_key_ || !transaction_.has_file) {
    return;
  }
  if (!transaction_key_.empty()) {
    store_.Delete(transaction_key_);
  }
  files_.Write(key, SerializeTransaction(transaction_, data).Wire());
  transaction_key_ = key;
}

}  // namespace lakeferry::lance
