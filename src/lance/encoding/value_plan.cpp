#include "lance/encoding/value_plan.hpp"

#include <charconv>
#include <cmath>

#include "lance/encoding/kernels.hpp"
#include "lance/encoding/sampling.hpp"

namespace lakeferry::lance {
namespace {

using Shape = DataType::Shape;

// These four follow Lance's own writer, which its reader is tuned for.
constexpr size_t kFullZipValueBytes = 256;
constexpr size_t kZstdValueBytes = 32 * kKiB;
constexpr size_t kMinFsstBytes = 32 * kKiB;
constexpr size_t kMinDictionaryValues = 100;

constexpr size_t kKeyedSampleRows = 32 * 1024;
constexpr size_t kMaxDictionaryValueWidth = 16;
constexpr Compression kLongValueCompression{Compression::Codec::kZstd, 2};

// Fewer values are usually the whole input, and more just its start.
constexpr size_t kFewValues = 8192;

// Less text than this is through zstd before an FSST table would be trained.
constexpr size_t kMinTrainingBytes = 128 * kKiB;
constexpr Compression kLittleTextCompression{Compression::Codec::kZstd, 1};

struct Choice {
  Packing packing;
  double bytes_per_value;
};

// Each step up in decoding effort has to earn its place.
Choice CheapestPacking(size_t width, double bits, double run_fraction) {
  Choice best{Packing::kFlat, static_cast<double>(width)};
  const double runs = std::max(run_fraction, 1.0 / UINT8_MAX) * static_cast<double>(width + 1);
  for (const Choice other : {Choice{Packing::kBitpacked, bits / 8}, Choice{Packing::kRuns, runs}}) {
    if (other.bytes_per_value < 0.99 * best.bytes_per_value) {
      best = other;
    }
  }
  return best;
}

Choice PackIntegers(const Values& values) {
  const IntegerShape shape = SampleIntegers(values);
  return CheapestPacking(values.width, shape.bits, shape.run_fraction);
}

// A plan with a dictionary, if that clearly beats `rival_bytes` per value in a page of that many values.
std::optional<ValuePlan> PlanDictionary(const Values& values, const RepetitionSample& sample, double page_values,
                                        double rival_bytes) {
  const RepetitionSample::Estimate repetition = sample.Among(page_values);
  // A reader loads the whole dictionary for a single row, so it must spare most of the values and most of the bytes.
  const double offset_bytes = values.IsVariable() ? sizeof(uint32_t) : 0;
  const double raw_bytes = static_cast<double>(values.ByteSize()) / static_cast<double>(values.count) + offset_bytes;
  if (repetition.distinct > std::min(page_values / 2, double{kMaxDictionaryEntries}) ||
      repetition.distinct * (repetition.entry_bytes + offset_bytes) > page_values * raw_bytes / 2) {
    return std::nullopt;
  }
  const Choice keys =
      CheapestPacking(sizeof(uint32_t), std::ceil(std::log2(repetition.distinct)), repetition.run_fraction);
  const double entry_bytes = (values.IsVariable() ? 0.7 : 1) * repetition.entry_bytes + offset_bytes;
  if (keys.bytes_per_value + entry_bytes * repetition.distinct / page_values >= 0.9 * rival_bytes) {
    return std::nullopt;
  }
  return ValuePlan{.packing = keys.packing, .dictionary = true};
}

// Returns whether `plan` now has a dictionary.
bool TryDictionary(const Values& values, double rival_bytes, ValuePlan& plan) {
  if (values.count < kMinDictionaryValues) {
    return false;
  }
  // Large inputs arrive in parts, and a page spans several.
  const auto page_values = [](size_t count) { return static_cast<double>(count >= 32768 ? 2 * count : count); };
  const RepetitionSample sample(values);
  if (std::optional<ValuePlan> keyed = PlanDictionary(values, sample, page_values(values.count), rival_bytes)) {
    keyed->compression = plan.compression;
    const size_t expected_values = values.count < kFewValues ? values.count : kEnoughValuesToPlan;
    keyed->expected_entries =
        std::min(static_cast<size_t>(sample.Among(page_values(expected_values)).distinct), kMaxDictionaryEntries);
    plan = std::move(*keyed);
    return true;
  }
  plan.wants_more_values |= PlanDictionary(values, sample, page_values(kEnoughValuesToPlan), rival_bytes).has_value();
  return false;
}

double FsstRatio(const FsstTable& table, const Values& sample) {
  FsstTable::Scratch scratch;
  Column compressed(Column::Kind::kVariable);
  table.Compress(sample, scratch, compressed);
  return static_cast<double>(compressed.values.size()) / static_cast<double>(sample.ByteSize());
}

// Images and archives do not shrink, and trying costs as much as writing them.
bool IsCompressible(const Values& values) {
  const Column sample = SampleBytes(values, 4 * kKiB);
  ByteBuffer compressed;
  Compress(kLongValueCompression, sample.values.Bytes(), compressed);
  return compressed.size() < sample.values.size() / 100 * 97;
}

}  // namespace

EncodingHints EncodingHints::Of(const Field& field) {
  EncodingHints hints;
  const std::string_view codec = field.MetadataValue(kCompressionKey);
  hints.plain = codec == "none";
  if (codec == "zstd" || codec == "lz4") {
    hints.compression.codec = codec == "zstd" ? Compression::Codec::kZstd : Compression::Codec::kLz4;
    const std::string_view level = field.MetadataValue(kCompressionLevelKey);
    std::from_chars(level.data(), level.data() + level.size(), hints.compression.level);
  }
  const std::string_view structure = field.MetadataValue(kStructuralEncodingKey);
  if (structure == "fullzip" || structure == "miniblock") {
    hints.full_zip = structure == "fullzip";
  }
  return hints;
}

uint64_t ItemValidityOf(const Column& vectors, Range rows) {
  if (vectors.kind != Column::Kind::kArray) {
    return 0;
  }
  const Column& items = vectors.children.front();
  const Range item_rows = vectors.ChildRange(rows);
  return (items.HasNulls(item_rows) ? 1 : 0) | ItemValidityOf(items, item_rows) << 1;
}

Values PlainValues(const Column& leaf, Range rows, Column& scratch) {
  if (!leaf.IsKeyed()) {
    return leaf.ValuesOf(rows);
  }
  scratch.Clear();
  scratch.Append(leaf, rows);
  return scratch.AllValues();
}

ValuePlan ValuePlanner::Plan(const Column& leaf, Range rows, Limits limits) const {
  Column spelled_out(Column::Kind::kVariable);
  const Range sample{rows.begin, leaf.IsKeyed() ? std::min(rows.end, rows.begin + kKeyedSampleRows) : rows.end};
  const Values values = PlainValues(leaf, sample, spelled_out);
  switch (type_.shape) {
    case Shape::kBool:
      return {.full_zip = limits.needs_full_zip, .packing = Packing::kBits};
    case Shape::kDictionary:
      return {.full_zip = limits.needs_full_zip, .packing = Packing::kBitpacked, .dictionary = true};
    case Shape::kVariable:
      return PlanVariable(values, limits);
    default:
      const uint64_t item_validity = ItemValidityOf(leaf, rows);
      limits.needs_full_zip |= item_validity != 0;
      ValuePlan plan = PlanFixed(values, limits);
      plan.item_validity = item_validity;
      return plan;
  }
}

ValuePlan ValuePlanner::PlanFixed(const Values& values, Limits limits) const {
  if (limits.needs_full_zip || values.width > kMaxMiniBlockValueBytes ||
      hints_.full_zip.value_or(values.width >= kFullZipValueBytes)) {
    return {.full_zip = true};
  }
  ValuePlan plan{.compression = hints_.compression};
  if (hints_.plain || type_.shape == Shape::kVector) {
    return plan;
  }
  const size_t width = type_.width;
  const bool is_integer_sized = width <= sizeof(uint64_t) && std::has_single_bit(width);
  const Choice direct = is_integer_sized ? PackIntegers(values) : Choice{Packing::kFlat, static_cast<double>(width)};
  if ((width == sizeof(uint64_t) || width == kMaxDictionaryValueWidth) && !limits.avoid_dictionary &&
      TryDictionary(values, direct.bytes_per_value, plan)) {
    return plan;
  }
  plan.packing = direct.packing;
  if (hints_.compression && is_integer_sized && direct.packing != Packing::kRuns) {
    plan.packing = width >= sizeof(uint32_t) ? Packing::kByteStreams : Packing::kFlat;
  }
  return plan;
}

ValuePlan ValuePlanner::PlanVariable(const Values& values, Limits limits) const {
  const size_t longest = LongestValue(values);
  const double average = static_cast<double>(values.ByteSize()) / static_cast<double>(values.count);
  const auto offset_bytes = static_cast<double>(type_.offset_width);
  const bool is_automatic = !hints_.plain && !hints_.compression;
  const bool suits_fsst = is_automatic && type_.is_text && longest >= 5;
  const bool wants_fsst = suits_fsst && values.ByteSize() >= kMinFsstBytes;

  ValuePlan plan{
      .packing = Packing::kVariable, .compression = hints_.compression, .wants_more_values = suits_fsst && !wants_fsst};
  if (!hints_.plain && !limits.avoid_dictionary && !limits.needs_full_zip && !hints_.full_zip.value_or(false) &&
      TryDictionary(values, (wants_fsst ? 0.6 : 1.0) * average + offset_bytes, plan)) {
    return plan;
  }
  // A few long values among short ones are cheaper in chunks, which need no index entry per row.
  const bool mostly_long = longest >= kFullZipValueBytes && average >= kFullZipValueBytes / 2.0;
  plan.full_zip = limits.needs_full_zip || longest > kMaxMiniBlockValueBytes || hints_.full_zip.value_or(mostly_long);
  if (is_automatic && longest > kZstdValueBytes && (mostly_long || !type_.is_text)) {
    plan.compression = mostly_long && IsCompressible(values) ? kLongValueCompression : Compression{};
  } else if (wants_fsst && !plan.full_zip && values.count < kFewValues && values.ByteSize() < kMinTrainingBytes) {
    plan.compression = kLittleTextCompression;
  } else if (wants_fsst) {
    plan.fsst = TableFor(values);
  }
  return plan;
}

std::shared_ptr<const FsstTable> ValuePlanner::TableFor(const Values& strings) const {
  const Column sample = SampleBytes(strings, 256);
  std::unique_lock lock(mutex_);
  std::shared_ptr<const FsstTable> table = table_;
  const double known_ratio = table_ratio_;
  lock.unlock();

  double ratio = table ? FsstRatio(*table, sample.AllValues()) : 1;
  if (!table || ratio > 1.05 * known_ratio) {
    table = std::make_shared<FsstTable>(sample.AllValues());
    ratio = FsstRatio(*table, sample.AllValues());
    lock.lock();
    table_ = table;
    table_ratio_ = ratio;
  }
  return ratio < 0.97 ? table : nullptr;
}

}  // namespace lakeferry::lance
