// One write to a dataset, from the check of its target to the commit. Until then readers see nothing of it.
#pragma once

#include "base/runtime.hpp"
#include "lance/table/new_files.hpp"
#include "lance/table/next_version.hpp"
#include "lance/table/versions.hpp"

namespace lakeferry::lance {

enum class WriteMode { kCreate, kAppend, kOverwrite };

inline constexpr std::string_view kPartFolder = "_parts";

// Destroying an update that was not committed removes its files.
class DatasetUpdate {
 public:
  // Reads the latest version and fails if the mode or the target rule the write out. Writes nothing.
  // With `read_version` it continues a write that began on that version, 0 being none.
  DatasetUpdate(store::Store& store, WriteMode mode, Runtime& runtime, std::optional<uint64_t> read_version = {});

  uint64_t ReadVersion() const { return transaction_.read_version; }

  // The schema that new rows must have, or null when the write brings its own.
  const Schema* RequiredSchema() const;

  // An append takes the dataset's version. An overwrite keeps it unless another is requested.
  FileVersion ChooseFileVersion(std::optional<FileVersion> requested) const;

  bool ReplacesRows() const { return mode_ == WriteMode::kOverwrite && latest_; }

  // The index segments that stay beside the new rows, as of the version that the write began on.
  const std::vector<IndexSegment>& KeptSegments() const { return kept_segments_; }

  // As of the latest version that the update has read.
  FreeIds FirstFreeIds() const { return FreeIdsAfter(latest_.get()); }

  // Commits check this themselves.
  void RequireConditionalPuts();

  store::Store& Store() { return store_; }
  NewFiles& Files() { return files_; }

  // Gets the fragments with their ids. Is called again when a rival has taken those.
  using SegmentWriter = std::function<std::vector<IndexSegment>(std::span<const Fragment>)>;

  // Publishes the rows as one version, on top of whatever rivals committed meanwhile, and returns its number.
  // Numbers the fragments itself.
  uint64_t Commit(NewData data, const SegmentWriter& write_segments);

  // The same for fragments that have their ids and segments. Fails with kConflict if those ids are taken.
  uint64_t CommitNumbered(const NewData& data);

 private:
  uint64_t KnownVersion() const { return latest_ ? latest_->Version() : 0; }
  void RequireMatchingIndexes(const NewData& data) const;
  bool TryPublish(const NewData& data);
  void RequireUnusedFolder() const;
  void RequireWritable() const;
  void CatchUp(const NewData& data);
  void CatchUpBesideUploads(const NewData& data);
  void RequireNotCommittedBy(const Manifest& rival, const NewData& data) const;
  bool CanFollowVersion(const Manifest& rival) const;
  void WriteTransactionFile(const NewData& data);

  store::Store& store_;
  const WriteMode mode_;
  Runtime& runtime_;
  Versions versions_;
  std::unique_ptr<const Manifest> latest_;
  std::vector<IndexSegment> kept_segments_;
  Transaction transaction_;
  std::string transaction_key_;
  NewFiles files_;
};

}  // namespace lakeferry::lance
