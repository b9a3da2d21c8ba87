// Estimates about a run of values, from a few thousand of them. The same input always gives the same estimate.
// All take at least one value.
#pragma once

#include "base/column.hpp"

namespace lakeferry::lance {

struct IntegerShape {
  double bits;          // Per value, when each packed block has its own width.
  double run_fraction;  // Runs of equal values, per value.
};

// How much some values repeat themselves.
class RepetitionSample {
 public:
  struct Estimate {
    double distinct;
    double entry_bytes;  // The mean size of the distinct values.
    double run_fraction;
  };

  explicit RepetitionSample(const Values& values);

  // For `population` values like those sampled.
  Estimate Among(double population) const;

 private:
  // Distinct values of the sample.
  struct Sightings {
    void Add(size_t value_bytes, uint32_t occurrences);
    double MeanBytes() const { return bytes / std::max(seen, 1.0); }
    double Distinct(double further_samples) const;

    double seen = 0;
    double bytes = 0;
    double once = 0;
    double twice = 0;
  };

  size_t count_;
  double run_fraction_;
  Sightings shorter_;
  Sightings longer_;
};

IntegerShape SampleIntegers(const Values& values);

// About 64 KiB from all over variable-width values, as whole values or pieces of at most `piece_bytes`.
Column SampleBytes(const Values& values, size_t piece_bytes);

}  // namespace lakeferry::lance
