#include "sql/common/parquet_file.hpp"

#include "duckdb/common/multi_file/multi_file_reader.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/function/partition_stats.hpp"
#include "duckdb/parallel/thread_context.hpp"
#include "duckdb/parser/tableref/table_function_ref.hpp"

#include "sql/common/find_reader.hpp"

namespace lakeferry::sql {
namespace {

struct FileToScan final : duckdb::TableFunctionInfo {
  explicit FileToScan(duckdb::OpenFileInfo info) : file(std::move(info)) {}

  duckdb::OpenFileInfo file;
};

// Hands read_parquet an open file, where it would otherwise expand a path.
class OneFileReader final : public duckdb::MultiFileReader {
 public:
  explicit OneFileReader(duckdb::OpenFileInfo file) : file_(std::move(file)) {}

  static duckdb::unique_ptr<MultiFileReader> For(const compat::BoundFunction& scan) {
    return duckdb::make_uniq<OneFileReader>(scan.function_info->Cast<FileToScan>().file);
  }

  duckdb::shared_ptr<duckdb::MultiFileList> CreateFileList(duckdb::ClientContext& /*context*/,
                                                           const duckdb::vector<std::string>& /*paths*/,
                                                           const duckdb::FileGlobInput& /*glob*/) override {
    return duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(duckdb::vector<duckdb::OpenFileInfo>{file_});
  }

 private:
  duckdb::OpenFileInfo file_;
};

}  // namespace

duckdb::TableFunction FindParquetScan(duckdb::ClientContext& context) {
  return FindReader(context, "read_parquet", duckdb::LogicalType::VARCHAR);
}

bool RowGroup::Read(duckdb::DataChunk& chunk) {
  duckdb::TableFunctionInput input(file_->bind_data_.get(), state_.get(), file_->state_.get());
  return compat::ReadRowGroup(file_->context_, file_->scan_, input, input.bind_data->Cast<duckdb::MultiFileBindData>(),
                              input.global_state->Cast<duckdb::MultiFileGlobalState>(),
                              state_->Cast<duckdb::MultiFileLocalState>(), chunk);
}

ParquetFile::ParquetFile(duckdb::ClientContext& context, const duckdb::TableFunction& scan, duckdb::OpenFileInfo file)
    : context_(context), scan_(scan), path_(file.path) {
  scan_.function_info = duckdb::make_shared_ptr<FileToScan>(std::move(file));
  scan_.get_multi_file_reader = OneFileReader::For;
  duckdb::vector<duckdb::Value> arguments{duckdb::Value(path_)};
  compat::NamedArguments options;
  options["hive_partitioning"] = duckdb::Value::BOOLEAN(false);
  options["can_have_nan"] = duckdb::Value::BOOLEAN(true);  // Bounds leave NaN out, so a filter would lose it.
  ParquetSchema no_input;
  const duckdb::TableFunctionRef reference;
  duckdb::TableFunctionBindInput input(arguments, options, no_input.types, no_input.names, nullptr, nullptr, scan_,
                                       reference);
  bind_data_ = scan_.bind(context, input, schema_.types, schema_.names);
  scan_.get_virtual_columns(context, bind_data_.get());  // It records them in the bind data.
  duckdb::GetPartitionStatsInput bound(scan_, bind_data_.get());
  for (const duckdb::PartitionStatistics& group : scan_.get_partition_stats(context, bound)) {
    rows_per_group_.push_back(group.count);
  }
}

void ParquetFile::Select(const ParquetSelection& selection) {
  // The reader then finds these columns in the file by name.
  auto& data = bind_data_->Cast<duckdb::MultiFileBindData>();
  data.names = selection.schema.names;
  data.types = selection.schema.types;
  data.columns = duckdb::MultiFileColumnDefinition::ColumnsFromNamesAndTypes(data.names, data.types);
  input_.emplace(bind_data_.get(), selection.columns, selection.projection, selection.filters.get());
  state_ = scan_.init_global(context_, *input_);
  compat::StopReadingAhead(state_->Cast<duckdb::MultiFileGlobalState>());
}

std::unique_ptr<RowGroup> ParquetFile::NextGroup() {
  duckdb::ThreadContext thread(context_);
  duckdb::ExecutionContext execution(context_, thread, nullptr);
  auto group = scan_.init_local(execution, *input_, state_.get());
  return group && compat::HasRowGroup(group->Cast<duckdb::MultiFileLocalState>())
             ? std::make_unique<RowGroup>(shared_from_this(), std::move(group))
             : nullptr;
}

}  // namespace lakeferry::sql
