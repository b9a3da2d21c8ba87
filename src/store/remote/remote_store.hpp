#pragma once

#include <mutex>

#include "store/remote/bucket.hpp"
#include "store/store.hpp"

namespace lakeferry::store {

// A folder in a bucket. Stores in one bucket may share it, and with it connections, tokens and upload memory.
class RemoteStore final : public Store {
 public:
  // `folder` has no '/' at either end, and is empty for the whole bucket.
  RemoteStore(std::shared_ptr<Bucket> bucket, std::string folder);

  std::string Locate(std::string_view key) const override;
  bool IsRemote() const override { return true; }
  std::optional<Entry> Stat(std::string_view key) override;
  std::vector<Entry> List(std::string_view folder, Depth depth) override;
  std::vector<std::string> ListFirstNames(std::string_view folder, size_t count) override;
  std::unique_ptr<ObjectReader> Open(std::string_view key) override;
  std::string Read(std::string_view key) override;
  std::unique_ptr<ObjectWriter> Create(std::string_view key) override;
  PutOutcome PutIfAbsent(std::string_view key, std::string_view content) override;
  bool PutsAreConditional() override;
  void Replace(std::string_view key, std::string_view content) override;
  void Delete(std::string_view key) override;
  std::vector<UnfinishedUpload> ListUnfinishedUploads() override;
  void AbortUpload(const UnfinishedUpload& upload) override;

 private:
  struct Sample {
    std::string path;
    std::string content;
  };

  std::string PathOf(std::string_view key) const;
  std::string PrefixOf(std::string_view folder) const;
  void AddEntries(ListPage& page, const ListQuery& query, std::vector<Entry>& entries) const;
  bool HasFolder(std::string_view folder);
  bool TestConditionalPut();
  void ForgetSample(const std::string& path);

  const std::shared_ptr<Bucket> bucket_;
  const std::string folder_;
  std::mutex mutex_;
  std::optional<Sample> sample_;  // A small object of ours, on which one request can test conditional puts.
};

}  // namespace lakeferry::store
