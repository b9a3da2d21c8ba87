#include "delta/log.hpp"

#include <gtest/gtest.h>

#include <set>

#include "delta/faulty_store.hpp"
#include "delta/row_set.hpp"

namespace lakeferry::delta {
namespace {

using Names = std::set<std::string>;
using Fault = FaultyStore::Fault;

TableState NoForeignCheckpoints(const std::string& location) {
  Fail(ErrorKind::kCorrupt, "{} has no summary", location);
}

// One export: it sees the log as it is on construction. Each new file gets a deletion vector.
class Export {
 public:
  Export(FaultyStore& store, Names names)
      : store_(store), log_(store, runtime_), before_(log_.Load(NoForeignCheckpoints)), names_(std::move(names)) {}

  bool Run() {
    SideFiles side_files(store_, log_.Version() + 1);
    TableState after{.metadata = {.id = "table", .schema = "{}"}};
    const FileIndex index(before_.files);
    for (const std::string& name : names_) {
      const AddFile* old = index.FindBySource(AddFile{SharedText(name)}.Source());
      after.files.push_back(
          old != nullptr ? *old : AddFile{SharedText(name), 1, Share(side_files.AddDeletionVector(name, 1))});
    }
    side_files.Finish();
    const Change change = Diff(before_, index, after);
    if (change.is_invisible) {
      log_.SettleHint(true);
      return true;
    }
    const StatisticsText statistics = [](ByteBuffer& out, size_t /*file*/, Quoting /*quoting*/) { out.Append("{}"); };
    const NextVersion next{before_, after, change, statistics, {.fingerprint = 1}};
    if (!log_.Commit(next, side_files)) {
      return false;
    }
    log_.FollowUp(next, true, true);
    return true;
  }

 private:
  FaultyStore& store_;
  Runtime runtime_;
  Log log_;
  TableState before_;
  Names names_;
};

void DeleteCheckpoints(FaultyStore& store) {
  std::erase_if(store.objects, [](const auto& object) { return object.first.find("checkpoint") != std::string::npos; });
}

// What readers see. Checks that the log is sound, and that all that it names exists.
Names Visible(FaultyStore store) {
  Runtime runtime;
  const TableState state = Log(store, runtime).Load(NoForeignCheckpoints);
  EXPECT_TRUE(state.reliable);
  if (const auto hint = store.objects.find(kHintKey); hint != store.objects.end()) {
    EXPECT_TRUE(store.Stat(CheckpointKey(std::stoi(hint->second.substr(hint->second.find(':') + 1)))));
  }
  Names names;
  for (const AddFile& file : state.files) {
    EXPECT_TRUE(names.emplace(file.path).second);
    EXPECT_TRUE(std::ranges::any_of(store.objects, [&](const auto& object) {
      return object.second.find(FrameDeletionVector(file.path)) == static_cast<size_t>(*file.deletion_vector->offset);
    })) << std::string_view(file.path);
  }
  return names;
}

FaultyStore WithVersions(const std::vector<Names>& versions) {
  FaultyStore store;
  for (const Names& names : versions) {
    EXPECT_TRUE(Export(store, names).Run());
  }
  return store;
}

class LogFaults : public testing::TestWithParam<Fault> {};

TEST_P(LogFaults, EachWriteOfAnExportMayFail) {
  for (const auto& history : {std::vector<Names>{}, {{"a"}, {"b"}, {"a", "c"}}}) {
    const Names old_names = history.empty() ? Names() : history.back();
    const Names new_names{"c", "d"};
    int write = 0;
    for (bool reached = true; reached; ++write) {
      FaultyStore store = WithVersions(history);
      store.FailWrite(write, GetParam());
      try {
        Export(store, new_names).Run();
        EXPECT_EQ(Visible(store), new_names);
      } catch (const Error&) {
        EXPECT_TRUE(Visible(store) == old_names || Visible(store) == new_names) << write;
      }
      reached = store.Heal();
      EXPECT_TRUE(Export(store, new_names).Run());
      EXPECT_EQ(Visible(store), new_names) << write;
      EXPECT_TRUE(Export(store, {"c"}).Run());
      const auto is_vectors = [](const auto& object) { return object.first.starts_with("deletion_vector_"); };
      EXPECT_EQ(std::ranges::count_if(store.objects, is_vectors), history.size() + 1) << write;
    }
    EXPECT_GT(write, 4);
  }
}

TEST_P(LogFaults, InterruptedRemovalLeavesAShorterLog) {
  const std::vector<Names> history{{"a"}, {"b"}, {"c"}};
  Runtime runtime;
  for (int write = 0, reached = 1; reached != 0; ++write) {
    FaultyStore store = WithVersions(history);
    store.FailWrite(write, GetParam());
    try {
      Log(store, runtime).Remove();
    } catch (const Error&) {
      const int64_t version = Log(store, runtime).Version();
      EXPECT_EQ(Visible(store), version < 0 ? Names() : history.at(version));
    }
    reached = store.Heal() ? 1 : 0;
    SideFileListing::Of(store).Delete(store);
    Log(store, runtime).Remove();
    EXPECT_TRUE(store.objects.empty());
  }
}

INSTANTIATE_TEST_SUITE_P(All, LogFaults, testing::Values(Fault::kError, Fault::kLostReply, Fault::kKill));

TEST(Log, LoserOfARaceLeavesNothingBehind) {
  FaultyStore store = WithVersions({{"a"}});
  Export loser(store, {"b"});
  EXPECT_TRUE(Export(store, {"c"}).Run());
  const auto objects = store.objects;
  EXPECT_FALSE(loser.Run());
  EXPECT_EQ(store.objects, objects);
}

TEST(Log, WithoutConditionalPutsAnOverwrittenCommitIsNoticed) {
  FaultyStore store = WithVersions({{"a"}});
  store.is_conditional = false;
  Export rival(store, {"c"});
  store.after_put = [&] { EXPECT_TRUE(rival.Run()); };
  EXPECT_FALSE(Export(store, {"b"}).Run());
  EXPECT_EQ(Visible(store), Names{"c"});
  Runtime runtime;
  EXPECT_FALSE(Log(store, runtime).Holds(1));
}

TEST(Log, WithoutConditionalPutsTheNextExportRepairsARace) {
  FaultyStore store = WithVersions({{"a"}});
  store.is_conditional = false;
  Export late(store, {"c"});
  EXPECT_TRUE(Export(store, {"b"}).Run());
  // It replaces the commit and dies, which leaves the other's checkpoint.
  store.FailWrite(2, Fault::kKill);
  EXPECT_THROW(late.Run(), Error);
  store.Heal();
  Runtime runtime;
  ASSERT_FALSE(Log(store, runtime).Load(NoForeignCheckpoints).reliable);

  EXPECT_TRUE(Export(store, {"b"}).Run());
  EXPECT_EQ(Visible(store), Names{"b"});
  DeleteCheckpoints(store);
  EXPECT_EQ(Visible(store), Names{"b"});
}

TEST(Log, CopiesOfAnExportThatMayYetCommitAreSpared) {
  FaultyStore store;
  const auto copy_for = [&](int64_t version) {
    const std::string key = SideFiles(store, version).NewCopyKey();
    store.Write(key, "rows");
    return key;
  };
  const Names spared{copy_for(3), copy_for(5)};
  copy_for(4);
  DeleteUnusedCopies(store, {{SharedText(*spared.begin())}}, 4);
  EXPECT_EQ(ListCopies(store), spared);
}

}  // namespace
}  // namespace lakeferry::delta
