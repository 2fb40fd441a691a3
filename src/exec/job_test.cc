#include "exec/job.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <random>

#include "base/log.h"
#include "base/row_kind_text.h"
#include "base/testing.h"
#include "connectors/simple_sinks.h"
#include "sql/binder.h"
#include "sql/parser.h"

namespace aglet::exec {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// One step of a reader.
struct Event {
  std::vector<int64_t> ids;
  bool at_barrier = true;
  std::vector<RowKind> kinds;
  std::function<Status()> before;
};

struct FakeStage {
  StageKind kind;
  std::vector<std::vector<Event>> readers;
};

// A source, and the table that is loaded from it. A position counts the events that each reader has given.
struct World {
  SourceTraits traits;
  std::vector<FakeStage> stages;
  std::function<Status()> before_commit = Status::OK;
  ManualClock clock;
  std::atomic<int> idle_steps = 0;  // each moves the position, as other tables' changes do

  Positions positions;
  std::vector<std::vector<std::string>> commits;  // rows such as "+I7"
  std::atomic<int> commit_count = 0;
  Positions resumed_from;
  WriteRequest request;
};

class FakeReader final : public SplitReader {
 public:
  FakeReader(World& world, const std::vector<Event>& events, int64_t& given, bool endless)
      : world_(world), events_(events), given_(given), endless_(endless) {}

  Result<Step> Next() override {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (given_ == std::ssize(events_)) {
      if (endless_) ++world_.idle_steps;
      return Step{.finished = !endless_};
    }
    const Event& event = events_[given_];
    if (event.before) ARROW_RETURN_NOT_OK(event.before());
    ++given_;
    std::vector<sql::Value> values;
    values.reserve(event.ids.size());
    for (const int64_t id : event.ids) values.push_back({id});
    const std::vector<Column> columns = {{"id", {TypeKind::kInt}}};
    const auto rows = arrow::RecordBatch::Make(ToArrowSchema(columns), std::ssize(values),
                                               {Must(sql::ToArray(values, columns[0].type))});
    return Step{{rows, event.kinds}, event.at_barrier};
  }

 private:
  World& world_;
  const std::vector<Event>& events_;
  int64_t& given_;
  bool endless_;
};

class FakeSource final : public Source {
 public:
  explicit FakeSource(World& world) : world_(world) {}

  SourceTraits traits() const override { return world_.traits; }
  SourceProgress Progress() const override { return {}; }

  Result<std::string> Resume(const Positions& stored) override {
    world_.resumed_from = stored;
    if (stored.contains("fake")) given_ = nlohmann::json::parse(stored.at("fake"))["given"];
    return "fake";
  }

  Result<std::optional<Stage>> NextStage() override {
    if (next_stage_ == world_.stages.size()) return std::nullopt;
    const FakeStage& fake = world_.stages[next_stage_++];
    Stage stage{fake.kind};
    for (const auto& events : fake.readers) {
      stage.readers.push_back(
          std::make_unique<FakeReader>(world_, events, given_.at(started_.size()), fake.kind == StageKind::kLive));
      started_.push_back(&events);
    }
    return std::optional(std::move(stage));
  }

  std::string Position() const override {
    for (size_t i = 0; i < started_.size(); ++i)
      EXPECT_TRUE(given_[i] == 0 || (*started_[i])[given_[i] - 1].at_barrier);
    return nlohmann::json{{"given", given_}, {"idle", world_.idle_steps.load()}}.dump();
  }

 private:
  World& world_;
  size_t next_stage_ = 0;
  std::vector<const std::vector<Event>*> started_;
  std::array<int64_t, 8> given_{};
};

class FakeSink final : public Sink {
 public:
  explicit FakeSink(World& world) : world_(world), positions_(world.positions) {}

  const Positions& positions() const override { return positions_; }
  Status Finish(bool) override { return Status::OK(); }

  Status BeginStage(StageKind, int lanes, const std::string&) override {
    lanes_.resize(std::max<size_t>(lanes, lanes_.size()));
    return Status::OK();
  }

  Status Write(int lane, const ChangeBatch& batch) override {
    for (int64_t row = 0; row < batch.size(); ++row) {
      lanes_.at(lane).push_back(
          fmt::format("{}{}", RowKindText(batch.kind(row)), Must(batch.rows->column(0)->GetScalar(row))->ToString()));
    }
    return Status::OK();
  }

  Result<CommitSummary> Commit(const std::optional<NamedPosition>& position) override {
    ARROW_RETURN_NOT_OK(world_.before_commit());
    auto& rows = world_.commits.emplace_back();
    for (auto& lane : lanes_) std::ranges::move(std::exchange(lane, {}), std::back_inserter(rows));
    if (position) world_.positions[position->name] = position->value;
    ++world_.commit_count;
    return CommitSummary{};
  }

 private:
  World& world_;
  Positions positions_;
  std::vector<std::vector<std::string>> lanes_;
};

class JobTest : public ::testing::Test, public World {
 protected:
  JobTest() {
    SetLogHandler([](const LogEntry&) {});
  }

  JobSpec Spec(const std::string& where = "") {
    const std::string text = "INSERT INTO t SELECT id FROM t " + where;
    const sql::Script script(text);
    Catalogs catalogs;
    EXPECT_TRUE(catalogs.current().CreateTable(kDefaultDatabase, {"t", {{"id", {TypeKind::kInt}}}, {"id"}}).ok());
    const auto statements = Must(sql::Parse(script));
    return {.plan = Must(sql::BindInsert({script, catalogs}, std::get<sql::ast::Insert>(statements[0].body))),
            .settings = {.runtime = {.clock = &clock}, .commit_interval = interval},
            .until_caught_up = until_caught_up,
            .open_source = [this](const ScanRequest&) -> Result<std::unique_ptr<Source>> {
              return std::make_unique<FakeSource>(*this);
            },
            .open_sink = [this](const WriteRequest& given) -> Result<std::unique_ptr<Sink>> {
              request = given;
              return std::make_unique<FakeSink>(*this);
            }};
  }

  static void Await(const std::function<bool()>& condition) {
    for (int waited_ms = 0; !condition(); ++waited_ms) {
      ASSERT_LT(waited_ms, 20'000);
      std::this_thread::sleep_for(Duration(1));
    }
  }

  Duration interval{3'600'000};
  bool until_caught_up = true;
};

using Rows = std::vector<std::string>;

TEST_F(JobTest, CommitsABoundedStatementOnceWithoutAPosition) {
  traits = {.bounded = true, .keyed = true};
  stages = {{StageKind::kLoad, {{{{1}}, {{2}}}, {{{3}}}}}, {StageKind::kBacklog, {{{{4}}}}}};
  interval = Duration(1);
  ASSERT_OK(Job(Spec()).Wait());
  EXPECT_THAT(commits, ElementsAre(Rows{"+I1", "+I2", "+I4", "+I3"}));
  EXPECT_THAT(positions, IsEmpty());
  EXPECT_THAT(request.source_key, ElementsAre("id"));
}

TEST_F(JobTest, CommitsNothingOfAnInterruptedBoundedStatement) {
  traits.bounded = true;
  stages = {{StageKind::kLive, {{{{1}}}}}};
  Job job(Spec());
  Await([&] { return idle_steps > 0; });
  job.Stop();
  EXPECT_TRUE(job.Wait().IsCancelled());
  EXPECT_THAT(commits, IsEmpty());
}

TEST_F(JobTest, CommitsEachStageAndKeepsAPositionForEachInsert) {
  stages = {{StageKind::kLoad, {{{{1, 2}}}}}, {StageKind::kBacklog, {{{{3}}}}}, {StageKind::kLive, {{{{4}}}}}};
  ASSERT_OK(Job(Spec("WHERE id > 1")).Wait());
  ASSERT_OK(Job(Spec("where (1 < id)")).Wait());
  EXPECT_EQ(resumed_from.size(), 1);
  ASSERT_OK(Job(Spec("WHERE id <= 1")).Wait());
  EXPECT_THAT(resumed_from, IsEmpty());
  EXPECT_THAT(commits, ElementsAre(Rows{"+I2"}, Rows{"+I3"}, Rows{"+I1"}, Rows{}));
  EXPECT_THAT(request.source_key, IsEmpty());
}

TEST_F(JobTest, SettlesOnlyWhenTheWholeFirstLoadIsCommitted) {
  stages = {{StageKind::kLoad, {std::vector<Event>(200, {{1}})}}, {StageKind::kLive, {{}}}};
  interval = Duration(1);
  until_caught_up = false;
  const Job job(Spec());
  ASSERT_OK(job.WaitUntilSettled());
  EXPECT_EQ(job.progress().rows_committed, 200);
  EXPECT_GT(commit_count, 1);
  EXPECT_FALSE(job.progress().ended);
}

TEST_F(JobTest, KeepsItsPeriodOnASlowStore) {
  stages = {{StageKind::kLive, {std::vector<Event>(100'000, {{1}})}}};
  interval = Duration(400);
  until_caught_up = false;
  std::vector<std::chrono::steady_clock::time_point> starts;
  before_commit = [&] {
    starts.push_back(std::chrono::steady_clock::now());
    std::this_thread::sleep_for(Duration(300));
    return Status::OK();
  };
  {
    const Job job(Spec());
    Await([&] { return commit_count >= 3; });
  }
  // Counted from a commit's end, no period could be under 700 ms.
  EXPECT_LT(std::min(starts[1] - starts[0], starts[2] - starts[1]), Duration(690));
}

TEST_F(JobTest, StopsAtTheEndOfATransaction) {
  std::optional<Job> job;
  std::atomic<bool> started = false;
  const auto stop = [&] {
    Await([&] { return started.load(); });
    job->Stop();
    std::this_thread::sleep_for(Duration(60));
    return Status::OK();
  };
  stages = {{StageKind::kLive, {{{{1}, false}, {{2}, false, {}, stop}, {{3}}}}}};
  until_caught_up = false;
  job.emplace(Spec());
  started = true;
  ASSERT_OK(job->Wait());
  EXPECT_THAT(commits, ElementsAre(Rows{"+I1", "+I2", "+I3"}));
}

TEST_F(JobTest, StoresAnIdlePositionAtFirstThenOnceAMinuteAndAtTheEnd) {
  stages = {{StageKind::kLive, {{}}}};
  interval = Duration(1);
  until_caught_up = false;
  Job job(Spec());
  for (const int expected : {1, 2}) {
    Await([&] { return commit_count == expected; });
    Await([&, from = idle_steps.load()] { return idle_steps > from + 50; });
    EXPECT_EQ(commit_count, expected);
    if (expected == 1) clock.Sleep(std::chrono::minutes(1));
  }
  job.Stop();
  ASSERT_OK(job.Wait());
  EXPECT_EQ(commit_count, 3);
}

TEST_F(JobTest, KeepsWhatCameBeforeAFailureOnlyIfThatIsWhole) {
  const auto fail = [] { return Status::IOError("gone"); };
  stages = {{StageKind::kBacklog, {{{{1}}, {{2}, false}, {.before = fail}}}}};
  EXPECT_THAT(Job(Spec()).Wait(), FailsWith("gone"));
  EXPECT_THAT(commits, IsEmpty());
  stages[0].readers[0][1].at_barrier = true;
  EXPECT_THAT(Job(Spec()).Wait(), FailsWith("gone"));
  EXPECT_THAT(commits, ElementsAre(Rows{"+I1", "+I2"}));
}

TEST_F(JobTest, TriesABoundedStatementAgainOnlyAfterAConflictAndNotForever) {
  traits.bounded = true;
  stages = {{StageKind::kLoad, {{{{1}}}}}};
  int tries = 0;
  before_commit = [&] { return ++tries < 3 ? Conflict("lost") : Status::OK(); };
  ASSERT_OK(Job(Spec()).Wait());
  before_commit = [&] { return ++tries, Status::IOError("full"); };
  EXPECT_THAT(Job(Spec()).Wait(), FailsWith("full"));
  EXPECT_EQ(tries, 4);
  before_commit = [] { return Conflict("lost"); };
  EXPECT_THAT(Job(Spec()).Wait(), FailsWith("lost"));
  EXPECT_THAT(commits, ElementsAre(Rows{"+I1"}));
}

TEST_F(JobTest, TurnsHalfAnUpdateIntoAnInsertOrADelete) {
  using enum RowKind;
  traits.retracts = true;
  const std::vector kinds = {kUpdateBefore, kUpdateAfter, kUpdateBefore, kUpdateAfter, kUpdateBefore, kUpdateAfter};
  stages = {{StageKind::kBacklog, {{{{1, 2, 2, 9, 9, 3}, true, kinds}}}}};
  ASSERT_OK(Job(Spec("WHERE id < 5")).Wait());
  EXPECT_THAT(commits, ElementsAre(Rows{"-U1", "+U2", "-D2", "+I3"}));
}

TEST_F(JobTest, CommitsEachRowOnceThroughConflictsAndFailures) {
  interval = Duration(1);
  for (int seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Rows expected;
    stages = {{StageKind::kLoad, {{}, {}, {}}}, {StageKind::kBacklog, {{}}}};
    for (FakeStage& stage : stages) {
      for (auto& events : stage.readers) {
        for (int i = 0; i < 30; ++i) {
          auto fail_once = [armed = random() % 25 == 0]() mutable {
            return std::exchange(armed, false) ? Status::IOError("gone") : Status::OK();
          };
          events.push_back({{std::ssize(expected)}, i == 29 || random() % 3 == 0, {}, fail_once});
          expected.push_back(fmt::format("+I{}", expected.size()));
        }
      }
    }
    before_commit = [&] { return random() % 4 == 0 ? Conflict("lost") : Status::OK(); };
    positions.clear();
    commits.clear();
    for (Status status; !(status = Job(Spec()).Wait()).ok();) ASSERT_THAT(status, FailsWith("gone"));
    Rows committed;
    for (const Rows& rows : commits) committed.insert(committed.end(), rows.begin(), rows.end());
    std::ranges::sort(committed);
    std::ranges::sort(expected);
    EXPECT_EQ(committed, expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace aglet::exec
