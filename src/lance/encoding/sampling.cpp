#include "lance/encoding/sampling.hpp"

#include <cmath>

#include "lance/encoding/dictionary.hpp"
#include "lance/encoding/kernels.hpp"

namespace lakeferry::lance {
namespace {

// One position from each of `count` equal parts of [0, size). The jitter keeps periodic data from fooling us.
size_t SamplePosition(size_t index, size_t count, size_t size) {
  const size_t begin = index * size / count;
  const size_t length = (index + 1) * size / count - begin;
  uint64_t jitter = (index + 1) * 0x9e3779b97f4a7c15;
  jitter = (jitter ^ jitter >> 32) * 0xd6e8feb86659fd93;
  return begin + ((jitter >> 32) * length >> 32);
}

double Fraction(size_t part, size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

size_t SampleSize(const Values& values) {
  const size_t affordable = 256 * kKiB * values.count / (values.ByteSize() + 1);
  return std::min({std::max<size_t>(values.count / 4, 256), std::clamp<size_t>(affordable, 64, 4096), values.count});
}

}  // namespace

IntegerShape SampleIntegers(const Values& values) {
  const size_t blocks = CeilDiv(values.count, kPackedBlockValues);
  const size_t sampled_blocks = std::min<size_t>(blocks, 8);
  size_t bits = 0;
  size_t runs = 0;
  size_t sampled = 0;
  for (size_t index = 0; index < sampled_blocks; ++index) {
    const size_t first = SamplePosition(index, sampled_blocks, std::max<size_t>(blocks - 1, sampled_blocks));
    const size_t start = first * kPackedBlockValues;
    const Values block = values.Slice(start, std::min(kPackedBlockValues, values.count - start));
    bits += RequiredBits(block) * kPackedBlockValues;
    runs += CountRuns(block);
    sampled += block.count;
  }
  return {Fraction(bits, sampled), Fraction(runs, sampled)};
}

void RepetitionSample::Sightings::Add(size_t value_bytes, uint32_t occurrences) {
  ++seen;
  bytes += static_cast<double>(value_bytes);
  once += occurrences == 1 ? 1 : 0;
  twice += occurrences == 2 ? 1 : 0;
}

// Chao's estimate of the values that exist but were not seen, then how many of them more samples would draw. A pair or
// two may be chance, so their number is taken at its low end.
double RepetitionSample::Sightings::Distinct(double further_samples) const {
  const double unseen = (once * once + 1e-9) / (2 * (twice - std::sqrt(twice)) + 1e-9);
  return seen - unseen * std::expm1(-further_samples * once / unseen);
}

RepetitionSample::RepetitionSample(const Values& values) : count_(SampleSize(values)) {
  Column sample(values.IsVariable() ? Column::Kind::kVariable : Column::Kind::kFixed, values.width);
  size_t changes = 0;
  for (size_t index = 0; index < count_; ++index) {
    const size_t position = SamplePosition(index, count_, values.count);
    sample.AppendValue(values[position]);
    changes += position == 0 || values[position] != values[position - 1] ? 1 : 0;
  }
  run_fraction_ = Fraction(changes, count_);

  Dictionary dictionary(values.width, count_ / 4);
  Buffer<uint32_t> keys(count_);
  dictionary.Encode(sample.AllValues(), keys.data());
  std::vector<uint32_t> occurrences(dictionary.Entries().length);
  for (const uint32_t key : keys) {
    ++occurrences[key];
  }

  // The common values of a column are often short and the rare ones long, and one estimate for both would miss many.
  const Values entries = dictionary.Entries().AllValues();
  for (size_t key = 0; key < entries.count; ++key) {
    const size_t bytes = entries[key].size();
    (bytes * count_ <= sample.values.size() ? shorter_ : longer_).Add(bytes, occurrences[key]);
  }
}

RepetitionSample::Estimate RepetitionSample::Among(double population) const {
  const double further_samples = population / static_cast<double>(count_) - 1;
  const double short_values = shorter_.Distinct(further_samples);
  const double long_values = longer_.Distinct(further_samples);
  const double entry_bytes =
      (short_values * shorter_.MeanBytes() + long_values * longer_.MeanBytes()) / (short_values + long_values);
  const double distinct = std::min(short_values + long_values, run_fraction_ * population);
  return {std::max(shorter_.seen + longer_.seen, distinct), entry_bytes, run_fraction_};
}

Column SampleBytes(const Values& values, size_t piece_bytes) {
  const size_t size = values.ByteSize();
  const size_t typical_piece = std::clamp<size_t>(size / values.count, 16, piece_bytes);
  const size_t count = CeilDiv(std::min(size, 64 * kKiB), typical_piece);
  Column sample(Column::Kind::kVariable);
  for (size_t index = 0; index < count; ++index) {
    const size_t position = values.offsets[0] + SamplePosition(index, count, size);
    const size_t row = std::upper_bound(values.offsets, values.offsets + values.count, position) - values.offsets - 1;
    const size_t start = (position - values.offsets[row]) / piece_bytes * piece_bytes;
    sample.AppendValue(values[row].substr(start, piece_bytes));
  }
  return sample;
}

}  // namespace lakeferry::lance
