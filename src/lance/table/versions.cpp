#include "lance/table/versions.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace lakeferry::lance {
namespace {

constexpr std::string_view kFolder = "_versions";
constexpr std::string_view kHintName = "latest_version_hint.json";
constexpr std::string_view kSuffix = ".manifest";

// The newer names are 2^64 - 1 - version in 20 digits, so that the latest sorts first. The older ones are the version.
constexpr size_t kCountdownDigits = 20;

// Enough to show that a server lists in order, and to get past temporary files.
constexpr size_t kNewestNames = 32;

}  // namespace

Versions Versions::All(store::Store& store) {
  return {store, store.ListNames(kFolder)};
}

Versions Versions::Newest(store::Store& store) {
  const std::vector<std::string> names = store.ListFirstNames(kFolder, kNewestNames);
  Versions first(store, names);
  return names.size() != kNewestNames || (first.counts_down_ && first.Latest() > 0) ? first : All(store);
}

Versions::Versions(store::Store& store, const std::vector<std::string>& names) : store_(&store) {
  for (const std::string& name : names) {
    has_hint_ |= name == kHintName;
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    if (error != std::errc() || end != kSuffix) {
      continue;
    }
    const bool counts_down = name.size() == kCountdownDigits + kSuffix.size();
    if (!numbers_.empty() && counts_down != counts_down_) {
      Fail(ErrorKind::kCorrupt,
           "'{}' mixes Lance's two ways to name manifests; finish the migration with "
           "migrate_manifest_paths_v2 first",
           store.Locate(kFolder));
    }
    counts_down_ = counts_down;
    numbers_.push_back(counts_down ? UINT64_MAX - number : number);
  }
  std::ranges::sort(numbers_);
}

std::string Versions::KeyOf(uint64_t version) const {
  return counts_down_ ? fmt::format("{}/{:020}{}", kFolder, UINT64_MAX - version, kSuffix)
                      : fmt::format("{}/{}{}", kFolder, version, kSuffix);
}

std::unique_ptr<const Manifest> Versions::Read(uint64_t version) const {
  std::string file = store_->Read(KeyOf(version));
  try {
    auto manifest = std::make_unique<const Manifest>(std::move(file));
    if (manifest->Version() != version) {
      Fail(ErrorKind::kCorrupt, "it calls itself version {}", manifest->Version());
    }
    return manifest;
  } catch (const Error& error) {
    Fail(error.Kind(), "The manifest '{}' is damaged: {}. Restore it from a backup, or write to a new path",
         store_->Locate(KeyOf(version)), error.what());
  }
}

std::unique_ptr<const Manifest> Versions::Find(uint64_t version) const {
  try {
    return Read(version);
  } catch (const Error& error) {
    if (error.Kind() != ErrorKind::kNotFound) {
      throw;
    }
    return nullptr;
  }
}

void Versions::UpdateHint(uint64_t version) const {
  // The commit stands, and a hint may be stale.
  if (has_hint_) {
    IgnoringFailure(
        [&] { store_->Replace(store::JoinKeys(kFolder, kHintName), fmt::format(R"({{"version":{}}})", version)); });
  }
}

}  // namespace lakeferry::lance
