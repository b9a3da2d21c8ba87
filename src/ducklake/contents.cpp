#include "ducklake/contents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ducklake/scan.hpp"

namespace lakeferry::ducklake {
namespace {

class ContentsReader {
 public:
  ContentsReader(MetadataTransaction& metadata, std::span<const int64_t> table_ids, int64_t snapshot)
      : metadata_(metadata), snapshot_(snapshot) {
    for (const int64_t id : table_ids) {
      tables_[id];
    }
  }

  std::map<int64_t, TableContents> Read() && {
    if (tables_.empty()) {
      return {};
    }
    ReadDataFiles();
    ReadDeleteFiles();
    ReadInlinedRows();
    for (auto& [id, table] : tables_) {
      if (!table.files.empty()) {
        ReadInlinedDeletes(id, table);
      }
    }
    ReadColumnHistory();
    if (std::ranges::any_of(tables_, [](const auto& entry) { return !entry.second.mappings.empty(); })) {
      ReadMappings();
    }
    return std::move(tables_);
  }

 private:
  // Column 0 of each row is its table_id, which is put before `columns`.
  template <typename Visit>
  void ForEachRowOfTables(std::string table, std::vector<std::string> columns, Visit visit) {
    columns.insert(columns.begin(), "table_id");
    const Scan scan{std::move(table), std::move(columns), {{0, tables_.begin()->first, tables_.rbegin()->first}}};
    ForEachRow(metadata_, scan, [&](const Row& row) {
      if (const auto found = tables_.find(row.Int(0)); found != tables_.end()) {
        visit(found->second, row);
      }
    });
  }

  // For the snapshots in some adjacent columns.
  void NoteChanges(TableContents& table, const Row& row, size_t first_column, size_t count) const {
    for (size_t column = first_column; column < first_column + count; ++column) {
      if (const auto change = row.OptionalInt(column); change && *change <= snapshot_) {
        table.last_change = std::max(table.last_change, change);
      }
    }
  }

  void ReadDataFiles() {
    ForEachRowOfTables("ducklake_data_file",
                       {"begin_snapshot", "end_snapshot", "partial_max", "data_file_id", "path", "path_is_relative",
                        "file_size_bytes", "record_count", "mapping_id", "encryption_key"},
                       [&](TableContents& table, const Row& row) {
                         NoteChanges(table, row, 1, 3);
                         if (IsLive(row, 1, snapshot_)) {
                           AddDataFile(table, row);
                         }
                       });
    for (auto& [id, table] : tables_) {
      if (!std::ranges::is_sorted(table.files, {}, &DataFile::id)) {
        std::ranges::sort(table.files, {}, &DataFile::id);
      }
    }
  }

  void AddDataFile(TableContents& table, const Row& row) {
    const DataFile& file = table.files.emplace_back(DataFile{row.Int(4), paths_.Add(row.View(5)), row.Bool(6),
                                                             row.Int(7), row.Int(8), row.Int(1), row.OptionalInt(9)});
    table.has_encrypted_files |= !row.View(10).empty();
    if (row.Int(3) > snapshot_) {
      table.deletes[file.id].has_later_rows = true;
    }
    if (file.mapping_id) {
      table.mappings[*file.mapping_id];
    }
  }

  static bool HasFile(const TableContents& table, int64_t id) {
    return std::ranges::binary_search(table.files, id, {}, &DataFile::id);
  }

  void ReadDeleteFiles() {
    ForEachRowOfTables("ducklake_delete_file",
                       {"begin_snapshot", "end_snapshot", "partial_max", "data_file_id", "path", "path_is_relative",
                        "format", "delete_count"},
                       [&](TableContents& table, const Row& row) {
                         NoteChanges(table, row, 1, 3);
                         if (IsLive(row, 1, snapshot_) && HasFile(table, row.Int(4))) {
                           auto& file = table.deletes[row.Int(4)].file;
                           table.has_rival_delete_files |= file.has_value();
                           file = {row.Text(5), row.Bool(6), row.View(7) == "puffin", row.Int(8)};
                         }
                       });
  }

  void ReadInlinedDeletes(int64_t table_id, TableContents& table) {
    const std::string name = fmt::format("ducklake_inlined_delete_{}", table_id);
    if (!HasMetadataTable(metadata_, name)) {
      return;
    }
    ForEachRow(metadata_, {name, {"begin_snapshot", "file_id", "row_id"}}, [&](const Row& row) {
      NoteChanges(table, row, 0, 1);
      if (row.Int(0) <= snapshot_ && HasFile(table, row.Int(1))) {
        table.deletes[row.Int(1)].inlined.push_back(row.Int(2));
      }
    });
    for (auto& [id, deletes] : table.deletes) {
      std::ranges::sort(deletes.inlined);
    }
  }

  void ReadInlinedRows() {
    ForEachRowOfTables("ducklake_inlined_data_tables", {"table_name"},
                       [](TableContents& table, const Row& row) { table.inlined.push_back({row.Text(1)}); });
    for (auto& [id, table] : tables_) {
      for (InlinedRows& rows : table.inlined) {
        ReadInlinedTable(table, rows);
      }
      std::erase_if(table.inlined, [](const InlinedRows& rows) { return rows.versions.empty(); });
    }
  }

  void ReadInlinedTable(TableContents& table, InlinedRows& rows) {
    ForEachRow(metadata_, {rows.table, {"row_id", "begin_snapshot", "end_snapshot"}}, [&](const Row& row) {
      NoteChanges(table, row, 1, 2);
      if (IsLive(row, 1, snapshot_)) {
        rows.versions.insert(rows.versions.end(), {row.Int(0), row.Int(1)});
      }
    });
  }

  // Expiry deletes old rows of ducklake_table and ducklake_column, but not those of ducklake_schema_versions.
  void ReadColumnHistory() {
    for (const char* source : {"ducklake_table", "ducklake_schema_versions"}) {
      ForEachRowOfTables(source, {"begin_snapshot"}, [](TableContents& table, const Row& row) {
        table.columns_unchanged_since = std::min(table.columns_unchanged_since.value_or(row.Int(1)), row.Int(1));
      });
    }
    ForEachRowOfTables("ducklake_column", {"begin_snapshot", "end_snapshot"},
                       [&](TableContents& table, const Row& row) {
                         if (table.columns_unchanged_since != row.Int(1) || !row.IsNull(2)) {
                           table.columns_unchanged_since.reset();
                         }
                         if (table.last_change) {
                           NoteChanges(table, row, 1, 2);
                         }
                       });
  }

  void ReadMappings() {
    std::map<int64_t, NameMap> mappings;
    const Scan entries{"ducklake_name_mapping", {"mapping_id", "target_field_id", "source_name", "is_partition"}};
    ForEachRow(metadata_, entries,
               [&](const Row& row) { mappings[row.Int(0)][row.Int(1)] = {row.Text(2), row.Bool(3)}; });
    for (auto& [table_id, table] : tables_) {
      for (auto& [id, mapping] : table.mappings) {
        mapping = mappings[id];
      }
    }
    ForEachRowOfTables("ducklake_table_column_stats", {"column_id", "contains_null"},
                       [](TableContents& table, const Row& row) {
                         if (!table.mappings.empty() && row.OptionalInt(2) == 0) {
                           table.columns_without_nulls.insert(row.Int(1));
                         }
                       });
  }

  MetadataTransaction& metadata_;
  const int64_t snapshot_;
  TextPool paths_;
  std::map<int64_t, TableContents> tables_;
};

}  // namespace

std::map<int64_t, TableContents> ReadContents(MetadataTransaction& metadata, std::span<const int64_t> table_ids,
                                              int64_t snapshot) {
  return ContentsReader(metadata, table_ids, snapshot).Read();
}

}  // namespace lakeferry::ducklake
