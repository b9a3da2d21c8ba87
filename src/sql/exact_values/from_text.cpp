#include "sql/exact_values/from_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>

#include "duckdb/common/exception/conversion_exception.hpp"
#include "duckdb/common/operator/cast_operators.hpp"
#include "duckdb/common/types/data_chunk.hpp"
#include "duckdb/common/types/date.hpp"
#include "duckdb/common/types/timestamp.hpp"

#include "ducklake/duckdb_versions.hpp"

namespace lakeferry::sql {
namespace {

using duckdb::string_t;

constexpr bool kStrict = true;

// Most values are plain, and the short cuts below read those several times as fast as DuckDB does.

// Appends digits to `number`, which must have room for them. False at any other character.
inline bool AppendDigits(std::string_view digits, uint64_t& number) {
  bool are_digits = true;
  for (const char character : digits) {
    const auto digit = static_cast<uint8_t>(character - '0');
    are_digits &= digit < 10;
    number = (number * 10) + digit;
  }
  return are_digits;
}

// Up to eight characters are read as one word, without a branch that depends on their number. Its highest byte is the
// last character, each digit is its value, and zeros come before the first.
constexpr size_t kWordBytes = 8;
constexpr uint64_t kEachByte = 0x0101010101010101;
static_assert(std::endian::native == std::endian::little && string_t::INLINE_LENGTH >= kWordBytes);

// A string_t has eight bytes to read, however short its text. REQUIRES: 1 to 8 characters.
inline uint64_t AsWord(std::string_view text) {
  uint64_t word = 0;
  std::memcpy(&word, text.data(), kWordBytes);
  return (word ^ ('0' * kEachByte)) << (8 * (kWordBytes - text.size()));
}

inline bool AreDigits(uint64_t word) {
  return ((word | (word + ((0x80 - 10) * kEachByte))) & (0x80 * kEachByte)) == 0;
}

// Each byte becomes the number of two digits that starts there.
inline uint64_t Pairs(uint64_t digits) {
  return (digits * 10) + (digits >> 8);
}

inline int64_t NumberOf(uint64_t digits) {
  const uint64_t pairs = Pairs(digits) & 0x00FF00FF00FF00FF;
  const uint64_t fours = ((pairs * 100) + (pairs >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<uint32_t>((fours * 10000) + (fours >> 32));
}

// Removes the first point, and returns how many characters followed it.
inline size_t RemovePoint(uint64_t& word) {
  const uint64_t zero_at_points = word ^ (('.' ^ '0') * kEachByte);
  const uint64_t points = (zero_at_points - kEachByte) & ~zero_at_points & (0x80 * kEachByte);
  if (points == 0) {
    return 0;
  }
  const uint64_t through_point = points ^ (points - 1);
  word = (word & ~through_point) | ((word << 8) & through_point);
  return kWordBytes - 1 - (static_cast<size_t>(std::countr_zero(points)) / 8);
}

// Few enough digits for a double to hold them, so that one division by a power of ten rounds correctly.
constexpr size_t kPlainDigits = 15;
constexpr std::array<double, kPlainDigits> kPowersOfTen = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                                           1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};

// Short, and without a leading zero as in 007.
inline bool MayBePlain(std::string_view text) {
  return !text.empty() && text.size() <= kPlainDigits && (text[0] > '0' || text == "0" || text.starts_with("0."));
}

inline bool ParsePlain(std::string_view text, int64_t& value) {
  if (text.size() <= kWordBytes) {
    const uint64_t word = AsWord(text);
    value = NumberOf(word);
    return AreDigits(word);
  }
  uint64_t digits = 0;
  const bool are_digits = AppendDigits(text, digits);
  value = static_cast<int64_t>(digits);
  return are_digits;
}

inline bool ParsePlain(std::string_view text, double& value) {
  if (text.size() <= kWordBytes) {
    uint64_t word = AsWord(text);
    const size_t decimals = RemovePoint(word);
    value = static_cast<double>(NumberOf(word)) / kPowersOfTen[decimals];
    return AreDigits(word);
  }
  uint64_t digits = 0;
  size_t point = 0;
  while (point < text.size() && text[point] != '.') {
    ++point;
  }
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  if (!AppendDigits(text.substr(0, point), digits) || !AppendDigits(fraction, digits)) {
    return false;
  }
  value = static_cast<double>(static_cast<int64_t>(digits)) / kPowersOfTen[fraction.size()];
  return true;
}

std::string_view View(const string_t& text) {
  return {text.GetData(), text.GetSize()};
}

bool Parse(const string_t& text, int64_t& value) {
  const std::string_view view = View(text);
  if (MayBePlain(view) && ParsePlain(view, value)) {
    return true;
  }
  // DuckDB would take the code 0x1F for 31.
  return duckdb::TryCast::Operation(text, value, kStrict) &&
         std::ranges::none_of(view, [](char character) { return character > '9'; });
}

// An integer, unlike a decimal fraction, is meant to the last digit.
bool IsRoundedInteger(std::string_view text, double value) {
  constexpr double kLeastInexact = 0x1p53;
  if (std::abs(value) < kLeastInexact || text.find_first_not_of(" +-0123456789") != std::string_view::npos) {
    return false;
  }
  return text.find(fmt::format("{:.0f}", value)) == std::string_view::npos;
}

// So is a fraction with more digits than tell doubles apart, unless it has an exponent or is a double printed in full.
bool IsRoundedFraction(std::string_view text, double value) {
  constexpr size_t kDigits = std::numeric_limits<double>::max_digits10;
  const size_t point = text.find('.');
  const auto is_significant = [](char character) { return character > '0'; };
  const auto first = static_cast<size_t>(std::ranges::find_if(text, is_significant) - text.begin());
  if (point == std::string_view::npos || text.size() - first - (first < point ? 1 : 0) <= kDigits) {
    return false;
  }
  const size_t end = text.find_last_not_of("0. ") + 1;
  const std::string_view digits = text.substr(first, end - first);
  if (digits.size() - std::ranges::count(digits, '.') <= kDigits ||
      text.find_first_of("eE") != std::string_view::npos) {
    return false;
  }
  return fmt::format("{:.{}f}", value, std::max(end - 1, point) - point).find(digits) == std::string::npos;
}

bool Parse(const string_t& text, double& value) {
  if (MayBePlain(View(text)) && ParsePlain(View(text), value)) {
    return true;
  }
  return duckdb::TryCast::Operation(text, value, kStrict) && !IsRoundedInteger(View(text), value) &&
         !IsRoundedFraction(View(text), value);
}

bool Parse(const string_t& text, duckdb::date_t& value) {
  const std::string_view view = View(text);
  if (view.size() == std::size("2024-01-31") - 1 && view[4] == '-' && view[7] == '-') {
    const uint64_t start = AsWord(view.substr(0, kWordBytes));  // 2024-01-
    const uint64_t end = AsWord(view.substr(2));                // 24-01-31
    const uint64_t word = (start & 0xFFFFFFFF) | ((end << 8) & 0xFFFF00000000) | (end & 0xFFFF000000000000);
    const auto pairs = std::bit_cast<std::array<uint8_t, kWordBytes>>(Pairs(word));
    const auto date = std::chrono::year((pairs[0] * 100) + pairs[2]) / pairs[4] / pairs[6];
    value = duckdb::date_t(static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count()));
    if (AreDigits(word)) {
      return date.ok();
    }
  }
  // DuckDB would take 1-2-3 for a day of the year 1.
  return view.find('-') > 3 && duckdb::TryCast::Operation(text, value, kStrict);
}

bool IsFinerThanMicroseconds(std::string_view time) {
  constexpr size_t kPointAndSixDigits = 7;
  const size_t point = time.find('.');
  return point != std::string_view::npos &&
         time.find_first_of("123456789", point + kPointAndSixDigits) != std::string_view::npos;
}

bool Parse(const string_t& text, duckdb::dtime_t& value) {
  return duckdb::TryCast::Operation(text, value, kStrict) && !IsFinerThanMicroseconds(View(text));
}

bool Parse(const string_t& text, duckdb::timestamp_t& value) {
  int32_t nanoseconds = 0;
  const auto outcome = duckdb::Timestamp::TryConvertTimestamp(text.GetData(), text.GetSize(), value,
                                                              /*use_offset=*/true, &nanoseconds);
  return outcome == duckdb::TimestampCastResult::SUCCESS && nanoseconds == 0 && View(text).find('-') > 3;
}

template <typename T>
void CastAll(duckdb::DataChunk& arguments, duckdb::Vector& result) {
  duckdb::UnifiedVectorFormat input;
  compat::Unify(arguments.data[0], arguments.size(), input);
  const auto* texts = duckdb::UnifiedVectorFormat::GetData<string_t>(input);
  auto* values = compat::Cells<T>(result);
  for (duckdb::idx_t row = 0; row < arguments.size(); ++row) {
    const duckdb::idx_t at = input.sel->get_index(row);
    if (!input.validity.RowIsValid(at)) {
      duckdb::FlatVector::SetNull(result, row, true);
    } else if (!Parse(texts[at], values[row])) {
      throw duckdb::ConversionException(fmt::format("The column '{}' holds '{:.100}', which a {} cannot keep as it is",
                                                    arguments.GetValue(2, row).ToString(), View(texts[at]),
                                                    result.GetType().ToString()));
    }
  }
}

}  // namespace

void CastExactly(duckdb::DataChunk& arguments, duckdb::Vector& result) {
  switch (result.GetType().id()) {
    case duckdb::LogicalTypeId::BIGINT:
      return CastAll<int64_t>(arguments, result);
    case duckdb::LogicalTypeId::DOUBLE:
      return CastAll<double>(arguments, result);
    case duckdb::LogicalTypeId::DATE:
      return CastAll<duckdb::date_t>(arguments, result);
    case duckdb::LogicalTypeId::TIME:
      return CastAll<duckdb::dtime_t>(arguments, result);
    case duckdb::LogicalTypeId::TIMESTAMP:
      return CastAll<duckdb::timestamp_t>(arguments, result);
    default:
      throw duckdb::InvalidInputException("lakeferry_cast gives only BIGINT, DOUBLE, DATE, TIME and TIMESTAMP");
  }
}

}  // namespace lakeferry::sql
