#include "sql/copy_lance/value_converters.hpp"

#include "duckdb/common/vector_operations/vector_operations.hpp"

#include "base/error.hpp"

namespace lakeferry::sql {
namespace {

using duckdb::string_t;

template <typename From, typename To = From>
class FixedConverter final : public Converter {
 public:
  void Append(duckdb::Vector& vector, size_t size, const Selection& selection, Column& out) const override {
    const VectorRows source(vector, size, selection);
    const Selection rows = source.Positions();
    const uint8_t* __restrict valid = source.AddTo(out);
    const char* __restrict values = source.Data<char>();
    auto* __restrict target = reinterpret_cast<To*>(out.values.Extend(rows.count * sizeof(To)));
    if (rows.indices == nullptr && std::is_same_v<From, To>) {
      std::copy_n(values + rows.first * sizeof(From), rows.count * sizeof(From), reinterpret_cast<char*>(target));
    } else if (rows.indices == nullptr) {
      for (size_t index = 0; index < rows.count; ++index) {
        target[index] = Load<From>(values + (rows.first + index) * sizeof(From));
      }
    } else {
#pragma GCC unroll 4
      for (size_t index = 0; index < rows.count; ++index) {
        target[index] = Load<From>(values + rows.indices[index] * sizeof(From));
      }
    }
    if (valid != nullptr) {
      for (size_t index = 0; index < rows.count; ++index) {
        target[index] &= To{0} - valid[index];
      }
    }
  }
};

class CastConverter final : public Converter {
 public:
  CastConverter(duckdb::LogicalType type, ConverterPtr next) : type_(std::move(type)), next_(std::move(next)) {}

  // Only the selected rows are cast: the others may be anything.
  void Append(duckdb::Vector& vector, size_t size, const Selection& rows, Column& out) const override {
    std::optional<duckdb::Vector> selected;
    if (rows.indices != nullptr) {
      selected.emplace(compat::Select(vector, rows.indices, rows.count));
    } else if (rows.count < size) {
      selected.emplace(vector, rows.first, rows.first + rows.count);
    }
    duckdb::Vector result(type_, std::max<size_t>(rows.count, 1));
    duckdb::VectorOperations::DefaultCast(selected ? *selected : vector, result, rows.count);
    next_->Append(result, rows.count, {0, rows.count, nullptr, rows.parent_validity}, out);
  }

 private:
  const duckdb::LogicalType type_;
  const ConverterPtr next_;
};

class EachConverter final : public Converter {
 public:
  EachConverter(ValueFunction convert, std::string path, std::string problem)
      : convert_(std::move(convert)), path_(std::move(path)), problem_(std::move(problem)) {}

  void Append(duckdb::Vector& vector, size_t size, const Selection& rows, Column& out) const override {
    constexpr size_t kShownCharacters = 60;
    const VectorRows source(vector, size, rows);
    const duckdb::PhysicalType type = vector.GetType().InternalType();
    const size_t width = duckdb::GetTypeIdSize(type);
    for (size_t index = 0; index < rows.count; ++index) {
      if (!source.IsValid(index)) {
        out.AppendNull();
        continue;
      }
      std::string_view value(source.Data<char>() + source.Positions()[index] * width, width);
      if (type == duckdb::PhysicalType::VARCHAR) {
        const string_t& string = source.Data<string_t>()[source.Positions()[index]];
        value = {string.GetData(), string.GetSize()};
      }
      if (!convert_(value, out)) {
        Fail(ErrorKind::kInvalidInput, "The column '{}' holds {:.{}}, which {}", path_,
             vector.GetValue(rows[index]).ToString(), kShownCharacters, problem_);
      }
    }
  }

 private:
  const ValueFunction convert_;
  const std::string path_;
  const std::string problem_;
};

bool AreStoredAlike(const duckdb::LogicalType& one, const duckdb::LogicalType& other) {
  if (one.id() == duckdb::LogicalTypeId::DECIMAL && other.id() == one.id()) {
    return one.InternalType() == other.InternalType() &&
           duckdb::DecimalType::GetScale(one) == duckdb::DecimalType::GetScale(other);
  }
  return one.id() == other.id();
}

}  // namespace

ConverterPtr CopyFixed(size_t width) {
  switch (width) {
    case sizeof(uint8_t):
      return std::make_unique<FixedConverter<uint8_t>>();
    case sizeof(uint16_t):
      return std::make_unique<FixedConverter<uint16_t>>();
    case sizeof(uint32_t):
      return std::make_unique<FixedConverter<uint32_t>>();
    case sizeof(uint64_t):
      return std::make_unique<FixedConverter<uint64_t>>();
    default:
      return std::make_unique<FixedConverter<__uint128_t>>();
  }
}

ConverterPtr WidenTo64(size_t width) {
  if (width == sizeof(int16_t)) {
    return std::make_unique<FixedConverter<int16_t, int64_t>>();
  }
  return std::make_unique<FixedConverter<int32_t, int64_t>>();
}

ConverterPtr CastThen(const duckdb::LogicalType& from, const duckdb::LogicalType& to, ConverterPtr next) {
  return AreStoredAlike(from, to) ? std::move(next) : std::make_unique<CastConverter>(to, std::move(next));
}

ConverterPtr ConvertEach(ValueFunction convert, std::string path, std::string problem) {
  return std::make_unique<EachConverter>(std::move(convert), std::move(path), std::move(problem));
}

}  // namespace lakeferry::sql
