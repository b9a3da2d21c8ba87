#include "ducklake/register/inputs.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "duckdb/common/file_system.hpp"
#include "duckdb/common/hive_partitioning.hpp"
#include "duckdb/main/config.hpp"

#include "ducklake/autoload_turn.hpp"
#include "ducklake/parquet_footer.hpp"
#include "ducklake/paths.hpp"
#include "ducklake/sql_text.hpp"

namespace lakeferry::ducklake::registration {
namespace {

namespace fs = std::filesystem;

constexpr auto kParquetEndings = std::to_array<std::string_view>({".parquet", ".parq", ".pq"});
constexpr auto kLeftoverEndings = std::to_array<std::string_view>({".tmp", ".bak", ".part", ".inprogress", "~"});

bool EndsWithAny(std::string_view name, std::span<const std::string_view> endings) {
  const std::string lower = duckdb::StringUtil::Lower(std::string(name));
  return std::ranges::any_of(endings, [&](std::string_view ending) { return lower.ends_with(ending); });
}

// Hive and Spark keep markers, checksums and unfinished work under such names.
bool IsHidden(std::string_view name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

bool HasQuery(std::string_view url) {
  const size_t query = url.find('?');
  return query != std::string_view::npos && url.find('=', query) < url.find('/', query);
}

class Finder {
 public:
  Finder(const Host& host, const Options& options, const std::string& data_path, Problems& problems)
      : context_(host.context),
        runtime_(host.runtime),
        files_(duckdb::FileSystem::GetFileSystem(host.context)),
        options_(options),
        problems_(problems),
        data_folder_(folders_.Resolve(files_.ExpandPath(data_path))) {}

  std::vector<SourceFile> Find(const std::string& input) {
    const std::string path = files_.ExpandPath(input);
    if (IsUrl(path) && HasQuery(path)) {
      problems_.Add(path.substr(0, path.find('?')),
                    "The URL has parameters, which the catalog would show to everyone. Move them to CREATE SECRET.");
      return {};
    }
    std::vector<SourceFile> found = IsUrl(path) ? FindRemote(path) : FindLocal(path);
    if (found.empty()) {
      problems_.Add(input, "No Parquet file was found here.");
    }
    return found;
  }

 private:
  std::vector<SourceFile> FindLocal(const std::string& path) {
    auto& config = duckdb::DBConfig::GetConfig(context_);
    // Where DuckDB's settings forbid a look, its own glob says so.
    if (config.CanAccessFile(path, duckdb::FileType::FILE_TYPE_REGULAR) ||
        config.CanAccessFile(path, duckdb::FileType::FILE_TYPE_DIR)) {
      std::error_code missing;
      const fs::file_status status = fs::symlink_status(path, missing);
      if (fs::is_regular_file(status)) {
        return {Describe(path, folders_.Resolve(path))};
      }
      if (fs::is_directory(path, missing)) {
        return FindInFolder(path);
      }
      if (fs::is_regular_file(path, missing)) {
        return {DescribeMatch(path)};
      }
    }
    return FindByGlob(path);
  }

  std::vector<SourceFile> FindRemote(const std::string& url) {
    const auto turn = TakeAutoloadTurn(context_, url);
    if (duckdb::FileSystem::HasGlob(url)) {
      return FindByGlob(url);
    }
    if (!url.ends_with('/') && (EndsWithAny(url, kParquetEndings) || files_.FileExists(url))) {
      return {Describe(url, url)};
    }
    return FindInFolder(url);
  }

  std::vector<SourceFile> FindByGlob(const std::string& pattern) {
    std::vector<SourceFile> found = Glob(pattern);
    std::erase_if(found, [](const SourceFile& file) {
      return IsHidden(BaseName(file.name)) && !EndsWithAny(file.name, kParquetEndings);
    });
    return found;
  }

  std::vector<SourceFile> FindInFolder(const std::string& path) {
    const std::string folder = path.ends_with('/') ? path : path + '/';
    std::vector<SourceFile> found;
    for (SourceFile& file : Glob(EscapeGlob(folder) + (IsUrl(folder) ? "**" : "**/*"))) {
      const std::string inside = '/' + file.name.substr(std::min(folder.size(), file.name.size()));
      if (inside.find("/_delta_log/") != std::string::npos && !PathUnder(data_folder_, file.Path())) {
        problems_.Add(path,
                      "The folder holds a Delta table, whose files may hold deleted rows. Name the files to register.");
      }
      if (std::ranges::none_of(duckdb::StringUtil::Split(inside, '/'), IsHidden) && !inside.ends_with('/') &&
          !EndsWithAny(inside, kLeftoverEndings)) {
        found.push_back(std::move(file));
      }
    }
    std::vector<char> is_parquet(found.size());
    runtime_.ParallelFor(found.size(), [&](size_t index) { is_parquet[index] = IsParquet(found[index]) ? 1 : 0; });
    std::vector<SourceFile> kept;
    for (size_t index = 0; index < found.size(); ++index) {
      if (is_parquet[index] != 0) {
        kept.push_back(std::move(found[index]));
      }
    }
    return kept;
  }

  // Hive and Trino give their files no extension.
  bool IsParquet(const SourceFile& file) {
    if (EndsWithAny(file.name, kParquetEndings)) {
      return true;
    }
    const auto handle = files_.OpenFile(file.location, kReadInPlace);
    std::string start(kParquetMagic.size(), '\0');
    if (handle->GetFileSize() >= start.size()) {
      handle->Read(start.data(), start.size(), 0);
    }
    return start == kParquetMagic;
  }

  std::vector<SourceFile> Glob(const std::string& pattern) {
    std::vector<SourceFile> found;
    for (const duckdb::OpenFileInfo& match : files_.GlobFiles(pattern, duckdb::FileGlobOptions::ALLOW_EMPTY)) {
      if (!duckdb::Value::StringIsValid(match.path)) {
        problems_.Add(pattern, "A file name here is not UTF-8, so the catalog cannot hold it. Rename the file.");
        continue;
      }
      SourceFile file = DescribeMatch(match);
      if (!BaseName(file.Path()).starts_with("ducklake-") || !PathUnder(data_folder_, file.Path())) {
        found.push_back(std::move(file));
      }
    }
    std::ranges::sort(found, {}, &SourceFile::name);
    return found;
  }

  SourceFile DescribeMatch(const duckdb::OpenFileInfo& match) {
    if (IsUrl(match.path)) {
      return Describe(match.path, match);
    }
    std::error_code dangling;
    const std::string target = fs::is_symlink(match.path, dangling) ? fs::canonical(match.path, dangling) : "";
    return Describe(match.path, target.empty() ? folders_.Resolve(match.path) : target);
  }

  SourceFile Describe(const std::string& name, duckdb::OpenFileInfo location) const {
    SourceFile file{.name = name, .location = std::move(location)};
    if (options_.hive_partitioning && name.find('=') != std::string::npos) {
      file.hive_folders =
          duckdb::HivePartitioning::Parse(IsUrl(name) ? name : fs::path(name).lexically_normal().native());
    }
    return file;
  }

  duckdb::ClientContext& context_;
  Runtime& runtime_;
  duckdb::FileSystem& files_;
  const Options& options_;
  Problems& problems_;
  FolderResolver folders_;
  const std::string data_folder_;
};

}  // namespace

std::vector<SourceFile> FindFiles(const Host& host, const Request& request, const std::string& data_path,
                                  Problems& problems) {
  Finder finder(host, request.options, data_path, problems);
  std::vector<std::vector<SourceFile>> found(request.inputs.size());
  host.runtime.ParallelFor(found.size(), [&](size_t input) { found[input] = finder.Find(request.inputs[input]); });
  std::vector<SourceFile> files;
  files.reserve(found.size());
  for (std::vector<SourceFile>& some : found) {
    std::ranges::move(some, std::back_inserter(files));
  }
  return files;
}

}  // namespace lakeferry::ducklake::registration
