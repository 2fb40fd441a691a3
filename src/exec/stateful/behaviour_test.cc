// What recomputation cannot judge: the form of changes, expiry, the cost of hot keys, and the bytes that are saved.
#include <absl/strings/str_replace.h>
#include <arrow/json/from_string.h>

#include <random>

#include "base/parallel.h"
#include "exec/stateful/testing.h"

namespace aglet::exec {
namespace {

using namespace std::chrono_literals;
using enum RowKind;
using enum sql::AggregateCall::Function;
using testing::IsEmpty;

// NOLINTBEGIN(bugprone-throwing-static-initialization)
const Row kA = {1, 10, 1, 0};
const Row kB = {1, 20, 2, 0};
const Row kC = {1, 30, 3, 0};
const Row kNone(kColumns);
// NOLINTEND(bugprone-throwing-static-initialization)

sql::PlanNode JoinNode(sql::Join::Kind kind) { return Node(sql::Join{kind, {{kKey, kKey}}}); }

Changes Inserts(int count, int keys) {
  Changes changes;
  for (int i = 0; i < count; ++i) changes.push_back({kInsert, {i % keys, i, i, 0}});
  return changes;
}

TEST(Aggregate, GivesOneChangeAGroupAtEachCommit) {
  Harness harness(Node(sql::Aggregate{{kKey}, {Call(kSum, kNumber)}}), true);
  EXPECT_THAT(harness.Push(0, {{kUpdateBefore, kC}, {kUpdateAfter, kA}}), IsEmpty()) << "kC was never seen";
  EXPECT_EQ(harness.Commit(), (Changes{{kInsert, {1, 10}}}));
  harness.Push(0, {{kInsert, kB}});
  harness.Push(0, {{kInsert, kC}});
  EXPECT_EQ(harness.Commit(), (Changes{{kUpdateBefore, {1, 10}}, {kUpdateAfter, {1, 60}}}));
  harness.Push(0, {{kDelete, kB}, {kInsert, kB}});
  EXPECT_THAT(harness.Commit(), IsEmpty());
}

TEST(Aggregate, SumsSurviveOverflowAndInfinity) {
  const SqlType decimal{TypeKind::kDecimal, 38, 0};
  const std::string most(38, '9');
  const std::vector<std::tuple<SqlType, std::string, std::string, std::string>> cases = {
      {decimal, fmt::format(R"(["7", "{0}", "{0}", "{0}", "{0}"])", most), "[null]", R"(["7"])"},
      {{TypeKind::kDouble}, "[7, Inf, -Inf, NaN, null]", "[NaN]", "[7]"},
      {{TypeKind::kBigInt}, "[7, 9223372036854775807]", "[-9223372036854775802]", "[7]"}};
  for (const auto& [type, values, total, first] : cases) {
    for (const bool retracts : {false, true}) {
      const auto parse = [&](const std::string& json) {
        return Must(arrow::json::ArrayFromJSONString(type.ToArrow(), json));
      };
      const sql::PlanNode node{sql::Aggregate{{}, {{kSum, 0, false, type}}}, {{"s", type}}};
      const auto sum = Must(MakeStatefulOperator(node, {.memory_bytes = 1 << 20, .input_retracts = {retracts}}));
      const auto rows = arrow::RecordBatch::Make(ToArrowSchema(node.columns), parse(values)->length(), {parse(values)});
      std::shared_ptr<arrow::Array> last;
      const Emit emit = [&](const ChangeBatch& batch) {
        last = batch.rows->column(0)->Slice(batch.size() - 1);
        return Status::OK();
      };
      ASSERT_OK(sum->Push(0, {rows}, emit));
      ASSERT_OK(sum->Advance({}, emit));
      EXPECT_TRUE(last->Equals(parse(total), arrow::EqualOptions().nans_equal(true))) << last->ToString();
      if (!retracts) continue;
      ASSERT_OK(sum->Push(0, {rows->Slice(1), std::vector(rows->num_rows() - 1, kDelete)}, emit));
      ASSERT_OK(sum->Advance({}, emit));
      EXPECT_TRUE(last->Equals(parse(first))) << last->ToString();
    }
  }
}

TEST(Aggregate, WithoutKeysForgetsTheRetractionsThatItHadNoRowsFor) {
  Harness harness(Node(sql::Aggregate{{}, {Call(kCount), Call(kSum, kNumber)}}), /*retracts=*/true);
  harness.Push(0, {{kInsert, kA}, {kInsert, kNone}, {kInsert, kNone}});
  harness.Push(0, {{kDelete, kB}, {kDelete, kB}, {kInsert, kC}});
  harness.Commit();
  EXPECT_EQ(harness.result(), (Rows{{2, 30}}));
  harness.Push(0, {{kDelete, kNone}, {kDelete, kNone}, {kDelete, kNone}, {kInsert, kA}});
  harness.Commit();
  EXPECT_EQ(harness.result(), (Rows{{1, 10}}));
}

TEST(Aggregate, WithoutKeysIsDividedUnlessAPartialSumCouldOverflow) {
  for (const int digits : {19, 20}) {
    const SqlType wide{TypeKind::kDecimal, 38, 2};
    const sql::Expression amount{.kind = sql::Expression::Kind::kColumn, .type = {TypeKind::kDecimal, digits, 2}};
    const sql::PlanNode input{sql::Project{{{sql::Expression::Kind::kCast, wide, {amount}}}}, {{"amount", wide}}};
    const sql::Aggregate step{{}, {{kCount, 0, /*distinct=*/true, {TypeKind::kBigInt}}, {kSum, 0, false, wide}}};
    const sql::PlanNode node{step, {{"n", {TypeKind::kBigInt}}, {"total", wide}}, {input}};
    const auto total = Must(MakeStatefulOperator(node, {.input_retracts = {false}, .shards = 2}));
    EXPECT_EQ(total->state()->shards().size(), digits == 19 ? 4 : 1);
  }
}

TEST(Join, KeepsAnUpdateAnUpdate) {
  Harness harness(JoinNode(sql::Join::Kind::kLeft), true);
  harness.Push(0, {{kInsert, kA}});
  EXPECT_EQ(harness.Push(1, {{kInsert, kB}}), (Changes{{kDelete, Joined(kA, kNone)}, {kInsert, Joined(kA, kB)}}));
  EXPECT_EQ(harness.Push(1, {{kUpdateBefore, kB}, {kUpdateAfter, kC}}),
            (Changes{{kUpdateBefore, Joined(kA, kB)}, {kUpdateAfter, Joined(kA, kC)}}));
  EXPECT_THAT(harness.Push(1, {{kUpdateBefore, kC}, {kUpdateAfter, kC}}), IsEmpty());
}

TEST(Join, LooksUpWithoutKeepingOrRevising) {
  Harness harness(Node(sql::Join{sql::Join::Kind::kLeft, {{kKey, kKey}}, Less(kNumber, kColumns + kNumber), true}),
                  false);
  EXPECT_THAT(harness.Push(1, {{kInsert, kB}}), IsEmpty());
  EXPECT_EQ(harness.Push(0, {{kInsert, kC}, {kInsert, kA}}),
            (Changes{{kInsert, Joined(kC, kNone)}, {kInsert, Joined(kA, kB)}}));
  EXPECT_THAT(harness.Push(1, {{kInsert, kC}}), IsEmpty());
}

TEST(Join, KeepsItsChangesInOrderAmongThreads) {
  Harness harness(JoinNode(sql::Join::Kind::kFull), true);
  ASSERT_OK(ParallelFor(4, 4, [&](size_t thread) {
    for (int i = 0; i < 300; ++i) {
      ARROW_RETURN_NOT_OK(harness.TryPush(thread % 2, {{i % 2 == 0 ? kInsert : kDelete, {1, thread, 0, 0}}}));
    }
    return Status::OK();
  }));
  EXPECT_THAT(harness.result(), IsEmpty());
}

// A sink that is keyed by either takes these changes with no materializer.
TEST(TopRows, NeverShowsARowOrANumberTwice) {
  Harness harness(Node(sql::TopRows{{}, {{kNumber}}, 4, /*numbered=*/true}), true);
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  std::map<int64_t, Row> table;
  std::set<std::pair<int, Cell>> shown;
  for (int step = 0; step < 500; ++step) {
    const int64_t id = random() % 8;
    Changes changes;
    const bool deletes = table.contains(id) && random() % 3 == 0;
    if (const auto old = table.extract(id)) changes.emplace_back(deletes ? kDelete : kUpdateBefore, old.mapped());
    if (!deletes) changes.emplace_back(changes.empty() ? kInsert : kUpdateAfter, table[id] = {id, random() % 20, 0, 0});
    for (const auto& [kind, row] : harness.Push(0, changes)) {
      for (const int key : {kKey, kColumns}) {
        ASSERT_TRUE(IsRetraction(kind) ? shown.erase({key, row[key]}) : shown.insert({key, row[key]}).second) << step;
      }
    }
  }
}

TEST(Materializer, LeavesTheLatestRowThatStands) {
  Harness harness(
      [](const StatefulContext& context) {
        return MakeUpsertMaterializer(InputColumns(), {kKey}, context, std::array{kTime});
      },
      true, 1 << 20);
  harness.Push(0, {{kInsert, kA}});
  EXPECT_EQ(harness.Push(0, {{kInsert, kB}, {kDelete, kA}}), (Changes{{kUpdateBefore, kA}, {kUpdateAfter, kB}}));
  harness.Push(0, {{kInsert, kC}});
  EXPECT_EQ(harness.Push(0, {{kDelete, {1, 30, 3, 77}}}), (Changes{{kUpdateBefore, kC}, {kUpdateAfter, kB}}));
  EXPECT_EQ(harness.Push(0, {{kDelete, kA}, {kDelete, kB}}), (Changes{{kDelete, kB}}));
  harness.checks_retractions = false;
  EXPECT_EQ(harness.Push(0, {{kDelete, kA}}), (Changes{{kDelete, kA}})) << "the sink may hold it from before";
}

TEST(Stabilizer, GivesARetractionTheValuesOfItsRow) {
  Harness harness(
      [](const StatefulContext& context) { return MakeStabilizer(InputColumns(), {{kTime, kText}}, context); }, true,
      1 << 20);
  harness.Push(0, {{kInsert, {1, 2, 3, 4}}, {kInsert, {1, 2, 5, 6}}});
  harness.Commit();
  harness.Restart();
  EXPECT_EQ(harness.Push(0, {{kDelete, {1, 2, 5, 6}}}), (Changes{{kDelete, {1, 2, 5, 6}}}));
  harness.Push(0, {{kUpdateBefore, {1, 2, 7, 7}}, {kUpdateAfter, kA}});
  EXPECT_EQ(harness.result(), Rows{kA});
  harness.checks_retractions = false;
  EXPECT_EQ(harness.Push(0, {{kDelete, kB}}), (Changes{{kDelete, kB}}));
}

TEST(Stabilizer, TellsRowsApartAndStillFindsThoseSavedWithoutAnIdentity) {
  std::vector<int> identity;
  Harness harness(
      [&](const StatefulContext& context) {
        return MakeStabilizer(std::span<const Column>(InputColumns()).first(kTime), {{kText}, identity}, context);
      },
      true, 1 << 20);
  harness.Push(0, {{kInsert, {1, 2, 3, 100}}});
  harness.Commit();
  identity = {kTime};
  harness.Restart();
  harness.Push(0, {{kInsert, {1, 2, 4, 101}}, {kInsert, {1, 2, 5, 102}}});
  EXPECT_EQ(harness.Push(0, {{kDelete, {1, 2, 5, 100}}, {kDelete, {1, 2, 5, 101}}}),
            (Changes{{kDelete, {1, 2, 3, 100}}, {kDelete, {1, 2, 4, 101}}}));
  EXPECT_EQ(harness.result(), (Rows{{1, 2, 5, 102}}));
}

TEST(Stabilizer, ForEarlierStateKeepsNothingUnlessItHasSome) {
  for (const bool has_earlier_state : {false, true}) {
    StabilizerOptions options{.unstable = {kText}, .only_if_restored = !has_earlier_state};
    Harness harness([&](const auto& context) { return MakeStabilizer(InputColumns(), options, context); }, true,
                    1 << 20);
    harness.checks_retractions = false;
    harness.Push(0, {{kInsert, {1, 2, 3, 4}}});
    harness.Commit();
    EXPECT_EQ(harness.saved().empty(), !has_earlier_state);
    options.only_if_restored = true;
    harness.Restart();
    EXPECT_EQ(harness.Push(0, {{kDelete, {1, 2, 5, 4}}}), (Changes{{kDelete, {1, 2, has_earlier_state ? 3 : 5, 4}}}));
  }
}

TEST(Stabilizer, ForgetsAWindowAtItsEnd) {
  const sql::WindowEnd window{kTime};
  Harness harness(
      [&](const auto& context) {
        return MakeStabilizer(InputColumns(), {.unstable = {kText}, .window = window}, context);
      },
      true, 1 << 20);
  harness.Commit();
  const size_t empty = harness.saved().size();
  for (int64_t n = 0; n < 500; ++n) harness.Push(0, {{kInsert, {1, 2, n, 1000}}, {kInsert, {n, 2, 3, 2000}}});
  harness.Commit(false, {.watermark = 999});
  harness.Restart();
  EXPECT_EQ(harness.Push(0, {{kDelete, {1, 2, 7, 2000}}}), (Changes{{kDelete, {1, 2, 3, 2000}}}));
  harness.Commit(false, {.watermark = 1999});
  harness.Push(0, {{kInsert, {1, 2, 3, 2000}}});
  harness.Commit();
  EXPECT_LE(harness.saved().size(), empty + 1) << "all but the store's own entry";
}

TEST(Normalizer, RetractsTheRowThatAKeyHad) {
  Harness harness([](const auto& context) { return MakeNormalizer(InputColumns(), {kKey}, context); }, true, 1 << 20);
  const Row first{1, 2, 3, 4};
  const Row second{1, 5, 6, 7};
  EXPECT_EQ(harness.Push(0, {{kUpdateAfter, first}, {kInsert, first}, {kDelete, {2, {}, {}, {}}}}),
            (Changes{{kInsert, first}}));
  harness.Commit();
  harness.context().shards = 4;  // as when state of a version that had only one is opened
  harness.Restart();
  EXPECT_EQ(harness.Push(0, {{kUpdateAfter, second}}), (Changes{{kUpdateBefore, first}, {kUpdateAfter, second}}));
  EXPECT_EQ(harness.Push(0, {{kDelete, {1, {}, {}, {}}}}), (Changes{{kDelete, second}}));
  harness.Commit();
  EXPECT_THAT(harness.saved(), IsEmpty());
}

std::vector<sql::PlanNode> KeyedNodes() {
  return {Node(sql::Aggregate{{kKey}, {Call(kCount, kText, true), Call(kMin, kText), Call(kLast, kNumber)}}),
          JoinNode(sql::Join::Kind::kFull), JoinNode(sql::Join::Kind::kSemi),
          Node(sql::TopRows{{kKey}, {{kNumber, true}}, 2, true}),
          Node(sql::SetOperation{sql::SetOperation::Kind::kExceptAll})};
}

TEST(Ttl, FreesIdleState) {
  for (const sql::PlanNode& node : KeyedNodes()) {
    for (const bool set_later : {false, true}) {
      Harness harness(node, true, 1 << 20, set_later ? 0s : 100s);
      Changes changes = Inserts(300, 3);
      harness.Push(0, changes);
      harness.Commit();
      const size_t entries = harness.saved().size();
      harness.context().ttl = 100s;
      harness.Restart();
      for (int second = 10; second <= 150; second += 10) {
        harness.clock().Sleep(10s);
        EXPECT_THAT(harness.Commit(), IsEmpty());
        if (second < 100) {
          EXPECT_EQ(harness.saved().size(), entries);
        }
      }
      EXPECT_LE(harness.saved().size(), 1);
      for (auto& change : changes) change.first = kDelete;
      EXPECT_THAT(harness.Push(0, changes), IsEmpty());
      EXPECT_THAT(harness.Commit(), IsEmpty());
    }
  }
}

TEST(Ttl, CountsFromTheLastWrite) {
  Harness count(Node(sql::Aggregate{{kKey}, {Call(kCount)}}), false, 1 << 20, 100s);
  for (const auto& [idle, expected] : {std::pair{0s, 1}, {99s, 2}, {99s, 3}, {100s, 1}}) {
    count.clock().Sleep(idle);
    count.Push(0, {{kInsert, kA}});
    EXPECT_EQ(count.Commit().back().second, (Row{1, expected}));
  }
  // A join's rows expire one by one, however busy their key.
  Harness join(JoinNode(sql::Join::Kind::kInner), false, 1 << 20, 100s);
  for (const Row& row : {kA, kB}) {
    join.Push(0, {{kInsert, row}});
    join.clock().Sleep(50s);
  }
  EXPECT_EQ(join.Push(1, {{kInsert, kC}}), (Changes{{kInsert, Joined(kB, kC)}}));
}

TEST(HotKey, AChangeRewritesLittle) {
  for (const sql::PlanNode& node : KeyedNodes()) {
    Harness harness(node, true, 64 << 20);
    harness.Push(0, Inserts(10'000, 1));
    harness.Commit();
    const Entries before = harness.saved();
    harness.Push(0, {{kDelete, {0, 9999, 9999, 0}}, {kDelete, {0, 0, 0, 0}}, {kInsert, {0, 5000, 1, 1}}});
    harness.Commit();
    Entries changed;
    std::ranges::set_difference(harness.saved(), before, std::inserter(changed, changed.end()));
    size_t bytes = 0;
    for (const auto& [key, value] : changed) bytes += value.size();
    EXPECT_THAT(bytes, testing::AllOf(testing::Gt(0), testing::Lt(12'000)));
  }
}

TEST(Window, WaitsForTheClockOrTheWatermarkInItsZone) {
  constexpr int64_t kHour = 3'600'000;
  const auto count = [](sql::TimeKind kind) {
    return Node(sql::Aggregate{{kTime}, {Call(kCount)}, sql::WindowEnd{kTime, kind, true}});
  };
  Harness processing(count(sql::TimeKind::kProcessing), false);
  processing.context().runtime.time_zone = absl::FixedTimeZone(8 * 3600);
  processing.Restart();
  const int64_t end = processing.clock().Now().time_since_epoch().count() + 8 * kHour + 1;
  processing.Push(0, {{kInsert, {0, 0, 0, end}}});
  EXPECT_THAT(processing.Commit(), IsEmpty());
  processing.clock().Sleep(1ms);
  EXPECT_EQ(processing.Commit(), (Changes{{kInsert, {end, 1}}}));

  // Berlin's clocks went from 03:00 back to 02:00 at 01:00 UTC that day, so they showed 02:30 twice.
  Harness event(count(sql::TimeKind::kEvent), false);
  ASSERT_TRUE(absl::LoadTimeZone("Europe/Berlin", &event.context().runtime.time_zone));
  event.Restart();
  const int64_t half_past_two =
      absl::ToUnixMillis(absl::FromCivil(absl::CivilMinute(2024, 10, 27, 2, 30), absl::UTCTimeZone()));
  for (const int64_t watermark : {half_past_two - 2 * kHour + 60'000, half_past_two - kHour - 2}) {
    event.Push(0, {{kInsert, {0, 0, 0, half_past_two}}});
    EXPECT_THAT(event.Commit(false, {.watermark = watermark}), IsEmpty());
  }
  EXPECT_EQ(event.Commit(false, {.watermark = half_past_two - kHour - 1}), (Changes{{kInsert, {half_past_two, 2}}}));
}

TEST(Over, RefusesWhatDependsOnLaterRows) {
  const auto make = [](const sql::Over& over) { return MakeStatefulOperator(Node(over), {.input_retracts = {true}}); };
  const sql::Over::Call sum{.aggregate = Call(kSum, kNumber)};
  EXPECT_THAT(make({{}, {{kNumber}}, {}, {sum}}), FailsWith("time attribute"));
  EXPECT_THAT(make({{}, {{kTime}}, {true, -1, 1}, {sum}}), FailsWith("CURRENT ROW"));
  EXPECT_THAT(make({{}, {{kTime}}, {}, {{sql::Over::Call::Function::kLag, sum.aggregate, -1}}}), FailsWith("LEAD"));
  EXPECT_THAT(Must(make({{}, {{kTime}}, {}, {sum}}))->Push(0, ToBatch({{kDelete, kA}}), {}), FailsWith("only inserts"));
}

// Tables hold these bytes. If this fails, state that users have saved no longer opens.
TEST(SavedState, KeepsItsBytes) {
  std::vector<sql::PlanNode> nodes = KeyedNodes();
  nodes.push_back(Node(sql::Aggregate{{kTime}, {Call(kSum, kNumber)}, sql::WindowEnd{kTime}}));
  nodes.push_back(Node(sql::Over{{kKey}, {{kTime}}, {true, -9}, {{.aggregate = Call(kSum, kNumber)}}}));
  std::string text = "\n";
  for (const sql::PlanNode& node : nodes) {
    Harness harness(node, true);
    const Changes changes = {{kInsert, {1, 300, std::nullopt, 10}}, {kInsert, {1, -2, 5, 50}}};
    for (size_t input = 0; input < node.inputs.size(); ++input) harness.Push(input, {changes[0], changes[1 - input]});
    harness.Commit(false, {.watermark = 30});
    std::string hex;
    for (const auto& [key, value] : harness.saved()) hex += Hex(key) + "=" + Hex(value) + " ";
    text += absl::StrReplaceAll(hex, {{Hex(std::string(28, '0')), ".."}}) + "|\n";
  }
  EXPECT_EQ(text, R"(
21=20212244004001..31350021212144004001..31350021212c00212223e1012c2123221ffe3700299f87e5d7ce893d41232029d207f7b3f8cc8ccc2220 fe=23 |
21=550044211ffe01..31350052232122202621e1012c002a232122202c002621e1012c002a23222220 |
21=550044211ffe01..31350052232121202621e1012c002a232121202c002621e1012c002a23222020 |
21=20225600241efed3212621e1012c002a23e0012244211ffe01..313500522020370029515aa5a2b9b915892120299c0d9692427b1b2c2220 fe=22 |
211ffe01..31350052=202120 21e1012c002a=202122 |
52=202021211ffe20 fe=22 fe74=3e2700225122222152 |
21=2021202121e1012c2029002121252a23e1012c fe=22 fe74=3e4a002252224544211ffe01..31350052 |
)");
}

}  // namespace
}  // namespace aglet::exec
