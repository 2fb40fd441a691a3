// A job that commits often keeps what it has listed. That must never differ from a fresh look at the table.
#include "hudi/format/timeline_lister.h"
#include "hudi/read/live_files.h"
#include "hudi/services/cleaning.h"
#include "hudi/services/clustering.h"
#include "hudi/services/compaction.h"
#include "hudi/write/testing.h"

namespace aglet::hudi {
namespace {

void Commit(TableWriter& writer, int64_t id) { ASSERT_OK(WriteAndCommit(writer, {{RowKind::kInsert, {id, "p", id}}})); }

void ExpectAsIfFresh(const TestTable& table, Table& followed) {
  followed = Must(followed.Reload());
  const Table fresh = table.Open();
  ASSERT_TRUE(followed.timeline().instants() == fresh.timeline().instants());
  ASSERT_TRUE(Must(followed.SnapshotOf({"p"})) == Must(fresh.SnapshotOf({"p"})));
}

TEST(LongHistory, SupersededFilesAreNotListedAgain) {
  for (const int version : {6, 9}) {
    TestTable table(TestDeclaration(TableType::kMergeOnRead, version));
    const auto writer = Must(table.OpenWriter(table.Through()));
    Table followed = table.Open();
    LiveFiles live;
    std::optional<std::string> plan;
    for (int step = 0; step < 44; ++step) {
      Commit(*writer, step % 2);
      if (step % 4 == 1) plan = Must(ScheduleCompaction(writer->committer(), {}));
      if (step % 4 == 2 && plan) Must(RunCompaction(writer->committer(), *plan, {}, {}));
      ASSERT_NO_FATAL_FAILURE(ExpectAsIfFresh(table, followed));
      Must(live.GroupsOf(followed, {"p"}));
    }
    EXPECT_GT(Must(followed.Groups("p"))[0].slices.size(), 10U);
    EXPECT_EQ(Must(live.GroupsOf(followed, {"p"}))[0].slices.size(), 1U);

    // As when Java rolls a completed commit back.
    const Instant last = followed.timeline().instants().back();
    ASSERT_OK(followed.storage().Delete(followed.timeline().PathOf(last, State::kCompleted), Durability::kUnsynced));
    ExpectAsIfFresh(table, followed);
  }
}

TEST(LongHistory, ALargeInventoryIsSeldomRewrittenAndStillShowsLostFiles) {
  TableDeclaration declared = TestDeclaration(TableType::kCopyOnWrite);
  declared.operation = Operation::kInsert;
  const TestTable table(declared);
  const ServiceOptions keep_one{.compaction = {.delta_commits = 0},
                                .clustering = {.delta_commits = 0},
                                .clean = {.retain_commits = 0},
                                .archive = {.min_commits = 1, .max_commits = 1}};
  std::atomic<int> rewrites = 0;
  const auto storage = table.Through([&](std::string_view path) {
    rewrites += path.ends_with("inventory.json") ? 1 : 0;
    return Status::OK();
  });
  const auto writer = Must(table.OpenWriter(storage));
  Table followed = table.Open();
  constexpr int kSteps = 8;
  for (int step = 0; step < kSteps; ++step) {
    TestChanges rows;
    // Long names make an inventory large with few files.
    for (int i = 0; i < (step == 0 ? 400 : 20); ++i) {
      rows.push_back({RowKind::kInsert, {i, fmt::format("{}-{:0>200}", step, i)}});
    }
    ASSERT_OK(WriteAndCommit(*writer, rows));
    Must(Archive(writer->committer(), keep_one));
    followed = Must(followed.Reload());
    ASSERT_EQ(Must(followed.Snapshot(1)).size(), 400U + 20 * step);
  }
  EXPECT_EQ(rewrites, 2);

  for (int step = 0; step < kSteps; ++step) {
    const std::string partition = fmt::format("{}-{:0>200}", step, 7);
    const std::string path = JoinPath(partition, Must(followed.SnapshotOf({partition}))[0].base_file->name);
    ASSERT_OK(storage->Delete(path, Durability::kUnsynced));
    for (const Table& view : {followed, table.Open()}) {
      EXPECT_THAT(view.SnapshotOf({"0", partition}), FailsWith(path + " is missing"));
      EXPECT_EQ(Must(view.SnapshotOf({fmt::format("{}-{:0>200}", step, 8)})).size(), 1U);
    }
  }
}

TEST(LongHistory, TheMiddleOfTheTimelineIsListedOnlyWhenItChanges) {
  TableDeclaration declared = TestDeclaration(TableType::kCopyOnWrite);
  declared.operation = Operation::kInsert;
  TestTable table(declared);
  const auto writer = Must(table.OpenWriter(table.Through()));
  Table followed = table.Open();
  for (int step = 1; step <= 110; ++step) {
    Commit(*writer, step);
    if (step % 20 != 0) continue;
    const std::string plan = *Must(ScheduleClustering(writer->committer(), {}));
    ASSERT_NO_FATAL_FAILURE(ExpectAsIfFresh(table, followed));
    Must(RunClustering(writer->committer(), plan, {}, {}));
    ASSERT_NO_FATAL_FAILURE(ExpectAsIfFresh(table, followed));
  }
  EXPECT_EQ(table.Rows().size(), 110U);

  const Timeline timeline = table.Open().timeline();
  const std::string folder = TimelineFolder(timeline.config());
  TimelineLister lister;
  std::vector<Instant> instants = timeline.instants();
  lister.Complete(Must(lister.List(timeline.storage(), folder)), instants);
  EXPECT_LT(Must(lister.List(timeline.storage(), folder)).files.size(), 30U);

  ASSERT_OK(timeline.storage().Replace(JoinPath(folder, instants[30].time + ".savepoint"), "", Durability::kUnsynced));
  ExpectAsIfFresh(table, followed);
  EXPECT_EQ(followed.timeline().Completed(Action::kSavepoint).size(), 1U);
}

}  // namespace
}  // namespace aglet::hudi
