#include "ducklake/autoload_turn.hpp"

#include "duckdb/common/file_system.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/database.hpp"

namespace lakeferry::ducklake {

std::unique_lock<std::mutex> TakeAutoloadTurn(duckdb::ClientContext& context, const std::string& path) {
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
