// A lake's column, and what DuckLake reads it from in each of the table's files.
//
// Files are grouped into layouts: those of one layout have the same Parquet schema and are read in the same way.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lakeferry::delta {

struct Source {
  enum class Kind {
    kStored,
    kMissing,        // The column reads as its initial default.
    kParentMissing,  // The struct, list or map around it is missing.
    kFolder,         // The value is in the name of a Hive folder.
  };

  Kind kind = Kind::kParentMissing;
  std::string name;                      // In the file, or the key of the folder.
  std::string type;                      // In the file, under DuckLake's name for it.
  size_t position = 0;                   // Among its siblings in the file.
  std::vector<std::string> field_names;  // Of a stored struct: all of them, also those that the table lacks.
  bool has_foreign_id = false;           // The file's field ids, unlike its names, do not lead to this source.
};

// A table is a struct column without a name.
struct Column {
  int64_t id = 0;
  std::string name;
  std::string type;  // DuckLake's name for it.
  std::optional<std::string> initial_default;
  bool nullable = true;
  std::vector<Column> children;
  std::vector<Source> sources;  // One for each layout.

  // Chosen by PlanSchema.
  std::string physical_name;
  bool is_partition = false;
};

inline std::string JoinNames(const std::string& parent, const std::string& name) {
  return parent.empty() ? name : parent + '.' + name;
}

}  // namespace lakeferry::delta
