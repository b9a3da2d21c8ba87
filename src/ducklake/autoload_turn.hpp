// DuckDB loads httpfs when a thread first opens a URL. A second thread that opens one meanwhile finds the file system
// before its HTTP client, and crashes.
#pragma once

#include <mutex>
#include <string>

#include "duckdb/common/file_system.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/database.hpp"

namespace lakeferry::ducklake {

// Hold the result while opening `path`. It is a lock only as long as the extension for that path is not loaded.
[[nodiscard]] inline std::unique_lock<std::mutex> TakeAutoloadTurn(duckdb::ClientContext& context,
                                                                   const std::string& path) {
  static std::mutex mutex;
  std::string extension;
  if (!duckdb::FileSystem::IsRemoteFile(path, extension) || context.db->ExtensionIsLoaded(extension)) {
    return {};
  }
  std::unique_lock turn(mutex);
  if (context.db->ExtensionIsLoaded(extension)) {
    turn.unlock();
  }
  return turn;
}

}  // namespace lakeferry::ducklake
