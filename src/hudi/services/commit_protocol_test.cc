// Writers that compete. Those that die or pause are in src/simulation.
#include <ranges>

#include "base/chance.h"
#include "hudi/services/cleaning.h"
#include "hudi/services/compaction.h"
#include "hudi/write/rollback.h"
#include "hudi/write/testing.h"

namespace aglet::hudi {
namespace {

using testing::IsEmpty;

TestChanges Put(std::initializer_list<int64_t> ids, int64_t ts) {
  TestChanges changes;
  for (const int64_t id : ids) changes.emplace_back(RowKind::kInsert, TestRow{id, "p" + std::to_string(id % 2), ts});
  return changes;
}

std::vector<TestRow> RowsOf(std::initializer_list<TestChanges> all) {
  std::map<int64_t, TestRow> latest;
  for (const TestChanges& changes : all) {
    for (const auto& [kind, row] : changes) latest[row.id] = row;
  }
  const auto rows = latest | std::views::values;
  return {rows.begin(), rows.end()};
}

// The last is whether the storage passes for HDFS: steps are then taken side by side, and Java appends to logs.
class EachLayout : public testing::TestWithParam<std::tuple<TableType, int, bool>> {
 protected:
  static TableDeclaration Declaration() { return TestDeclaration(std::get<0>(GetParam()), std::get<1>(GetParam())); }
  static StorageTraits Traits() { return {.remote = std::get<2>(GetParam()), .appendable = std::get<2>(GetParam())}; }
};
INSTANTIATE_TEST_SUITE_P(, EachLayout,
                         testing::Combine(testing::Values(TableType::kCopyOnWrite, TableType::kMergeOnRead),
                                          testing::Values(6, 9), testing::Bool()));

// Runs `meanwhile` after the writer has read the table and before it commits.
Status CommitAround(TestTable& table, const TestChanges& changes, const std::function<void()>& meanwhile) {
  std::once_flag once;
  const auto writer = Must(table.OpenWriter(table.Through([&](std::string_view path) {
    if (path.starts_with("p")) std::call_once(once, meanwhile);
    return Status::OK();
  })));
  return WriteAndCommit(*writer, changes);
}

TEST_P(EachLayout, WritersConflictOverTheSameGroupOrTheSameNewKey) {
  TestTable table(Declaration());
  table.traits = Traits();
  table.options.files.small_file_bytes = 0;
  const auto other = [&](const TestChanges& changes) {
    return [&table, changes] { ASSERT_OK(WriteAndCommit(*Must(table.OpenWriter(table.Through())), changes)); };
  };
  other(Put({1, 2}, 1))();
  ASSERT_OK(CommitAround(table, Put({1}, 2), other(Put({2}, 3))));
  EXPECT_TRUE(IsConflict(CommitAround(table, Put({1}, 4), other(Put({1}, 5)))));
  EXPECT_TRUE(IsConflict(CommitAround(table, Put({7}, 6), other(Put({7}, 7)))));
  EXPECT_EQ(table.Rows(), RowsOf({Put({1}, 5), Put({2}, 3), Put({7}, 7)}));
  EXPECT_THAT(table.StrayFiles(), IsEmpty());
}

TEST(CommitProtocol, ALogThatACompactionPlanMissesIsNotCommitted) {
  TestTable table(TestDeclaration(TableType::kMergeOnRead));
  for (const int ts : {1, 2}) ASSERT_OK(WriteAndCommit(*Must(table.OpenWriter(table.Through())), Put({1}, ts)));
  EXPECT_TRUE(IsConflict(CommitAround(table, Put({1}, 3), [&] {
    Committer committer = table.NewCommitter();
    EXPECT_TRUE(Must(ScheduleCompaction(committer, {})));
  })));
}

TEST(CommitProtocol, APlanThatAnotherStartsUnderALostLockIsLeftToIt) {
  const TestTable table(TestDeclaration(TableType::kMergeOnRead));
  for (const int ts : {1, 2}) ASSERT_OK(WriteAndCommit(*Must(table.OpenWriter(table.Through())), Put({1}, ts)));
  Committer other = table.NewCommitter();
  const std::string plan = Must(ScheduleCompaction(other, {})).value_or("");
  const Timeline& timeline = other.table().timeline();
  const auto storage = table.Through([&](std::string_view path) {
    return path.starts_with(kAgletFolder) ? timeline.Start(*timeline.Find(plan)).status() : Status::OK();
  });
  Committer late = Must(OpenForWriting(storage, table.runtime));
  EXPECT_EQ(Must(Transaction::Claim(late, plan)), nullptr);
}

TEST(CommitProtocol, ANewGroupNeverPassesForABucket) {
  struct ZerosFirst : Chance {
    uint64_t RandomBits() override { return ++draws <= 4 ? 0 : UINT64_MAX; }
    std::shared_ptr<void> Repeat(Duration /*period*/, std::function<void()> /*task*/) override { return nullptr; }
    int draws = 0;
  } chance;
  SimulateChance(&chance);
  const std::string id = NewFileId();
  SimulateChance(nullptr);
  EXPECT_TRUE(id.starts_with("ffffffff")) << id;
}

TEST(CommitProtocol, ASecondCopyOfAJobStops) {
  const TestTable table(TestDeclaration(TableType::kMergeOnRead));
  const auto first = Must(table.OpenWriter(table.Through()));
  const auto second = Must(table.OpenWriter(table.Through()));
  ASSERT_OK(WriteAndCommit(*first, Put({1}, 1), "1"));
  EXPECT_THAT(WriteAndCommit(*second, Put({1}, 2), "1"), FailsWith("another copy of this job"));
  EXPECT_THAT(second->Commit(NamedPosition{"source", "2"}), FailsWith("another copy of this job"));
}

TEST(CommitProtocol, PositionsGoBackWithACommitThatJavaUndoes) {
  const TestTable table(TestDeclaration(TableType::kCopyOnWrite));
  const auto writer = Must(table.OpenWriter(table.Through()));
  ASSERT_OK(WriteAndCommit(*writer, Put({1}, 1), "1"));
  ASSERT_OK(WriteAndCommit(*writer, Put({1}, 2), "2"));
  ASSERT_OK(writer->Commit(NamedPosition{"source", "idle"}).status());
  const Table before = table.Open();
  const Instant last = before.timeline().CompletedWrites().back();
  ASSERT_OK(DeleteFilesOf(before, last.time));
  for (const State state : {State::kCompleted, State::kInflight, State::kRequested}) {
    ASSERT_OK(before.storage().Delete(before.timeline().PathOf(last, state), Durability::kUnsynced));
  }
  EXPECT_EQ(Must(table.OpenWriter(table.Through()))->positions().at("source"), "1");
}

TEST(CommitProtocol, AColumnThatIsAddedBetweenTwoCommitsStays) {
  TestTable table(TestDeclaration(TableType::kCopyOnWrite));
  const auto running = Must(table.OpenWriter(table.Through()));
  ASSERT_OK(WriteAndCommit(*running, Put({1}, 1)));
  table.declared.columns.push_back({"added", {TypeKind::kBigInt}});
  ASSERT_OK(WriteAndCommit(*Must(table.OpenWriter(table.Through())), Put({2}, 2)));
  EXPECT_TRUE(IsConflict(WriteAndCommit(*running, Put({2}, 3))));
  EXPECT_EQ(Must(table.Open().Schema())->columns().back().name, "added");
}

TEST(FirstLoad, SkipsTheIndexOnlyWhileTheTableHoldsNothingElse) {
  TestTable table(TestDeclaration(TableType::kMergeOnRead));
  table.options.unique_key = {"id"};
  const auto load = [&](const TestChanges& changes, const std::string& position) {
    return WriteAndCommit(*Must(table.OpenWriter(table.Through(), StageKind::kLoad)), changes, position);
  };
  // Through the index, these new keys would join the first file group.
  ASSERT_OK(load(Put({2}, 1), "1"));
  ASSERT_OK(load(Put({4}, 1), "2"));
  EXPECT_EQ(Must(table.Open().Snapshot(1)).size(), 2);

  const auto loading = Must(table.OpenWriter(table.Through(), StageKind::kLoad));
  ASSERT_OK(WriteAndCommit(*Must(table.OpenWriter(table.Through())), Put({6}, 2)));
  EXPECT_TRUE(IsConflict(WriteAndCommit(*loading, Put({6}, 3), "3")));
  ASSERT_OK(load(Put({6}, 3), "3"));
  EXPECT_EQ(table.Rows(), RowsOf({Put({2, 4}, 1), Put({6}, 3)}));
}

TEST(FirstLoad, NoticesRowsThatCameWhileItWasPublishing) {
  TestTable table(TestDeclaration(TableType::kMergeOnRead));
  table.options.unique_key = {"id"};
  bool paused = false;
  const auto pause = [&](std::string_view path) {
    if (!path.ends_with(".deltacommit") || std::exchange(paused, true)) return Status::OK();
    ARROW_RETURN_NOT_OK(table.Through()->Delete(".hoodie/lock", Durability::kUnsynced));
    return WriteAndCommit(*Must(table.OpenWriter(table.Through())), Put({4}, 2));
  };
  const auto loading = Must(table.OpenWriter(table.Through(pause), StageKind::kLoad));
  ASSERT_OK(WriteAndCommit(*loading, Put({2}, 1), "1"));
  EXPECT_TRUE(IsConflict(WriteAndCommit(*loading, Put({4}, 3), "2")));
}

TEST(FirstLoad, NoticesRowsThatCameWhileItWasRollingBack) {
  TestTable table(TestDeclaration(TableType::kMergeOnRead));
  table.options.unique_key = {"id"};
  bool paused = false;
  const auto pause = [&](std::string_view path) {
    if (!path.ends_with(".rollback.requested") || std::exchange(paused, true)) return Status::OK();
    table.clock.Sleep(std::chrono::seconds(1));
    ARROW_ASSIGN_OR_RAISE(const std::string lock, table.Through()->Read(".hoodie/lock"));
    ARROW_RETURN_NOT_OK(table.Through()->Delete(".hoodie/lock", Durability::kUnsynced));
    ARROW_RETURN_NOT_OK(WriteAndCommit(*Must(table.OpenWriter(table.Through())), Put({4}, 2)));
    // As when its own request for the lock lands late.
    return table.Through()->Replace(".hoodie/lock", lock, Durability::kUnsynced);
  };
  const auto loading = Must(table.OpenWriter(table.Through(pause), StageKind::kLoad));
  ASSERT_OK(table.Open().timeline().Request("20200101000000000", Action::kDeltaCommit, "").status());
  table.clock.Sleep(std::chrono::minutes(10));
  EXPECT_THAT(WriteAndCommit(*loading, Put({4}, 3), "1"), FailsWith("another writer took over"));
  EXPECT_EQ(table.Rows(), RowsOf({Put({4}, 2)}));
}

// A lone compaction on the active timeline must not pass for all that has happened since the table was empty.
TEST(FirstLoad, NoticesRowsWhoseCommitsWereArchivedMeanwhile) {
  TestTable table(TestDeclaration(TableType::kMergeOnRead));
  table.options.unique_key = {"id"};
  const auto loading = Must(table.OpenWriter(table.Through(), StageKind::kLoad));
  for (const int64_t ts : {1, 2}) ASSERT_OK(WriteAndCommit(*Must(table.OpenWriter(table.Through())), Put({2}, ts)));
  const ServiceOptions keep_one{.compaction = {.delta_commits = 0},
                                .clustering = {.delta_commits = 0},
                                .clean = {.retain_commits = 0},
                                .archive = {.min_commits = 1, .max_commits = 1}};
  Committer committer = table.NewCommitter();
  Must(RunCompaction(committer, Must(ScheduleCompaction(committer, {})).value_or(""), {}, {}));
  ASSERT_EQ(Must(Archive(committer, keep_one)), 2);
  EXPECT_TRUE(IsConflict(WriteAndCommit(*loading, Put({2}, 3), "1")));
}

}  // namespace
}  // namespace aglet::hudi
