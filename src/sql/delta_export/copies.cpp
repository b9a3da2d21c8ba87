#include "sql/delta_export/copies.hpp"

#include <fmt/format.h>

#include "duckdb/common/types.hpp"

#include "base/error.hpp"
#include "delta/side_files.hpp"
#include "delta/types.hpp"
#include "ducklake/sql_text.hpp"
#include "ducklake/types.hpp"
#include "sql/delta_export/hive_values.hpp"

namespace lakeferry::sql::delta_export {
namespace {

using delta::Column;
using ducklake::QuoteIdentifier;
using ducklake::QuoteLiteral;
using Kind = delta::Source::Kind;

std::string SqlType(const std::string& lake_type) {
  return ducklake::ToDuckDBType({.type = lake_type}).ToString();
}

template <typename Format>
std::string JoinFields(const Column& parent, Format format) {
  std::vector<std::string> parts(parent.children.size());
  for (size_t index = 0; index < parent.children.size(); ++index) {
    parts[index] = format(parent.children[index], QuoteIdentifier(parent.children[index].physical_name), index);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string TypeInCopy(const Column& column) {
  if (column.type == "struct") {
    return fmt::format("STRUCT({})", JoinFields(column, [](const Column& field, const std::string& name, size_t) {
                         return fmt::format("{} {}", name, TypeInCopy(field));
                       }));
  }
  if (column.type == "map") {
    return fmt::format("MAP({}, {})", TypeInCopy(column.children.at(0)), TypeInCopy(column.children.at(1)));
  }
  return column.type == "list" ? TypeInCopy(column.children.at(0)) + "[]" : SqlType(delta::PortableType(column.type));
}

// First DuckLake's own cast to the column's type, then the step to a type that Delta has.
std::string ConvertLeaf(const Column& column, const std::string& input) {
  const std::string value = fmt::format("CAST({} AS {})", input, SqlType(column.type));
  if (column.type == "uuid") {
    return fmt::format("unhex(replace({}::VARCHAR, '-', ''))", value);
  }
  if (column.type == "geometry") {
    return fmt::format("st_aswkb({})", value);
  }
  if (column.type == "variant") {
    return fmt::format("CASE WHEN {0} IS NOT NULL THEN {0}::JSON::VARCHAR END", value);
  }
  if (column.type.ends_with("int128")) {
    const std::string complaint = fmt::format(
        "Column '{}' holds a number that a double, Delta's type for it, would round. Store it as DECIMAL(38,0)",
        column.name);
    return fmt::format(
        "CASE WHEN TRY_CAST({0}::DOUBLE AS {1}) IS DISTINCT FROM {0} THEN error({2}) ELSE {0}::DOUBLE END", value,
        SqlType(column.type), QuoteLiteral(complaint));
  }
  return fmt::format("CAST({} AS {})", value, TypeInCopy(column));
}

std::string ToLiteral(const std::optional<std::string>& text) {
  return text ? QuoteLiteral(*text) : "NULL";
}

// The input's columns are renamed c0, c1 and so on, so that none hides one of the scan's virtual columns.
class Projection {
 public:
  // Without a layout, the input has the table's own columns.
  Projection(const TableJob& job, std::optional<size_t> layout, std::string location)
      : job_(job), layout_(layout), location_(std::move(location)) {}

  std::string SelectList(const Column& table) const {
    return JoinFields(table, [&](const Column& column, const std::string& name, size_t index) {
      return fmt::format("{} AS {}", Convert(column, fmt::format("input.c{}", Position(column, index))), name);
    });
  }

  std::string Alias(const Column& table) const {
    std::vector<std::string> names(layout_ ? table.sources[*layout_].field_names.size() : table.children.size());
    for (size_t index = 0; index < names.size(); ++index) {
      names[index] = fmt::format("c{}", index);
    }
    return fmt::format("input({})", fmt::join(names, ", "));
  }

 private:
  size_t Position(const Column& column, size_t index) const {
    return layout_ ? column.sources[*layout_].position : index;
  }

  std::string Convert(const Column& column, const std::string& input) const {
    const Kind kind = layout_ ? column.sources[*layout_].kind : Kind::kStored;
    if (delta::IsNested(column.type)) {
      return fmt::format("CAST({} AS {})", kind == Kind::kStored ? ConvertNested(column, input) : "NULL",
                         TypeInCopy(column));
    }
    if (kind == Kind::kFolder) {
      return ConvertLeaf(column, ToLiteral(HiveValue(job_.context, location_, column.sources[*layout_].name, column)));
    }
    return ConvertLeaf(column, kind == Kind::kStored ? input : ToLiteral(column.initial_default));
  }

  std::string ConvertNested(const Column& column, const std::string& input) const {
    const std::string item = fmt::format("item{}", column.id);
    if (column.type == "list") {
      return fmt::format("list_transform({}, lambda {}: {})", input, item, Convert(column.children.at(0), item));
    }
    if (column.type == "map") {
      return fmt::format("map_from_entries(list_transform(map_entries({}), lambda {}: {{'key': {}, 'value': {}}}))",
                         input, item, Convert(column.children.at(0), item + "['key']"),
                         Convert(column.children.at(1), item + "['value']"));
    }
    const std::string fields = JoinFields(column, [&](const Column& field, const std::string& name, size_t index) {
      const std::string extracted = fmt::format("struct_extract_at({}, {})", input, Position(field, index) + 1);
      return fmt::format("{} := {}", name, Convert(field, extracted));
    });
    return fmt::format("CASE WHEN {} IS NOT NULL THEN struct_pack({}) END", input, fields);
  }

  const TableJob& job_;
  std::optional<size_t> layout_;
  std::string location_;
};

}  // namespace

std::string SelectFileRows(const TableJob& job, const Column& table, const ducklake::DataFile& file, size_t layout,
                           const delta::RowSet& deleted) {
  const Projection projection(job, layout, job.Locate(file));
  std::string query = fmt::format("SELECT {} FROM {} AS {}", projection.SelectList(table),
                                  ducklake::ReadParquet(job.Locate(file)), projection.Alias(table));
  if (deleted.Count() > 0) {
    std::string marks(file.rows, '0');
    deleted.ForEach([&](uint64_t position) { marks[position] = '1'; });
    query += fmt::format(" WHERE get_bit('{}'::BIT, input.file_row_number::INTEGER) = 0", marks);
  }
  return query;
}

std::string SelectInlinedRows(const TableJob& job, const Column& table) {
  // DuckLake itself reads them, since each kind of catalog stores values in its own way.
  std::vector<std::string> sources;
  sources.reserve(job.table.contents.inlined.size());
  for (const ducklake::InlinedRows& rows : job.table.contents.inlined) {
    sources.push_back(QuoteLiteral(rows.table));
  }
  const Projection projection(job, std::nullopt, "");
  return fmt::format("SELECT {} FROM {}.{}.{} AS {} AT (VERSION => {}) WHERE input.filename IN ({})",
                     projection.SelectList(table), QuoteIdentifier(job.view.lake.name),
                     QuoteIdentifier(job.table.table.schema.name), QuoteIdentifier(job.table.table.name),
                     projection.Alias(table), job.view.snapshot, fmt::join(sources, ", "));
}

int64_t WriteCopy(const TableJob& job, const std::string& query, uint64_t rows, const std::string& key) {
  store::Store& store = job.folder.Store();
  const std::string location = store.Locate(key);
  store.MakeFolderFor(key);
  const auto written =
      ducklake::Session(job.context)
          .QueryInt(fmt::format("COPY ({}) TO {} (FORMAT parquet, USE_TMP_FILE false)", query, QuoteLiteral(location)));
  store.Adopt(key);
  const auto entry = store.Stat(key);
  if (!entry || written != static_cast<int64_t>(rows)) {
    Fail(ErrorKind::kConflict, "The copy '{}' got {} rows where the catalog lists {}", location, written.value_or(0),
         rows);
  }
  return static_cast<int64_t>(entry->size);
}

}  // namespace lakeferry::sql::delta_export
