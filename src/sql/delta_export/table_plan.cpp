#include "sql/delta_export/table_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "sql/delta_export/footers.hpp"
#include "sql/delta_export/hive_values.hpp"

namespace lakeferry::sql::delta_export {
namespace {

// Delta reads empty text as NULL, and knows dates only with a year of four digits.
bool FitsLog(const delta::Column& column, std::string_view value) {
  return column.type == "date" ? value.size() == std::string_view("0000-00-00").size() : !value.empty();
}

// False if the log cannot hold some value.
bool FillPartitionValues(const TableJob& job, const delta::Column& table, std::vector<delta::AddFile>& files) {
  for (const delta::Column& column : table.children) {
    for (size_t index = 0; column.is_partition && index < files.size(); ++index) {
      auto value = HiveValue(job.context, job.Locate(job.Files()[index]), column.name, column);
      if (value && !FitsLog(column, *value)) {
        return false;
      }
      files[index].partition_values.push_back(std::move(value));
    }
  }
  return true;
}

// DuckLake reads a file as often as it was added, and Delta only once.
std::vector<bool> FindRepeats(const TableJob& job, const std::vector<delta::AddFile>& files) {
  std::vector<bool> repeats(files.size());
  std::unordered_set<std::string_view> seen;
  for (size_t index = 0; index < files.size() && !job.table.contents.mappings.empty(); ++index) {
    repeats[index] = !seen.insert(files[index].path).second;
  }
  return repeats;
}

TablePlan Plan(const TableJob& job, Layouts layouts, const std::vector<delta::AddFile>& files, bool allow_partitions) {
  TablePlan plan{std::move(layouts)};
  const bool may_copy = job.options.copy_files;
  plan.schema = delta::PlanSchema(plan.layouts.table, {may_copy, job.options.timestamp_ntz, allow_partitions});
  plan.copies_file.resize(files.size());
  const std::vector<bool> repeats = FindRepeats(job, files);
  for (size_t index = 0; index < files.size() && !plan.obstacle; ++index) {
    const ducklake::DataFile& file = job.Files()[index];
    const size_t layout = plan.layouts.of_file[index];
    const auto& obstacle = plan.schema.obstacles[layout];
    const bool is_outside = TableFolder::IsAbsolute(files[index].path);
    const bool is_rare = HasRareEncoding(plan.layouts.tags[layout]);
    if (may_copy) {
      plan.copies_file[index] = obstacle || repeats[index] || is_outside || is_rare || job.DeletesOf(file) != nullptr;
    } else {
      plan.obstacle = repeats[index] ? fmt::format("'{}' was added to the table twice", job.Locate(file)) : obstacle;
      plan.names_outside_files |= is_outside;
      plan.has_rare_encodings |= is_rare;
    }
  }
  return plan;
}

}  // namespace

TablePlan PlanTable(const TableJob& job, Layouts layouts, std::vector<delta::AddFile>& files) {
  TablePlan plan = Plan(job, std::move(layouts), files, job.table.contents.inlined.empty());
  if (plan.schema.partition_columns.empty()) {
    return plan;
  }
  // Polars takes partition values from a file's path, and that of a copy has none.
  if (std::ranges::count(plan.copies_file, true) == 0 && FillPartitionValues(job, plan.layouts.table, files)) {
    return plan;
  }
  for (delta::AddFile& file : files) {
    file.partition_values.clear();
  }
  return Plan(job, std::move(plan.layouts), files, false);
}

}  // namespace lakeferry::sql::delta_export
