#include "lance/inspect/column_summary.hpp"

#include <fmt/format.h>

#include <mutex>
#include <unordered_map>

#include "base/error.hpp"
#include "lance/inspect/file_summary.hpp"

namespace lakeferry::lance {
namespace {

bool IsBlob(const Field& field) {
  return field.IsBlob() || field.MetadataValue("lance-encoding:blob") == "true";
}

bool HoldsBlobs(const Field& field) {
  return IsBlob(field) || std::ranges::any_of(field.children, HoldsBlobs);
}

std::string TypeText(const Field& field) {
  if (IsBlob(field)) {
    return "blob";
  }
  if (field.children.empty()) {
    return field.logical_type;
  }
  std::vector<std::string> children;
  children.reserve(field.children.size());
  for (const Field& child : field.children) {
    children.push_back((field.logical_type == "struct" ? child.name + ": " : "") + TypeText(child));
  }
  return fmt::format("{}<{}>", field.logical_type.substr(0, field.logical_type.find('.')), fmt::join(children, ", "));
}

FileSummary ReadSummary(store::Store& store, const std::string& key) {
  const auto file = store.Open(key);
  try {
    return SummarizeFile(*file);
  } catch (const Error& error) {
    Fail(error.Kind(), "Cannot read the data file '{}': {}", store.Locate(key), error.what());
  }
}

// Adds up data files, from any thread.
class Tally {
 public:
  explicit Tally(const Manifest& manifest) {
    for (const Field& field : manifest.TableSchema()) {
      AssignToNextColumn(field);
      if (HoldsBlobs(field)) {
        blob_columns_.insert(columns_.size());
      }
      columns_.push_back({field.name, TypeText(field), field.nullable, 0});
    }
    // Managed blobs need not lie beside their data files.
    is_complete_ = blob_columns_.empty() || !manifest.Has(kHasManagedBlobs);
  }

  void AddFile(store::Store& store, const ProtoView& file) {
    const std::string key = store::JoinKeys("data", file.Bytes(kDataFilePath));
    if (file.Int(kDataFileMajorVersion) < 2 || file.Has(kDataFileBase)) {
      const std::scoped_lock lock(mutex_);
      is_complete_ = false;
      return;
    }
    FileSummary summary = ReadSummary(store, key);
    const std::vector<uint64_t> field_ids = file.Packed(kDataFileFieldIds);
    const std::vector<uint64_t> positions = file.Packed(kDataFileColumnIndices);
    const std::scoped_lock lock(mutex_);
    bool has_blobs = false;
    for (size_t index = 0; index < std::min(field_ids.size(), positions.size()); ++index) {
      const auto owner = owners_.find(static_cast<int32_t>(field_ids[index]));
      if (owner != owners_.end() && positions[index] < summary.columns.size()) {
        ColumnSummary& column = columns_[owner->second];
        column.bytes = column.bytes.value_or(0) + summary.columns[positions[index]].bytes;
        column.encodings.merge(summary.columns[positions[index]].encodings);
        has_blobs |= blob_columns_.contains(owner->second);
      }
    }
    if (has_blobs) {
      blob_bytes_ += summary.bytes_outside_pages;
      blob_folders_.insert(key.substr(0, key.rfind('.')));
    }
  }

  std::vector<ColumnSummary> Finish(store::Store& store) && {
    if (!blob_folders_.empty()) {
      AddBlobContent(store);
    }
    for (ColumnSummary& column : columns_) {
      if (!is_complete_) {
        column.bytes.reset();
      } else if (column.encodings.empty() && column.bytes > 0U) {
        column.encodings = {"plain"};
      }
    }
    return std::move(columns_);
  }

 private:
  void AssignToNextColumn(const Field& field) {
    owners_[field.id] = columns_.size();
    for (const Field& child : field.children) {
      AssignToNextColumn(child);
    }
  }

  void AddBlobContent(store::Store& store) {
    for (const store::Entry& entry : store.List("data", store::Depth::kRecursive)) {
      blob_bytes_ += blob_folders_.contains(entry.key.substr(0, entry.key.rfind('/'))) ? entry.size : 0;
    }
    for (const size_t column : blob_columns_) {
      columns_[column].encodings = {"blob"};
    }
    if (blob_columns_.size() == 1) {
      ColumnSummary& column = columns_[*blob_columns_.begin()];
      column.bytes = column.bytes.value_or(0) + blob_bytes_;
    } else {
      columns_.push_back({"(content of blobs)", "blob", true, blob_bytes_, {"blob"}});
    }
  }

  std::mutex mutex_;
  std::vector<ColumnSummary> columns_;
  std::unordered_map<int32_t, size_t> owners_;  // The top-level column of each field id.
  std::set<size_t> blob_columns_;
  std::set<std::string> blob_folders_;
  uint64_t blob_bytes_ = 0;
  bool is_complete_ = true;
};

}  // namespace

std::vector<ColumnSummary> SummarizeColumns(store::Store& store, const Manifest& manifest, Runtime& runtime) {
  Tally tally(manifest);
  const std::vector<std::string_view> fragments = manifest.Message().Repeated(kManifestFragments);
  runtime.ParallelFor(fragments.size(), [&](size_t index) {
    runtime.CheckCancelled();
    for (const std::string_view file : ProtoView(fragments[index]).Repeated(kFragmentFiles)) {
      tally.AddFile(store, ProtoView(file));
    }
  });
  return std::move(tally).Finish(store);
}

}  // namespace lakeferry::lance
