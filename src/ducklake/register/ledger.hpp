// The table lakeferry_registered_file, beside DuckLake's own. It remembers each file after DuckLake has forgotten it.
#pragma once

#include <span>
#include <string>

#include "ducklake/metadata.hpp"
#include "ducklake/paths.hpp"

namespace lakeferry::ducklake::registration {

// What stands between DuckLake's maintenance and an original.
enum class Protection {
  kLink,   // The catalog names a symbolic link.
  kGuard,  // The catalog names the original, whose deletion is intercepted.
  kNone,   // DuckLake owns the file.
};

struct LedgerEntry {
  std::string path;
  int64_t table_id = 0;
  int64_t data_file_id = 0;
  int64_t snapshot = 0;
  int64_t file_size = 0;
  int64_t fingerprint = 0;
  Protection protection = Protection::kNone;
  std::string call_id;  // Lets a call recognise its own commit when the reply was lost.
};

// The entries, in all tables, of some resolved paths.
PathIndex<LedgerEntry> ReadLedger(MetadataTransaction& metadata, std::span<const std::string_view> paths);

// Leaves out the files whose latest registration did not hand them over to DuckLake.
std::vector<std::string> WithoutOriginals(MetadataTransaction& metadata, std::span<const std::string> paths);

// Makes the ledger on first use.
void AppendToLedger(MetadataTransaction& metadata, std::span<const LedgerEntry> entries);

}  // namespace lakeferry::ducklake::registration
