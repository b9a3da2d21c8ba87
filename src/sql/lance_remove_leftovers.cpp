#include "sql/lance_remove_leftovers.hpp"

#include "duckdb/common/types/interval.hpp"

#include "base/error.hpp"
#include "lance/table/leftovers.hpp"
#include "sql/common/query_runtime.hpp"
#include "sql/common/row_function.hpp"
#include "sql/common/storage.hpp"

namespace lakeferry::sql {
namespace {

using duckdb::Value;
using Id = duckdb::LogicalTypeId;
using std::chrono::microseconds;
using std::chrono::system_clock;

// Until its commit, a running write's files look like leftovers. Only their age tells them apart.
constexpr std::chrono::days kDefaultAge{7};
constexpr std::chrono::hours kShortestSafeAge{1};

struct Request {
  std::string dataset;
  microseconds age = kDefaultAge;
  bool dry_run = false;
};

Request ReadRequest(const duckdb::TableFunctionBindInput& input) {
  Request request{input.inputs[0].ToString()};
  request.dry_run = NamedArgument<bool>(input, "dry_run") == true;
  if (const auto age = NamedArgument<duckdb::interval_t>(input, "older_than")) {
    request.age = microseconds(duckdb::Interval::GetMicro(*age));
  }
  if (request.age.count() < 0) {
    Fail(ErrorKind::kInvalidInput, "older_than must not be negative");
  }
  if (request.age < kShortestSafeAge && !request.dry_run && NamedArgument<bool>(input, "writers_stopped") != true) {
    Fail(ErrorKind::kInvalidInput,
         "An older_than under one hour could remove the files of a write that is still running. If nothing is writing "
         "to the dataset, add writers_stopped := true");
  }
  return request;
}

std::vector<Row> Run(duckdb::ClientContext& context, const Request& request) {
  QueryRuntime runtime(context);
  const auto now = std::chrono::floor<microseconds>(system_clock::now());
  const system_clock::time_point cutoff = now - std::min(request.age, now.time_since_epoch());
  const auto store = OpenStore(context, request.dataset);
  const std::vector<lance::Leftover> leftovers =
      request.dry_run ? lance::FindLeftovers(*store, cutoff, runtime) : lance::RemoveLeftovers(*store, cutoff, runtime);
  std::vector<Row> rows;
  for (const lance::Leftover& leftover : leftovers) {
    const auto modified = std::chrono::floor<microseconds>(leftover.file.modified.time_since_epoch());
    rows.push_back({store->Locate(leftover.file.key), std::string(leftover.kind),
                    leftover.upload ? Value() : Value::UBIGINT(leftover.file.size),
                    Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(modified.count())), Value::BOOLEAN(!request.dry_run)});
  }
  return rows;
}

RowSource Bind(const duckdb::TableFunctionBindInput& input) {
  return [request = ReadRequest(input)](duckdb::ClientContext& context, const std::set<std::string>& /*wanted*/) {
    return Run(context, request);
  };
}

}  // namespace

void RegisterLanceRemoveLeftovers(duckdb::ExtensionLoader& loader) {
  const NamedTypes columns = {{"path", Id::VARCHAR},
                              {"kind", Id::VARCHAR},
                              {"size_bytes", Id::UBIGINT},
                              {"modified", Id::TIMESTAMP_TZ},
                              {"removed", Id::BOOLEAN}};
  RegisterTableFunction(
      loader, {RowFunction("lance_remove_leftovers", {Id::VARCHAR}, columns, Bind)},
      {.arguments = {"dataset"},
       .options = {{"older_than", Id::INTERVAL}, {"dry_run", Id::BOOLEAN}, {"writers_stopped", Id::BOOLEAN}},
       .description = "Removes what killed writers left in a Lance dataset: files that no version "
                      "refers to and that are older than seven days. Returns a row for each.",
       .example = "CALL lance_remove_leftovers('events.lance', dry_run := true)"});
}

}  // namespace lakeferry::sql
