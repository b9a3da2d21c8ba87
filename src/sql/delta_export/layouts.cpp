#include "sql/delta_export/layouts.hpp"

#include <algorithm>
#include <map>

#include "duckdb/common/string_util.hpp"

#include "delta/types.hpp"
#include "sql/delta_export/footers.hpp"

namespace lakeferry::sql::delta_export {
namespace {

using delta::Column;
using Kind = delta::Source::Kind;

Column ToColumn(const ducklake::Column& column, const ducklake::TableContents& contents) {
  Column converted{column.id, column.name, column.type};
  // DuckLake ignores the initial default of a nested column.
  converted.initial_default = column.children.empty() ? column.initial_default : std::nullopt;
  converted.nullable =
      column.nullable || (!contents.mappings.empty() && !contents.columns_without_nulls.contains(column.id));
  for (const ducklake::Column& child : column.children) {
    converted.children.push_back(ToColumn(child, contents));
  }
  return converted;
}

// The schema that DuckLake writes for a column today.
FileColumn AsWritten(const Column& column) {
  FileColumn written{column.name, std::string(delta::StoredType(column.type)), column.id};
  std::ranges::transform(column.children, std::back_inserter(written.children), AsWritten);
  return written;
}

bool IsNamedByDuckLake(std::string_view path) {
  constexpr std::string_view kShape = "ducklake-00000000-0000-0000-0000-000000000000.parquet";
  return path.size() >= kShape.size() && path.substr(path.size() - kShape.size()).starts_with("ducklake-");
}

// True only for files that DuckLake wrote while the table had the columns that it has now. The transaction that
// created the table may have altered it too, without a trace in the catalog.
bool HasCurrentSchema(const TableJob& job, const ducklake::DataFile& file) {
  const auto& since = job.table.contents.columns_unchanged_since;
  return since && file.begin_snapshot > *since && !file.mapping_id && !job.view.may_use_rare_encodings &&
         IsNamedByDuckLake(file.path);
}

// Finds columns in one file by DuckLake's rules: by the names of its mapping, else by field id if every top-level
// column has one, else by position.
class SourceFinder {
 public:
  SourceFinder(const FileColumn& root, const ducklake::NameMap* mapping)
      : root_(root), mapping_(mapping), has_ids_(std::ranges::all_of(root.children, [](const FileColumn& column) {
          return column.field_id.has_value();
        })) {}

  void AddSources(Column& table) const { AddStored(table, root_, 0); }

 private:
  void AddStored(Column& column, const FileColumn& stored, size_t position) const {
    delta::Source& source =
        column.sources.emplace_back(delta::Source{Kind::kStored, stored.name, stored.type, position});
    for (const FileColumn& field : stored.children) {
      source.field_names.push_back(field.name);
    }
    for (size_t index = 0; index < column.children.size(); ++index) {
      Column& child = column.children[index];
      const ducklake::MappedName* entry = EntryFor(child);
      const size_t found = column.type == "struct" ? Find(child, index, stored) : index;
      if (entry != nullptr && entry->is_folder) {
        AddAbsent(child, {Kind::kFolder, entry->name});
      } else if (found < stored.children.size()) {
        AddStored(child, stored.children[found], found);
      } else {
        AddAbsent(child, {Kind::kMissing});
      }
      child.sources.back().has_foreign_id = column.type == "struct" && HasForeignId(child, found, stored);
    }
  }

  static bool HasForeignId(const Column& field, size_t position, const FileColumn& parent) {
    const auto& stored = parent.children;
    const size_t by_id = std::ranges::find(stored, field.id, &FileColumn::field_id) - stored.begin();
    return by_id < stored.size() ? by_id != position : position < stored.size() && stored[position].field_id;
  }

  static void AddAbsent(Column& column, delta::Source source) {
    column.sources.push_back(std::move(source));
    for (Column& child : column.children) {
      AddAbsent(child, {Kind::kParentMissing});
    }
  }

  const ducklake::MappedName* EntryFor(const Column& column) const {
    return mapping_ != nullptr && mapping_->contains(column.id) ? &mapping_->at(column.id) : nullptr;
  }

  size_t Find(const Column& field, size_t index, const FileColumn& parent) const {
    const auto& candidates = parent.children;
    const auto by_name = [&](const std::string& name) {
      const auto is_named = [&](const FileColumn& stored) { return duckdb::StringUtil::CIEquals(stored.name, name); };
      return std::ranges::find_if(candidates, is_named) - candidates.begin();
    };
    if (mapping_ != nullptr) {
      const ducklake::MappedName* entry = EntryFor(field);
      return entry == nullptr ? candidates.size() : by_name(entry->name);
    }
    if (has_ids_) {
      return std::ranges::find(candidates, field.id, &FileColumn::field_id) - candidates.begin();
    }
    return &parent == &root_ ? index : by_name(field.name);
  }

  const FileColumn& root_;
  const ducklake::NameMap* mapping_;
  bool has_ids_;
};

// 0 for the files that have the current schema.
std::vector<uint64_t> FindTags(const TableJob& job, const std::vector<delta::AddFile>& files,
                               const delta::FileIndex& earlier) {
  std::vector<uint64_t> tags(files.size());
  std::vector<size_t> unknown;
  for (size_t index = 0; index < files.size(); ++index) {
    const ducklake::DataFile& file = job.Files()[index];
    if (HasCurrentSchema(job, file)) {
      continue;
    }
    const delta::AddFile* old = earlier.FindBySource(files[index].Source());
    if (old != nullptr && old->origin.serial == SerialOf(file)) {
      tags[index] = old->origin.layout;
    } else {
      unknown.push_back(index);
    }
  }
  job.runtime.ParallelFor(unknown.size(), [&](size_t task) {
    tags[unknown[task]] = ReadLayoutTag(job.context, job.Locate(job.Files()[unknown[task]]));
  });
  return tags;
}

void AddLayout(const TableJob& job, const ducklake::DataFile& example, uint64_t tag, Layouts& layouts) {
  layouts.tags.push_back(tag);
  if (tag == 0) {
    SourceFinder(AsWritten(layouts.table), nullptr).AddSources(layouts.table);
    return;
  }
  const auto* mapping = example.mapping_id ? &job.table.contents.mappings.at(*example.mapping_id) : nullptr;
  SourceFinder(ReadFileSchema(job.context, job.Locate(example)), mapping).AddSources(layouts.table);
}

}  // namespace

Column ToColumnTree(const LakeTable& table) {
  Column root{.type = "struct"};
  for (const ducklake::Column& column : table.columns) {
    root.children.push_back(ToColumn(column, table.contents));
  }
  return root;
}

Layouts FindLayouts(const TableJob& job, const std::vector<delta::AddFile>& files, const delta::FileIndex& earlier) {
  const std::vector<uint64_t> tags = FindTags(job, files, earlier);
  Layouts layouts{ToColumnTree(job.table)};
  layouts.of_file.reserve(tags.size());
  std::map<std::pair<uint64_t, std::optional<int64_t>>, size_t> seen;
  for (size_t index = 0; const ducklake::DataFile& file : job.Files()) {
    const uint64_t tag = tags[index++];
    const auto [layout, is_new] = seen.try_emplace({tag, file.mapping_id}, seen.size());
    if (is_new) {
      AddLayout(job, file, tag, layouts);
    }
    layouts.of_file.push_back(layout->second);
  }
  return layouts;
}

}  // namespace lakeferry::sql::delta_export
