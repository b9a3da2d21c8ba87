#include "ducklake/register/placement.hpp"

#include <algorithm>

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/common/file_system.hpp"
#include "duckdb/common/hive_partitioning.hpp"

#include "base/error.hpp"
#include "base/uuid.hpp"
#include "ducklake/duckdb_versions.hpp"
#include "ducklake/register/constants.hpp"

namespace lakeferry::ducklake::registration {
namespace {

constexpr size_t kLongestStem = 100;

// Keeps enough of the original's name to recognise it, without characters that readers of paths may interpret.
std::string LinkName(const std::string& prefix, size_t index, std::string_view original) {
  std::string stem(original.substr(0, std::min(original.rfind('.'), kLongestStem)));
  std::ranges::replace_if(
      stem, [](char c) { return !duckdb::StringUtil::CharacterIsAlphaNumeric(c) && c != '-' && c != '.'; }, '_');
  return fmt::format("{}{}-{}.parquet", prefix, index, stem);
}

class Placer {
 public:
  Placer(duckdb::ClientContext& context, const Lake& lake, const Plan& plan)
      : context_(context),
        plan_(plan),
        data_folder_(Resolve(lake.data_path)),
        table_folder_(Resolve(plan.target.table.folder)),
        link_prefix_(fmt::format("{}{}-", kLinkPrefix, Uuid::Random().ToString().substr(0, 18))) {}

  void Place(size_t index, PlannedFile& file, Problems& problems) {
    const Group& group = plan_.groups[file.group];
    const std::string& original = file.source->Path();
    const std::string partition = PartitionFolder(file);
    file.pinned = PathUnder(data_folder_, original);
    if (group.protection == Protection::kLink) {
      file.location = *plan_.link_folder + LinkFolder(group.mapping, file, partition) +
                      LinkName(link_prefix_, index, BaseName(file.source->name));
    } else if (const auto inside = PathUnder(table_folder_, original)) {
      file.location = plan_.target.table.folder + *inside;
      file.pinned = group.protection == Protection::kNone ? std::nullopt : file.pinned;
    } else {
      file.location = original;
    }
    const std::string folder = file.location.substr(0, file.location.size() - BaseName(file.location).size());
    file.lies_in_partition = !file.partition_values.empty() && folder == plan_.target.table.folder + partition;
    CheckFolders(group.mapping, file, problems);
  }

 private:
  std::string Resolve(const std::string& folder) {
    return FolderResolver().Resolve(duckdb::FileSystem::GetFileSystem(context_).ExpandPath(folder));
  }

  std::string PartitionFolder(const PlannedFile& file) const {
    const Partitioning& partitioning = plan_.target.partitioning;
    std::string folder;
    for (size_t position = 0; position < file.partition_values.size() && partitioning.uses_folders; ++position) {
      folder += FormatFolder(partitioning.fields[position].folder_key, file.partition_values[position]);
    }
    return folder;
  }

  // The partition's folder, unless the mapping reads columns from the path that it lacks.
  static std::string LinkFolder(const Mapping& mapping, const PlannedFile& file, const std::string& partition) {
    std::string needed;
    bool partition_suffices = true;
    for (size_t position = 0; position < mapping.folders.size(); ++position) {
      const std::string folder = FormatFolder(mapping.folders[position].column->name, file.folder_values[position]);
      partition_suffices = partition_suffices && ('/' + partition).find('/' + folder) != std::string::npos;
      needed += folder;
    }
    return partition_suffices ? partition : needed;
  }

  // DuckLake takes the first folder with the key from the whole path, which is not the path that the user wrote.
  void CheckFolders(const Mapping& mapping, const PlannedFile& file, Problems& problems) const {
    for (size_t position = 0; position < mapping.folders.size(); ++position) {
      const Column& column = *mapping.folders[position].column;
      const duckdb::Value& expected = file.folder_values[position];
      const auto folders = duckdb::HivePartitioning::Parse(file.location);
      const auto folder = folders.find(mapping.names.at(column.id).name);
      const auto read =
          folder == folders.end() ? std::nullopt : ParseFolderValue(context_, folder->second, expected.type());
      if (!read || !duckdb::Value::NotDistinctFrom(*read, expected)) {
        problems.Add(file.source->name,
                     fmt::format("DuckLake would not read column '{}' from the path as it is given, because a link or "
                                 "an outer folder hides it. Move the file, or pass hive_partitioning := false.",
                                 column.name));
      }
    }
  }

  duckdb::ClientContext& context_;
  const Plan& plan_;
  const std::string data_folder_;
  const std::string table_folder_;
  const std::string link_prefix_;
};

}  // namespace

std::optional<std::string> FindLinkFolder(duckdb::ClientContext& context, const Lake& lake, const Table& table) {
  if (!IsUrl(duckdb::FileSystem::GetFileSystem(context).ExpandPath(table.folder))) {
    return table.folder;
  }
  duckdb::Catalog& catalog = duckdb::Catalog::GetCatalog(context, compat::Name(lake.metadata_catalog));
  if (lake.kind == CatalogKind::kPostgres || catalog.InMemory()) {
    return std::nullopt;
  }
  return fmt::format("{}.links/{}/", FolderResolver().Resolve(catalog.GetDBPath()), table.uuid);
}

void PlaceFiles(duckdb::ClientContext& context, const Lake& lake, Plan& plan, Problems& problems) {
  Placer placer(context, lake, plan);
  for (size_t index = 0; index < plan.files.size(); ++index) {
    placer.Place(index, plan.files[index], problems);
  }
}

Links::Links(const Host& host, const Plan& plan) {
  for (const PlannedFile& file : plan.files) {
    if (plan.groups[file.group].protection == Protection::kLink && file.source->footer.rows > 0) {
      links_.push_back({std::string_view(file.location).substr(plan.link_folder->size()), file.source->Path()});
    }
  }
  if (!links_.empty()) {
    store_ = host.open_store(*plan.link_folder);
  }
}

Links::~Links() {
  try {
    for (const store::NewLink& link : links_) {
      store_->Delete(link.key);
    }
    if (!links_.empty()) {
      store_->RemoveUnusedFolders();
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a link that no snapshot names does no harm.
  }
}

void Links::Create() {
  if (store_) {
    store_->CreateLinks(links_);
  }
}

}  // namespace lakeferry::ducklake::registration
