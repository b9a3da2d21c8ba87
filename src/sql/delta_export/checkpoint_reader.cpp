#include "sql/delta_export/checkpoint_reader.hpp"

#include "base/error.hpp"
#include "ducklake/session.hpp"
#include "ducklake/sql_text.hpp"
#include "sql/delta_export/outcome.hpp"

namespace lakeferry::sql::delta_export {
namespace {

// A checkpoint may lack a field that would be NULL throughout. A cast between structs matches by name and fills it in.
constexpr std::string_view kQuery = R"(
SELECT id, file.path, unnest(file.deletionVector)
FROM (SELECT metaData.id, "add"::STRUCT(path VARCHAR, deletionVector STRUCT(
  storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" BIGINT, sizeInBytes BIGINT, cardinality BIGINT)) AS file FROM {})
)";

void AddRow(const ducklake::Row& row, delta::TableState& state) {
  if (!row.IsNull(0)) {
    state.metadata.id = row.Text(0);
  }
  if (row.IsNull(1)) {
    return;
  }
  delta::AddFile& file = state.files.emplace_back(delta::AddFile{SharedText(row.View(1))});
  if (!row.IsNull(2)) {
    file.deletion_vector =
        delta::Share({row.Text(2), row.Text(3), row.OptionalInt(4), static_cast<int32_t>(row.Int(5)), row.Int(6)});
  }
}

}  // namespace

delta::TableState ReadForeignCheckpoint(duckdb::ClientContext& context, const std::string& location) {
  delta::TableState state;
  const auto failure = FailureOf([&] {
    ducklake::Session(context).ForEachRow(fmt::format(kQuery, ducklake::ReadParquet(location)),
                                          [&](const ducklake::Row& row) { AddRow(row, state); });
  });
  if (failure) {
    Fail(ErrorKind::kCorrupt, "Cannot read the checkpoint '{}': {}", location, *failure);
  }
  return state;
}

}  // namespace lakeferry::sql::delta_export
