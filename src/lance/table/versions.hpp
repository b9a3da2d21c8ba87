// The manifests of a dataset, in its `_versions` folder.
#pragma once

#include "lance/table/manifest.hpp"
#include "store/store.hpp"

namespace lakeferry::lance {

// The hint file is never trusted: old versions can be cleaned away on both sides of it.
class Versions {
 public:
  static Versions All(store::Store& store);

  // May leave out older versions, which makes it one small request on a bucket of any size.
  static Versions Newest(store::Store& store);

  // For a folder whose content is known.
  Versions(store::Store& store, const std::vector<std::string>& names);

  // Ascending; empty when there is no dataset.
  const std::vector<uint64_t>& Numbers() const { return numbers_; }
  uint64_t Latest() const { return numbers_.empty() ? 0 : numbers_.back(); }

  // In the naming scheme that the dataset already uses.
  std::string KeyOf(uint64_t version) const;

  // Fails with kNotFound or kCorrupt.
  std::unique_ptr<const Manifest> Read(uint64_t version) const;

  // Null for a version that has been cleaned away. It need not be one of Numbers().
  std::unique_ptr<const Manifest> Find(uint64_t version) const;

  // Keeps the hint file fresh for the readers that use it, if the dataset has one. Never fails.
  void UpdateHint(uint64_t version) const;

 private:
  store::Store* store_;
  std::vector<uint64_t> numbers_;
  bool counts_down_ = true;
  bool has_hint_ = false;
};

}  // namespace lakeferry::lance
