#include "ducklake/register/constants.hpp"

#include <fmt/core.h>

#include "duckdb/common/hive_partitioning.hpp"

#include "ducklake/duckdb_versions.hpp"
#include "ducklake/types.hpp"

namespace lakeferry::ducklake::registration {
namespace {

using duckdb::HivePartitioning;
using duckdb::LogicalType;
using duckdb::Value;
using Id = duckdb::LogicalTypeId;

constexpr const char* kNullFolder = "__HIVE_DEFAULT_PARTITION__";
constexpr int kRowsToCompare = 64;

// Casts from text round numbers and timestamps, and drop the time of day, which a finer type shows.
bool LosesDetail(duckdb::ClientContext& context, const std::string& text, const Value& value) {
  const LogicalType& type = value.type();
  const bool is_exact_number = type.IsNumeric() && !type.IsFloating();
  const bool is_coarse_time = type.id() == Id::DATE || type.id() == Id::TIMESTAMP_SEC || type.id() == Id::TIMESTAMP_MS;
  if (value.IsNull() || (!is_exact_number && !is_coarse_time)) {
    return false;
  }
  const LogicalType finer = is_exact_number ? Id::DOUBLE : Id::TIMESTAMP;
  const std::optional<Value> direct = compat::TryCast(context, Value(HivePartitioning::Unescape(text)), finer);
  return direct && *direct != Value(value.ToString()).DefaultCastAs(finer);
}

}  // namespace

bool MeansNull(const std::string& text) {
  return text == kNullFolder || duckdb::StringUtil::CIEquals(text, "NULL");
}

std::optional<Value> ParseFolderValue(duckdb::ClientContext& context, const std::string& text,
                                      const LogicalType& type) {
  try {
    const Value value = HivePartitioning::GetValue(context, "", text, type);
    return LosesDetail(context, text, value) ? std::nullopt : std::optional(value);
  } catch (const duckdb::Exception&) {
    return std::nullopt;
  }
}

std::string FormatFolder(const std::string& name, const Value& value) {
  std::string text = value.IsNull() ? kNullFolder : HivePartitioning::Escape(value.ToString());
  if (!value.IsNull() && MeansNull(text)) {
    text = fmt::format("%{:02X}{}", static_cast<int>(text[0]), text.substr(1));
  }
  return fmt::format("{}={}/", HivePartitioning::Escape(name), text);
}

std::optional<Value> EvaluateDefault(duckdb::ClientContext& context, const Column& column) {
  const LogicalType type = ToDuckDBType(column);
  if (column.default_value.value_or("NULL") == "NULL") {
    return Value(type);
  }
  if (column.default_value_type != "expression") {
    return Value(*column.default_value).CastAs(context, type);
  }
  return Session(context).QueryCommonValue(fmt::format("CAST(({}) AS {})", *column.default_value, type.ToString()),
                                           fmt::format("range({})", kRowsToCompare));
}

}  // namespace lakeferry::ducklake::registration
