// Which of DuckDB's types go into which of Lance's without loss, and how.
#include "sql/copy_lance/leaf_converters.hpp"

#include <array>
#include <cfloat>
#include <cmath>
#include <optional>

#include "duckdb/common/string_util.hpp"

#include "base/error.hpp"
#include "lance/encoding/jsonb.hpp"
#include "sql/copy_lance/string_converter.hpp"
#include "sql/copy_lance/type_mapping.hpp"
#include "sql/copy_lance/value_converters.hpp"

namespace lakeferry::sql {
namespace {

using duckdb::LogicalType;
using Id = duckdb::LogicalTypeId;
using Int128 = __int128_t;
using Shape = lance::DataType::Shape;

constexpr int kMaxDecimalDigits = 38;
constexpr int64_t kNanosPerDay = 86'400'000'000'000;

struct Target {
  lance::Field& field;
  lance::DataType type;
  duckdb::vector<std::string> parts;  // Of the logical type's name.
  const std::string& path;
  bool is_vector_item;
};

template <typename T>
bool Put(T value, Column& out) {
  out.AppendValue({reinterpret_cast<const char*>(&value), out.width});
  return true;
}

ConverterPtr CheckEach(const Target& target, ValueFunction convert) {
  return ConvertEach(
      std::move(convert), target.path,
      fmt::format("does not fit the type {} exactly; round it, or cast the column to VARCHAR in a new dataset",
                  target.field.logical_type));
}

// The bits that the magnitude of an integer type needs; 0 for other types.
size_t MagnitudeBits(const LogicalType& type) {
  return type.IsIntegral() ? 8 * duckdb::GetTypeIdSize(type.InternalType()) - (type.IsSigned() ? 1 : 0) : 0;
}

bool FitsPlainType(const LogicalType& from, const LogicalType& to) {
  if (to.IsIntegral()) {
    return from.IsIntegral() && MagnitudeBits(from) <= MagnitudeBits(to) && (to.IsSigned() || !from.IsSigned());
  }
  const bool to_double = to.id() == Id::DOUBLE;
  if (from.id() == to.id() || !to.IsFloating()) {
    return from.id() == to.id();
  }
  // A decimal of so few digits always comes back from the nearest float.
  if (from.id() == Id::DECIMAL) {
    return duckdb::DecimalType::GetWidth(from) <= (to_double ? DBL_DIG : FLT_DIG);
  }
  return from.id() == Id::FLOAT ||
         (from.IsIntegral() && std::cmp_less_equal(MagnitudeBits(from), to_double ? DBL_MANT_DIG : FLT_MANT_DIG));
}

ConverterPtr ToHalfFloat(const LogicalType& from, const Target& target) {
  if (!FitsPlainType(from, LogicalType::DOUBLE)) {
    return nullptr;
  }
  return CastThen(from, LogicalType::DOUBLE, CheckEach(target, [](std::string_view bytes, Column& out) {
                    const auto value = Load<double>(bytes.data());
                    const auto half = static_cast<_Float16>(value);
                    return (static_cast<double>(half) == value || std::isnan(value)) && Put(half, out);
                  }));
}

// The 128-bit integers have 39 digits, one more than any decimal.
ConverterPtr HugeIntegerToDecimal(const LogicalType& from, const Target& target) {
  constexpr Int128 kLimit = Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;
  return CheckEach(target, [lowest = from.IsSigned() ? 1 - kLimit : 0](std::string_view bytes, Column& out) {
    const auto value = Load<Int128>(bytes.data());
    return value >= lowest && value < kLimit && Put(value, out);
  });
}

ConverterPtr ToDecimal(const LogicalType& from, const Target& target) {
  if (target.parts.size() != 4) {
    return nullptr;
  }
  const auto digits = std::strtol(target.parts[2].c_str(), nullptr, 10);
  const auto scale = std::strtol(target.parts[3].c_str(), nullptr, 10);
  if (MagnitudeBits(from) > 64 && target.field.logical_type == "decimal:128:38:0") {
    return HugeIntegerToDecimal(from, target);
  }
  uint8_t from_digits = 0;
  uint8_t from_scale = 0;
  if ((!from.IsIntegral() && from.id() != Id::DECIMAL) || !from.GetDecimalProperties(from_digits, from_scale) ||
      scale < from_scale || scale > kMaxDecimalDigits || digits - scale < from_digits - from_scale) {
    return nullptr;
  }
  const size_t width = target.is_vector_item ? target.type.width : lance::MakeColumn(target.field).width;
  const size_t from_width = duckdb::GetTypeIdSize(from.InternalType());
  if (from.id() == Id::DECIMAL && scale == from_scale && width == sizeof(int64_t) && from_width < width) {
    return WidenTo64(from_width);
  }
  const LogicalType staged = LogicalType::DECIMAL(width == sizeof(int64_t) ? 18 : kMaxDecimalDigits, scale);
  if (width <= sizeof(Int128)) {
    return CastThen(from, staged, CopyFixed(width));
  }
  return CastThen(from, staged, CheckEach(target, [](std::string_view bytes, Column& out) {
                    const auto value = Load<Int128>(bytes.data());
                    return Put(std::array<Int128, 2>{value, value < 0 ? -1 : 0}, out);
                  }));
}

struct TimeType {
  std::string_view kind;
  int64_t tick_nanos;
};

TimeType TimeTypeOf(Id type) {
  switch (type) {
    case Id::DATE:
      return {"date", kNanosPerDay};
    case Id::TIME:
      return {"time", 1000};
    case Id::TIME_NS:
      return {"time", 1};
    case Id::TIMESTAMP_SEC:
      return {"timestamp", 1'000'000'000};
    case Id::TIMESTAMP_MS:
      return {"timestamp", 1'000'000};
    case Id::TIMESTAMP:
      return {"timestamp", 1000};
    case Id::TIMESTAMP_NS:
      return {"timestamp", 1};
    case Id::TIMESTAMP_TZ:
      return {"instant", 1000};
    case Id::INTERVAL:
      return {"duration", 1000};
    default:
      return compat::IsNanosecondInstant(type) ? TimeType{"instant", 1} : TimeType{};
  }
}

TimeType TimeTypeOf(const duckdb::vector<std::string>& parts) {
  static const std::map<std::string, int64_t> kTicks = {
      {"day", kNanosPerDay}, {"s", 1'000'000'000}, {"ms", 1'000'000}, {"us", 1000}, {"ns", 1}};
  const auto tick = parts.size() > 1 ? kTicks.find(parts[1]) : kTicks.end();
  if (tick == kTicks.end()) {
    return {};
  }
  const std::string_view name = parts[0];
  const bool has_zone = parts.size() > 2 && parts[2] != "-";
  return {has_zone ? "instant" : name.substr(0, name.find_first_of("36")), tick->second};
}

// Nothing for an interval with months, which have no fixed length.
std::optional<Int128> ReadTicks(std::string_view bytes) {
  if (bytes.size() != sizeof(duckdb::interval_t)) {
    return bytes.size() == sizeof(int32_t) ? Load<int32_t>(bytes.data()) : Load<int64_t>(bytes.data());
  }
  const auto interval = Load<duckdb::interval_t>(bytes.data());
  return interval.months == 0 ? std::optional(Int128{interval.days} * (kNanosPerDay / 1000) + interval.micros)
                              : std::nullopt;
}

ConverterPtr ToTime(const LogicalType& from, const Target& target) {
  const TimeType source = TimeTypeOf(from.id());
  const TimeType stored = TimeTypeOf(target.parts);
  // A coarser timestamp is a difference to report, since DuckDB has a type to cast to.
  if (source.kind.empty() || source.kind != stored.kind ||
      (stored.kind == "timestamp" && stored.tick_nanos > source.tick_nanos)) {
    return nullptr;
  }
  if (source.tick_nanos == stored.tick_nanos && duckdb::GetTypeIdSize(from.InternalType()) == target.type.width) {
    return CopyFixed(target.type.width);
  }
  return CheckEach(
      target, [from_tick = source.tick_nanos, to_tick = stored.tick_nanos](std::string_view bytes, Column& out) {
        const std::optional<Int128> ticks = ReadTicks(bytes);
        const Int128 nanos = ticks.value_or(0) * from_tick;
        const Int128 value = to_tick == 1 ? nanos : nanos / to_tick;
        return ticks && value * to_tick == nanos && value == static_cast<int64_t>(value) && Put(value, out);
      });
}

ConverterPtr ToFixedWidth(const LogicalType& from, const Target& target) {
  const std::string& name = target.parts[0];
  if (const Id plain = PlainTypeOf(name); plain != Id::INVALID) {
    return FitsPlainType(from, plain) ? CastThen(from, plain, CopyFixed(target.type.width)) : nullptr;
  }
  if (name == "fixed_size_binary" && (from.id() == Id::BLOB || (from.id() == Id::UUID && target.type.width == 16))) {
    return CastThen(from, LogicalType::BLOB, CheckEach(target, [](std::string_view bytes, Column& out) {
                      return bytes.size() == out.width && (out.AppendValue(bytes), true);
                    }));
  }
  if (name == "halffloat") {
    return ToHalfFloat(from, target);
  }
  return name == "decimal" ? ToDecimal(from, target) : ToTime(from, target);
}

ConverterPtr ToStrings(const LogicalType& from, const Target& target) {
  const auto copy = [&] { return CopyStrings(target.type.offset_width == 4 ? INT32_MAX : UINT32_MAX, target.path); };
  if (target.field.logical_type == "json") {
    return from.id() == Id::VARCHAR
               ? ConvertEach(lance::AppendJsonb, target.path,
                             "is no JSON, repeats a key or is too large; mend it, or filter the row out")
               : nullptr;
  }
  switch (from.id()) {
    case Id::BLOB:
    case Id::GEOMETRY:
      return target.type.is_text ? nullptr : copy();
    case Id::VARCHAR:
    case Id::ENUM:
    case Id::UUID:
    case Id::BIT:
    case Id::BIGNUM:
    case Id::TIME_TZ:
      return target.type.is_text ? CastThen(from, LogicalType::VARCHAR, copy()) : nullptr;
    default:
      return nullptr;
  }
}

// An ENUM's codes are the keys as they are, if the field's keys are of the same kind.
ConverterPtr ToDictionary(const LogicalType& from, const Target& target) {
  if (from.id() != Id::ENUM || !target.type.is_text || target.type.has_signed_keys ||
      duckdb::GetTypeIdSize(from.InternalType()) != target.type.width) {
    return ToStrings(from, target);
  }
  for (size_t code = 0; code < duckdb::EnumType::GetSize(from); ++code) {
    target.field.dictionary.push_back(duckdb::EnumType::GetString(from, code).GetString());
  }
  return target.field.dictionary.empty() ? ToStrings(from, target) : CopyFixed(target.type.width);
}

}  // namespace

ConverterPtr MakeLeafConverter(const LogicalType& type, lance::Field& field, const std::string& path,
                               bool is_vector_item) {
  const Target target{field, field.Type(), duckdb::StringUtil::Split(field.logical_type, ':'), path, is_vector_item};
  if (type.id() == Id::SQLNULL || (target.type.shape == Shape::kNull && !type.IsNested())) {
    return CheckEach(target, [](std::string_view /*value*/, Column& /*out*/) { return false; });
  }
  switch (target.type.shape) {
    case Shape::kBool:
    case Shape::kFixed:
      return ToFixedWidth(type, target);
    case Shape::kVariable:
      return ToStrings(type, target);
    case Shape::kDictionary:
      return ToDictionary(type, target);
    default:
      return nullptr;
  }
}

}  // namespace lakeferry::sql
