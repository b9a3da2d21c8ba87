#include "sql/copy_lance/nested_converters.hpp"

#include "base/error.hpp"

namespace lakeferry::sql {
namespace {

// An interval as the struct that it is stored as.
duckdb::Vector SplitInterval(duckdb::Vector& intervals, size_t size) {
  using duckdb::FlatVector;
  using duckdb::LogicalType;
  duckdb::Vector parts(
      LogicalType::STRUCT(
          {{"months", LogicalType::INTEGER}, {"days", LogicalType::INTEGER}, {"micros", LogicalType::BIGINT}}),
      std::max<size_t>(size, 1));
  compat::Flatten(intervals, size);
  FlatVector::SetValidity(parts, FlatVector::Validity(intervals));
  auto* months = compat::Cells<int32_t>(compat::StructField(parts, 0));
  auto* days = compat::Cells<int32_t>(compat::StructField(parts, 1));
  auto* micros = compat::Cells<int64_t>(compat::StructField(parts, 2));
  const auto* values = FlatVector::GetData<duckdb::interval_t>(intervals);
  for (size_t row = 0; row < size; ++row) {
    months[row] = values[row].months;
    days[row] = values[row].days;
    micros[row] = values[row].micros;
  }
  compat::SetRowCount(parts, size);
  return parts;
}

class StructConverter final : public Converter {
 public:
  explicit StructConverter(std::vector<FieldConverter> fields) : fields_(std::move(fields)) {}

  void Append(duckdb::Vector& vector, size_t size, const Selection& rows, Column& out) const override {
    if (vector.GetType().id() == duckdb::LogicalTypeId::INTERVAL) {
      duckdb::Vector parts = SplitInterval(vector, size);
      return Append(parts, size, rows, out);
    }
    FlattenOuter(vector, size);
    Selection field_rows = rows;
    field_rows.parent_validity = VectorRows(vector, size, rows).AddTo(out);
    for (size_t index = 0; index < fields_.size(); ++index) {
      fields_[index].converter->Append(compat::StructField(vector, fields_[index].source), size, field_rows,
                                       out.children[index]);
    }
  }

 private:
  std::vector<FieldConverter> fields_;
};

// A LIST, MAP or ARRAY vector, seen as ranges of its child.
class Lists {
 public:
  Lists(duckdb::Vector& vector, size_t size, const Selection& selection)
      : array_size_(Prepare(vector, size)),
        rows(vector, size, selection),
        items(array_size_ > 0 ? compat::ArrayItems(vector) : compat::ListItems(vector)),
        item_count(array_size_ > 0 ? size * array_size_ : duckdb::ListVector::GetListSize(vector)) {}

  Range operator[](size_t index) const {
    const size_t position = rows.Positions()[index];
    if (array_size_ > 0) {
      return {position * array_size_, (position + 1) * array_size_};
    }
    const duckdb::list_entry_t& entry = rows.Data<duckdb::list_entry_t>()[position];
    return {entry.offset, entry.offset + entry.length};
  }

 private:
  static size_t Prepare(duckdb::Vector& vector, size_t size) {
    if (vector.GetType().id() != duckdb::LogicalTypeId::ARRAY) {
      return 0;
    }
    FlattenOuter(vector, size);
    return duckdb::ArrayType::GetSize(vector.GetType());
  }

  const size_t array_size_;

 public:
  const VectorRows rows;
  duckdb::Vector& items;
  const size_t item_count;
};

// Where each item lies in the lists' child. Parquet's reader needs this, as it leaves a gap for each empty list.
Buffer<uint32_t> ItemIndices(const Lists& lists, const uint32_t* offsets, size_t count) {
  // Writing whole groups, into the next list or the slack, spares short lists a branch on their length.
  constexpr uint32_t kGroup = kSlackBytes / sizeof(uint32_t);
  Buffer<uint32_t> indices(offsets[count] - offsets[0]);
  for (size_t index = 0; index < count; ++index) {
    uint32_t* next = &indices[offsets[index] - offsets[0]];
    const uint32_t* end = &indices[offsets[index + 1] - offsets[0]];
    auto first = static_cast<uint32_t>(lists[index].begin);
    do {
#pragma GCC unroll 4
      for (uint32_t item = 0; item < kGroup; ++item) {
        next[item] = first + item;
      }
      first += kGroup;
      next += kGroup;
    } while (next < end);
  }
  return indices;
}

class ListConverter final : public Converter {
 public:
  ListConverter(ConverterPtr items, std::string path) : items_(std::move(items)), path_(std::move(path)) {}

  void Append(duckdb::Vector& vector, size_t size, const Selection& rows, Column& out) const override {
    const Lists lists(vector, size, rows);
    const uint8_t* valid = lists.rows.AddTo(out);
    uint32_t* offsets = out.offsets.Extend(rows.count) - 1;

    // Lists usually lie back to back. Then each one's start, less the items before it, is the same number.
    size_t count = 0;
    size_t any_start_bits = 0;
    size_t all_start_bits = SIZE_MAX;
    for (size_t index = 0; index < rows.count; ++index) {
      const Range list = lists[index];
      const size_t length = list.size() & (valid != nullptr ? size_t{0} - valid[index] : SIZE_MAX);
      const size_t if_filled = size_t{0} - (length != 0 ? 1 : 0);
      any_start_bits |= (list.begin - count) & if_filled;
      all_start_bits &= (list.begin - count) | ~if_filled;
      count += length;
      offsets[index + 1] = static_cast<uint32_t>(offsets[0] + count);
    }
    if (offsets[0] + count > INT32_MAX || lists.item_count > UINT32_MAX) {
      Fail(ErrorKind::kInvalidInput,
           "A row of the column '{}' has too many items: Lance holds 2^31; split it with unnest", path_);
    }
    if (count == 0) {
      return;
    }
    if (any_start_bits == all_start_bits) {
      return items_->Append(lists.items, lists.item_count, {any_start_bits, count}, out.children.front());
    }
    const Buffer<uint32_t> indices = ItemIndices(lists, offsets, rows.count);
    items_->Append(lists.items, lists.item_count, {0, count, indices.data()}, out.children.front());
  }

 private:
  const ConverterPtr items_;
  const std::string path_;
};

class VectorConverter final : public Converter {
 public:
  VectorConverter(ConverterPtr items, std::string path) : items_(std::move(items)), path_(std::move(path)) {}

  // Neighbouring vectors are copied together.
  void Append(duckdb::Vector& vector, size_t size, const Selection& rows, Column& out) const override {
    const Lists lists(vector, size, rows);
    Range run;
    const auto copy_run = [&] {
      if (!run.empty()) {
        out.AddRows(run.size() / out.width, false);
        items_->Append(lists.items, lists.item_count, {run.begin, run.size()}, out.children.front());
        run.begin = run.end;
      }
    };
    for (size_t index = 0; index < rows.count; ++index) {
      if (!lists.rows.IsValid(index)) {
        copy_run();
        out.AppendNull();
        continue;
      }
      const Range list = lists[index];
      if (list.size() != out.width) {
        Fail(ErrorKind::kInvalidInput,
             "The column '{}' holds vectors of {} values, but a row has {}; filter such rows out", path_, out.width,
             list.size());
      }
      if (list.begin != run.end) {
        copy_run();
        run.begin = list.begin;
      }
      run.end = list.end;
    }
    copy_run();
  }

 private:
  const ConverterPtr items_;
  const std::string path_;
};

}  // namespace

ConverterPtr ConvertStruct(std::vector<FieldConverter> fields) {
  return std::make_unique<StructConverter>(std::move(fields));
}

ConverterPtr ConvertToList(ConverterPtr items, std::string path) {
  return std::make_unique<ListConverter>(std::move(items), std::move(path));
}

ConverterPtr ConvertToVector(ConverterPtr items, std::string path) {
  return std::make_unique<VectorConverter>(std::move(items), std::move(path));
}

}  // namespace lakeferry::sql
