#include "sql/read_warc/paths.hpp"

#include "duckdb/common/file_system.hpp"
#include "duckdb/common/types/value.hpp"

#include "sql/common/query_runtime.hpp"
#include "sql/common/storage.hpp"
#include "store/url.hpp"
#include "warc/lines.hpp"

namespace lakeferry::sql::read_warc {
namespace {

using duckdb::FileSystem;

bool IsWebUrl(std::string_view path) {
  return path.starts_with("http://") || path.starts_with("https://");
}

bool HasExtension(std::string_view path, std::initializer_list<std::string_view> extensions) {
  for (const std::string_view compression : {".gz", ".zst"}) {
    path.remove_suffix(path.ends_with(compression) ? compression.size() : 0);
  }
  return std::ranges::any_of(extensions, [&](std::string_view extension) { return path.ends_with(extension); });
}

std::vector<std::string> Glob(FileSystem& files, const std::string& pattern) {
  std::vector<std::string> paths;
  for (const auto& file : files.GlobFiles(pattern, duckdb::FileGlobOptions::ALLOW_EMPTY)) {
    paths.push_back(file.path);
  }
  std::ranges::sort(paths);
  return paths;
}

// Common Crawl's entries start at the root of its bucket. Any other entry is relative to the list.
std::vector<std::string> ReadPathList(duckdb::ClientContext& context, const std::string& list) {
  constexpr std::string_view kCrawlFolder = "crawl-data/";
  const std::string folder = list.find('/') == std::string::npos ? "./" : list.substr(0, list.rfind('/') + 1);
  const std::string root = folder.substr(0, folder.rfind(kCrawlFolder));
  std::vector<std::string> paths;
  warc::ForEachLine(OpenSource(context, list), std::make_shared<QueryRuntime>(context),
                    [&](std::string_view line, size_t number) {
                      if (!duckdb::Value::StringIsValid(line.data(), line.size()) ||
                          ("/" + std::string(line)).find("/../") != std::string::npos) {
                        Fail(ErrorKind::kInvalidInput, "Line {} of '{}' is no path below that list", number, list);
                      }
                      paths.push_back((line.starts_with(kCrawlFolder) ? root : folder) + std::string(line));
                    });
  return paths;
}

std::vector<std::string> ExpandPath(duckdb::ClientContext& context, const std::string& path) {
  FileSystem& files = FileSystem::GetFileSystem(context);
  if (HasExtension(path, {".paths"})) {
    return ReadPathList(context, path);
  }
  if (!IsWebUrl(path) && (path.ends_with('/') || (!FileSystem::IsRemoteFile(path) && files.DirectoryExists(path)))) {
    std::vector<std::string> paths = Glob(files, path + (path.ends_with('/') ? "**" : "/**"));
    std::erase_if(paths, [](const std::string& file) { return !HasExtension(file, {".warc", ".wet", ".wat"}); });
    return paths;
  }
  return IsWebUrl(path) ? std::vector{path} : Glob(files, path);
}

}  // namespace

std::vector<std::string> ExpandPaths(duckdb::ClientContext& context, const duckdb::Value& argument) {
  const bool is_list = argument.type().id() == duckdb::LogicalTypeId::LIST && !argument.IsNull();
  std::vector<std::string> paths;
  for (const duckdb::Value& path :
       is_list ? duckdb::ListValue::GetChildren(argument) : duckdb::vector<duckdb::Value>{argument}) {
    if (path.IsNull()) {
      Fail(ErrorKind::kInvalidInput, "read_warc needs a path, not NULL");
    }
    const std::vector<std::string> found = ExpandPath(context, path.ToString());
    if (found.empty()) {
      Fail(ErrorKind::kNotFound, "No files found that match '{}'", path.ToString());
    }
    paths.insert(paths.end(), found.begin(), found.end());
  }
  if (paths.empty()) {
    Fail(ErrorKind::kInvalidInput, "read_warc needs at least one path");
  }
  return paths;
}

warc::Source OpenSource(duckdb::ClientContext& context, const std::string& path) {
  const bool is_remote = FileSystem::IsRemoteFile(path);
  // A pipe has no size, and would pass for an empty archive.
  if (!is_remote && FileSystem::GetFileSystem(context).IsPipe(path)) {
    Fail(ErrorKind::kNotSupported, "Cannot read '{}': it is a pipe; save it to a file first", path);
  }
  return {PublicName(path), OpenFile(context, path), is_remote};
}

std::string PublicName(const std::string& path) {
  return FileSystem::IsRemoteFile(path) ? store::UrlForMessage(path) : path;
}

}  // namespace lakeferry::sql::read_warc
