#include "ducklake/register/type_rules.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace lakeferry::ducklake::registration {
namespace {

using duckdb::LogicalType;
using Id = duckdb::LogicalTypeId;

struct Integer {
  Id id;
  int value_bits;
  bool is_signed;
};

// The 128-bit types are absent because DuckLake rewrites them as doubles when it compacts.
constexpr auto kIntegers = std::to_array<Integer>({
    {Id::TINYINT, 7, true},
    {Id::UTINYINT, 8, false},
    {Id::SMALLINT, 15, true},
    {Id::USMALLINT, 16, false},
    {Id::INTEGER, 31, true},
    {Id::UINTEGER, 32, false},
    {Id::BIGINT, 63, true},
    {Id::UBIGINT, 64, false},
});

constexpr std::array kCoarseToFine = {Id::DATE, Id::TIMESTAMP_SEC, Id::TIMESTAMP_MS, Id::TIMESTAMP, Id::TIMESTAMP_NS};
constexpr int kFloatBits = std::numeric_limits<float>::digits;
constexpr int kDoubleBits = std::numeric_limits<double>::digits;

const Integer* FindInteger(const LogicalType& type) {
  const auto* found = std::ranges::find(kIntegers, type.id(), &Integer::id);
  return found == kIntegers.end() ? nullptr : found;
}

struct Digits {
  int whole;
  int fraction;
};

std::optional<Digits> DigitsOf(const LogicalType& type) {
  uint8_t width = 0;
  uint8_t scale = 0;
  if ((type.id() != Id::DECIMAL && FindInteger(type) == nullptr) || !type.GetDecimalProperties(width, scale)) {
    return std::nullopt;
  }
  return Digits{width - scale, scale};
}

Fit AlwaysIf(bool fits) {
  return fits ? Fit::kAlways : Fit::kNever;
}

Fit FitOfInteger(const Integer& from, const LogicalType& to) {
  if (const Integer* wider = FindInteger(to)) {
    return AlwaysIf(wider->value_bits >= from.value_bits && (wider->is_signed || !from.is_signed));
  }
  if (to.id() == Id::DOUBLE) {
    return from.value_bits <= kDoubleBits ? Fit::kAlways : Fit::kWithinRange;
  }
  return AlwaysIf(to.id() == Id::FLOAT && from.value_bits <= kFloatBits);
}

Fit FitOfTimestamp(Id from, Id to) {
  const auto* source = std::ranges::find(kCoarseToFine, from);
  const auto* target = std::ranges::find(kCoarseToFine, to);
  if (source == kCoarseToFine.end() || target == kCoarseToFine.end() || to == Id::DATE) {
    return Fit::kNever;
  }
  return source < target ? Fit::kWithinRange : Fit::kWithoutDigits;
}

bool Widens(const LogicalType& from, const LogicalType& to) {
  const Fit fit = FitOf(from, to);
  return fit == Fit::kAlways || fit == Fit::kWithinRange;
}

}  // namespace

Fit FitOf(const LogicalType& from, const LogicalType& to) {
  if (to.id() == Id::DECIMAL && DigitsOf(from)) {
    return AlwaysIf(DigitsOf(from)->whole <= DigitsOf(to)->whole && DigitsOf(from)->fraction <= DigitsOf(to)->fraction);
  }
  if (from.id() == to.id() || from.id() == Id::SQLNULL) {
    return AlwaysIf(from.IsJSONType() || !to.IsJSONType() || from.id() == Id::SQLNULL);
  }
  if (const Integer* integer = FindInteger(from)) {
    return FitOfInteger(*integer, to);
  }
  return from.id() == Id::FLOAT ? AlwaysIf(to.id() == Id::DOUBLE) : FitOfTimestamp(from.id(), to.id());
}

std::optional<LogicalType> CommonType(const LogicalType& left, const LogicalType& right) {
  std::vector<LogicalType> candidates = {left, right, Id::SMALLINT, Id::INTEGER, Id::BIGINT};
  if (DigitsOf(left) && DigitsOf(right)) {
    const int fraction = std::max(DigitsOf(left)->fraction, DigitsOf(right)->fraction);
    const int width = std::max(DigitsOf(left)->whole, DigitsOf(right)->whole) + fraction;
    if (width <= duckdb::DecimalType::MaxWidth()) {
      candidates.push_back(LogicalType::DECIMAL(width, fraction));
    }
  }
  candidates.emplace_back(Id::DOUBLE);
  const auto found =
      std::ranges::find_if(candidates, [&](const LogicalType& to) { return Widens(left, to) && Widens(right, to); });
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

bool HoldsRange(const duckdb::Value& min, const duckdb::Value& max, const LogicalType& to) {
  const auto holds = [&](const duckdb::Value& bound) {
    if (to.id() == Id::DOUBLE) {
      return !bound.IsNull() && std::abs(bound.GetValue<double>()) < std::ldexp(1.0, kDoubleBits);
    }
    // A timestamp out of range fails the query that meets it, so one without bounds can do no silent harm.
    try {
      bound.DefaultCastAs(to);
      return true;
    } catch (const duckdb::Exception&) {
      return false;
    }
  };
  return holds(min) && holds(max);
}

bool HasFields(const LogicalType& type) {
  return type.id() == Id::STRUCT || type.id() == Id::LIST || type.id() == Id::MAP;
}

bool HasBounds(const LogicalType& type) {
  const Id id = type.id();
  return type.IsNumeric() || std::ranges::count(kCoarseToFine, id) > 0 || id == Id::TIMESTAMP_TZ || id == Id::TIME ||
         id == Id::BOOLEAN || id == Id::VARCHAR || id == Id::UUID;
}

LogicalType TypeOfBoundText(const LogicalType& type) {
  return type.id() == Id::BOOLEAN ? Id::TINYINT : type;
}

}  // namespace lakeferry::ducklake::registration
