// The tree of a table's columns, as ducklake_column holds it.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ducklake/metadata.hpp"

namespace lakeferry::ducklake {

struct Column {
  int64_t id = 0;  // Also the field id in the Parquet files that DuckLake writes.
  int64_t order = 0;
  std::string name;
  // DuckLake's name, such as "int32" or "decimal(9,2)". A "list" has one child, a "map" has a key and a value.
  std::string type;
  std::optional<std::string> initial_default;  // What files without the column read as.
  std::optional<std::string> default_value;
  std::optional<std::string> default_value_type;
  std::optional<std::string> default_value_dialect;
  bool nullable = true;
  std::vector<Column> children;
};

struct MappedName {
  std::string name;
  bool is_folder = false;

  auto operator<=>(const MappedName&) const = default;
};

// Under which names an added file, which lacks DuckLake's field ids, holds the table's columns. By column id.
using NameMap = std::map<int64_t, MappedName>;

// The top-level columns of each of the tables, in order, by table id.
std::map<int64_t, std::vector<Column>> ReadColumns(MetadataTransaction& metadata, std::span<const int64_t> table_ids,
                                                   int64_t snapshot);

}  // namespace lakeferry::ducklake
