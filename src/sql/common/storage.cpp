#include "sql/common/storage.hpp"

#include "duckdb/common/file_system.hpp"

#include "ducklake/autoload_turn.hpp"
#include "sql/common/buckets.hpp"
#include "sql/common/file_system_store.hpp"
#include "store/local_store.hpp"
#include "store/remote/remote_store.hpp"

namespace lakeferry::sql {
namespace {

bool HasWritableFileSystem(duckdb::FileSystem& files, const std::string& url) {
  const bool is_read_only = url.starts_with("http://") || url.starts_with("https://") || url.starts_with("hf://");
  // DuckDB takes a scheme that no file system claims for the name of a local folder.
  return !is_read_only && !files.CanonicalizePath(url).starts_with('/');
}

}  // namespace

std::shared_ptr<store::Store> OpenStore(duckdb::ClientContext& context, const std::string& folder) {
  if (auto remote = FindBucket(context, folder.ends_with('/') ? folder : folder + '/')) {
    return std::make_shared<store::RemoteStore>(std::move(remote->bucket), std::move(remote->path));
  }
  auto& files = duckdb::FileSystem::GetFileSystem(context);
  const std::string path = files.ExpandPath(folder);
  if (path.find("://") != std::string::npos) {
    if (!HasWritableFileSystem(files, path)) {
      Fail(ErrorKind::kNotSupported,
           "Cannot write to '{}': use a local folder, s3://, az://, abfss:// or a registered file system",
           store::UrlForMessage(folder));
    }
    return OpenFileSystemStore(files, path);
  }
  // Our own system calls bypass DuckDB's access settings. This call throws what those settings demand.
  files.DirectoryExists(path);
  return std::make_shared<store::LocalStore>(path);
}

std::unique_ptr<store::ObjectReader> OpenFile(duckdb::ClientContext& context, const std::string& path) {
  if (auto remote = FindBucket(context, path)) {
    return store::RemoteStore(std::move(remote->bucket), "").Open(remote->path);
  }
  const auto turn = ducklake::TakeAutoloadTurn(context, path);
  return OpenFileHandle(duckdb::FileSystem::GetFileSystem(context), path);
}

}  // namespace lakeferry::sql
