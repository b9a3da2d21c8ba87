// The storage seam. A Store is one folder, on a disk or in a bucket; keys are relative to it and use '/'.
// Every call of every class here is safe from any thread, and failures are lakeferry::Error.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lakeferry::store {

struct Entry {
  std::string key;
  uint64_t size = 0;
  std::chrono::system_clock::time_point modified;
  bool is_folder = false;
};

class ObjectReader {
 public:
  virtual ~ObjectReader() = default;

  virtual uint64_t Size() const = 0;

  // Fills all of `target` or fails.
  virtual void ReadAt(uint64_t offset, std::span<char> target) = 0;

 protected:
  void CheckRange(uint64_t offset, size_t size, std::string_view location) const;
};

// Streams a new object. Destroying a writer before Finish removes whatever it wrote.
class ObjectWriter {
 public:
  virtual ~ObjectWriter() = default;

  // Adds `parts` as one contiguous range and returns its offset. Concurrent calls get adjacent ranges in some order.
  virtual uint64_t Append(std::span<const std::string_view> parts) = 0;

  uint64_t Append(std::string_view bytes) { return Append(std::span(&bytes, 1)); }

  // Completes the object and returns its size. No Append may be running.
  virtual uint64_t Finish() = 0;
};

// The parts of an object that a killed writer never finished. A bucket bills for them, yet lists them nowhere else.
struct UnfinishedUpload {
  std::string key;
  std::string id;
  std::chrono::system_clock::time_point started;
};

struct NewLink {
  std::string_view key;
  std::string_view target;
};

enum class PutOutcome { kCreated, kAlreadyExists };
enum class Depth { kChildren, kRecursive };

class Store {
 public:
  virtual ~Store() = default;

  // The full path or URL of a key, for messages and for DuckDB's own readers. The empty key is the folder itself.
  virtual std::string Locate(std::string_view key) const = 0;

  // Whether each call waits for a server, so that it pays to make fewer, or several at once.
  virtual bool IsRemote() const { return false; }

  virtual std::optional<Entry> Stat(std::string_view key) = 0;

  // What lies under a folder, in no order; nothing if it is missing. Only kChildren reports folders.
  virtual std::vector<Entry> List(std::string_view folder, Depth depth) = 0;

  // The names of a folder's children, which a disk gives far faster than their sizes.
  virtual std::vector<std::string> ListNames(std::string_view folder);

  // Either exactly the `count` of them that sort first, or all.
  virtual std::vector<std::string> ListFirstNames(std::string_view folder, size_t /*count*/) {
    return ListNames(folder);
  }

  // Both fail with kNotFound.
  virtual std::unique_ptr<ObjectReader> Open(std::string_view key) = 0;
  virtual std::string Read(std::string_view key);

  // For a name that no one else uses: readers may see the object before it is finished. Makes missing folders.
  virtual std::unique_ptr<ObjectWriter> Create(std::string_view key) = 0;

  // Creates and finishes an object in one call.
  void Write(std::string_view key, std::string_view content);

  // The commit primitive. The object appears whole or not at all and never replaces another. Every object finished
  // through this store is durable before it appears, and it is durable itself on return. kOutcomeUnknown means that it
  // may exist; after any other error it does not. A remote store that finds the same bytes under the key takes them for
  // its own, whose reply was lost, and says kCreated: so make each commit's content unique.
  virtual PutOutcome PutIfAbsent(std::string_view key, std::string_view content) = 0;

  // False where PutIfAbsent may replace a rival's object: on a file system without such a call, or a server that
  // ignores the condition. The first call may test the server with a write, so make it only when about to commit.
  virtual bool PutsAreConditional() { return true; }

  // Replaces an object in one step, without a promise of durability. For hints, never for commits.
  virtual void Replace(std::string_view key, std::string_view content) = 0;

  // A missing object is no error.
  virtual void Delete(std::string_view key) = 0;

  // Removes the folders that this store made and that are empty, after a failed write has deleted its objects.
  virtual void RemoveUnusedFolders() {}

  virtual std::vector<UnfinishedUpload> ListUnfinishedUploads() { return {}; }
  virtual void AbortUpload(const UnfinishedUpload& /*upload*/) {}

  // Leaves alone a folder that is missing or holds anything.
  virtual void DeleteFolderIfEmpty(std::string_view /*folder*/) {}

  // For an object that a library writes at Locate(key): MakeFolderFor goes before, and Adopt after, to treat it as
  // finished through this store.
  virtual void MakeFolderFor(std::string_view /*key*/) {}
  virtual void Adopt(std::string_view /*key*/) {}

  virtual bool HasLinks() const { return false; }

  // Makes `key` a symbolic link, and its missing folders; never replaces. A relative `target` starts at the link's own
  // folder. Every object finished through this store is durable before the link appears.
  virtual PutOutcome Link(std::string_view key, std::string_view target);

  // Like Link, for many names that no one else uses. They are durable on return.
  virtual void CreateLinks(std::span<const NewLink> links);
};

// Without their folders.
std::vector<std::string> NamesOf(std::span<const Entry> entries);

// Joins with '/'; either side may be empty.
std::string JoinKeys(std::string_view folder, std::string_view name);

// A new name for a file that is about to be published or deleted. Lance and Delta readers both ignore such names.
std::string TemporaryName();
bool IsTemporaryName(std::string_view name);

}  // namespace lakeferry::store
