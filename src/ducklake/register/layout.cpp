#include "ducklake/register/layout.hpp"

#include "base/error.hpp"
#include "ducklake/duckdb_versions.hpp"
#include "ducklake/parquet_footer.hpp"
#include "ducklake/register/type_rules.hpp"
#include "ducklake/types.hpp"
#include "parquet_reader.hpp"
#include "parquet_statistics.hpp"

namespace lakeferry::ducklake::registration {
namespace {

using duckdb::LogicalTypeId;
using duckdb::ParquetColumnSchema;
using PhysicalType = duckdb_parquet::Type;

constexpr size_t kLongestTextBound = 4096;

void CollectLeaves(const ParquetColumnSchema& column, std::vector<const ParquetColumnSchema*>& leaves) {
  if (column.children.empty()) {
    leaves.push_back(&column);
  }
  for (const ParquetColumnSchema& child : column.children) {
    CollectLeaves(child, leaves);
  }
}

}  // namespace

Layout::Layout(duckdb::ClientContext& context, const duckdb::OpenFileInfo& file,
               const duckdb_parquet::FileMetaData& metadata)
    : root_(std::move(OpenReader(context, file, metadata)->root_schema)) {
  fields_ = Describe(*root_).children;
}

Layout::~Layout() = default;

FileField Layout::Describe(const ParquetColumnSchema& column) {
  FileField field{.name = column.name, .type = column.type, .leaf = leaves_.size()};

  if (!ToTypeName(column.type) && column.type.id() != LogicalTypeId::SQLNULL) {
    Fail(ErrorKind::kNotSupported, "column '{}' has a type that DuckLake cannot store", column.name);
  }
  if (!HasFields(column.type)) {
    CollectLeaves(column, leaves_);
    return field;
  }
  const auto& children = column.type.id() == LogicalTypeId::MAP ? column.children[0].children : column.children;
  if (children.empty()) {
    Fail(ErrorKind::kNotSupported, "'{}' is a group without fields", column.name);
  }
  for (const ParquetColumnSchema& child : children) {
    field.children.push_back(Describe(child));
  }
  return field;
}

const duckdb::LogicalType& Layout::LeafType(size_t leaf) const {
  return leaves_[leaf]->type;
}

bool Layout::IsRequired(size_t leaf) const {
  return leaves_[leaf]->max_define == 0;
}

bool Layout::SortsSigned(size_t leaf) const {
  const PhysicalType::type physical = leaves_[leaf]->parquet_type;
  return physical != PhysicalType::BYTE_ARRAY && physical != PhysicalType::FIXED_LEN_BYTE_ARRAY &&
         !LeafType(leaf).IsUnsigned();
}

duckdb::Value Layout::Decode(size_t leaf, const std::string& bound) const {
  const ParquetColumnSchema& column = *leaves_[leaf];
  if (!HasBounds(column.type) || column.parquet_type == PhysicalType::INT96) {
    return duckdb::Value(column.type);
  }
  if (column.type.id() == LogicalTypeId::VARCHAR) {
    // A writer may have cut a bound in the middle of a character, and PostgreSQL cannot hold a zero byte.
    const bool usable = bound.size() <= kLongestTextBound && bound.find('\0') == std::string::npos &&
                        duckdb::Value::StringIsValid(bound);
    return usable ? duckdb::Value(bound) : duckdb::Value(column.type);
  }
  try {
    return duckdb::ParquetStatisticsUtils::ConvertValue(column.type, column, bound);
  } catch (const duckdb::Exception&) {
    return duckdb::Value(column.type);
  }
}

}  // namespace lakeferry::ducklake::registration
