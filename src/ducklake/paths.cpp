#include "ducklake/paths.hpp"

#include <xxhash.h>

#include <filesystem>

namespace lakeferry::ducklake {
namespace {

namespace fs = std::filesystem;

struct Identity {
  std::string name;
  std::string_view account;  // Azure only, and empty when the URL leaves it to the secret.

  bool MayShareAccount(const Identity& other) const {
    return account.empty() || other.account.empty() || account == other.account;
  }
};

// Takes container/path, account.host/container/path or container@account.host/path.
Identity IdentifyAzure(std::string_view location) {
  const std::string_view authority = location.substr(0, location.find('/'));
  const std::string_view rest = location.substr(authority.size());
  const size_t dot = authority.find('.');
  if (dot == std::string_view::npos) {
    return {"az://" + std::string(location), {}};
  }
  const size_t at = authority.find('@');
  if (at == std::string_view::npos) {
    return {"az:/" + std::string(rest), authority.substr(0, dot)};
  }
  return {"az://" + std::string(authority.substr(0, at)).append(rest), authority.substr(at + 1, dot - at - 1)};
}

Identity Identify(std::string_view path) {
  if (IsUrl(path)) {
    const std::string_view scheme = path.substr(0, path.find(kSchemeEnd));
    const std::string_view location = path.substr(scheme.size() + kSchemeEnd.size());
    if (scheme == "s3a" || scheme == "s3n") {
      return {"s3://" + std::string(location), {}};
    }
    if (scheme == "gcs") {
      return {"gs://" + std::string(location), {}};
    }
    if (scheme == "az" || scheme == "azure" || scheme == "abfs" || scheme == "abfss") {
      return IdentifyAzure(location);
    }
  }
  return {std::string(path), {}};
}

}  // namespace

bool IsUrl(std::string_view path) {
  const size_t end = path.find(kSchemeEnd);
  return end != std::string_view::npos && end < path.find('/');
}

std::string FolderResolver::Resolve(std::string_view path) {
  if (IsUrl(path)) {
    return std::string(path);
  }
  const std::string_view name = BaseName(path);
  const std::string_view folder = path.substr(0, path.size() - name.size());
  const std::scoped_lock lock(mutex_);
  auto known = resolved_.find(folder);
  if (known == resolved_.end()) {
    const fs::path absolute = fs::absolute(folder.empty() ? "." : folder);
    std::error_code unreadable;
    const fs::path canonical = fs::weakly_canonical(absolute, unreadable);
    known = resolved_.emplace(folder, (unreadable ? absolute : canonical) / "").first;
  }
  return known->second + std::string(name);
}

bool SameFile(std::string_view left, std::string_view right) {
  const Identity first = Identify(left);
  const Identity second = Identify(right);
  return first.name == second.name && first.MayShareAccount(second);
}

int64_t PathHash(std::string_view path) {
  const std::string name = Identify(path).name;
  return static_cast<int64_t>(XXH3_64bits(name.data(), name.size()) >> 1);
}

std::optional<std::string> PathUnder(std::string_view folder, std::string_view path) {
  const Identity outer = Identify(folder);
  const Identity inner = Identify(path);
  if (!inner.name.starts_with(outer.name) || !outer.MayShareAccount(inner)) {
    return std::nullopt;
  }
  return inner.name.substr(outer.name.size());
}

}  // namespace lakeferry::ducklake
