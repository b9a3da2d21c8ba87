#include "lance/inspect/version_summary.hpp"

#include <roaring/roaring.h>

#include <array>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "lance/table/next_version.hpp"

namespace lakeferry::lance {
namespace {

// In the order of the Transaction message, from Operation::kAppend.
constexpr auto kOperations = std::to_array<std::string_view>(
    {"append", "delete", "overwrite", "create index", "compact", "merge", "restore", "reserve fragments", "update",
     "project", "update config", "replace data", "update log state", "clone", "update bases", "overlay data"});

std::string OperationOf(const Manifest& manifest) {
  const ProtoView transaction(manifest.Transaction());
  for (uint32_t index = 0; index < kOperations.size(); ++index) {
    if (const uint32_t field = static_cast<uint32_t>(Operation::kAppend) + index; transaction.Has(field)) {
      const bool creates = manifest.Version() == 1 && field == static_cast<uint32_t>(Operation::kOverwrite);
      return std::string(creates ? "create" : kOperations.at(index));
    }
  }
  return "";
}

uint64_t DeletedRows(const ProtoView& fragment) {
  return std::min(fragment.Message(kFragmentDeletionFile).Int(kDeletionRows), fragment.Int(kFragmentRows));
}

// Empty if no field has the id.
std::string PathOf(const Schema& fields, int32_t id) {
  for (const Field& field : fields) {
    if (field.id == id) {
      return field.name;
    }
    if (const std::string inner = PathOf(field.children, id); !inner.empty()) {
      return field.name + "." + inner;
    }
  }
  return "";
}

// "/lance.table.BTreeIndexDetails" gives "btree".
std::string TypeOf(const IndexSegment& segment) {
  std::string_view url = segment.details.type_url;
  url.remove_prefix(url.rfind('.') + 1);
  return LowerAscii(url.substr(0, url.rfind("IndexDetails")));
}

uint64_t CoveredRows(const IndexSegment& segment, const std::map<uint64_t, uint64_t>& rows_by_fragment) {
  const std::string_view bytes = segment.fragment_bitmap;
  if (bytes.empty()) {
    return 0;
  }
  const std::unique_ptr<roaring_bitmap_t, decltype(&roaring_bitmap_free)> covered(
      roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()), roaring_bitmap_free);
  if (!covered) {
    Fail(ErrorKind::kCorrupt, "The index '{}' has a damaged list of fragments", segment.name);
  }
  uint64_t rows = 0;
  const auto last = rows_by_fragment.upper_bound(roaring_bitmap_maximum(covered.get()));
  for (auto next = rows_by_fragment.lower_bound(roaring_bitmap_minimum(covered.get()));
       next != last && next != rows_by_fragment.end(); ++next) {
    rows += roaring_bitmap_contains(covered.get(), next->first) ? next->second : 0;
  }
  return rows;
}

}  // namespace

VersionSummary SummarizeVersion(const Manifest& manifest) {
  if (const uint64_t unknown = manifest.Message().Int(kManifestReaderFlags) & ~kReadableFlags; unknown != 0) {
    Fail(ErrorKind::kNotSupported,
         "Version {} uses features that lakeferry does not know (feature flags {:#x}); look at it with Lance itself",
         manifest.Version(), unknown);
  }
  const ProtoView time = manifest.Message().Message(kManifestTimestamp);
  const ProtoView writer = manifest.Message().Message(kManifestWriter);
  VersionSummary summary{.version = manifest.Version(),
                         .created_micros = static_cast<int64_t>(time.Int(1) * 1'000'000 + time.Int(2) / 1'000),
                         .operation = OperationOf(manifest),
                         .writer = writer.Has(1) ? fmt::format("{} {}", writer.Bytes(1), writer.Bytes(2)) : "",
                         .job = std::string(JobOf(manifest.Transaction()))};
  for (const std::string_view wire : manifest.Message().Repeated(kManifestFragments)) {
    const ProtoView fragment(wire);
    ++summary.fragments;
    summary.deleted_rows += DeletedRows(fragment);
    summary.rows += fragment.Int(kFragmentRows) - DeletedRows(fragment);
    for (const std::string_view file : fragment.Repeated(kFragmentFiles)) {
      summary.data_file_bytes += ProtoView(file).Int(kDataFileBytes);
    }
  }
  return summary;
}

std::vector<IndexSummary> SummarizeIndexes(const Manifest& manifest) {
  std::map<uint64_t, uint64_t> rows_by_fragment;
  for (const std::string_view wire : manifest.Message().Repeated(kManifestFragments)) {
    const ProtoView fragment(wire);
    rows_by_fragment[fragment.Int(kFragmentId)] = fragment.Int(kFragmentRows) - DeletedRows(fragment);
  }
  std::vector<IndexSummary> indexes;
  for (const IndexSegment& segment : ParseIndexSection(manifest.IndexSection())) {
    if (segment.name.starts_with("__lance")) {
      continue;  // Lance's own bookkeeping.
    }
    auto index = std::ranges::find(indexes, segment.name, &IndexSummary::name);
    if (index == indexes.end()) {
      index = indexes.insert(index, {segment.name, TypeOf(segment), PathOf(manifest.TableSchema(), segment.field_id)});
    }
    ++index->segments;
    index->indexed_rows += CoveredRows(segment, rows_by_fragment);
    for (const IndexSegment::File& file : segment.files) {
      index->bytes += file.bytes;
    }
  }
  return indexes;
}

}  // namespace lakeferry::lance
