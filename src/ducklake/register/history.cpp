#include "ducklake/register/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "ducklake/paths.hpp"
#include "ducklake/register/catalog_sql.hpp"
#include "ducklake/register/ledger.hpp"
#include "ducklake/register/pins.hpp"
#include "ducklake/register/placement.hpp"

namespace lakeferry::ducklake::registration {
namespace {

constexpr const char* kChanged =
    "The file has changed since it was registered in this table. Restore it, and save the new rows under a new name.";
constexpr const char* kManaged =
    "DuckLake owns the file and will delete it when another table, or a past snapshot, no longer needs it. Register a "
    "copy.";
constexpr const char* kShared =
    "Another table reads the file, so DuckLake must not delete it for this one. Leave out take_ownership.";

// A row of ducklake_data_file, or of the schedule for deletion, that names a file directly.
struct CatalogFile {
  std::string path;
  int64_t data_file_id = 0;
  std::optional<int64_t> table_id;  // None once it is scheduled.
  int64_t file_size = 0;
  std::optional<int64_t> footer_size;
  bool written_by_ducklake = false;
};

// Finds what came in by other ways than registration: ducklake_add_data_files, or DuckLake's own writes.
class CatalogFiles {
 public:
  CatalogFiles(MetadataTransaction& metadata, const Target& target, std::span<const SourceFile> files) {
    for (const SourceFile& file : files) {
      names_.insert(BaseName(file.name));
      names_.insert(BaseName(file.Path()));
    }
    const bool wants_own_files =
        std::ranges::any_of(names_, [](std::string_view name) { return name.starts_with("ducklake-"); });
    const Lake& lake = metadata.GetLake();
    const std::string no_link = fmt::format("path NOT LIKE '%{}%'", kLinkPrefix);
    const std::string rows = fmt::format(
        "SELECT path, CAST(path_is_relative AS INTEGER) AS relative, data_file_id, table_id, file_size_bytes, "
        "footer_size, mapping_id FROM {} WHERE {} AND begin_snapshot <> {} {} UNION ALL "
        "SELECT path, CAST(path_is_relative AS INTEGER), data_file_id, NULL, NULL, NULL, NULL FROM {} WHERE {}",
        NativeName(lake, "ducklake_data_file"), no_link, kNeverVisible,
        wants_own_files ? "" : "AND mapping_id IS NOT NULL", NativeName(lake, "ducklake_files_scheduled_for_deletion"),
        no_link);
    metadata.ForEachRow("SELECT path, COLUMNS(* EXCLUDE path)::BIGINT FROM " + NativeQuery(lake, rows),
                        [&](const Row& row) { Add(metadata, target, row); });
  }

  std::vector<const CatalogFile*> Find(std::string_view path) const { return files_.Find(path); }

 private:
  void Add(MetadataTransaction& metadata, const Target& target, const Row& row) {
    if (!names_.contains(BaseName(row.View(0)))) {
      return;
    }
    const std::optional<int64_t> table_id = row.OptionalInt(3);
    if (table_id && table_folders_.empty()) {
      for (const Table& table : ReadTables(metadata, target.head.snapshot)) {
        table_folders_[table.id] = table.folder;
      }
    }
    const std::string& parent = table_id ? table_folders_[*table_id] : metadata.GetLake().data_path;
    const std::string path = folders_.Resolve(ResolvePath(parent, row.View(0), row.Bool(1)));
    files_.Add({path, row.Int(2), table_id, row.Int(4), row.OptionalInt(5), row.IsNull(6)});
  }

  std::unordered_set<std::string_view> names_;
  std::map<int64_t, std::string> table_folders_;
  FolderResolver folders_;
  PathIndex<CatalogFile> files_;
};

std::vector<std::string_view> PathsOf(std::span<const SourceFile> files) {
  std::vector<std::string_view> paths;
  std::ranges::transform(files, std::back_inserter(paths), &SourceFile::Path);
  return paths;
}

class History {
 public:
  History(MetadataTransaction& metadata, const Target& target, const Options& options,
          std::span<const SourceFile> files)
      : table_id_(target.exists ? target.table.id : -1),
        takes_ownership_(options.take_ownership),
        ledger_(ReadLedger(metadata, PathsOf(files))),
        catalog_(metadata, target, files) {
    if (takes_ownership_) {
      metadata.ForEachRow("SELECT table_id FROM ducklake_table", [&](const Row& row) { tables_.insert(row.Int(0)); });
    }
  }

  bool IsNew(const SourceFile& file, Problems& problems) const {
    const std::vector<const LedgerEntry*> entries = ledger_.Find(file.Path());
    const std::vector<const CatalogFile*> rows = catalog_.Find(file.Path());
    if (const std::optional<bool> unchanged = CompareWithTable(file.footer, entries, rows)) {
      if (!*unchanged) {
        problems.Add(file.name, kChanged);
      }
      return false;
    }
    if (takes_ownership_ &&
        std::ranges::any_of(entries, [&](auto* entry) { return tables_.contains(entry->table_id); })) {
      problems.Add(file.name, kShared);
    } else if (std::ranges::any_of(rows, [&](auto* row) { return WillDelete(*row, entries); })) {
      problems.Add(file.name, kManaged);
    }
    return true;
  }

 private:
  // Nothing if the table never had the file.
  std::optional<bool> CompareWithTable(const Footer& footer, std::span<const LedgerEntry* const> entries,
                                       std::span<const CatalogFile* const> rows) const {
    if (const auto entry = std::ranges::find(entries, table_id_, &LedgerEntry::table_id); entry != entries.end()) {
      return (*entry)->file_size == footer.file_size && (*entry)->fingerprint == footer.fingerprint;
    }
    if (const auto row = std::ranges::find(rows, std::optional(table_id_), &CatalogFile::table_id); row != rows.end()) {
      return (*row)->file_size == footer.file_size && (*row)->footer_size.value_or(footer.size) == footer.size;
    }
    return std::nullopt;
  }

  bool WillDelete(const CatalogFile& row, std::span<const LedgerEntry* const> entries) const {
    const auto entry = std::ranges::find(entries, row.data_file_id, &LedgerEntry::data_file_id);
    if (entry != entries.end()) {
      return (*entry)->protection == Protection::kNone || takes_ownership_;
    }
    return !row.table_id || row.written_by_ducklake;
  }

  const int64_t table_id_;
  const bool takes_ownership_;
  const PathIndex<LedgerEntry> ledger_;
  const CatalogFiles catalog_;
  std::unordered_set<int64_t> tables_;  // Dropped ones too, until their snapshots expire.
};

}  // namespace

Selection SelectFiles(MetadataTransaction& metadata, const Target& target, const Options& options,
                      std::span<const SourceFile> files, Problems& problems) {
  struct Mention {
    std::string_view path;
  };
  const History history(metadata, target, options, files);
  PathIndex<Mention> mentioned;
  Selection selection;
  for (const SourceFile& file : files) {
    const bool is_new = mentioned.Find(file.Path()).empty() && history.IsNew(file, problems);
    (is_new ? selection.fresh : selection.skipped).push_back(&file);
    mentioned.Add({file.Path()});
  }
  return selection;
}

}  // namespace lakeferry::ducklake::registration
