// On a remote store the end of each upload runs in the background, and no commit may overtake it.
#include "lance/table/new_files.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "base/error.hpp"

namespace lakeferry::lance {
namespace {

// Uploads end only when the test lets them. That of the key "bad" fails.
class GatedStore final : public store::Store {
 public:
  std::string Locate(std::string_view key) const override { return std::string(key); }
  bool IsRemote() const override { return true; }
  std::optional<store::Entry> Stat(std::string_view /*key*/) override { return {}; }
  std::vector<store::Entry> List(std::string_view /*folder*/, store::Depth /*depth*/) override { return {}; }
  std::unique_ptr<store::ObjectReader> Open(std::string_view /*key*/) override { return nullptr; }
  void Replace(std::string_view /*key*/, std::string_view /*content*/) override {}

  std::unique_ptr<store::ObjectWriter> Create(std::string_view key) override {
    return std::make_unique<Writer>(*this, key);
  }

  store::PutOutcome PutIfAbsent(std::string_view key, std::string_view /*content*/) override {
    Record(fmt::format("publish {}", key));
    return store::PutOutcome::kCreated;
  }

  void Delete(std::string_view key) override { Record(fmt::format("delete {}", key)); }

  // Gives a caller that does not wait for the uploads the time to show it.
  std::jthread OpenGateSoon() {
    return std::jthread([this] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      Record("open");
      opening_.set_value();
    });
  }

  void Record(std::string event) {
    const std::scoped_lock lock(mutex_);
    events_.push_back(std::move(event));
  }

  std::vector<std::string> Events() {
    const std::scoped_lock lock(mutex_);
    return events_;
  }

 private:
  class Writer final : public store::ObjectWriter {
   public:
    Writer(GatedStore& store, std::string_view key) : store_(store), key_(key) {}

    uint64_t Append(std::span<const std::string_view> /*parts*/) override { return 0; }

    uint64_t Finish() override {
      store_.gate_.wait();
      if (key_ == "bad") {
        Fail(ErrorKind::kIo, "the store is full");
      }
      store_.Record("arrive " + key_);
      return 0;
    }

   private:
    GatedStore& store_;
    const std::string key_;
  };

  std::promise<void> opening_;
  const std::shared_future<void> gate_ = opening_.get_future();
  std::mutex mutex_;
  std::vector<std::string> events_;
};

using Events = std::vector<std::string>;

class NewFilesTest : public testing::Test {
 protected:
  GatedStore store_;
  const Runtime runtime_;
};

TEST_F(NewFilesTest, FinishReturnsAtOnceAndTheCommitWaits) {
  NewFiles files(store_, runtime_);
  const auto writer = files.Create("a");
  writer->Append("abc");
  EXPECT_EQ(writer->Finish(), 3);
  const std::jthread opener = store_.OpenGateSoon();
  EXPECT_TRUE(files.Publish("manifest", ""));
  EXPECT_EQ(store_.Events(), (Events{"open", "arrive a", "publish manifest"}));
}

TEST_F(NewFilesTest, AFailedUploadStopsEveryCommit) {
  {
    NewFiles files(store_, runtime_);
    files.Write("bad", "");
    const std::jthread opener = store_.OpenGateSoon();
    EXPECT_THROW(files.Publish("manifest", ""), Error);
    EXPECT_THROW(files.Publish("manifest", ""), Error);
  }
  EXPECT_EQ(store_.Events(), (Events{"open", "delete bad"}));
}

TEST_F(NewFilesTest, AnAbandonedFileIsDeletedOnlyAfterItArrives) {
  auto files = std::make_unique<NewFiles>(store_, runtime_);
  files->Write("a", "");
  const std::jthread opener = store_.OpenGateSoon();
  files.reset();
  EXPECT_EQ(store_.Events(), (Events{"open", "arrive a", "delete a"}));
}

TEST_F(NewFilesTest, TheSeventeenthUploadWaitsForTheFirst) {
  NewFiles files(store_, runtime_);
  for (int file = 0; file < 16; ++file) {
    files.Write("a", "");
  }
  const std::jthread opener = store_.OpenGateSoon();
  files.Write("b", "");
  store_.Record("go on");
  EXPECT_EQ(store_.Events().front(), "open");
}

}  // namespace
}  // namespace lakeferry::lance
