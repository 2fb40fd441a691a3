// Drivers and executors in one process, with a transport that misbehaves in the ways that a cluster's may.
#include "base/fleet.h"

#include <filesystem>
#include <fstream>

#include "base/outage.h"
#include "base/scratch.h"
#include "base/testing.h"
#include "client/executor.h"
#include "client/session.h"
#include "client/table_services.h"
#include "connectors/hudi/fleet_table.h"
#include "hudi/write/staged_files.h"

namespace aglet {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Messages = std::vector<std::string>;

constexpr int kFiles = 6;
constexpr int kRowsOfFile = 100;
constexpr int kPartitions = 7;  // so that the files are too many for the driver to move
constexpr int64_t kRows = kFiles * kRowsOfFile;
constexpr int64_t kSum = kRows * (kRows - 1) / 2;

class Numbers final : public ResultHandler {
 public:
  Status Begin(const ResultHeader&) override { return Status::OK(); }
  Status Rows(const ChangeBatch& batch) override {
    for (int i = 0; batch.size() > 0 && i < batch.rows->num_columns(); ++i) {
      values.push_back(arrow::Int64Array(batch.rows->column_data(i)).Value(0));
    }
    return Status::OK();
  }
  Status End() override { return Status::OK(); }
  void Acknowledge(std::string_view) override {}

  std::vector<int64_t> values;
};

class OnFleet : public testing::Test {
 protected:
  OnFleet() {
    for (int file = 0; file < kFiles; ++file) {
      const fs::path folder = root / "in" / fmt::format("third={}", file % 3);
      fs::create_directories(folder);
      std::ofstream out(folder / fmt::format("{}.csv", file));
      for (int row = 0; row < kRowsOfFile; ++row) out << file * kRowsOfFile + row << "\n";
    }
  }

  std::string Hudi(const std::string& name, std::string_view options) const {
    return fmt::format(
        "CREATE TABLE {} (id BIGINT PRIMARY KEY NOT ENFORCED, n BIGINT, part STRING) PARTITIONED BY (part) WITH ("
        "'connector' = 'hudi', 'path' = '{}', 'table.type' = 'MERGE_ON_READ', {});",
        name, (root / name).string(), options);
  }
  std::string Tables(std::string_view operation = "bulk_insert") const {
    return fmt::format(
               "SET 'execution.runtime-mode' = 'batch'; CREATE TABLE input (id BIGINT, third BIGINT, twice AS id * 2) "
               "PARTITIONED BY (third) WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'csv');"
               "CREATE VIEW numbers AS SELECT id, third AS n, CAST(MOD(twice, {}) AS STRING) AS part FROM input;",
               (root / "in").string(), kPartitions) +
           Hudi("t", fmt::format("'write.operation' = '{}'", operation));
  }
  std::string Load() const { return Tables() + "INSERT INTO t SELECT * FROM numbers;"; }

  // Each attempt's outcome goes through a scheduler's text.
  static Result<Messages> RunEach(const std::string& job, const Messages& tasks) {
    Messages results;
    for (const std::string& task : tasks) {
      const Result<std::string> result = RunTask(job, task, 2);
      if (!result.ok()) return FindFailure("Lost task 3.0: " + DescribeFailure(result.status()) + "\n\tat Worker");
      results.push_back(*result);
    }
    return results;
  }

  std::shared_ptr<Fleet> MakeFleet() {
    const auto transport = [this](const std::string& title, const std::string& job, const Messages& tasks) {
      sent.push_back({title.substr(0, title.find(' ')), job, tasks});
      return run(job, tasks);
    };
    return std::make_shared<Fleet>(transport, 2, kFiles);
  }

  Status Execute(const std::string& script) {
    Numbers ignored;
    return Session({.until_caught_up = true, .fleet = MakeFleet()}).Execute(script, ignored);
  }

  std::vector<int64_t> Totals(const std::string& name = "t", std::string_view query_type = "snapshot") const {
    Numbers totals;
    const std::string table = Hudi(name, fmt::format("'hoodie.datasource.query.type' = '{}'", query_type));
    const Status status = Session().Execute(table + "SELECT count(*), sum(id), sum(n) FROM " + name, totals);
    EXPECT_EQ(status.ToString(), "OK");
    return totals.values;
  }

  // Anywhere in the table's folder, and not in a commit.
  std::vector<std::string> StrayFiles() const {
    const hudi::Table table = Must(hudi::Table::Open(Must(OpenStorage((root / "t").string()))));
    std::set<std::string> paths;
    for (const auto& entry : fs::recursive_directory_iterator(root / "t")) {
      if (entry.path().extension() == ".parquet") paths.insert(fs::relative(entry.path(), root / "t"));
    }
    for (const hudi::Instant& instant : table.timeline().CompletedWrites()) {
      const auto metadata = Must(table.Metadata(instant));
      for (const hudi::WriteStat& stat : metadata->stats) paths.erase(stat.path);
    }
    return {paths.begin(), paths.end()};
  }

  std::vector<std::string> Kinds() const {
    std::vector<std::string> kinds(sent.size());
    std::ranges::transform(sent, kinds.begin(), &Sent::kind);
    return kinds;
  }

  void RunEachTwice() {
    run = [](const std::string& job, const Messages& tasks) {
      Must(RunEach(job, tasks));
      return RunEach(job, tasks);
    };
  }

  struct Sent {
    std::string kind;
    std::string job;
    Messages tasks;
  };

  const std::unique_ptr<ScratchFolder> scratch = Must(ScratchFolder::Make());
  const fs::path root = scratch->path();
  std::function<Result<Messages>(const std::string&, const Messages&)> run = RunEach;
  std::vector<Sent> sent;
};

TEST_F(OnFleet, OnlyOneAttemptAtEachTaskCounts) {
  RunEachTwice();
  ASSERT_OK(Execute(Load()));
  EXPECT_THAT(Kinds(), ElementsAre("load", "publish"));
  EXPECT_EQ(sent[0].tasks.size(), kFiles);
  for (const Sent& late : sent) EXPECT_TRUE(IsConflict(RunEach(late.job, late.tasks).status()));
  EXPECT_THAT(Totals(), ElementsAre(kRows, kSum, kRows));
  EXPECT_THAT(StrayFiles(), IsEmpty());
}

TEST_F(OnFleet, AnAttemptThatWritesAfterTheCommitAndDiesLeavesNothingInAPartition) {
  std::unique_ptr<hudi::StagedFiles> loser;
  std::string path;
  run = [&](const std::string& job, const Messages& tasks) {
    if (!loser) {
      const auto common = Must(DecodeJob(job));
      const hudi::Table table = Must(hudi::OpenFleetTable(common)).table;
      loser = Must(hudi::StagedFiles::Open(table, common, Must(DecodeMessage(tasks[0]))));
      path = Must(loser->AddFile("0", "late", loser->BaseFileName("late"))).path;
    }
    return RunEach(job, tasks);
  };
  ASSERT_OK(Execute(Load()));
  ASSERT_OK(loser->table().storage().CreateIfAbsent(path, "rows", Durability::kUnsynced));
  EXPECT_THAT(StrayFiles(), ElementsAre(testing::StartsWith(".hoodie/")));
  EXPECT_THAT(Totals(), ElementsAre(kRows, kSum, kRows));
  Must(CleanTable({.path = root / "t"}));
  EXPECT_THAT(StrayFiles(), IsEmpty());
}

TEST_F(OnFleet, AFailureAtEitherStepLeavesNothing) {
  for (const size_t failing : {1, 2}) {
    sent.clear();
    run = [&](const std::string& job, const Messages& tasks) -> Result<Messages> {
      if (sent.size() < failing) return RunEach(job, tasks);
      Must(RunEach(job, {tasks[0]}));
      return FindFailure("the cluster is gone");
    };
    EXPECT_THAT(Execute(Load()), FailsWith("the cluster is gone"));
    EXPECT_FALSE(RunEach(sent.back().job, {sent.back().tasks[1]}).ok());
    EXPECT_THAT(StrayFiles(), IsEmpty());
  }
  run = RunEach;
  ASSERT_OK(Execute(Load()));
  EXPECT_THAT(Totals(), ElementsAre(kRows, kSum, kRows));
}

TEST_F(OnFleet, ABadRowKeepsItsErrorsKindAndPlace) {
  std::ofstream(root / "in/third=1/4.csv", std::ios::app) << "seven\n";
  const Status status = Execute(Load());
  EXPECT_TRUE(status.IsInvalid());
  EXPECT_THAT(status, FailsWith("4.csv, line 101"));
  EXPECT_THAT(StrayFiles(), IsEmpty());
}

TEST(TaskFailure, StaysAnOutageOrAConflictOrNeither) {
  for (const Status& sent : {Outage("away"), Conflict("second"), Status::IOError("damaged")}) {
    const Status found = FindFailure(DescribeFailure(sent));
    EXPECT_EQ(found.message(), sent.message());
    EXPECT_EQ(IsOutage(found), IsOutage(sent));
    EXPECT_EQ(IsConflict(found), IsConflict(sent));
  }
}

TEST_F(OnFleet, CompactsAndClusters) {
  ASSERT_OK(Execute(Load()));
  ASSERT_OK(Execute(Tables("upsert") + "UPDATE t SET n = n + 1;"));
  RunEachTwice();
  sent.clear();
  const Options options = {{"compaction.delta_commits", "1"},
                           {"clustering.delta_commits", "1"},
                           {"clustering.plan.strategy.sort.columns", "n"}};
  const TableRequest request{.path = root / "t", .options = options, .fleet = MakeFleet()};
  EXPECT_TRUE(Must(CompactTable(request, {.schedule = true})));
  EXPECT_THAT(Totals("t", "read_optimized"), ElementsAre(kRows, kSum, 2 * kRows));
  EXPECT_TRUE(Must(ClusterTable(request, {.schedule = true})));
  EXPECT_THAT(Kinds(), ElementsAre("compact", "publish", "cluster"));
  EXPECT_THAT(Totals("t", "read_optimized"), ElementsAre(kRows, kSum, 2 * kRows));
  EXPECT_THAT(StrayFiles(), IsEmpty());
}

TEST_F(OnFleet, ReadsAHudiTableAsItWasWhenTheDriverPlanned) {
  ASSERT_OK(Execute(Load() + "UPDATE t /*+ OPTIONS('write.operation' = 'upsert') */ SET n = 5;"));
  sent.clear();
  run = [&](const std::string& job, const Messages& tasks) {
    Numbers ignored;
    if (sent.size() == 1) ARROW_UNUSED(Session().Execute(Tables("upsert") + "DELETE FROM t WHERE id > 0;", ignored));
    return RunEach(job, tasks);
  };
  ASSERT_OK(Execute(Tables() + Hudi("u", "'write.operation' = 'insert'") + "INSERT OVERWRITE u SELECT * FROM t;"));
  EXPECT_THAT(Totals("u"), ElementsAre(kRows, kSum, 5 * kRows));
  EXPECT_THAT(Totals("t"), ElementsAre(1, 0, 5));
}

TEST_F(OnFleet, WhatCannotBeDividedRunsOnTheDriver) {
  const std::pair<std::string, std::string> cases[] = {
      {Tables("upsert") + "INSERT INTO t SELECT * FROM numbers;", "look up its keys"},
      {Tables() + "INSERT OVERWRITE t SELECT DISTINCT * FROM numbers;", "row by row"},
      {Tables() + "INSERT OVERWRITE t SELECT * FROM numbers LIMIT 9999;", "row by row"},
      {Tables("upsert") + "UPDATE t SET n = 1;", "only an INSERT"}};
  for (const auto& [script, reason] : cases) {
    testing::internal::CaptureStderr();
    const Status status = Execute(script);
    const std::string warnings = testing::internal::GetCapturedStderr();
    ASSERT_OK(status);
    EXPECT_THAT(warnings, testing::AllOf(HasSubstr("runs on the driver"), HasSubstr(reason)));
    EXPECT_THAT(Totals(), ElementsAre(kRows, kSum, kRows));
  }
  EXPECT_THAT(sent, IsEmpty());
}

TEST(Executor, RefusesAnotherReleaseAndDamage) {
  EXPECT_THAT(RunTask(EncodeMessage({{"version", "0.1"}}), "", 1), FailsWith("the same release"));
  EXPECT_THAT(RunTask("junk", "", 1), FailsWith("damaged"));
}

TEST(Fleet, CutsWorkBySize) {
  constexpr int64_t kMegabyte = 1 << 20;
  const Fleet fleet({}, /*slots=*/4);
  EXPECT_EQ(fleet.TasksFor(0), 1);
  EXPECT_EQ(fleet.TasksFor(100 * kMegabyte), 4);
  EXPECT_EQ(fleet.TasksFor(10'000 * kMegabyte), 20);
  const auto megabytes = [](int size) { return size * kMegabyte; };
  EXPECT_EQ(nlohmann::json(fleet.Pack("k", std::vector{90, 10, 10, 10, 10, 20, 0}, megabytes)).dump(),
            R"([{"k":[90]},{"k":[10,10]},{"k":[10,10]},{"k":[20,0]}])");
  EXPECT_THAT(fleet.Pack("k", std::vector<int>{}, megabytes), IsEmpty());
}

}  // namespace
}  // namespace aglet
