// The text of a commit: one JSON action on each line.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "delta/actions.hpp"

namespace lakeferry::delta {

// Each returns or appends one whole line. Times are milliseconds since 1970.
std::string FormatCommitInfo(const Provenance& provenance, int64_t time);
std::string FormatProtocol(const Protocol& protocol);
std::string FormatMetadata(const Metadata& metadata);

class FileActionWriter {
 public:
  FileActionWriter(ByteBuffer& out, const Metadata& metadata, int64_t time);

  void Remove(const AddFile& file);

  // Between the two calls the caller appends the file's statistics, escaped for a JSON string.
  void BeginAdd(const AddFile& file, bool changes_data);
  void EndAdd();

 private:
  void AppendDeletionVector(const AddFile& file);

  ByteBuffer& out_;
  const Metadata& metadata_;
  std::string time_;
};

struct ActionVisitor {
  std::function<void(Protocol)> protocol;
  std::function<void(Metadata)> metadata;
  std::function<void(AddFile)> add;
  std::function<void(AddFile)> remove;
};

// Both fail with kCorrupt, naming `location`.
void ParseCommit(std::string_view text, std::string_view location, const ActionVisitor& visitor);

// Nothing if the commit was not made by an export from DuckLake. Reads no further than the commitInfo.
std::optional<Provenance> ParseProvenance(std::string_view text, std::string_view location);

// Whether the commit holds a commitInfo and no other action, as those of a VACUUM do.
bool ChangesNothing(std::string_view text, std::string_view location);

}  // namespace lakeferry::delta
