#include "sql/exact_values/json_vectors.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "duckdb/common/exception/conversion_exception.hpp"
#include "duckdb/common/types/data_chunk.hpp"

#include "ducklake/duckdb_versions.hpp"
#include "yyjson.hpp"

namespace lakeferry::sql {
namespace {

// yyjson's macros use its names unqualified.
using namespace duckdb_yyjson;  // NOLINT(google-build-using-namespace)
using duckdb::Vector;

// What goes into a vector from the row `first` on. A missing key is a null pointer.
struct Values {
  std::span<yyjson_val* const> items;
  size_t first = 0;
  JsonStrings strings = JsonStrings::kCopy;
};

void Fill(std::string_view key, Values values, Vector& result);

std::string_view Text(yyjson_val* value) {
  return {unsafe_yyjson_get_str(value), unsafe_yyjson_get_len(value)};
}

std::string AsJson(yyjson_val* value) {
  size_t size = 0;
  const std::unique_ptr<char, decltype(&std::free)> text(yyjson_val_write(value, YYJSON_WRITE_ALLOW_INF_AND_NAN, &size),
                                                         &std::free);
  if (!text) {
    throw std::bad_alloc();
  }
  return {text.get(), size};
}

[[noreturn]] void Refuse(std::string_view key, std::string_view problem) {
  throw duckdb::ConversionException(fmt::format("The JSON key '{:.100}' {}", key, problem));
}

// Calls `take(row, value)` for each value but the nulls. It returns whether the value fits.
template <typename Take>
void ForEachPresent(std::string_view key, Values values, Vector& result, const Take& take) {
  size_t row = values.first;
  for (yyjson_val* value : values.items) {
    if (value == nullptr || unsafe_yyjson_is_null(value)) {
      duckdb::FlatVector::SetNull(result, row, true);
    } else if (!take(row, value)) {
      Refuse(key, fmt::format("holds {:.100}, which the type of its other values cannot keep", AsJson(value)));
    }
    ++row;
  }
}

template <typename T, typename Fits, typename Get>
void FillLeaf(std::string_view key, Values values, Vector& result, const Fits& fits, const Get& get) {
  T* data = compat::Cells<T>(result);
  ForEachPresent(key, values, result, [&](size_t row, yyjson_val* value) {
    if (!fits(value)) {
      return false;
    }
    data[row] = get(value);
    return true;
  });
}

// A function as a type of its own, so that no call goes through a pointer.
template <auto Function>
constexpr auto kInlined = [](yyjson_val* value) { return Function(value); };

void FillText(std::string_view key, Values values, Vector& result) {
  const bool copies = values.strings == JsonStrings::kCopy;
  FillLeaf<duckdb::string_t>(key, values, result, kInlined<yyjson_is_str>, [&](yyjson_val* value) {
    const duckdb::string_t text(Text(value).data(), static_cast<uint32_t>(Text(value).size()));
    return copies && !text.IsInlined() ? duckdb::StringVector::AddStringOrBlob(result, text) : text;
  });
}

void FillJson(std::string_view key, Values values, Vector& result) {
  FillLeaf<duckdb::string_t>(
      key, values, result, [](yyjson_val* /*value*/) { return true; },
      [&](yyjson_val* value) {
        return duckdb::StringVector::AddStringOrBlob(result, duckdb::string_t(AsJson(value)));
      });
}

// The fields of a struct. Keys mostly come in the same order, which spares the look-up.
class Fields {
 public:
  explicit Fields(const duckdb::LogicalType& type) {
    for (const auto& [name, field_type] : duckdb::StructType::GetChildTypes(type)) {
      names_.emplace_back(compat::Text(name));
    }
  }

  const std::vector<std::string_view>& Names() const { return names_; }

  size_t Find(std::string_view name, size_t expected) {
    if (expected < names_.size() && names_[expected] == name) {
      return expected;
    }
    for (size_t field = positions_.size(); field < names_.size(); ++field) {
      positions_.emplace(names_[field], field);
    }
    const auto found = positions_.find(name);
    if (found == positions_.end()) {
      Refuse(name, "is new");
    }
    return found->second;
  }

 private:
  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, size_t> positions_;  // Filled when first needed.
};

void FillStruct(std::string_view key, Values values, Vector& result) {
  Fields fields(result.GetType());
  const size_t count = values.items.size();
  std::vector<yyjson_val*> by_field(fields.Names().size() * count);
  ForEachPresent(key, values, result, [&](size_t row, yyjson_val* object) {
    yyjson_obj_iter members = yyjson_obj_iter_with(object);
    for (size_t field = 0; yyjson_val* name = yyjson_obj_iter_next(&members); ++field) {
      field = fields.Find(Text(name), field);
      if (std::exchange(by_field[(field * count) + row - values.first], yyjson_obj_iter_get_val(name)) != nullptr) {
        Refuse(Text(name), "comes twice in one object");
      }
    }
    return unsafe_yyjson_is_obj(object);
  });
  for (size_t field = 0; field < fields.Names().size(); ++field) {
    const Values column = {std::span(by_field).subspan(field * count, count), values.first, values.strings};
    Fill(fields.Names()[field], column, compat::StructField(result, field));
  }
}

// Of a list or a map. `collect(value)` appends its elements to `items`, and returns whether the value fits.
// Returns the row of the child vector at which those go.
template <typename Collect>
size_t FillOffsets(std::string_view key, Values values, Vector& result, const std::vector<yyjson_val*>& items,
                   const Collect& collect) {
  const size_t first = duckdb::ListVector::GetListSize(result);
  auto* entries = compat::Cells<duckdb::list_entry_t>(result);
  ForEachPresent(key, values, result, [&](size_t row, yyjson_val* value) {
    entries[row] = {first + items.size(), yyjson_get_len(value)};
    return collect(value);
  });
  duckdb::ListVector::Reserve(result, first + items.size());
  duckdb::ListVector::SetListSize(result, first + items.size());
  return first;
}

void FillList(std::string_view key, Values values, Vector& result) {
  std::vector<yyjson_val*> items;
  const size_t first = FillOffsets(key, values, result, items, [&](yyjson_val* array) {
    yyjson_arr_iter elements = yyjson_arr_iter_with(array);
    while (yyjson_val* item = yyjson_arr_iter_next(&elements)) {
      items.push_back(item);
    }
    return unsafe_yyjson_is_arr(array);
  });
  Fill(key, {items, first, values.strings}, compat::ListItems(result));
}

void FillMap(std::string_view key, Values values, Vector& result) {
  std::vector<yyjson_val*> names;
  std::vector<yyjson_val*> items;
  const size_t first = FillOffsets(key, values, result, items, [&](yyjson_val* object) {
    yyjson_obj_iter members = yyjson_obj_iter_with(object);
    while (yyjson_val* name = yyjson_obj_iter_next(&members)) {
      names.push_back(name);
      items.push_back(yyjson_obj_iter_get_val(name));
    }
    return unsafe_yyjson_is_obj(object);
  });
  Fill(key, {names, first, values.strings}, compat::StructField(compat::ListItems(result), 0));
  Fill(key, {items, first, values.strings}, compat::StructField(compat::ListItems(result), 1));
}

bool IsBigint(yyjson_val* value) {
  return unsafe_yyjson_is_sint(value) || (unsafe_yyjson_is_uint(value) && unsafe_yyjson_get_sint(value) >= 0);
}

// NaN, Infinity and integers beyond 64 bits stay raw text.
double AsDouble(yyjson_val* value) {
  if (!unsafe_yyjson_is_raw(value)) {
    return yyjson_get_num(value);
  }
  double number = 0;
  std::from_chars(Text(value).data(), Text(value).data() + Text(value).size(), number);
  return number;
}

// Integers must survive to the last digit.
bool IsDouble(yyjson_val* value) {
  const double number = AsDouble(value);
  if (unsafe_yyjson_is_uint(value)) {
    return number < 0x1p64 && static_cast<uint64_t>(number) == unsafe_yyjson_get_uint(value);
  }
  if (unsafe_yyjson_is_sint(value)) {
    return number < 0x1p63 && static_cast<int64_t>(number) == unsafe_yyjson_get_sint(value);
  }
  return unsafe_yyjson_is_real(value) || !std::isfinite(number);
}

void Fill(std::string_view key, Values values, Vector& result) {
  switch (result.GetType().id()) {
    case duckdb::LogicalTypeId::BOOLEAN:
      return FillLeaf<bool>(key, values, result, kInlined<yyjson_is_bool>, kInlined<yyjson_get_bool>);
    case duckdb::LogicalTypeId::BIGINT:
      return FillLeaf<int64_t>(key, values, result, kInlined<IsBigint>, kInlined<yyjson_get_sint>);
    case duckdb::LogicalTypeId::DOUBLE:
      return FillLeaf<double>(key, values, result, kInlined<IsDouble>, kInlined<AsDouble>);
    case duckdb::LogicalTypeId::VARCHAR:
      return result.GetType().IsJSONType() ? FillJson(key, values, result) : FillText(key, values, result);
    case duckdb::LogicalTypeId::STRUCT:
      return FillStruct(key, values, result);
    case duckdb::LogicalTypeId::LIST:
      return FillList(key, values, result);
    case duckdb::LogicalTypeId::MAP:
      return FillMap(key, values, result);
    default:
      return ForEachPresent(key, values, result, [](size_t /*row*/, yyjson_val* /*value*/) { return false; });
  }
}

}  // namespace

void FillFromJson(std::span<yyjson_val* const> documents, size_t first_row, JsonStrings strings, Vector& result) {
  Fill("$", {documents, first_row, strings}, result);
}

}  // namespace lakeferry::sql
