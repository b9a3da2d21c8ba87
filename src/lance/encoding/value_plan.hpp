// How the values of one page are encoded, and the choice of that from a sample of them.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "lance/encoding/compression.hpp"
#include "lance/encoding/fsst.hpp"
#include "lance/schema.hpp"

namespace lakeferry::lance {

// Longer values go to full-zip pages, so that two always fit a chunk.
inline constexpr size_t kMaxMiniBlockValueBytes = 4 * kKiB;
inline constexpr size_t kMaxDictionaryEntries = 100'000;
inline constexpr size_t kMaxDictionaryBytes = 4 * kMiB;
// More values than these do not change a plan.
inline constexpr size_t kEnoughValuesToPlan = 120 * 1024;

// What a field's metadata asks for.
struct EncodingHints {
  // Settings that we do not know leave the choice to us.
  static EncodingHints Of(const Field& field);

  bool plain = false;  // Compression "none".
  Compression compression;
  std::optional<bool> full_zip;
};

// The layout of values within a mini-block chunk.
enum class Packing { kFlat, kBits, kBitpacked, kRuns, kByteStreams, kVariable };

struct ValuePlan {
  bool full_zip = false;
  Packing packing = Packing::kFlat;
  bool dictionary = false;  // The chunks then hold keys.
  size_t expected_entries = 0;
  std::shared_ptr<const FsstTable> fsst;
  Compression compression;         // Of each chunk, or in full-zip of each value.
  uint64_t item_validity = 0;      // Bit n: the items n + 1 levels inside a vector have nulls.
  bool wants_more_values = false;  // More of the same would get a better plan.
};

uint64_t ItemValidityOf(const Column& vectors, Range rows);

// The values of any leaf. Those of a keyed one are written to `scratch`.
Values PlainValues(const Column& leaf, Range rows, Column& scratch);

// Plans the pages of one leaf. Safe from any thread.
class ValuePlanner {
 public:
  struct Limits {
    bool needs_full_zip = false;
    bool avoid_dictionary = false;
  };

  ValuePlanner(DataType type, EncodingHints hints) : type_(std::move(type)), hints_(hints) {}

  // `rows` is not empty.
  ValuePlan Plan(const Column& leaf, Range rows, Limits limits) const;

 private:
  ValuePlan PlanFixed(const Values& values, Limits limits) const;
  ValuePlan PlanVariable(const Values& values, Limits limits) const;
  std::shared_ptr<const FsstTable> TableFor(const Values& strings) const;

  const DataType type_;
  const EncodingHints hints_;

  // Training takes as long as compressing a megabyte or two, so pages share a table for as long as it fits.
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const FsstTable> table_;
  mutable double table_ratio_ = 1;
};

}  // namespace lakeferry::lance
