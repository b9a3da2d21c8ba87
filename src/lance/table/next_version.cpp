#include "lance/table/next_version.hpp"

#include <chrono>
#include <numeric>

#include "base/error.hpp"

namespace lakeferry::lance {
namespace {

enum RivalOperation : uint32_t {
  kFirstOperation = 100,
  kRestore = 106,
  kUpdateMemWal = 112,
  kClone = 113,
  kLastKnownOperation = 114,
};

constexpr uint32_t kTransactionProperties = 4;
constexpr const char* kJobProperty = "lakeferry.job";

// The fields that all fragments of a write have in common.
Proto DescribeColumns(const NewData& data) {
  std::vector<uint32_t> columns(data.field_ids.size());
  std::iota(columns.begin(), columns.end(), 0);
  Proto common = Proto().Packed(kDataFileFieldIds, data.field_ids).Packed(kDataFileColumnIndices, columns);
  return common.Int(kDataFileMajorVersion, 2).Int(kDataFileMinorVersion, static_cast<uint64_t>(data.version));
}

Proto DescribeFragment(const Fragment& fragment, const Proto& columns) {
  const Proto file =
      Proto().Bytes(kDataFilePath, fragment.file_name).Raw(columns.Wire()).Int(kDataFileBytes, fragment.file_bytes);
  return Proto().Message(kFragmentFiles, file).Int(kFragmentRows, fragment.rows);
}

// A U64Segment that is one range.
Proto Segment(uint64_t begin, uint64_t end) {
  return Proto().Message(1, Proto().Int(1, begin).Int(2, end));
}

void AddStableRowIds(Proto& fragment, uint64_t first_id, uint64_t rows, uint64_t version) {
  const Proto versions = Proto().Message(1, Proto().Message(1, Segment(0, rows)).Int(2, version));
  fragment.Message(kFragmentRowIds, Proto().Message(1, Segment(first_id, first_id + rows)));
  fragment.Message(kFragmentUpdatedAt, versions).Message(kFragmentCreatedAt, versions);
}

Proto Now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now);
  return Proto().Int(1, seconds.count()).Int(2, std::chrono::nanoseconds(now - seconds).count());
}

// Whatever is not named here is copied, also when we do not know it.
bool SurvivesIn(Operation operation, uint32_t field) {
  switch (field) {
    case kManifestFields:
    case kManifestFragments:
    case kManifestSchemaMetadata:
    case kManifestDataFormat:
      return operation == Operation::kAppend;
    case kManifestVersion:
    case kManifestAuxiliaryData:
    case kManifestIndexSection:
    case kManifestTimestamp:
    case kManifestTag:
    case kManifestReaderFlags:
    case kManifestWriterFlags:
    case kManifestMaxFragmentId:
    case kManifestTransactionFile:
    case kManifestWriter:
    case kManifestNextRowId:
    case kManifestOldTransactionSection:
    case kManifestTransactionSection:
      return false;
    default:
      return true;
  }
}

Proto Inherit(const Manifest& previous, Operation operation) {
  Proto manifest;
  for (const ProtoView::Entry& entry : previous.Message().Entries()) {
    if (SurvivesIn(operation, entry.field)) {
      manifest.Raw(entry.wire);
    }
  }
  const uint64_t cleared = operation == Operation::kOverwrite ? kContentFlags : 0;
  for (const uint32_t flags : {kManifestReaderFlags, kManifestWriterFlags}) {
    manifest.Int(flags, previous.Message().Int(flags) & ~cleared);
  }
  return manifest;
}

FreeIds FreeIdsAfter(const Fragment& fragment) {
  return {uint64_t{fragment.id} + 1,
          fragment.first_row_id ? std::optional(*fragment.first_row_id + fragment.rows) : std::nullopt};
}

void AddFragments(Proto& manifest, FreeIds free, uint64_t version, const NewData& data) {
  const Proto columns = DescribeColumns(data);
  for (const Fragment& fragment : data.fragments) {
    Proto message = DescribeFragment(fragment, columns).Int(kFragmentId, fragment.id);
    if (fragment.first_row_id) {
      AddStableRowIds(message, *fragment.first_row_id, fragment.rows, version);
    }
    manifest.Message(kManifestFragments, message);
    free = FreeIdsAfter(fragment);
  }
  if (free.fragment > 0) {
    manifest.Int(kManifestMaxFragmentId, free.fragment - 1);
  }
  manifest.Int(kManifestNextRowId, free.row.value_or(0));
}

// A segment over no fragment only declares its index, and may lack files. Beside another segment, Lance would open it.
Proto JoinSegments(std::string_view kept, std::span<const IndexSegment> added, uint64_t version) {
  constexpr size_t kEmptyBitmapBytes = 8;
  const auto is_superseded = [&](const IndexSegment& segment) {
    const auto covers_nothing = [](const IndexSegment& any) { return any.fragment_bitmap.size() == kEmptyBitmapBytes; };
    return covers_nothing(segment) && std::ranges::any_of(added, [&](const IndexSegment& other) {
             return other.name == segment.name && !covers_nothing(other);
           });
  };
  Proto section;
  const ProtoView entries(kept);
  for (const ProtoView::Entry& entry : entries.Entries()) {
    if (entry.field != 1 || added.empty() || !is_superseded(IndexSegment::Parse(entry.bytes))) {
      section.Raw(entry.wire);
    }
  }
  for (const IndexSegment& segment : added) {
    if (!is_superseded(segment)) {
      section.Message(1, segment.Serialize(version));
    }
  }
  return section;
}

}  // namespace

FreeIds FreeIdsAfter(const Manifest* manifest) {
  if (manifest == nullptr) {
    return {};
  }
  return {manifest->NextFragmentId(),
          manifest->Has(kHasStableRowIds) ? std::optional(manifest->Message().Int(kManifestNextRowId)) : std::nullopt};
}

void NumberFragments(std::span<Fragment> fragments, FreeIds first) {
  if (first.fragment > UINT32_MAX || fragments.size() > UINT32_MAX - first.fragment) {
    Fail(ErrorKind::kNotSupported, "The dataset has used up its fragment numbers; copy it to a new path");
  }
  for (Fragment& fragment : fragments) {
    fragment.id = first.fragment;
    fragment.first_row_id = first.row;
    first = FreeIdsAfter(fragment);
  }
}

bool HaveFreeIds(std::span<const Fragment> fragments, FreeIds free) {
  for (const Fragment& fragment : fragments) {
    if (fragment.id < free.fragment || fragment.first_row_id.has_value() != free.row.has_value() ||
        fragment.first_row_id < free.row) {
      return false;
    }
    free = FreeIdsAfter(fragment);
  }
  return true;
}

std::string Transaction::FileName() const {
  return fmt::format("{}-{}.txn", read_version, uuid);
}

Proto SerializeTransaction(const Transaction& transaction, const NewData& data) {
  Proto operation;
  const Proto columns = DescribeColumns(data);
  for (const Fragment& fragment : data.fragments) {
    operation.Message(1, DescribeFragment(fragment, columns));
  }
  if (transaction.operation == Operation::kOverwrite) {
    SerializeSchema(data.schema, 2, operation);
  }
  Proto message = Proto().Int(1, transaction.read_version).Bytes(2, transaction.uuid);
  if (!data.job.empty()) {
    SerializeMetadata({{kJobProperty, data.job}}, kTransactionProperties, message);
  }
  return message.Message(static_cast<uint32_t>(transaction.operation), operation);
}

std::string_view JobOf(std::string_view transaction) {
  for (const std::string_view property : ProtoView(transaction).Repeated(kTransactionProperties)) {
    if (ProtoView(property).Bytes(1) == kJobProperty) {
      return ProtoView(property).Bytes(2);
    }
  }
  return {};
}

std::set<std::string> FilesAddedBy(std::string_view transaction) {
  std::set<std::string> names;
  for (const Operation operation : {Operation::kAppend, Operation::kOverwrite}) {
    for (const std::string_view fragment :
         ProtoView(transaction).Message(static_cast<uint32_t>(operation)).Repeated(1)) {
      names.emplace(ProtoView(fragment).Message(kFragmentFiles).Bytes(kDataFilePath));
    }
  }
  return names;
}

std::string BuildNextVersion(const Manifest* previous, const Transaction& transaction, const NewData& data) {
  const uint64_t version = previous != nullptr ? previous->Version() + 1 : 1;
  Proto manifest = previous != nullptr ? Inherit(*previous, transaction.operation) : Proto();
  const bool is_append = previous != nullptr && transaction.operation == Operation::kAppend;
  if (!is_append) {
    SerializeSchema(data.schema, kManifestFields, manifest);
    manifest.Message(kManifestDataFormat, Proto().Bytes(1, "lance").Bytes(2, FileVersionName(data.version)));
  }
  AddFragments(manifest, FreeIdsAfter(previous), version, data);
  const Proto index_section = JoinSegments(is_append ? previous->IndexSection() : "", data.segments, version);
  manifest.Int(kManifestVersion, version).Message(kManifestTimestamp, Now());
  // Lance applies workarounds, by version number, to what a library named "lance" wrote.
  manifest.Message(kManifestWriter, Proto().Bytes(1, "lakeferry").Bytes(2, LAKEFERRY_VERSION));
  if (transaction.has_file) {
    manifest.Bytes(kManifestTransactionFile, transaction.FileName());
  }
  return SerializeManifestFile(index_section.Wire(), SerializeTransaction(transaction, data), std::move(manifest));
}

bool CanFollow(Operation ours, std::string_view theirs) {
  const ProtoView transaction(theirs);
  for (const ProtoView::Entry& entry : transaction.Entries()) {
    if (entry.field >= kFirstOperation && entry.field <= kLastKnownOperation) {
      const bool replaces_rows = entry.field == static_cast<uint32_t>(Operation::kOverwrite) || entry.field == kClone ||
                                 (entry.field == kRestore && ours == Operation::kAppend);
      return !replaces_rows && entry.field != kUpdateMemWal;
    }
  }
  return false;
}

}  // namespace lakeferry::lance
