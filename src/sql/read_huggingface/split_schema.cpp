#include "sql/read_huggingface/split_schema.hpp"

#include <future>

#include "duckdb/common/type_visitor.hpp"

#include "base/error.hpp"

namespace lakeferry::sql::read_huggingface {
namespace {

using duckdb::LogicalType;
using duckdb::StructType;
using Id = duckdb::LogicalTypeId;
using TypesByName = std::map<std::string, LogicalType>;

// A column may be NULL throughout, and every footer of a large split would use up the Hub's rate limit.
constexpr size_t kMostSampledFiles = 64;

TypesByName ColumnTypes(const ParquetSchema& schema) {
  TypesByName types;
  for (size_t column = 0; column < schema.names.size(); ++column) {
    types[compat::Text(schema.names[column])] = schema.types[column];
  }
  return types;
}

std::optional<LogicalType> Unite(const LogicalType& known, const LogicalType& other);

// Fields match by name, and keep the order of `known`.
std::optional<LogicalType> UniteStructs(const LogicalType& known, const LogicalType& other) {
  auto fields = StructType::GetChildTypes(known);
  const auto& others = StructType::GetChildTypes(other);
  if (fields.size() != others.size()) {
    return std::nullopt;
  }
  for (auto& field : fields) {
    const auto match = std::ranges::find_if(others, [&](const auto& each) { return each.first == field.first; });
    const auto united = match == others.end() ? std::nullopt : Unite(field.second, match->second);
    if (!united) {
      return std::nullopt;
    }
    field.second = *united;
  }
  return LogicalType::STRUCT(std::move(fields));
}

// Each type fills the other's NULL types. Nothing if they differ in more than that.
std::optional<LogicalType> Unite(const LogicalType& known, const LogicalType& other) {
  if (known == other || other.id() == Id::SQLNULL) {
    return known;
  }
  if (known.id() == Id::SQLNULL) {
    return other;
  }
  if (known.id() == Id::LIST && other.id() == Id::LIST) {
    const auto item = Unite(duckdb::ListType::GetChildType(known), duckdb::ListType::GetChildType(other));
    return item ? std::optional(LogicalType::LIST(*item)) : std::nullopt;
  }
  return known.id() == Id::STRUCT && other.id() == Id::STRUCT ? UniteStructs(known, other) : std::nullopt;
}

bool HasNullTypes(const ParquetSchema& schema) {
  return std::ranges::any_of(schema.types,
                             [](const LogicalType& type) { return duckdb::TypeVisitor::Contains(type, Id::SQLNULL); });
}

// A file that does not fit is left to the scan, which may never reach it.
void FillNullTypes(ParquetSchema& schema, const TypesByName& others) {
  for (size_t column = 0; column < schema.names.size(); ++column) {
    if (const auto other = others.find(compat::Text(schema.names[column])); other != others.end()) {
      schema.types[column] = Unite(schema.types[column], other->second).value_or(schema.types[column]);
    }
  }
}

}  // namespace

ParquetSchema FindSplitSchema(duckdb::ClientContext& context, const BoundSplit& split, size_t threads) {
  ParquetSchema schema = split.first_file->Columns();
  const size_t others = split.listing.files.size() - 1;
  const size_t samples = std::min(others, kMostSampledFiles);
  for (size_t sample = 1; sample <= samples && HasNullTypes(schema);) {
    std::vector<std::future<TypesByName>> footers;
    for (; sample <= samples && footers.size() < threads; ++sample) {
      footers.push_back(std::async(std::launch::async, [&, file = sample * others / samples] {
        return ColumnTypes(split.Open(context, file)->Columns());
      }));
    }
    for (std::future<TypesByName>& footer : footers) {
      FillNullTypes(schema, footer.get());
    }
  }
  return schema;
}

void RequireSameColumns(const ParquetFile& file, const ParquetSchema& schema) {
  TypesByName found = ColumnTypes(file.Columns());
  for (const auto& [name, type] : ColumnTypes(schema)) {
    const auto column = found.extract(name);
    if (!column || Unite(type, column.mapped()) != type) {
      Fail(ErrorKind::kInvalidInput, "The column \"{}\" is {} in the first file of the split, but {} in '{}'", name,
           type.ToString(), column ? column.mapped().ToString() : "missing", file.Path());
    }
  }
  if (!found.empty()) {
    Fail(ErrorKind::kInvalidInput, "The column \"{}\" of '{}' is missing in the first file of the split",
         found.begin()->first, file.Path());
  }
}

}  // namespace lakeferry::sql::read_huggingface
