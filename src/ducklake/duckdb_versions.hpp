// Every difference between DuckDB 1.5 and 2.0 that this extension meets. No other file asks for the version.
//
// Both halves define the same names, and the first explains them. An `auto` parameter spares all includers a heavy
// header that the caller has anyway.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "duckdb/common/enums/operator_result_type.hpp"
#include "duckdb/common/named_parameter_map.hpp"
#include "duckdb/common/types/data_chunk.hpp"
#include "duckdb/parser/parser.hpp"

namespace duckdb {
class ExecutionContext;
class BoundTableFunction;
class TableFunction;
struct OperatorSinkNextBatchInput;
}  // namespace duckdb

// Some headers name a table in DuckDB's own fork of fmt, whose include guards clash with ours. Nothing of ours reads
// it. NOLINTBEGIN
namespace duckdb_fmt::internal::data {
extern const char digits[];
}
// NOLINTEND

namespace lakeferry {

// The columns of a table, the fields of a struct, or the named parameters of a function.
using NamedTypes = std::vector<std::pair<std::string, duckdb::LogicalType>>;

}  // namespace lakeferry

#if !__has_include("duckdb/common/enums/query_result_state.hpp")  // DuckDB 1.5

#include "duckdb/common/enums/metric_type.hpp"
#include "duckdb/common/enums/pending_execution_result.hpp"
#include "duckdb/planner/filter/constant_filter.hpp"

namespace lakeferry::compat {

// delta_export and registration rely on the insides of DuckLake, and are offered only where they were tested with it.
constexpr bool kHasLakeJobs = true;

// Names. In 2.0 they compare without regard to case, so turn them into Text before comparing.

using Name = std::string;

inline const std::string& Text(const Name& name) {
  return name;  // NOLINT(bugprone-return-const-ref-from-parameter): as in 2.0, it lives as long as the name.
}

// Of a CatalogSearchEntry.
std::pair<std::string, std::string> CatalogAndSchema(const auto& entry) {
  return {entry.catalog, entry.schema};
}

// Types and values

// A struct without field names is a STRUCT too. One without fields, which Lance would read as NULL, is INVALID.
inline duckdb::LogicalTypeId KindOf(const duckdb::LogicalType& type) {
  return type.id();
}

inline bool IsNanosecondInstant(duckdb::LogicalTypeId /*type*/) {
  return false;
}

inline std::optional<duckdb::Value> TryCast(duckdb::ClientContext& context, duckdb::Value value,
                                            const duckdb::LogicalType& type, bool strict = false) {
  return value.TryCastAs(context, type, strict) ? std::optional(std::move(value)) : std::nullopt;
}

inline std::optional<duckdb::Value> TryCast(const duckdb::Value& value, const duckdb::LogicalType& type) {
  duckdb::Value result;
  std::string error;
  return value.DefaultTryCastAs(type, result, &error) ? std::optional(std::move(result)) : std::nullopt;
}

// Vectors. `size` is the number of rows in the vector.

inline void Unify(duckdb::Vector& vector, size_t size, duckdb::UnifiedVectorFormat& format) {
  vector.ToUnifiedFormat(size, format);
}

inline void Flatten(duckdb::Vector& vector, size_t size) {
  vector.Flatten(size);
}

inline bool HasMask(const duckdb::ValidityMask& validity) {
  return !validity.AllValid();
}

// Refers to the rows that `indices` lists, and to the list itself.
inline duckdb::Vector Select(const duckdb::Vector& vector, const uint32_t* indices, size_t count) {
  return duckdb::Vector(vector, duckdb::SelectionVector(const_cast<uint32_t*>(indices)), count);
}

inline duckdb::Vector& ListItems(duckdb::Vector& lists) {
  return duckdb::ListVector::GetEntry(lists);
}

inline duckdb::Vector& ArrayItems(duckdb::Vector& arrays) {
  return duckdb::ArrayVector::GetEntry(arrays);
}

inline duckdb::Vector& StructField(duckdb::Vector& structs, size_t field) {
  return *duckdb::StructVector::GetEntries(structs)[field];
}

// The values of a flat vector, to write.
template <typename T>
T* Cells(duckdb::Vector& flat) {
  return duckdb::FlatVector::GetData<T>(flat);
}

// These two follow the writing of rows.
inline void SetRowCount(duckdb::Vector& /*flat*/, size_t /*count*/) {}

inline void SetRowCount(duckdb::DataChunk& chunk, size_t count) {
  chunk.SetCardinality(count);
}

// Call SetRowCount on its chunk afterwards.
inline void SetConstant(duckdb::Vector& vector, const duckdb::Value& value) {
  vector.Reference(value);
}

// Keeps `owner` for as long as anything refers to the vector's strings.
inline void KeepAlive(duckdb::Vector& strings, std::shared_ptr<const void> owner) {
  struct Holder final : duckdb::VectorBuffer {
    explicit Holder(std::shared_ptr<const void> held)
        : VectorBuffer(duckdb::VectorBufferType::OPAQUE_BUFFER), owner(std::move(held)) {}
    std::shared_ptr<const void> owner;
  };
  duckdb::StringVector::AddBuffer(strings, duckdb::make_buffer<Holder>(std::move(owner)));
}

// Parsing and planning

inline duckdb::Parser NewParser() {
  return duckdb::Parser();
}

duckdb::Parser NewParser(auto& context) {
  return duckdb::Parser(context.GetParserOptions());
}

inline auto ParseExpressions(const std::string& text) {
  return duckdb::Parser::ParseExpressionList(text);
}

// Parses a statement that reads `rows` as a table called `name`.
template <typename Appender>
auto ParseAppend(duckdb::ClientContext& /*context*/, auto rows, const std::string& sql, const std::string& name) {
  return Appender::ParseStatement(std::move(rows), sql, name);
}

using TableIndex = duckdb::idx_t;

// Of a BoundReferenceExpression.
size_t PositionInChunk(const auto& reference) {
  return reference.index;
}

// Of a BoundColumnRefExpression.
auto BindingOf(const auto& column) {
  return column.binding;
}

// Filters

inline bool HasFilters(const duckdb::TableFilterSet& filters) {
  return !filters.filters.empty();
}

inline void AddFilter(duckdb::TableFilterSet& filters, size_t column, duckdb::ExpressionType comparison,
                      const duckdb::Value& value) {
  filters.PushFilter(duckdb::ColumnIndex(column), duckdb::make_uniq<duckdb::ConstantFilter>(comparison, value));
}

// Table functions

using BoundFunction = duckdb::TableFunction;
using NamedArguments = duckdb::named_parameter_map_t;

const std::string& NameOf(const auto& bound_function) {
  return bound_function.name;
}

auto ChooseOverload(duckdb::ClientContext& context, auto& functions,
                    const duckdb::vector<duckdb::LogicalType>& arguments) {
  return functions.GetFunctionByArguments(context, arguments);
}

duckdb::vector<duckdb::LogicalType> ArgumentTypes(const auto& function) {
  return function.arguments;
}

// Names a function's positional parameters and gives it named ones. Returns all names as duckdb_functions() lists them.
duckdb::vector<std::string> DeclareParameters(auto& function, const std::vector<std::string>& positional,
                                              const NamedTypes& named) {
  function.named_parameters.insert(named.begin(), named.end());
  duckdb::vector<std::string> names(positional.begin(), positional.end());
  names.resize(function.arguments.size());
  for (const auto& parameter : function.named_parameters) {
    names.push_back(parameter.first);
  }
  return names;
}

// Parquet. `local` and `global` are the states of read_parquet, which reads one row group with each local state.

// The footer, as a ParquetFileMetadataCache.
template <typename Cache>
auto CacheFooter(auto metadata, auto& file, auto geo_metadata) {
  return duckdb::make_shared_ptr<Cache>(std::move(metadata), file, std::move(geo_metadata), nullptr, 0);
}

void StopReadingAhead(auto& /*global*/) {}

bool HasRowGroup(const auto& /*local*/) {
  return true;
}

// False at the end of the group, where the scan function would go straight on to the next.
bool ReadRowGroup(duckdb::ClientContext& context, const auto& /*scan*/, auto& /*input*/, const auto& data, auto& global,
                  auto& local, duckdb::DataChunk& chunk) {
  do {
    local.scan_chunk.Reset();
    auto result = local.reader->Scan(context, *global.global_state, *local.local_state, local.scan_chunk);
    if (result.GetResultType() == duckdb::AsyncResultType::BLOCKED) {
      result.ExecuteTasksSynchronously();
    }
    if (local.scan_chunk.size() == 0 && result.GetResultType() == duckdb::AsyncResultType::FINISHED) {
      return false;
    }
  } while (local.scan_chunk.size() == 0);
  chunk.Reset();
  data.multi_file_reader->FinalizeChunk(context, data, *local.reader, *local.reader_data, local.scan_chunk, chunk,
                                        local.executor, global.multi_file_reader_state);
  return true;
}

// Bundled readers. 2.0 keeps parsed JSON in a private class, and its Python module hides the zstd decoder.

constexpr bool kShowsBundledReaders = true;

// What read_json, whose state is `local`, has parsed for its last chunk.
template <typename JsonState>
const auto* ParsedJson(auto& local) {
  return &static_cast<JsonState&>(*local.local_state).state.GetScanState();
}

std::string FileBeingRead(const auto& local) {
  return local.reader->GetFileName();
}

// Replaces what opens the files with one compression.
void RegisterCompression(auto& files, auto type, auto opener) {
  files.RegisterSubSystem(type, std::move(opener));
}

// Execution

// Takes part in running a statement and returns its result. `poll` is called between tasks.
auto RunStatement(auto& connection, const std::string& sql, auto poll) {
  const auto pending = connection.PendingQuery(sql);
  while (!pending->HasError()) {
    poll();
    const duckdb::PendingExecutionResult progress = pending->ExecuteTask();
    if (pending->IsResultReady(progress)) {
      break;
    }
    if (progress == duckdb::PendingExecutionResult::BLOCKED) {
      pending->WaitForTask();
    }
  }
  if (pending->HasError()) {
    pending->ThrowError();
  }
  auto result = pending->Execute();
  if (result->HasError()) {
    result->ThrowError();
  }
  return result->template Cast<typename decltype(connection.Query(sql))::element_type>().TakeCollection();
}

// Of what DataTable::NextParallelScan returns.
inline bool FoundRows(duckdb::idx_t rows) {
  return rows > 0;
}

// 2.0 tells a sink when the oldest batch has moved on although no rows follow. 1.5 never calls this.
template <typename Operator>
class BatchedSink : public Operator {
 public:
  using Operator::Operator;

  virtual duckdb::SinkNextBatchType UpdateMinBatchIndex(duckdb::ExecutionContext& context,
                                                        duckdb::OperatorSinkNextBatchInput& input) const = 0;
};

// Asks `must_wait` under the lock that Resume takes, so that no wake-up can slip in between. True if the task is to
// return BLOCKED.
bool SuspendIf(auto& state, const auto& task, auto must_wait) {
  const auto guard = state.Lock();
  return must_wait() && state.BlockTask(guard, task);
}

void Resume(auto& state) {
  state.UnblockTasks(state.Lock());
}

void CountBytesWritten(auto& profiler, size_t bytes) {
  profiler.AddToCounter(duckdb::MetricType::TOTAL_BYTES_WRITTEN, bytes);
}

// Of a BufferHandle.
char* WritableBytes(auto& pinned) {
  return reinterpret_cast<char*>(pinned.Ptr());
}

}  // namespace lakeferry::compat

#else  // DuckDB 2.0

#include "duckdb/common/enums/query_result_state.hpp"
#include "duckdb/common/vector/array_vector.hpp"
#include "duckdb/common/vector/flat_vector.hpp"
#include "duckdb/common/vector/list_vector.hpp"
#include "duckdb/common/vector/map_vector.hpp"
#include "duckdb/common/vector/string_vector.hpp"
#include "duckdb/common/vector/struct_vector.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "duckdb/planner/table_filter_set.hpp"

namespace lakeferry::compat {

constexpr bool kHasLakeJobs = false;

using Name = duckdb::Identifier;

inline const std::string& Text(const Name& name) {
  return name.GetIdentifierName();
}

std::pair<std::string, std::string> CatalogAndSchema(const auto& entry) {
  return {Text(entry.GetCatalog()), Text(entry.GetSchema())};
}

inline duckdb::LogicalTypeId KindOf(const duckdb::LogicalType& type) {
  if (!duckdb::StructType::IsStruct(type)) {
    return type.id();
  }
  return duckdb::StructType::GetChildCount(type) > 0 ? duckdb::LogicalTypeId::STRUCT : duckdb::LogicalTypeId::INVALID;
}

inline bool IsNanosecondInstant(duckdb::LogicalTypeId type) {
  return type == duckdb::LogicalTypeId::TIMESTAMP_TZ_NS;
}

inline std::optional<duckdb::Value> TryCast(duckdb::ClientContext& context, const duckdb::Value& value,
                                            const duckdb::LogicalType& type, bool strict = false) {
  return value.TryCastAs(context, type, nullptr, strict);
}

inline std::optional<duckdb::Value> TryCast(const duckdb::Value& value, const duckdb::LogicalType& type) {
  return value.DefaultTryCastAs(type);
}

// A source may still set only its chunk's count, so these two go by `size` and not by the vector's own.
inline void Flatten(duckdb::Vector& vector, size_t size) {
  if (vector.GetVectorType() != duckdb::VectorType::FLAT_VECTOR) {
    vector.Flatten(*duckdb::FlatVector::IncrementalSelectionVector(), size);
  }
}

inline void Unify(duckdb::Vector& vector, size_t size, duckdb::UnifiedVectorFormat& format) {
  if (vector.size() < size) {
    Flatten(vector, size);
  }
  vector.ToUnifiedFormat(format);
}

inline bool HasMask(const duckdb::ValidityMask& validity) {
  return !validity.CannotHaveNull();
}

inline duckdb::Vector Select(const duckdb::Vector& vector, const uint32_t* indices, size_t count) {
  return duckdb::Vector(vector, duckdb::SelectionVector(const_cast<uint32_t*>(indices), count), count);
}

inline duckdb::Vector& ListItems(duckdb::Vector& lists) {
  return duckdb::ListVector::GetChildMutable(lists);
}

inline duckdb::Vector& ArrayItems(duckdb::Vector& arrays) {
  return duckdb::ArrayVector::GetChildMutable(arrays);
}

inline duckdb::Vector& StructField(duckdb::Vector& structs, size_t field) {
  return duckdb::StructVector::GetEntries(structs)[field];
}

template <typename T>
T* Cells(duckdb::Vector& flat) {
  return duckdb::FlatVector::GetDataMutable<T>(flat);
}

inline void SetRowCount(duckdb::Vector& flat, size_t count) {
  duckdb::FlatVector::SetSize(flat, count);
}

inline void SetRowCount(duckdb::DataChunk& chunk, size_t count) {
  chunk.SetChildCardinality(count);
}

inline void SetConstant(duckdb::Vector& vector, const duckdb::Value& value) {
  vector.Reference(value, duckdb::count_t(1));
}

inline void KeepAlive(duckdb::Vector& strings, std::shared_ptr<const void> owner) {
  struct Holder final : duckdb::AuxiliaryDataHolder {
    explicit Holder(std::shared_ptr<const void> held) : owner(std::move(held)) {}
    std::shared_ptr<const void> owner;
  };
  duckdb::StringVector::AddAuxiliaryData(strings, duckdb::make_uniq<Holder>(std::move(owner)));
}

inline duckdb::Parser NewParser() {
  return duckdb::Parser::GetBuiltinParser();
}

duckdb::Parser NewParser(auto& context) {
  return duckdb::Parser(context);
}

inline auto ParseExpressions(const std::string& text) {
  return NewParser().ParseExpressionList(text);
}

template <typename Appender>
auto ParseAppend(duckdb::ClientContext& context, auto rows, const std::string& sql, const std::string& name) {
  return Appender::ParseStatement(context, std::move(rows), sql, name);
}

using TableIndex = duckdb::TableIndex;

size_t PositionInChunk(const auto& reference) {
  return reference.Index();
}

auto BindingOf(const auto& column) {
  return column.Binding();
}

inline bool HasFilters(const duckdb::TableFilterSet& filters) {
  return filters.HasFilters() || filters.HasMultiColumnFilters();
}

inline void AddFilter(duckdb::TableFilterSet& filters, size_t column, duckdb::ExpressionType comparison,
                      const duckdb::Value& value) {
  filters.PushFilter(duckdb::ProjectionIndex(column),
                     duckdb::ExpressionFilter::CreateComparisonFilter(comparison, value));
}

using BoundFunction = duckdb::BoundTableFunction;
using NamedArguments = duckdb::named_argument_map_t;

const std::string& NameOf(const auto& bound_function) {
  return Text(bound_function.GetName());
}

auto ChooseOverload(duckdb::ClientContext& context, auto& functions,
                    const duckdb::vector<duckdb::LogicalType>& arguments) {
  return *functions.GetFunctionByArguments(context, arguments);
}

duckdb::vector<duckdb::LogicalType> ArgumentTypes(const auto& function) {
  duckdb::vector<duckdb::LogicalType> types;
  for (size_t index = 0; index < function.GetSignature().GetPositionalParameterCount(); ++index) {
    types.push_back(function.GetSignature().GetParameter(index).GetType());
  }
  return types;
}

duckdb::vector<std::string> DeclareParameters(auto& function, const std::vector<std::string>& positional,
                                              const NamedTypes& named) {
  auto& signature = function.GetSignature();
  duckdb::vector<std::string> names;
  for (size_t index = 0; index < signature.GetPositionalParameterCount(); ++index) {
    signature.GetParameter(index).SetName(Name(names.emplace_back(positional.at(index))));
  }
  if (!named.empty()) {
    signature.WithTypedKwargs("options", [&](auto& options) {
      for (const auto& [name, type] : named) {
        options.Add(Name(names.emplace_back(name)), type);
      }
    });
  }
  return names;
}

template <typename Cache>
auto CacheFooter(auto metadata, auto& file, auto geo_metadata) {
  return duckdb::make_shared_ptr<Cache>(std::move(metadata), file, std::move(geo_metadata), nullptr, "", 0);
}

void StopReadingAhead(auto& global) {
  global.read_ahead.reset();
}

bool HasRowGroup(const auto& local) {
  return local.job != nullptr;
}

// In this mode the scan function returns at the end of a group, even without rows.
bool ReadRowGroup(duckdb::ClientContext& context, const auto& scan, auto& input, const auto& /*data*/, auto& /*global*/,
                  auto& local, duckdb::DataChunk& chunk) {
  input.results_execution_mode = decltype(input.results_execution_mode)::TASK_EXECUTOR;
  chunk.Reset();
  while (chunk.size() == 0 && local.job_state != decltype(local.job_state)::NONE) {
    chunk.Reset();
    input.async_result = duckdb::AsyncResultType::IMPLICIT;
    scan.function(context, input, chunk);
    if (input.async_result.GetResultType() == duckdb::AsyncResultType::BLOCKED) {
      input.async_result.ExecuteTasksSynchronously();
    }
  }
  return chunk.size() > 0;
}

constexpr bool kShowsBundledReaders = false;

template <typename JsonState>
std::nullptr_t ParsedJson(auto& /*local*/) {
  throw duckdb::NotImplementedException("This DuckDB does not show the JSON that it has parsed");
}

std::string FileBeingRead(const auto& local) {
  return local.job->reader->GetFileName();
}

void RegisterCompression(auto& files, auto /*type*/, auto opener) {
  files.RegisterCompressionFilesystem(std::move(opener));
}

auto RunStatement(auto& connection, const std::string& sql, auto poll) {
  const auto result = connection.Submit(sql);
  result->ThrowIfError();
  result->Materialize();
  for (auto state = result->Poll(); !duckdb::IsTerminal(state); state = result->ExecuteTask()) {
    poll();
    if (state == duckdb::QueryResultState::BLOCKED) {
      result->WaitForTask();
    }
  }
  result->ThrowIfError();
  return result->TakeCollection();
}

inline bool FoundRows(duckdb::optional_idx rows) {
  return rows.IsValid();
}

template <typename Operator>
class BatchedSink : public Operator {
 public:
  using Operator::Operator;
};

bool SuspendIf(auto& state, const auto& task, auto must_wait) {
  const std::scoped_lock guard(state.lock);
  return must_wait() && state.BlockTask(task);
}

void Resume(auto& state) {
  const std::scoped_lock guard(state.lock);
  state.UnblockTasks();
}

void CountBytesWritten(auto& profiler, size_t bytes) {
  profiler.TrackBytesWritten(bytes);
}

char* WritableBytes(auto& pinned) {
  return reinterpret_cast<char*>(pinned.GetDataMutable());
}

}  // namespace lakeferry::compat

#endif

// Built on the above.
namespace lakeferry::compat {

inline NamedTypes FieldsOf(const duckdb::LogicalType& structure) {
  NamedTypes fields;
  for (const auto& [name, type] : duckdb::StructType::GetChildTypes(structure)) {
    fields.emplace_back(Text(name), type);
  }
  return fields;
}

inline duckdb::LogicalType StructOf(const NamedTypes& fields) {
  duckdb::child_list_t<duckdb::LogicalType> children;
  for (const auto& [name, type] : fields) {
    children.emplace_back(Name(name), type);
  }
  return duckdb::LogicalType::STRUCT(std::move(children));
}

}  // namespace lakeferry::compat
