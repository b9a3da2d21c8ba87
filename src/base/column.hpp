// Rows of one column in memory, nested as Arrow nests them.
#pragma once

#include <vector>

#include "base/buffer.hpp"

namespace lakeferry {

struct Range {
  size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }

  size_t begin = 0;
  size_t end = 0;
};

// A run of leaf values that someone else owns. kSlackBytes past the last one are readable.
struct Values {
  bool IsVariable() const { return offsets != nullptr; }
  size_t StartOf(size_t index) const { return IsVariable() ? offsets[index] : index * width; }
  size_t ByteSize() const { return StartOf(count) - StartOf(0); }
  std::string_view Bytes() const { return {data + StartOf(0), ByteSize()}; }

  std::string_view operator[](size_t index) const {
    return {data + StartOf(index), StartOf(index + 1) - StartOf(index)};
  }

  Values Slice(size_t first, size_t length) const {
    return IsVariable() ? Values{data, offsets + first, 0, length}
                        : Values{data + first * width, nullptr, width, length};
  }

  const char* data = nullptr;
  const uint32_t* offsets = nullptr;  // count + 1 positions in `data`; null for values of one width.
  size_t width = 0;
  size_t count = 0;
};

inline constexpr size_t kMaxKeyedValueBytes = 256;

// NULL has one form: a null value is zero or empty, a null list has no items, and the fields of a null struct are null.
// The items of a null array are zero but valid. A boolean is a byte.
//
// Where `takes_keys` allows it, a kVariable column that repeats a few short values may be keyed: `offsets` and `values`
// then hold entries, and each row has the number of its entry.
struct Column {
  enum class Kind { kFixed, kVariable, kList, kArray, kStruct };

  // `width` is the bytes per value for kFixed and the items per row for kArray.
  explicit Column(Kind kind, size_t width = 0, std::vector<Column> children = {});

  // Of the same shape, without rows.
  Column EmptyCopy() const;

  bool IsValid(size_t row) const { return validity.empty() || validity[row] != 0; }
  bool HasNulls(Range rows) const;

  // The rows of the children that belong to `rows`.
  Range ChildRange(Range rows) const;

  // For kFixed and kVariable, and for arrays of kFixed, each of which counts as one wide value. Not for keyed columns.
  Values ValuesOf(Range rows) const;
  Values AllValues() const { return ValuesOf({0, length}); }

  bool IsKeyed() const { return !keys.empty(); }
  Values Entries() const { return {values.data(), offsets.data(), 0, offsets.size() - 1}; }

  // Gives each row of a keyed column a value of its own.
  void RemoveKeys();

  // A keyed row counts as an entry of the mean size.
  size_t ByteSize(Range rows) const;
  size_t CapacityBytes() const;

  // Adds `count` rows and returns their validity to fill in, or null when `has_nulls` is false. The caller then adds
  // their values, offsets or children.
  uint8_t* AddRows(size_t count, bool has_nulls);

  // These leave a column without keys.
  void Append(const Column& source, Range rows);
  void AppendValues(const Values& source);
  void AppendValue(std::string_view bytes);
  void AppendNull();

  // For a leaf without nulls.
  void DropFirstValues(size_t count);
  void Clear();

  Kind kind;
  size_t width;
  size_t length = 0;
  Buffer<uint8_t> validity;  // A byte per row, 1 or 0. Empty as long as no row is null.
  Buffer<uint32_t> offsets;  // length + 1 positions in `values` or in the child.
  ByteBuffer values;
  Buffer<uint32_t> keys;
  bool takes_keys = false;
  std::vector<Column> children;
};

// Consecutive rows of a table.
struct RowBlock {
  size_t Rows() const { return columns.front().length; }

  std::vector<Column> columns;
};

}  // namespace lakeferry
