// DuckDB loads httpfs when a thread first opens a URL. A second thread that opens one meanwhile finds the file system
// before its HTTP client, and crashes.
#pragma once

#include <mutex>
#include <string>

namespace duckdb {
class ClientContext;
}

namespace lakeferry::ducklake {

// Hold the result while opening `path`. It is a lock only as long as the extension for that path is not loaded.
[[nodiscard]] std::unique_lock<std::mutex> TakeAutoloadTurn(duckdb::ClientContext& context, const std::string& path);

}  // namespace lakeferry::ducklake
