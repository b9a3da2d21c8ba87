// What tables hold at one snapshot: data files, their deletes, and rows that are inlined in the catalog.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/shared_text.hpp"
#include "ducklake/columns.hpp"

namespace lakeferry::ducklake {

struct DataFile {
  int64_t id = 0;
  SharedText path;
  bool path_is_relative = true;
  int64_t size = 0;
  int64_t rows = 0;
  int64_t begin_snapshot = 0;
  std::optional<int64_t> mapping_id;
};

// Each way in which rows of a data file can be invisible at the snapshot.
struct Deletes {
  struct File {
    std::string path;
    bool path_is_relative = true;
    bool is_puffin = false;
    int64_t rows = 0;
  };

  std::optional<File> file;
  std::vector<int64_t> inlined;  // Positions, in order.
  bool has_later_rows = false;   // The data file was merged with rows from after the snapshot.
};

struct InlinedRows {
  std::string table;              // In the catalog.
  std::vector<int64_t> versions;  // The row id and begin_snapshot of each row, one after the other.
};

struct TableContents {
  std::vector<DataFile> files;         // By id.
  std::map<int64_t, Deletes> deletes;  // By data file id.
  std::vector<InlinedRows> inlined;    // Only those that have rows.
  std::map<int64_t, NameMap> mappings;
  std::set<int64_t> columns_without_nulls;  // Read only if there are mappings: adding files ignores NOT NULL.
  bool has_encrypted_files = false;
  bool has_rival_delete_files = false;  // Two for one data file, which the specification forbids.
  // The last snapshot that changed the rows or columns. Nothing if there never were rows.
  std::optional<int64_t> last_change;
  // The snapshot that created the table, if its columns have been the same ever since.
  std::optional<int64_t> columns_unchanged_since;

  bool IsEmpty() const { return files.empty() && inlined.empty(); }
};

// By table id.
std::map<int64_t, TableContents> ReadContents(MetadataTransaction& metadata, std::span<const int64_t> table_ids,
                                              int64_t snapshot);

}  // namespace lakeferry::ducklake
