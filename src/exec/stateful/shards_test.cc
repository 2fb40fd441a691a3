#include <mutex>
#include <random>
#include <thread>

#include "base/team.h"
#include "exec/stateful/keyed_state.h"
#include "exec/stateful/testing.h"

namespace aglet::exec {
namespace {

void Append(Changes& all, const Changes& more) { all.insert(all.end(), more.begin(), more.end()); }

// Updates move rows from key to key, so a sink that has another key depends on the order between shards.
TEST(Shards, GiveTheChangesOfOneStateInItsOrder) {
  const sql::Join::Key key{kKey, kKey};
  const auto of = [](const sql::PlanNode& node) -> Harness::Factory {
    return [node](const StatefulContext& context) { return MakeStatefulOperator(node, context); };
  };
  const std::vector<std::pair<int, Harness::Factory>> operators{
      {2, of(Node(sql::Join{.keys = {key}}))},
      {2, of(Node(sql::Join{
              .kind = sql::Join::Kind::kFull, .keys = {key}, .condition = Less(kNumber, kColumns + kNumber)}))},
      {2, of(Node(sql::Join{.kind = sql::Join::Kind::kLeft,
                            .keys = {key},
                            .versioned = true,
                            .times = sql::Join::Times{kTime, kTime}}))},
      {2, of(Node(sql::SetOperation{sql::SetOperation::Kind::kExceptAll}))},
      {1, of(Node(sql::TopRows{{kKey}, {{kNumber, true}}, 3, /*numbered=*/true}))},
      {1, [](const StatefulContext& context) { return MakeNormalizer(InputColumns(), {kKey}, context); }}};
  // The large batches wait for each other, and give more than a shard holds at once.
  for (const auto& [batch_size, batches] : {std::pair(40, 30), std::pair(6000, 10)}) {
    for (int number = 0; const auto& [inputs, factory] : operators) {
      SCOPED_TRACE(fmt::format("operator {}, batches of {}", number++, batch_size));
      std::mt19937 random(GTEST_FLAG_GET(random_seed) + number);
      Harness whole(factory, /*retracts=*/true, 1 << 28);
      Harness divided(factory, /*retracts=*/true, 1 << 28);
      divided.context().shards = 4;
      divided.context().runtime.threads = 3;
      divided.Restart();
      std::vector<Rows> tables(inputs);
      Changes expected;
      Changes given;
      for (int batch = 0; batch < batches; ++batch) {
        const int input = batch % inputs;
        Changes changes;
        for (int i = 0; i < batch_size; ++i) {
          const Row row{random() % batch_size, random() % 100, batch, 0};
          if (tables[input].empty() || random() % 2 == 0) {
            changes.emplace_back(RowKind::kInsert, tables[input].emplace_back(row));
            continue;
          }
          changes.emplace_back(RowKind::kUpdateBefore,
                               std::exchange(tables[input][random() % tables[input].size()], row));
          changes.emplace_back(RowKind::kUpdateAfter, row);
        }
        Append(expected, whole.Push(input, changes));
        Append(given, divided.Push(input, changes));
        if (batch != 1) continue;
        // A temporal join gives its rows now, in no order between keys, and their later changes at once.
        EXPECT_EQ(divided.Commit(false, {.watermark = 1}).size() + std::exchange(given, {}).size(),
                  whole.Commit(false, {.watermark = 1}).size() + std::exchange(expected, {}).size());
      }
      Append(given, divided.Commit());
      EXPECT_GT(expected.size(), batch_size);
      EXPECT_TRUE(given == expected);
    }
  }
}

TEST(Shards, OfAStabilizerGiveEachRetractionItsOwnValues) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  Harness harness(
      [](const StatefulContext& context) { return MakeStabilizer(InputColumns(), {{kNumber, kText}}, context); },
      /*retracts=*/true, 1 << 28);
  harness.context().shards = 4;
  harness.context().runtime.threads = 3;
  harness.Restart();
  int64_t keys = 0;
  const auto new_row = [&] { return Row{keys++, random() % 100, random() % 100, 0}; };
  Rows table;
  Changes expected;
  Changes given;
  for (int batch = 0; batch < 40; ++batch) {
    const bool is_load = batch % 8 == 0;
    Changes changes;
    for (size_t left = 1 + random() % (batch % 16 < 13 ? 7000 : 50); left > 0; --left) {
      if (is_load || random() % 4 == 0) {
        expected.push_back(changes.emplace_back(RowKind::kInsert, table.emplace_back(new_row())));
        continue;
      }
      Row& row = table[random() % table.size()];
      changes.emplace_back(RowKind::kUpdateBefore, Row{row[kKey], -1, -1, 0});
      expected.emplace_back(RowKind::kUpdateBefore, row);
      expected.push_back(changes.emplace_back(RowKind::kUpdateAfter, row = new_row()));
    }
    Append(given, is_load ? harness.PushUnordered(0, changes) : harness.Push(0, changes));
    if (batch % 20 != 19) continue;
    Append(given, harness.Commit());
    harness.Restart();
  }
  EXPECT_TRUE(given == expected);
}

TEST(Shards, KeepTheOrderAroundAChangeThatGivesManyBatches) {
  std::vector<Changes> given;
  for (const int shards : {1, 4}) {
    Harness harness(Node(sql::Join{.keys = {{kKey, kKey}}}), /*retracts=*/true, 1 << 28);
    harness.context().shards = harness.context().runtime.threads = shards;
    harness.Restart();
    Changes partners;
    for (int key = 0; key < 12; ++key) {
      for (int i = 0; i < (key % 4 == 1 ? kBatchRows + 9 : 2); ++i)
        partners.push_back({RowKind::kInsert, {key, i, 0, 0}});
    }
    harness.PushUnordered(0, partners);
    Changes changes;
    for (int key = 0; key < 12; ++key) changes.push_back({RowKind::kInsert, {key, 0, 0, 0}});
    for (int key = 11; key >= 0; --key) {
      changes.push_back({RowKind::kUpdateBefore, {key, 0, 0, 0}});
      changes.push_back({RowKind::kUpdateAfter, {key, 1, 0, 0}});
    }
    given.push_back(harness.Push(1, changes));
    EXPECT_EQ(given.back().size(), 3 * partners.size());
  }
  EXPECT_TRUE(given[0] == given[1]);
}

TEST(Shards, LetNoRowOvertakeTheChangesThatWait) {
  Harness harness(Node(sql::Join{.keys = {{kKey, kKey}}}), /*retracts=*/true, 1 << 28);
  harness.context().shards = harness.context().runtime.threads = 2;
  harness.Restart();
  Changes inserts;
  for (int key = 0; key < 1000; ++key) inserts.push_back({RowKind::kInsert, {key, 0, 0, 0}});
  EXPECT_EQ(harness.Push(0, inserts), Changes());
  EXPECT_EQ(harness.PushUnordered(1, inserts).size(), 1000);
  EXPECT_EQ(harness.Push(0, inserts), Changes());
  EXPECT_EQ(harness.Push(0, {inserts[0]}).size(), 1001);
}

TEST(Shards, ShowNothingOfTheRowsThatMoveWithinAFunnel) {
  const sql::PlanNode node = Node(sql::TopRows{{}, {{kNumber}}, 5});
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  Harness whole(node, /*retracts=*/true);
  Harness divided(node, /*retracts=*/true);
  divided.context().shards = 2;
  divided.Restart();
  Rows table;
  for (int i = 0; i < 2000; ++i) {
    const Row row{0, random() % 20, 0, i};
    Changes changes{{i < 30 ? RowKind::kInsert : RowKind::kUpdateAfter, row}};
    if (i < 30) table.push_back(row);
    if (i >= 30) changes.emplace(changes.begin(), RowKind::kUpdateBefore, std::exchange(table[random() % 30], row));
    ASSERT_EQ(divided.Push(0, changes), whole.Push(0, changes)) << i;
  }
}

TEST(Shards, OfAFunnelGiveOnlyTheOutcomeOfALoad) {
  Harness harness(Node(sql::TopRows{{}, {{kNumber, true}}, 3}), /*retracts=*/true);
  harness.context().shards = 2;
  harness.Restart();
  const auto row = [](int64_t number) { return Row{0, number, 0, 0}; };
  const auto load = [&](int64_t first) {
    Changes inserts;
    for (int64_t i = first; i < first + 1000; ++i) inserts.emplace_back(RowKind::kInsert, row(i));
    EXPECT_EQ(harness.PushUnordered(0, inserts), Changes());
  };
  load(0);
  EXPECT_LT(harness.Commit().size(), 20);
  harness.Restart();
  load(1000);
  for (int64_t i = 1999; i > 1500; --i) harness.Push(0, {{RowKind::kDelete, row(i)}});
  load(-1000);
  harness.Commit();
  EXPECT_EQ(harness.result(), (Rows{row(1498), row(1499), row(1500)}));
  for (int64_t i = 1500; i >= 0; --i) harness.Push(0, {{RowKind::kDelete, row(i)}});
  EXPECT_EQ(harness.result(), (Rows{row(-3), row(-2), row(-1)}));
}

TEST(Shards, TakeBatchesFromSeveralThreadsAtOnce) {
  constexpr int kThreads = 4;
  constexpr int kKeys = 20'000;
  const sql::PlanNode join = Node(sql::Join{.keys = {{kKey, kKey}}});
  const sql::PlanNode groups = Node(sql::Aggregate{{kKey}, {Call(sql::AggregateCall::Function::kCount)}});
  const StatefulContext context{
      .runtime = {.threads = kThreads}, .memory_bytes = 1 << 26, .input_retracts = {false, false}, .shards = 8};
  const auto first = Must(MakeStatefulOperator(join, context));
  const auto second = Must(MakeStatefulOperator(groups, context));
  std::mutex mutex;
  std::map<int64_t, int64_t> counts;
  const Emit collect = [&](const ChangeBatch& batch) {
    const std::lock_guard lock(mutex);
    for (int64_t row = 0; row < batch.size(); ++row) {
      counts[*CellAt(*batch.rows->column(0), row)] = *CellAt(*batch.rows->column(1), row);
    }
    return Status::OK();
  };
  const Emit pass_on = [&](ChangeBatch batch) { return second->Push(0, std::move(batch), collect); };
  const auto push = [&](int thread) {
    Team team(2, 1);
    const Team::Worker worker(team);
    Changes inserts;
    for (int key = 0; key < kKeys; ++key) inserts.push_back({RowKind::kInsert, {key, thread, 0, 0}});
    const ChangeBatch batch{ToBatch(inserts).rows};
    ASSERT_OK(thread == 0 ? first->Push(0, batch, pass_on) : first->PushUnordered(thread % 2, batch, pass_on));
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(push, thread);
  }
  ASSERT_OK(first->Advance({}, pass_on));
  ASSERT_OK(second->Advance({}, collect));
  EXPECT_EQ(counts.size(), kKeys);
  EXPECT_TRUE(std::ranges::all_of(counts, [](const auto& entry) { return entry.second == 4; }));
}

// A sink whose key leaves out the window depends on that.
TEST(Shards, EndWindowsLargeAndSmallInTheirOrder) {
  const sql::Aggregate step{{kTime, kKey}, {Call(sql::AggregateCall::Function::kCount)}, sql::WindowEnd{kTime}};
  Harness harness(Node(step), /*retracts=*/false, 1 << 26);
  harness.context().shards = 4;
  harness.context().runtime.threads = 3;
  harness.Restart();
  Changes inserts;
  Rows expected;
  for (int64_t window = 1; window <= 3000; ++window) {
    const bool is_large = window == 2 || window == 3 || window == 2900;
    for (int64_t key = 0; key < (is_large ? 5 * kBatchRows : window % 4); ++key) {
      inserts.push_back({RowKind::kInsert, {key, 0, 0, window}});
      expected.push_back({window, key, 1});
    }
  }
  std::ranges::shuffle(inserts, std::mt19937(GTEST_FLAG_GET(random_seed)));
  harness.PushUnordered(0, inserts);
  Changes given = harness.Commit(false, {.watermark = 2899});
  harness.Restart();
  EXPECT_EQ(given.back().second[0], 2900);
  std::ranges::copy(harness.Commit(false, {.ended = true}), std::back_inserter(given));
  EXPECT_TRUE(std::ranges::is_sorted(given, {}, [](const auto& change) { return change.second[0]; }));
  EXPECT_TRUE(harness.result() == expected);
}

// Far more rows than wait at once, of which runs share a time.
TEST(Shards, GiveTheRowsOfOverAndTemporalJoinsInTheOrderOfTime) {
  const sql::Over over{{kKey}, {{kTime}}, {}, {{.aggregate = Call(sql::AggregateCall::Function::kCount)}}};
  const sql::Join join{.kind = sql::Join::Kind::kLeft,
                       .keys = {{kKey, kKey}},
                       .condition = Less(kNumber, kColumns + kNumber),
                       .versioned = true,
                       .times = sql::Join::Times{kTime, kTime}};
  constexpr int64_t kRows = 150'000;
  Changes inserts;
  for (int64_t i = 0; i < kRows; ++i) inserts.push_back({RowKind::kInsert, {i % 7, i % 3, i, i < 9000 ? 0 : i / 20}});
  std::ranges::shuffle(inserts, std::mt19937(GTEST_FLAG_GET(random_seed)));
  for (const sql::PlanNode& node : {Node(over), Node(join)}) {
    std::vector<Rows> results;
    for (const int shards : {1, 4}) {
      Harness harness(node, /*retracts=*/false, 1 << 26);
      harness.context().shards = harness.context().runtime.threads = shards;
      harness.Restart();
      harness.Push(0, inserts);
      if (node.inputs.size() == 2) harness.Push(1, {{RowKind::kInsert, {1, 1, 0, 500}}});
      const Changes given = harness.Commit(false, {.ended = true});
      EXPECT_EQ(given.size(), kRows);
      EXPECT_TRUE(std::ranges::is_sorted(given, {}, [](const auto& change) { return change.second[kTime]; }));
      results.push_back(harness.result());
    }
    EXPECT_TRUE(results[0] == results[1]);
    // In a frame of RANGE, a row counts all its peers.
    const auto counts_too_few = [](const Row& row) { return row[kTime] == 0 && row.back() < 9000 / 7; };
    EXPECT_TRUE(node.inputs.size() == 2 || std::ranges::none_of(results[1], counts_too_few));
  }
}

TEST(Shards, KeepTheirKeysInEveryRelease) {
  std::string shards;
  for (const size_t length : {0, 1, 3, 8, 16, 100, 200, 300}) {
    shards += fmt::format("{} ", ShardOf(std::string(length, 'k'), kMostShards));
  }
  EXPECT_EQ(shards, "2 29 10 3 19 18 16 0 ");
  EXPECT_EQ(fmt::format("{} {}", ShardOf("", 7), ShardOf("", 192)), "4 130");
}

TEST(Shards, AreNotChosenAgainOnceTheyHoldState) {
  const auto divisible =
      Must(MakeStatefulOperator(Node(sql::Join{.keys = {{kKey, kKey}}}), {.input_retracts = {true, true}}));
  EXPECT_FALSE(divisible->state()->Divide(2 * kMostShards));
  EXPECT_TRUE(divisible->state()->Divide(4));
  ASSERT_OK(divisible->Push(0, ToBatch({{RowKind::kInsert, {1, 1, 1, 1}}}), {}));
  EXPECT_FALSE(divisible->state()->Divide(2));
  const auto keyless = Must(MakeStatefulOperator(Node(sql::Join{}), {.input_retracts = {true, true}, .shards = 4}));
  EXPECT_FALSE(keyless->state()->Divide(4));
  const auto funnel =
      Must(MakeStatefulOperator(Node(sql::TopRows{{}, {{kNumber}}}), {.input_retracts = {true}, .shards = 4}));
  EXPECT_EQ(funnel->state()->shards().size(), 8);
  EXPECT_TRUE(funnel->state()->Divide(1));
  ASSERT_OK(funnel->Push(0, ToBatch({{RowKind::kInsert, {1, 1, 1, 1}}}), [](const auto&) { return Status::OK(); }));
  EXPECT_FALSE(funnel->state()->Divide(2));
}

}  // namespace
}  // namespace aglet::exec
