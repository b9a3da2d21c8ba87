#include "lance/encoding/value_transform.hpp"

#include "base/error.hpp"
#include "lance/encoding/kernels.hpp"
#include "lance/encoding/messages.hpp"

namespace lakeferry::lance {
namespace {

using Shape = DataType::Shape;

static_assert(kMaxKeyedValueBytes <= kMaxMiniBlockValueBytes);

size_t TransformedWidth(const DataType& type, const ValuePlan& plan) {
  if (plan.dictionary && type.shape != Shape::kDictionary) {
    return sizeof(uint32_t);
  }
  size_t items = 1;
  size_t validity_bytes = 0;
  for (size_t depth = 0; depth < type.dimensions.size(); ++depth) {
    items *= type.dimensions[depth];
    validity_bytes += (plan.item_validity >> depth & 1) * CeilDiv(items, 8);
  }
  return validity_bytes + items * type.width;
}

Values CompressEach(Compression compression, const Values& values, Column& out, Runtime& runtime) {
  out.Clear();
  out.AddRows(values.count, false);
  for (size_t index = 0; index < values.count; ++index) {
    Compress(compression, values[index], out.values, runtime);
    out.offsets.Push(static_cast<uint32_t>(out.values.size()));
  }
  return out.AllValues();
}

}  // namespace

ValueTransform::ValueTransform(const Field& field, const DataType& type, ValuePlan plan, const Column& leaf,
                               Runtime& runtime)
    : field_(field), type_(type), runtime_(runtime), plan_(std::move(plan)), width_(TransformedWidth(type, plan_)) {
  for (const std::string& entry : field.dictionary) {
    declared_entries_.AppendValue(entry);
  }
  if (plan_.dictionary && field.dictionary.empty()) {
    dictionary_.emplace(leaf.width, plan_.expected_entries);
  }
}

bool ValueTransform::Accepts(const Column& leaf, Range rows) const {
  if (dictionary_) {
    return dictionary_->Entries().length < kMaxDictionaryEntries && DictionaryBytes() < kMaxDictionaryBytes;
  }
  if (width_ == 0) {
    return plan_.full_zip || leaf.IsKeyed() || LongestValue(leaf.ValuesOf(rows)) <= kMaxMiniBlockValueBytes;
  }
  return (ItemValidityOf(leaf, rows) & ~plan_.item_validity) == 0;
}

Values ValueTransform::Apply(const Column& leaf, Range rows, Scratch& scratch) {
  if (dictionary_) {
    return ToKeys(leaf, rows, scratch);
  }
  const Values values = PlainValues(leaf, rows, scratch.plain);
  if (plan_.fsst) {
    plan_.fsst->Compress(values, scratch.fsst, scratch.variable);
    return scratch.variable.AllValues();
  }
  if (values.IsVariable()) {
    return plan_.full_zip && plan_.compression ? CompressEach(plan_.compression, values, scratch.variable, runtime_)
                                               : values;
  }
  if (plan_.item_validity != 0) {
    return ZipItemValidity(leaf, rows, scratch.fixed);
  }
  if (values.width == width_) {
    return values;
  }
  scratch.fixed.Resize(values.count * width_);
  WidenTo128(values, scratch.fixed.data());
  return {scratch.fixed.data(), nullptr, width_, values.count};
}

Values ValueTransform::ToKeys(const Column& leaf, Range rows, Scratch& scratch) {
  scratch.keys.Resize(rows.size());
  if (leaf.IsKeyed() && !rows.empty()) {
    TranslateKeys(leaf, rows, scratch);
  } else if (!rows.empty()) {
    dictionary_->Encode(leaf.ValuesOf(rows), scratch.keys.data());
  }
  if (width_ == sizeof(uint32_t)) {
    return {reinterpret_cast<const char*>(scratch.keys.data()), nullptr, width_, rows.size()};
  }
  CheckKeysFit(field_, dictionary_->Entries().length);
  scratch.fixed.Clear();
  AppendNarrowed(scratch.keys, width_, scratch.fixed);
  return {scratch.fixed.data(), nullptr, width_, rows.size()};
}

// Neighbouring rows have neighbouring entries, so only those are looked up.
void ValueTransform::TranslateKeys(const Column& keyed, Range rows, Scratch& scratch) {
  const uint32_t* keys = &keyed.keys[rows.begin];
  const Range used = BoundsOf(keys, rows.size());
  scratch.entry_keys.Resize(used.end);
  dictionary_->Encode(keyed.Entries().Slice(used.begin, used.size()), &scratch.entry_keys[used.begin]);
  const uint32_t* __restrict translation = scratch.entry_keys.data();
  uint32_t* __restrict translated = scratch.keys.data();
#pragma GCC unroll 8
  for (size_t index = 0; index < rows.size(); ++index) {
    translated[index] = translation[keys[index]];
  }
}

// Each vector is preceded by a bitmap for every level of its items that has nulls, outermost first.
Values ValueTransform::ZipItemValidity(const Column& vectors, Range rows, ByteBuffer& out) const {
  out.Clear();
  for (size_t row = rows.begin; row < rows.end; ++row) {
    const Column* items = &vectors;
    Range item_rows{row, row + 1};
    for (uint64_t levels = plan_.item_validity; levels != 0; levels >>= 1) {
      item_rows = items->ChildRange(item_rows);
      items = &items->children.front();
      const size_t bitmap_bytes = (levels & 1) * CeilDiv(item_rows.size(), 8);
      if (items->validity.empty()) {
        out.Fill(bitmap_bytes, static_cast<char>(0xff));
      } else if (bitmap_bytes > 0) {
        PackBits(&items->validity[item_rows.begin], item_rows.size(), out.Extend(bitmap_bytes));
      }
    }
    out.Append(vectors.ValuesOf({row, row + 1}).Bytes());
  }
  return {out.data(), nullptr, width_, rows.size()};
}

Proto ValueTransform::Describe() const {
  if (width_ == 0) {
    const Proto strings = message::Variable(type_.offset_width);
    return plan_.fsst ? message::Fsst(plan_.fsst->Serialized(), strings) : strings;
  }
  Proto encoding = message::Flat(8 * (type_.dimensions.empty() ? width_ : type_.width));
  for (size_t depth = type_.dimensions.size(); depth-- > 0;) {
    encoding = message::FixedSizeList(type_.dimensions[depth], encoding, (plan_.item_validity >> depth & 1) != 0);
  }
  return encoding;
}

const Column* ValueTransform::DictionaryEntries() const {
  if (dictionary_) {
    return &dictionary_->Entries();
  }
  return plan_.dictionary ? &declared_entries_ : nullptr;
}

size_t ValueTransform::DictionaryBytes() const {
  return dictionary_ ? dictionary_->Entries().ByteSize({0, dictionary_->Entries().length}) : 0;
}

}  // namespace lakeferry::lance
