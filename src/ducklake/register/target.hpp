// The table that receives the files, as one snapshot of the catalog shows it.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ducklake/columns.hpp"
#include "ducklake/register/request.hpp"
#include "ducklake/tables.hpp"

namespace lakeferry::ducklake::registration {

// The newest row of ducklake_snapshot.
struct Head {
  int64_t snapshot = 0;
  int64_t schema_version = 0;
  int64_t next_catalog_id = 0;
  int64_t next_file_id = 0;
};

struct PartitionField {
  int64_t column_id = 0;
  std::string column_name;
  std::string transform;  // "identity", "year", "month", "day", "hour" or "bucket(N)".
  std::string folder_key;

  bool IsBucket() const { return transform.starts_with("bucket("); }
};

struct Partitioning {
  bool HasBuckets() const { return std::ranges::any_of(fields, &PartitionField::IsBucket); }

  int64_t id = 0;
  std::vector<PartitionField> fields;  // Empty for a table without partitions.
  bool uses_folders = true;
};

struct Target {
  Head head;
  bool exists = false;
  Table table;  // Without an id until it exists.
  std::vector<Column> columns;
  int64_t next_column_id = 1;
  Partitioning partitioning;
  std::map<NameMap, int64_t> mapping_ids;
};

// Fails unless files can be registered in the lake with these options.
void CheckLake(MetadataTransaction& metadata, const Options& options);

Head ReadHead(MetadataTransaction& metadata);

Target ReadTarget(MetadataTransaction& metadata, const Request& request);

}  // namespace lakeferry::ducklake::registration
