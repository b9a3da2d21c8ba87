#include "sql/delta_export/table_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "ducklake/paths.hpp"
#include "ducklake/tables.hpp"
#include "sql/common/storage.hpp"

namespace lakeferry::sql::delta_export {
namespace {

using ducklake::IsUrl;
using ducklake::kSchemeEnd;

// Unlike a general URL encoder this keeps '=', as every Delta writer does in the names of Hive folders.
constexpr auto kIsPlain = [] {
  std::array<bool, 256> is_plain{};
  for (const unsigned char byte :
       std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-./=_")) {
    is_plain[byte] = true;
  }
  return is_plain;
}();

bool IsPlainRelativePath(std::string_view path) {
  bool is_plain = !path.starts_with('/');
#pragma GCC unroll 8
  for (const unsigned char byte : path) {
    is_plain &= kIsPlain[byte];
  }
  return is_plain && path.find("./") == std::string_view::npos;
}

std::string EncodePath(std::string_view path) {
  std::string encoded;
  for (const char byte : path) {
    const auto code = static_cast<unsigned char>(byte);
    if (kIsPlain[code]) {
      encoded += byte;
    } else {
      encoded += fmt::format("%{:02X}", code);
    }
  }
  return encoded;
}

std::string RootOf(const store::Store& store) {
  const std::string folder = store.Locate("");
  return folder.ends_with('/') ? folder : folder + '/';
}

std::string Normalized(const std::string& location) {
  const bool is_normal =
      location.starts_with('/') && location.find("./") == std::string::npos && location.find("//") == std::string::npos;
  return is_normal || IsUrl(location) ? location : std::filesystem::absolute(location).lexically_normal().string();
}

}  // namespace

TableFolder::TableFolder(duckdb::ClientContext& context, const std::string& log_folder, const std::string& lake_folder)
    : store_(OpenStore(context, log_folder)),
      root_(RootOf(*store_)),
      lake_root_(log_folder == lake_folder ? root_ : RootOf(*OpenStore(context, lake_folder))),
      normal_root_(Normalized(root_)),
      is_lake_folder_(root_ == lake_root_) {}

std::string TableFolder::Locate(std::string_view path, bool is_relative) const {
  return ducklake::ResolvePath(lake_root_, path, is_relative);
}

SharedText TableFolder::ToLogPath(const SharedText& path, bool is_relative) const {
  if (is_relative && is_lake_folder_ && IsPlainRelativePath(path)) {
    return path;
  }
  return SharedText(ToUri(Normalized(Locate(path, is_relative))));
}

std::string TableFolder::ToUri(const std::string& location) const {
  if (location.starts_with(normal_root_)) {
    return EncodePath(location.substr(normal_root_.size()));
  }
  if (IsUrl(location)) {
    const size_t path_start =
        std::min(location.find('/', location.find(kSchemeEnd) + kSchemeEnd.size()), location.size());
    return location.substr(0, path_start) + EncodePath(location.substr(path_start));
  }
  // DuckDB's delta extension takes a local file only without a scheme.
  return fmt::format("{}{}", IsUrl(root_) ? "file://" : "", EncodePath(location));
}

bool TableFolder::IsAbsolute(std::string_view log_path) {
  return log_path.starts_with('/') || IsUrl(log_path);
}

}  // namespace lakeferry::sql::delta_export
