// The step from a leaf's values to what a page stores: keys, compressed strings, wide decimals or vectors with nulls.
#pragma once

#include <optional>

#include "lance/encoding/dictionary.hpp"
#include "lance/encoding/value_plan.hpp"

namespace lakeferry::lance {

// One per page, since it holds the page's dictionary.
class ValueTransform {
 public:
  struct Scratch {
    ByteBuffer fixed;
    Buffer<uint32_t> keys;
    Buffer<uint32_t> entry_keys;
    Column plain{Column::Kind::kVariable};
    Column variable{Column::Kind::kVariable};
    FsstTable::Scratch fsst;
  };

  ValueTransform(const Field& field, const DataType& type, ValuePlan plan, const Column& leaf, Runtime& runtime);

  const ValuePlan& Plan() const { return plan_; }
  const DataType& Type() const { return type_; }

  // The bytes per transformed value, or 0 when they vary.
  size_t Width() const { return width_; }

  bool Accepts(const Column& leaf, Range rows) const;

  // The result points into `leaf` or `scratch`.
  Values Apply(const Column& leaf, Range rows, Scratch& scratch);

  // The encoding of transformed values stored one after the other, without the plan's compression.
  Proto Describe() const;

  // Null without a dictionary.
  const Column* DictionaryEntries() const;
  size_t DictionaryBytes() const;

 private:
  Values ToKeys(const Column& leaf, Range rows, Scratch& scratch);
  void TranslateKeys(const Column& keyed, Range rows, Scratch& scratch);
  Values ZipItemValidity(const Column& vectors, Range rows, ByteBuffer& out) const;

  const Field& field_;
  const DataType& type_;
  Runtime& runtime_;
  const ValuePlan plan_;
  size_t width_;
  std::optional<Dictionary> dictionary_;
  Column declared_entries_{Column::Kind::kVariable};
};

}  // namespace lakeferry::lance
