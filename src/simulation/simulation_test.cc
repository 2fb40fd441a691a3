// AGLET_TEST_SEEDS=FIRST-LAST picks the histories. ./dev simulate runs far more, and every sweep.
#include "simulation/simulation.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <cstdlib>

#include "base/log.h"
#include "base/testing.h"

namespace aglet::simulation {
namespace {

using hudi::TableType;

class Simulation : public testing::Test {
 protected:
  Simulation() {
    SetLogHandler([](const LogEntry&) {});
  }

  Tally tally_;
};

TEST_F(Simulation, RandomHistoriesEqualTheModel) {
  uint64_t first = 0;
  uint64_t last = 499;
  const char* given = std::getenv("AGLET_TEST_SEEDS");
  if (given != nullptr) {
    const std::pair<std::string_view, std::string_view> range = absl::StrSplit(given, '-');
    ASSERT_TRUE(absl::SimpleAtoi(range.first, &first) && absl::SimpleAtoi(range.second, &last));
  }
  for (uint64_t seed = first; seed <= last; ++seed) {
    ASSERT_OK(RunHistory(seed, {}, tally_).verdict) << "replay it with: ./dev simulate --trace " << seed;
  }
  if (given != nullptr) return;
  for (const char* what : {"commits", "reads", "conflicts", "pauses", "clocks set back", "errors", "full disks",
                           "crashes", "power cuts", "compactions", "clusterings", "cleans", "archivals", "rollbacks"}) {
    EXPECT_GT(tally_[what], 30) << what;
  }
}

TEST_F(Simulation, ASeedGivesTheSameTraceWhateverRanBefore) {
  std::map<uint64_t, uint64_t> seeds_by_trace;
  for (uint64_t seed = 0; seed < 20; ++seed) seeds_by_trace[RunHistory(seed, {}, tally_).trace] = seed;
  EXPECT_EQ(seeds_by_trace.size(), 20);
  for (const auto& [trace, seed] : seeds_by_trace) EXPECT_EQ(RunHistory(seed, {}, tally_).trace, trace) << seed;
}

TEST_F(Simulation, TheLossOfASyncOrOfTheRollbackIsCaught) {
  const auto sweep = [&](Operation operation, Sabotage sabotage) {
    return RunSweep({operation, StoreKind::kLocal, TableType::kCopyOnWrite, 6}, {sabotage}, tally_);
  };
  EXPECT_THAT(sweep(Operation::kUpsert, Sabotage::kSyncOfData), FailsWith("is missing"));
  EXPECT_THAT(sweep(Operation::kUpsert, Sabotage::kSyncOfRecords), FailsWith("but resumes at"));
  EXPECT_THAT(sweep(Operation::kUpsert, Sabotage::kSyncOfTimeline), FailsWith("but resumes at"));
  EXPECT_THAT(sweep(Operation::kRollBack, Sabotage::kRollback), FailsWith("never committed"));
}

TEST_F(Simulation, TheLossOfTheFenceIsCaught) {
  const Sweep sweep{Operation::kUpsert, StoreKind::kLocal, TableType::kCopyOnWrite, 6, /*pauses=*/true};
  EXPECT_FALSE(RunSweep(sweep, {Sabotage::kFence}, tally_).ok());
}

class EveryCall : public Simulation, public testing::WithParamInterface<int> {
 protected:
  static Operation operation() { return static_cast<Operation>(GetParam()); }
};
INSTANTIATE_TEST_SUITE_P(, EveryCall, testing::Range<int>(0, kOperationNames.size()),
                         [](const auto& info) { return std::string(kOperationNames.at(info.param)); });

// Every layout on a local disk, which has the most faults, and one on each other store.
TEST_P(EveryCall, MayFail) {
  for (const Sweep& sweep : SweepsOf(operation(), false)) {
    const bool stands_for_store =
        sweep.type == TableType::kMergeOnRead && (sweep.store == StoreKind::kHdfs) == (sweep.version == 6);
    if (sweep.store != StoreKind::kLocal && !stands_for_store) continue;
    ASSERT_OK(RunSweep(sweep, {}, tally_));
  }
  EXPECT_GT(tally_["runs that failed"], 50);
}

TEST_P(EveryCall, MayComeAfterAPause) {
  const std::vector<Sweep> sweeps = SweepsOf(operation(), true);
  ASSERT_OK(RunSweep(sweeps[GetParam() * 5 % sweeps.size()], {}, tally_));
  EXPECT_GT(tally_["recoveries"], 10);
}

}  // namespace
}  // namespace aglet::simulation
