// One version of a dataset. The file is:
//
//   u32 size, IndexSection     if there are indexes
//   u32 size, Transaction
//   u32 size, Manifest         points at the two above
//   u64 position of the Manifest's size, u16 0, u16 2, "LANC"
#pragma once

#include <optional>

#include "lance/schema.hpp"

namespace lakeferry::lance {

// Field numbers of the Manifest message.
enum ManifestField : uint32_t {
  kManifestFields = 1,
  kManifestFragments = 2,
  kManifestVersion = 3,
  kManifestAuxiliaryData = 4,
  kManifestSchemaMetadata = 5,
  kManifestIndexSection = 6,
  kManifestTimestamp = 7,
  kManifestTag = 8,
  kManifestReaderFlags = 9,
  kManifestWriterFlags = 10,
  kManifestMaxFragmentId = 11,
  kManifestTransactionFile = 12,
  kManifestWriter = 13,
  kManifestNextRowId = 14,
  kManifestDataFormat = 15,
  kManifestOldTransactionSection = 21,  // Where older Lance looks.
  kManifestTransactionSection = 23,
};

enum FragmentField : uint32_t {
  kFragmentId = 1,
  kFragmentFiles = 2,
  kFragmentDeletionFile = 3,
  kFragmentRows = 4,
  kFragmentRowIds = 5,
  kFragmentUpdatedAt = 7,
  kFragmentCreatedAt = 9,
};

enum DeletionFileField : uint32_t { kDeletionReadVersion = 2, kDeletionId = 3, kDeletionRows = 4 };

enum DataFileField : uint32_t {
  kDataFilePath = 1,
  kDataFileFieldIds = 2,
  kDataFileColumnIndices = 3,
  kDataFileMajorVersion = 4,
  kDataFileMinorVersion = 5,
  kDataFileBytes = 6,
  kDataFileBase = 7,
};

enum FeatureFlag : uint64_t {
  kHasDeletionFiles = 1 << 0,
  kHasStableRowIds = 1 << 1,
  kObsoleteFormatFlag = 1 << 2,
  kHasConfig = 1 << 3,
  kHasBasePaths = 1 << 4,
  kOmitsTransactionFiles = 1 << 5,
  kHasOverlayFiles = 1 << 6,
  kHasCoveringIndexes = 1 << 7,
  kMixesFileVersions = 1 << 8,
  kHasFragmentReuseMaps = 1 << 9 | 1 << 10,
  kHasRowIdsInFiles = 1 << 11,
  kHasManagedBlobs = 1 << 14,  // A blob file may outlive the data file that it was written with.
  kHasZoneSeeds = 1 << 16,
  kHasAddressIndexes = 1 << 18,  // Although ids are stable. It concerns only writers that move rows.
  kHasInlineDeletions = 1 << 19,
};

// These describe fragments or indexes, and go when those do. All other flags stay for good.
inline constexpr uint64_t kContentFlags =
    kHasDeletionFiles | kHasRowIdsInFiles | kHasAddressIndexes | kHasInlineDeletions;

// Under these, a writer may add plain fragments beside what it copies unread.
inline constexpr uint64_t kWritableFlags = kContentFlags | kHasStableRowIds | kObsoleteFormatFlag | kHasConfig |
                                           kHasBasePaths | kOmitsTransactionFiles | kMixesFileVersions |
                                           kHasManagedBlobs | kHasZoneSeeds;

// Under these, the manifest still lists every fragment with its rows.
inline constexpr uint64_t kReadableFlags =
    kWritableFlags | kHasOverlayFiles | kHasCoveringIndexes | kHasFragmentReuseMaps;

// Holds views into its own bytes, so it stays where it was made.
class Manifest {
 public:
  // Fails with kCorrupt.
  explicit Manifest(std::string file);
  Manifest(const Manifest&) = delete;
  Manifest& operator=(const Manifest&) = delete;

  const ProtoView& Message() const { return message_; }
  uint64_t Version() const { return message_.Int(kManifestVersion); }
  const Schema& TableSchema() const { return schema_; }
  uint64_t Flags() const { return message_.Int(kManifestReaderFlags) | message_.Int(kManifestWriterFlags); }
  bool Has(FeatureFlag flag) const { return (Flags() & flag) != 0; }

  // Such as "2.2". Datasets from before that field existed are "0.1".
  std::string_view DataFormat() const;

  uint64_t NextFragmentId() const;

  // Serialized messages, empty when the file has none.
  std::string_view IndexSection() const { return index_section_; }
  std::string_view Transaction() const { return transaction_; }

 private:
  std::string_view SectionAt(uint64_t position) const;
  uint64_t MessagePosition() const;

  const std::string file_;
  const ProtoView message_;
  const Schema schema_;
  std::string_view index_section_;
  std::string_view transaction_;
};

// `manifest` lacks the positions of the two sections, which this adds. An empty index section is left out.
std::string SerializeManifestFile(std::string_view index_section, const Proto& transaction, Proto manifest);

}  // namespace lakeferry::lance
