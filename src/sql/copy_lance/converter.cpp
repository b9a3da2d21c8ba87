#include "sql/copy_lance/converter.hpp"

#include "lance/encoding/kernels.hpp"

namespace lakeferry::sql {
namespace {

// Bit n of `bits` becomes byte n.
uint64_t SpreadBits(uint8_t bits) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  return ((bits * kEachByte & 0x8040201008040201) + 0x7f * kEachByte) >> 7 & kEachByte;
}

Buffer<uint8_t> ValidityBytes(const uint64_t* mask, Selection rows) {
  Buffer<uint8_t> bytes(rows.count);
  uint8_t* __restrict valid = bytes.data();
  const auto bit = [mask](size_t position) { return mask[position / 64] >> position % 64 & 1; };
  if (rows.indices != nullptr) {
#pragma GCC unroll 4
    for (size_t index = 0; index < rows.count; ++index) {
      valid[index] = bit(rows.indices[index]);
    }
  } else {
    size_t index = 0;
    for (; index < rows.count && rows[index] % 8 != 0; ++index) {
      valid[index] = bit(rows[index]);
    }
    for (; index < rows.count; index += 8) {
      StoreAt(valid + index, SpreadBits(reinterpret_cast<const uint8_t*>(mask)[rows[index] / 8]));
    }
  }
  if (rows.parent_validity != nullptr) {
    for (size_t index = 0; index < rows.count; ++index) {
      valid[index] &= rows.parent_validity[index];
    }
  }
  return bytes;
}

size_t StringBytes(duckdb::Vector& vector, size_t size) {
  const VectorRows strings(vector, size, {0, size});
  const auto sum = [size](const auto& length_of) {
    size_t bytes = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < size; ++row) {
      bytes += length_of(row);
    }
    return bytes;
  };
  const auto* data = strings.Data<duckdb::string_t>();
  const uint32_t* indices = strings.Positions().indices;
  if (strings.MayHaveNulls()) {
    return sum([&](size_t row) { return data[strings.Positions()[row]].GetSize() * (strings.IsValid(row) ? 1 : 0); });
  }
  return indices == nullptr ? sum([data](size_t row) { return data[row].GetSize(); })
                            : sum([data, indices](size_t row) { return data[indices[row]].GetSize(); });
}

// Rows may share their items, as after a join, or use only some of those in the child.
size_t ListBytes(duckdb::Vector& vector, size_t size) {
  const VectorRows lists(vector, size, {0, size});
  size_t used_items = 0;
  for (size_t row = 0; row < size; ++row) {
    used_items +=
        lists.Data<duckdb::list_entry_t>()[lists.Positions()[row]].length * static_cast<size_t>(lists.IsValid(row));
  }
  const size_t items = duckdb::ListVector::GetListSize(vector);
  return used_items == 0 ? 0 : used_items * CeilDiv(ApproximateBytes(compat::ListItems(vector), items), items);
}

}  // namespace

VectorRows::VectorRows(duckdb::Vector& vector, size_t size, const Selection& rows) : positions_(rows) {
  compat::Unify(vector, size, format_);
  if (!format_.sel->IsSet()) {
    return;
  }
  positions_.indices = format_.sel->data() + rows.first;
  if (rows.indices != nullptr) {
    combined_indices_.Resize(rows.count);
    for (size_t index = 0; index < rows.count; ++index) {
      combined_indices_[index] = format_.sel->data()[rows.indices[index]];
    }
    positions_.indices = combined_indices_.data();
  }
}

// DuckDB often keeps a mask in which every bit is set, and its dictionaries have an entry for NULL even if unused.
bool VectorRows::MayHaveNulls() const {
  if (!compat::HasMask(format_.validity) || positions_.count == 0) {
    return false;
  }
  const auto [begin, end] = positions_.indices == nullptr ? Range{positions_.first, positions_.first + positions_.count}
                                                          : lance::BoundsOf(positions_.indices, positions_.count);
  if (end - begin > 64 * positions_.count) {
    return true;
  }
  const uint64_t* words = format_.validity.GetData();
  const size_t last = end - 1;
  uint64_t nulls = ~words[begin / 64] & UINT64_MAX << begin % 64;
  uint64_t earlier_nulls = 0;
  for (size_t word = begin / 64 + 1; word <= last / 64; ++word) {
    earlier_nulls |= std::exchange(nulls, ~words[word]);
  }
  return (earlier_nulls | nulls << (63 - last % 64)) != 0;
}

const uint8_t* VectorRows::AddTo(Column& out) const {
  const Selection& rows = positions_;
  const uint8_t* valid = rows.parent_validity;
  Buffer<uint8_t> own;
  if (MayHaveNulls()) {
    own = ValidityBytes(format_.validity.GetData(), rows);
    valid = std::memchr(own.data(), 0, rows.count) != nullptr ? own.data() : nullptr;
  }
  uint8_t* added = out.AddRows(rows.count, valid != nullptr);
  return valid != nullptr ? std::copy_n(valid, rows.count, added) - rows.count : nullptr;
}

size_t ApproximateBytes(duckdb::Vector& vector, size_t size) {
  const duckdb::PhysicalType type = vector.GetType().InternalType();
  if (duckdb::TypeIsConstantSize(type)) {
    return size * duckdb::GetTypeIdSize(type);
  }
  if (type == duckdb::PhysicalType::VARCHAR) {
    return StringBytes(vector, size);
  }
  if (type == duckdb::PhysicalType::LIST) {
    return ListBytes(vector, size);
  }
  FlattenOuter(vector, size);
  if (type == duckdb::PhysicalType::ARRAY) {
    return ApproximateBytes(compat::ArrayItems(vector), size * duckdb::ArrayType::GetSize(vector.GetType()));
  }
  size_t bytes = 0;
  for (size_t field = 0; field < duckdb::StructVector::GetEntries(vector).size(); ++field) {
    bytes += ApproximateBytes(compat::StructField(vector, field), size);
  }
  return bytes;
}

void FlattenOuter(duckdb::Vector& vector, size_t size) {
  if (vector.GetVectorType() != duckdb::VectorType::FLAT_VECTOR) {
    compat::Flatten(vector, size);
  }
}

}  // namespace lakeferry::sql
