#include "ducklake/nanoseconds.hpp"

#include <algorithm>
#include <mutex>

#include "ducklake/duckdb_versions.hpp"
#include "ducklake/parquet_footer.hpp"
#include "parquet_reader.hpp"

namespace lakeferry::ducklake {
namespace {

using duckdb::ParquetColumnSchema;
using duckdb_parquet::SchemaElement;
using PhysicalType = duckdb_parquet::Type;

// An INT96 starts with the nanoseconds of its day.
constexpr int32_t kInt96Bytes = 12;
constexpr int64_t kNanosecondsPerMicrosecond = 1000;

bool IsCut(const SchemaElement& element) {
  const auto is_cut = [](const auto& type) { return type.unit.__isset.NANOS && type.isAdjustedToUTC; };
  return element.type == PhysicalType::INT96 || is_cut(element.logicalType.TIMESTAMP) ||
         is_cut(element.logicalType.TIME);
}

// In these, the reader gives what is stored as a BIGINT or a BLOB.
duckdb_parquet::FileMetaData WithRawTimes(duckdb_parquet::FileMetaData metadata) {
  for (SchemaElement& element : metadata.schema) {
    if (!IsCut(element)) {
      continue;
    }
    element.__isset.logicalType = element.__isset.converted_type = false;
    if (element.type == PhysicalType::INT96) {
      element.__set_type(PhysicalType::FIXED_LEN_BYTE_ARRAY);
      element.__set_type_length(kInt96Bytes);
    }
  }
  return metadata;
}

int64_t Nanoseconds(int64_t value) {
  return value;
}

int64_t Nanoseconds(const duckdb::string_t& int96) {
  return duckdb::Load<int64_t>(duckdb::const_data_ptr_cast(int96.GetData()));
}

template <typename T>
bool AnyIsFiner(duckdb::Vector& flat, size_t count) {
  const T* values = compat::Cells<T>(flat);
  for (size_t row = 0; row < count; ++row) {
    if (!duckdb::FlatVector::IsNull(flat, row) && Nanoseconds(values[row]) % kNanosecondsPerMicrosecond != 0) {
      return true;
    }
  }
  return false;
}

class RawTimes {
 public:
  RawTimes(duckdb::ClientContext& context, const duckdb::OpenFileInfo& file,
           const duckdb_parquet::FileMetaData& metadata)
      : context_(context), schema_(metadata.schema), reader_(OpenReader(context, file, WithRawTimes(metadata))) {
    for (size_t at = 0; at < reader_->root_schema->children.size(); ++at) {
      if (const ParquetColumnSchema& column = reader_->root_schema->children[at]; HasCutType(column)) {
        reader_->column_ids.push_back(duckdb::MultiFileLocalColumnId(at));
        reader_->column_indexes.emplace_back(at);
        columns_.push_back(&column);
        types_.push_back(column.type);
      }
    }
  }

  // Safe from any thread.
  std::set<std::string> FinerColumns(size_t row_group) const {
    duckdb::ParquetReaderScanState state;
    reader_->InitializeScan(context_, state, {row_group});
    duckdb::DataChunk chunk;
    chunk.Initialize(context_, types_);
    std::set<std::string> names;
    while (!state.finished && names.size() < columns_.size()) {
      reader_->Scan(context_, state, chunk);
      for (size_t at = 0; at < columns_.size(); ++at) {
        if (HasFinerValue(*columns_[at], chunk.data[at], chunk.size())) {
          names.insert(columns_[at]->name);
        }
      }
    }
    return names;
  }

 private:
  bool HasCutType(const ParquetColumnSchema& column) const {
    return column.schema_type == duckdb::ParquetColumnSchemaType::COLUMN &&
           (column.children.empty()
                ? IsCut(schema_[column.schema_index.GetIndex()])
                : std::ranges::any_of(column.children, [&](const auto& child) { return HasCutType(child); }));
  }

  bool HasFinerValue(const ParquetColumnSchema& column, duckdb::Vector& values, size_t count) const {
    if (!HasCutType(column)) {
      return false;
    }
    compat::Flatten(values, count);
    switch (column.type.InternalType()) {
      case duckdb::PhysicalType::INT64:
        return AnyIsFiner<int64_t>(values, count);
      case duckdb::PhysicalType::VARCHAR:
        return AnyIsFiner<duckdb::string_t>(values, count);
      case duckdb::PhysicalType::LIST:
        return HasFinerValue(column.children[0], compat::ListItems(values), duckdb::ListVector::GetListSize(values));
      default:
        for (size_t field = 0; field < column.children.size(); ++field) {
          if (HasFinerValue(column.children[field], compat::StructField(values, field), count)) {
            return true;
          }
        }
        return false;
    }
  }

  duckdb::ClientContext& context_;
  const duckdb::vector<SchemaElement>& schema_;
  std::unique_ptr<duckdb::ParquetReader> reader_;
  std::vector<const ParquetColumnSchema*> columns_;
  duckdb::vector<duckdb::LogicalType> types_;
};

}  // namespace

std::set<std::string> ColumnsLosingNanoseconds(duckdb::ClientContext& context, Runtime& runtime,
                                               const std::string& path) {
  const duckdb::OpenFileInfo file(path);
  const ParquetFooter footer(context, file);
  std::set<std::string> names;
  if (std::ranges::none_of(footer.Metadata().schema, IsCut)) {
    return names;
  }
  const RawTimes times(context, file, footer.Metadata());
  std::mutex mutex;
  runtime.ParallelFor(footer.Metadata().row_groups.size(), [&](size_t row_group) {
    std::set<std::string> found = times.FinerColumns(row_group);
    const std::scoped_lock lock(mutex);
    names.merge(found);
  });
  return names;
}

}  // namespace lakeferry::ducklake
