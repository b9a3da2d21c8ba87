#include "lance/table/index_segment.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include "base/error.hpp"

namespace lakeferry::lance {
namespace {

enum IndexField : uint32_t {
  kUuid = 1,
  kFields = 2,
  kName = 3,
  kDatasetVersion = 4,
  kFragmentBitmap = 5,
  kDetails = 6,
  kIndexVersion = 7,
  kCreatedAt = 8,
  kFiles = 10,
};

// The fields of a vector index's details that only guide later optimizing.
enum VectorHint : uint32_t { kTargetPartitionSize = 2, kRuntimeHints = 9 };

// Writers differ in the order of fields, and in whether they leave zeros out.
std::set<std::string_view> SettingsOf(const IndexDetails& details) {
  std::set<std::string_view> settings;
  const ProtoView payload(details.payload);
  for (const ProtoView::Entry& entry : payload.Entries()) {
    const bool is_zero = (entry.wire.front() & 7) == 0 && entry.integer == 0;
    const bool is_hint =
        details.type_url == kVectorIndexUrl && (entry.field == kTargetPartitionSize || entry.field == kRuntimeHints);
    if (!is_zero && !is_hint) {
      settings.insert(entry.wire);
    }
  }
  return settings;
}

}  // namespace

IndexSegment IndexSegment::Parse(std::string_view message) {
  const ProtoView view(message);
  IndexSegment segment;
  const std::string_view uuid = view.Message(kUuid).Bytes(1);
  if (uuid.size() != segment.uuid.bytes.size()) {
    Fail(ErrorKind::kCorrupt, "The index '{}' has no valid UUID", view.Bytes(kName));
  }
  std::ranges::copy(uuid, segment.uuid.bytes.begin());
  segment.name = view.Bytes(kName);
  if (const std::vector<uint64_t> fields = view.Packed(kFields); fields.size() == 1) {
    segment.field_id = static_cast<int32_t>(fields.front());
  }
  segment.fragment_bitmap = view.Bytes(kFragmentBitmap);
  const ProtoView details = view.Message(kDetails);
  segment.details = {std::string(details.Bytes(1)), std::string(details.Bytes(2)),
                     static_cast<uint32_t>(view.Int(kIndexVersion))};
  for (const std::string_view wire : view.Repeated(kFiles)) {
    const ProtoView file(wire);
    segment.files.push_back({std::string(file.Bytes(1)), file.Int(2)});
  }
  return segment;
}

Proto IndexSegment::Serialize(uint64_t dataset_version) const {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  Proto message;
  message.Message(kUuid, Proto().Bytes(1, uuid.Bytes())).Packed(kFields, std::array{field_id}).Bytes(kName, name);
  message.Int(kDatasetVersion, dataset_version).Bytes(kFragmentBitmap, fragment_bitmap);
  message.Message(kDetails, AnyOf(details.type_url, Proto().Raw(details.payload)));
  message.Int(kIndexVersion, details.version).Int(kCreatedAt, now.time_since_epoch().count());
  for (const File& file : files) {
    message.Message(kFiles, Proto().Bytes(1, file.name).Int(2, file.bytes));
  }
  return message;
}

std::string IndexSegment::KeyOf(std::string_view file_name) const {
  return fmt::format("_indices/{}/{}", uuid.ToString(), file_name);
}

bool IndexSegment::Matches(const IndexSegment& other) const {
  return field_id == other.field_id && details.type_url == other.details.type_url &&
         details.version == other.details.version && SettingsOf(details) == SettingsOf(other.details);
}

std::vector<IndexSegment> ParseIndexSection(std::string_view section) {
  std::vector<IndexSegment> segments;
  std::ranges::transform(ProtoView(section).Repeated(1), std::back_inserter(segments), IndexSegment::Parse);
  return segments;
}

}  // namespace lakeferry::lance
