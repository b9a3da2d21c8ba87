#include "delta/schema_plan.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "delta/schema_json.hpp"
#include "delta/types.hpp"

namespace lakeferry::delta {
namespace {

using Kind = Source::Kind;

std::string Lower(std::string_view name) {
  std::string lower;
  while (!name.empty()) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(name.data()), std::ssize(name), &code);
    std::array<uint8_t, 4> bytes{};
    lower.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(utf8proc_tolower(code), bytes.data()));
    name.remove_prefix(std::max<ptrdiff_t>(size, 1));
  }
  return lower;
}

using Check = std::optional<std::string> (*)(const Column& parent, const std::string& path);

std::optional<std::string> FindInTree(const Column& column, const std::string& path, Check check) {
  auto found = check(column, path);
  for (size_t index = 0; !found && index < column.children.size(); ++index) {
    found = FindInTree(column.children[index], JoinNames(path, column.children[index].name), check);
  }
  return found;
}

// Readers agree on how the log spells values of these types.
bool CanPartitionBy(const Column& column) {
  const std::set<std::string_view> types{"string", "byte", "short", "integer", "long", "date", "boolean"};
  const auto is_in_folder = [&](const Source& source) {
    return source.kind == Kind::kFolder && source.name == column.name;
  };
  return !column.sources.empty() && std::ranges::all_of(column.sources, is_in_folder) && HasDeltaType(column.type) &&
         types.contains(ToDeltaType(column.type, false));
}

class Planner {
 public:
  Planner(const SchemaOptions& options, size_t layouts) : options_(options) { plan_.obstacles.resize(layouts); }

  SchemaPlan Plan(Column& table) && {
    for (Column& column : table.children) {
      column.is_partition = options_.allow_partitions && CanPartitionBy(column);
    }
    // Delta needs one column that the files hold.
    if (std::ranges::all_of(table.children, &Column::is_partition) && !table.children.empty()) {
      table.children.back().is_partition = false;
    }
    Examine(table, "");
    if (plan_.maps_columns) {
      CheckFieldIds(table, "");
    }
    WriteSchema(table, options_, plan_);
    return std::move(plan_);
  }

 private:
  template <typename... Args>
  void Obstruct(size_t layout, const std::string& path, fmt::format_string<Args...> reason, Args&&... args) {
    if (!plan_.obstacles[layout]) {
      plan_.obstacles[layout] = fmt::format("Column '{}' {}", path, fmt::format(reason, std::forward<Args>(args)...));
    }
  }

  void Examine(Column& column, const std::string& path) {
    for (size_t layout = 0; layout < column.sources.size(); ++layout) {
      CheckSource(column, path, layout);
    }
    if (column.type == "struct") {
      NameFields(column, path);
    }
    for (Column& child : column.children) {
      Examine(child, JoinNames(path, child.name));
    }
  }

  void CheckSource(Column& column, const std::string& path, size_t layout) {
    const Source& source = column.sources[layout];
    if (source.kind == Kind::kFolder && !column.is_partition) {
      Obstruct(layout, path,
               "is only in the names of Hive folders, which Delta can use only if that holds for every "
               "row and for an integer, boolean, date of the years 1 to 9999, or text that is not empty");
    } else if (source.kind == Kind::kMissing && column.initial_default) {
      Obstruct(layout, path, "was added with a default, but Delta reads NULL from older files");
    } else if (source.kind == Kind::kMissing) {
      column.nullable = true;
    } else if (source.kind == Kind::kStored && !IsReadable(column, source)) {
      Obstruct(layout, path, "is {} but stored as {}, which Delta cannot convert", column.type, source.type);
    }
  }

  bool IsReadable(const Column& column, const Source& source) const {
    if (IsNested(column.type)) {
      return source.type == column.type;
    }
    const Match match = MatchTypes(source.type, column.type, options_.timestamp_ntz);
    return options_.portable ? match == Match::kExact : match != Match::kNone;
  }

  void NameFields(Column& parent, const std::string& path) {
    // How often each name occurs in each layout, as Spark compares them.
    std::vector<std::map<std::string, int>> stored(parent.sources.size());
    for (size_t layout = 0; layout < stored.size(); ++layout) {
      for (const std::string& name : parent.sources[layout].field_names) {
        ++stored[layout][Lower(name)];
      }
    }
    std::set<std::string> taken;
    for (Column& field : parent.children) {
      field.physical_name = options_.portable || field.is_partition ? field.name : PhysicalName(field, stored);
      if (!taken.insert(Lower(field.physical_name)).second) {
        field.physical_name = UnusedName(field);
      }
      // Spark accepts these characters only in a table that maps its columns.
      const bool is_odd = !options_.portable && field.name.find_first_of(" ,;{}()\n\t=") != std::string::npos;
      plan_.maps_columns |= field.physical_name != field.name || is_odd;
      plan_.max_column_id = std::max(plan_.max_column_id, field.id);
    }
    for (size_t layout = 0; layout < stored.size(); ++layout) {
      CheckNames(parent, path, layout, stored[layout]);
    }
  }

  static std::string UnusedName(const Column& field) { return fmt::format("col-lakeferry-{}", field.id); }

  static std::string PhysicalName(const Column& field, const std::vector<std::map<std::string, int>>& stored) {
    const auto source = std::ranges::find(field.sources, Kind::kStored, &Source::kind);
    if (source != field.sources.end()) {
      return source->name;
    }
    const std::string name = Lower(field.name);
    const bool in_use = std::ranges::any_of(stored, [&](const auto& names) { return names.contains(name); });
    return in_use ? UnusedName(field) : field.name;
  }

  void CheckNames(const Column& parent, const std::string& path, size_t layout,
                  const std::map<std::string, int>& stored) {
    bool holds_a_field = false;
    for (const Column& field : parent.children) {
      const Source& source = field.sources[layout];
      const bool is_stored = source.kind == Kind::kStored;
      const auto namesakes = stored.find(Lower(field.physical_name));
      holds_a_field |= is_stored;
      if (is_stored && source.name != field.physical_name) {
        Obstruct(layout, JoinNames(path, field.name), "was renamed: files hold it as '{}' and as '{}'", source.name,
                 field.physical_name);
      } else if (field.is_partition && namesakes != stored.end()) {
        Obstruct(layout, field.name,
                 "is both in Hive folders and in the files, and Delta readers differ on which counts");
      } else if (namesakes != stored.end() && namesakes->second > (is_stored ? 1 : 0)) {
        Obstruct(layout, JoinNames(path, field.name),
                 "was dropped and added again, or took another's name: some files hold other values as '{}'",
                 field.physical_name);
      }
    }
    if (!holds_a_field && parent.sources[layout].kind == Kind::kStored) {
      // Readers then cannot tell a NULL struct from a struct of NULLs, or count a file's rows.
      Obstruct(layout, JoinNames(path, parent.children.front().name), "and all beside it are missing from some files");
    }
  }

  // Under column mapping, delta-rs goes by the field ids that a file has, whatever the mode.
  void CheckFieldIds(const Column& column, const std::string& path) {
    for (size_t layout = 0; layout < column.sources.size(); ++layout) {
      if (column.sources[layout].has_foreign_id) {
        Obstruct(layout, path, "has another table's field id in some files, and this table needs column mapping");
      }
    }
    for (const Column& child : column.children) {
      CheckFieldIds(child, JoinNames(path, child.name));
    }
  }

  const SchemaOptions options_;
  SchemaPlan plan_;
};

}  // namespace

std::optional<std::string> FindNameClash(const Column& table) {
  return FindInTree(table, "", [](const Column& parent, const std::string& path) -> std::optional<std::string> {
    std::map<std::string, const Column*> seen;
    for (const Column& column : parent.children) {
      if (const auto [first, is_new] = seen.emplace(Lower(column.name), &column); !is_new) {
        return fmt::format("Columns '{}' and '{}' differ only in case, which Delta ignores",
                           JoinNames(path, first->second->name), JoinNames(path, column.name));
      }
    }
    return std::nullopt;
  });
}

std::optional<std::string> FindForeignType(const Column& table) {
  return FindInTree(table, "", [](const Column& column, const std::string& path) -> std::optional<std::string> {
    if (HasDeltaType(column.type)) {
      return std::nullopt;
    }
    return fmt::format("Column '{}' is {}, a type that Delta lacks", path, column.type);
  });
}

SchemaPlan PlanSchema(Column& table, const SchemaOptions& options) {
  return Planner(options, table.sources.size()).Plan(table);
}

}  // namespace lakeferry::delta
