#include "sql/exact_values/read_json.hpp"

#include <fmt/format.h>

#include "duckdb/common/multi_file/multi_file_states.hpp"

#include "ducklake/duckdb_versions.hpp"
#include "json_scan.hpp"
#include "sql/common/find_reader.hpp"
#include "sql/common/table_functions.hpp"
#include "sql/exact_values/json_vectors.hpp"
#include "sql/read_warc/paths.hpp"

namespace lakeferry::sql {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;
using duckdb::Value;
using Id = duckdb::LogicalTypeId;

// A call of read_json whose first column is the whole document. It is never asked for that, so it converts nothing.
struct Call final : duckdb::TableFunctionData {
  explicit Call(const duckdb::TableFunction& read_json) : reader(read_json) {}

  duckdb::TableFunctionInitInput InitInput() const { return {data.get(), columns, {}, nullptr}; }

  compat::BoundFunction reader;
  duckdb::unique_ptr<duckdb::FunctionData> data;
  duckdb::vector<duckdb::ColumnIndex> columns;  // No column, followed by those that come from the path.
  duckdb::vector<LogicalType> types;            // Of these.
  bool converts = false;
};

struct GlobalState final : duckdb::GlobalTableFunctionState {
  duckdb::idx_t MaxThreads() const override { return reader->MaxThreads(); }

  duckdb::unique_ptr<duckdb::GlobalTableFunctionState> reader;
};

struct LocalState final : duckdb::LocalTableFunctionState {
  duckdb::unique_ptr<duckdb::LocalTableFunctionState> reader;
  duckdb::DataChunk chunk;
  std::string open_array;  // The file, if a comma followed the last document. One thread reads all of an array.
};

duckdb::unique_ptr<duckdb::FunctionData> Bind(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<LogicalType>& types, duckdb::vector<compat::Name>& names) {
  auto call = duckdb::make_uniq<Call>(FindReader(context, "read_json", input.inputs[0].type()));
  duckdb::vector<Value> paths = {input.inputs[0]};
  compat::NamedArguments options = input.named_parameters;
  options["records"] = Value("false");
  options["columns"] = Value::STRUCT({{"json", Value("JSON")}});
  duckdb::TableFunctionBindInput inner(paths, options, input.input_table_types, input.input_table_names,
                                       call->reader.function_info.get(), input.binder, call->reader, input.ref);
  call->data = call->reader.bind(context, inner, types, names);
  call->reader.get_virtual_columns(context, call->data.get());  // It records them in the bind data.
  for (size_t column = 0; column < types.size(); ++column) {
    call->columns.emplace_back(column == 0 ? duckdb::COLUMN_IDENTIFIER_EMPTY : column);
    call->types.push_back(column == 0 ? LogicalType(Id::BOOLEAN) : types[column]);
  }
  call->converts = input.inputs.size() > 1;
  if (call->converts) {
    types[0] = input.inputs[1].type();
  }
  return call;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> InitGlobal(ClientContext& context,
                                                                duckdb::TableFunctionInitInput& input) {
  const auto& call = input.bind_data->Cast<Call>();
  auto state = duckdb::make_uniq<GlobalState>();
  auto inner = call.InitInput();
  state->reader = call.reader.init_global(context, inner);
  return state;
}

duckdb::unique_ptr<duckdb::LocalTableFunctionState> InitLocal(duckdb::ExecutionContext& context,
                                                              duckdb::TableFunctionInitInput& input,
                                                              duckdb::GlobalTableFunctionState* global) {
  const auto& call = input.bind_data->Cast<Call>();
  auto state = duckdb::make_uniq<LocalState>();
  auto inner = call.InitInput();
  state->reader = call.reader.init_local(context, inner, global->Cast<GlobalState>().reader.get());
  state->chunk.Initialize(context.client, call.types);
  return state;
}

bool EndsBeforeComma(const duckdb::JSONReaderScanState& parsed, size_t count) {
  if (parsed.values[count - 1] == nullptr) {
    return false;
  }
  const duckdb::JSONString& last = parsed.units[count - 1];
  const char* end = parsed.buffer_ptr + parsed.buffer_size;
  const char* next = std::find_if_not(last.pointer + last.size, end, duckdb::StringUtil::CharacterIsSpace);
  return next != end && *next == ',';
}

// DuckDB accepts an array that breaks off after a comma. `file` is that of the next document, if there is one.
void CheckArrayGoesOn(const LocalState& state, std::string_view file) {
  if (!state.open_array.empty() && state.open_array != file) {
    throw duckdb::InvalidInputException(
        fmt::format("'{}' is cut off: its array never ends", read_warc::PublicName(state.open_array)));
  }
}

void Scan(ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const auto& call = input.bind_data->Cast<Call>();
  auto& state = input.local_state->Cast<LocalState>();
  duckdb::TableFunctionInput inner(call.data.get(), state.reader.get(),
                                   input.global_state->Cast<GlobalState>().reader.get());
  inner.results_execution_mode = duckdb::AsyncResultsExecutionMode::SYNCHRONOUS;
  state.chunk.Reset();
  call.reader.function(context, inner, state.chunk);
  const size_t count = state.chunk.size();
  if (count == 0) {
    return CheckArrayGoesOn(state, "");
  }
  auto& reader = state.reader->Cast<duckdb::MultiFileLocalState>();
  const duckdb::JSONReaderScanState* parsed = compat::ParsedJson<duckdb::JSONLocalTableFunctionState>(reader);
  const std::string file = compat::FileBeingRead(reader);
  CheckArrayGoesOn(state, file);
  state.open_array = EndsBeforeComma(*parsed, count) ? file : "";
  if (!call.converts) {
    compat::SetConstant(output.data[0], Value(output.data[0].GetType()));
  }
  // The strings lie in the reader's buffer, as they do for read_json itself.
  for (size_t first = 0; call.converts && first < count; first += kDocumentsAtOnce) {
    const auto documents = std::span(parsed->values).subspan(first, std::min(kDocumentsAtOnce, count - first));
    FillFromJson(documents, first, JsonStrings::kBorrow, output.data[0]);
  }
  for (size_t column = 1; column < output.ColumnCount(); ++column) {
    output.data[column].Reference(state.chunk.data[column]);
  }
  compat::SetRowCount(output, count);
}

duckdb::OperatorPartitionData Batch(ClientContext& context, duckdb::TableFunctionGetPartitionInput& input) {
  const auto& call = input.bind_data->Cast<Call>();
  duckdb::TableFunctionGetPartitionInput inner(call.data.get(), input.local_state->Cast<LocalState>().reader.get(),
                                               input.global_state->Cast<GlobalState>().reader.get(),
                                               input.partition_info);
  return call.reader.get_partition_data(context, inner);
}

double Progress(ClientContext& context, const duckdb::FunctionData* data,
                const duckdb::GlobalTableFunctionState* global) {
  const auto& call = data->Cast<Call>();
  return call.reader.table_scan_progress(context, call.data.get(), global->Cast<GlobalState>().reader.get());
}

// A query's progress weighs each of its sources by this.
duckdb::unique_ptr<duckdb::NodeStatistics> Cardinality(ClientContext& context, const duckdb::FunctionData* data) {
  const auto& call = data->Cast<Call>();
  return call.reader.cardinality(context, call.data.get());
}

// Leaves out the files whose paths a filter rules out.
void SkipFiles(ClientContext& context, duckdb::LogicalGet& scan, duckdb::FunctionData* data,
               duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters) {
  const auto& call = data->Cast<Call>();
  call.reader.pushdown_complex_filter(context, scan, call.data.get(), filters);
}

duckdb::TableFunction Overload(const duckdb::vector<LogicalType>& arguments) {
  duckdb::TableFunction function("lakeferry_read_json", arguments, Scan, Bind, InitGlobal, InitLocal);
  function.get_partition_data = Batch;
  function.table_scan_progress = Progress;
  function.cardinality = Cardinality;
  function.pushdown_complex_filter = SkipFiles;
  function.verify_serialization = false;
  return function;
}

}  // namespace

void RegisterReadJson(duckdb::ExtensionLoader& loader) {
  const LogicalType paths = LogicalType::LIST(Id::VARCHAR);
  RegisterTableFunction(
      loader, {Overload({paths}), Overload({paths, Id::ANY})},
      {.arguments = {"paths", "like"},
       .options = {{"format", Id::VARCHAR},
                   {"compression", Id::VARCHAR},
                   {"maximum_object_size", Id::UINTEGER},
                   {"ignore_errors", Id::BOOLEAN},
                   {"filename", Id::ANY},
                   {"hive_partitioning", Id::BOOLEAN},
                   {"hive_types", Id::ANY}},
       .description = "Reads JSON files as lakeferry_from_json converts text, and fails at an array that is cut off.",
       .example = "FROM lakeferry_read_json(['events.json'], NULL::STRUCT(id BIGINT))"});
}

}  // namespace lakeferry::sql
