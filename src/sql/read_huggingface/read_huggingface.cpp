#include "sql/read_huggingface/read_huggingface.hpp"

#include "duckdb/main/extension/extension_loader.hpp"

#include "hub/resolve.hpp"
#include "sql/common/errors.hpp"
#include "sql/common/table_functions.hpp"
#include "sql/read_huggingface/access.hpp"
#include "sql/read_huggingface/bind_data.hpp"
#include "sql/read_huggingface/hub_file_system.hpp"
#include "sql/read_huggingface/limit_pushdown.hpp"
#include "sql/read_huggingface/scan.hpp"
#include "sql/read_huggingface/split_schema.hpp"

namespace lakeferry::sql {
namespace read_huggingface {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;

// Each is a thread and a connection.
constexpr uint64_t kMaxParallelism = 256;

// `config` and `split` may also follow the dataset's name.
std::optional<std::string> TextArgument(const duckdb::TableFunctionBindInput& input, const char* name,
                                        size_t position) {
  auto named = NamedArgument<std::string>(input, name);
  if (position >= input.inputs.size() || input.inputs[position].IsNull()) {
    return named;
  }
  if (named) {
    Fail(ErrorKind::kInvalidInput, "read_huggingface was given {} twice", name);
  }
  return input.inputs[position].ToString();
}

ReadAheadOptions BindReadAhead(const duckdb::TableFunctionBindInput& input) {
  const ReadAheadOptions defaults;
  return {
      .threads = std::min(PositiveArgument(input, "max_read_parallelism").value_or(defaults.threads), kMaxParallelism),
      .bytes_per_group = NamedArgument<uint64_t>(input, "read_ahead_bytes").value_or(defaults.bytes_per_group),
      .keeps_order = NamedArgument<bool>(input, "preserve_insertion_order").value_or(true)};
}

std::shared_ptr<BoundSplit> BindSplit(ClientContext& context, const duckdb::TableFunctionBindInput& input,
                                      size_t threads) {
  if (input.inputs[0].IsNull()) {
    Fail(ErrorKind::kInvalidInput, "read_huggingface needs the name of a dataset, not NULL");
  }
  const hub::SplitRequest request{.config = TextArgument(input, "config", 1),
                                  .split = TextArgument(input, "split", 2).value_or("train"),
                                  .revision = NamedArgument<std::string>(input, "revision"),
                                  .allow_partial = NamedArgument<bool>(input, "allow_partial").value_or(false)};
  auto split = std::make_shared<BoundSplit>();
  split->client = OpenHub(context, input.inputs[0].ToString());
  split->listing = hub::ResolveSplit(*split->client, request);
  split->parquet_scan = FindParquetScan(context);
  split->first_file = split->Open(context, 0);
  split->schema = FindSplitSchema(context, *split, threads);
  split->first_rows_per_group = split->first_file->RowsPerGroup();
  return split;
}

duckdb::unique_ptr<duckdb::FunctionData> Bind(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<LogicalType>& types, duckdb::vector<compat::Name>& names) {
  return TranslatingErrors([&] {
    auto data = duckdb::make_uniq<BindData>();
    data->read_ahead = BindReadAhead(input);
    data->split = BindSplit(context, input, data->read_ahead.threads);
    names = data->split->schema.names;
    types = data->split->schema.types;
    if (!data->read_ahead.keeps_order) {
      input.table_function.order_preservation_type = duckdb::OrderPreservationType::NO_ORDER;
    }
    return data;
  });
}

duckdb::unique_ptr<duckdb::NodeStatistics> EstimateRows(ClientContext& /*context*/, const duckdb::FunctionData* data) {
  return duckdb::make_uniq<duckdb::NodeStatistics>(data->Cast<BindData>().split->EstimateRows());
}

duckdb::InsertionOrderPreservingMap<std::string> Explain(duckdb::TableFunctionToStringInput& input) {
  const BoundSplit& split = *input.bind_data->Cast<BindData>().split;
  duckdb::InsertionOrderPreservingMap<std::string> lines;
  lines["Function"] = "READ_HUGGINGFACE";
  lines["Dataset"] = split.client->Dataset();
  lines["Commit"] = split.listing.commit;
  lines["Files"] = fmt::format("{}{}", split.listing.files.size(), split.listing.is_partial ? " (partial)" : "");
  return lines;
}

duckdb::TableFunction MakeFunction(size_t arguments) {
  duckdb::TableFunction function(kFunctionName, duckdb::vector<LogicalType>(arguments, LogicalType::VARCHAR), nullptr,
                                 Bind);
  function.cardinality = EstimateRows;
  function.to_string = Explain;
  function.verify_serialization = false;  // Restoring a plan would bind again, perhaps to another commit.
  AddScanCallbacks(function);
  return function;
}

}  // namespace
}  // namespace read_huggingface

void RegisterReadHuggingFace(duckdb::ExtensionLoader& loader) {
  using duckdb::LogicalType;
  using read_huggingface::MakeFunction;
  duckdb::DatabaseInstance& database = loader.GetDatabaseInstance();
  read_huggingface::RegisterEndpointSettings(database);
  read_huggingface::RegisterHubFileSystem(database);
  read_huggingface::RegisterLimitPushdown(database);
  RegisterTableFunction(loader, {MakeFunction(1), MakeFunction(2), MakeFunction(3)},
                        {.arguments = {"dataset", "config", "split"},
                         .options = {{"config", LogicalType::VARCHAR},
                                     {"split", LogicalType::VARCHAR},
                                     {"revision", LogicalType::VARCHAR},
                                     {"allow_partial", LogicalType::BOOLEAN},
                                     {"preserve_insertion_order", LogicalType::BOOLEAN},
                                     {"max_read_parallelism", LogicalType::UBIGINT},
                                     {"read_ahead_bytes", LogicalType::UBIGINT}},
                         .description = "Reads one split of a Hugging Face dataset, whole and as of one commit.",
                         .example = "SELECT * FROM read_huggingface('owner/name', config := 'en', split := 'test')"});
}

}  // namespace lakeferry::sql
