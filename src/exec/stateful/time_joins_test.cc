// Holds the joins that go by the watermark to a recomputation that forgets nothing, and their state to a bound.
// --gtest_random_seed=N gives other histories.
#include <array>
#include <random>

#include "exec/stateful/testing.h"

namespace aglet::exec {
namespace {

using namespace std::chrono_literals;
using enum RowKind;
using JoinKind = sql::Join::Kind;

constexpr int kCommits = 40;

sql::Join TemporalJoin(JoinKind kind) {
  return {.kind = kind, .keys = {{kKey, kKey}}, .versioned = true, .times = sql::Join::Times{kTime, kTime}};
}

size_t SavedBytes(const Harness& harness) {
  size_t bytes = 0;
  for (const auto& [key, value] : harness.saved()) bytes += key.size() + value.size();
  return bytes;
}

// Rows that are not late, and a watermark that follows them.
struct History {
  explicit History(uint32_t seed) : random(seed + 1000 * GTEST_FLAG_GET(random_seed)) {}

  Row NextRow() {
    return {random() % 12 == 0 ? Cell() : random() % 5, random() % 4, random() % 3, watermark + 1 + random() % 12};
  }

  void Commit(Harness& harness, bool ended = false) {
    watermark += std::array{0, 1, 5, 12}[random() % 4];
    harness.Commit(random() % 5 == 0, {.watermark = ended ? Cell() : watermark, .ended = ended});
    if (random() % 3 == 0) harness.Restart();
  }

  std::mt19937 random;
  int64_t watermark = -50;
};

// Rows of any age are deleted, or updated in place or to a new key and time.
Changes ChangeRows(History& history, bool retracts, Rows& rows) {
  Changes changes;
  for (int count = 1 + history.random() % 12; count > 0; --count) {
    Row row = history.NextRow();
    const unsigned choice = retracts && !rows.empty() ? history.random() % 6 : 5;
    if (choice < 3) {
      const auto old = rows.begin() + history.random() % rows.size();
      if (choice == 1) row = {(*old)[kKey], row[kNumber], row[kText], (*old)[kTime]};
      changes.emplace_back(choice == 0 ? kDelete : kUpdateBefore, *old);
      rows.erase(old);
    }
    if (choice > 0) changes.emplace_back(choice < 3 ? kUpdateAfter : kInsert, rows.emplace_back(row));
  }
  return changes;
}

Changes ChangeVersions(History& history, Changes& versions) {
  Changes changes;
  for (int count = 1 + history.random() % 8; count > 0; --count) {
    const Row row = history.NextRow();
    const RowKind kind = std::array{kInsert, kUpdateAfter, kUpdateAfter, kDelete}[history.random() % 4];
    if (kind == kUpdateAfter) changes.push_back({kUpdateBefore, {row[kKey], 0, 0, *row[kTime] - 3}});
    changes.push_back(versions.emplace_back(kind, row));
  }
  return changes;
}

Rows JoinVersions(const sql::Join& step, const Rows& rows, const Changes& versions, int64_t watermark) {
  Rows result;
  for (const Row& row : rows) {
    if (row[kTime] > watermark) continue;
    const Changes::value_type* valid = nullptr;
    for (const auto& version : versions) {
      const Row& it = version.second;
      const bool later = valid == nullptr || it[kTime] >= valid->second[kTime];
      if (row[kKey] && it[kKey] == row[kKey] && it[kTime] <= row[kTime] && later) valid = &version;
    }
    if (valid != nullptr && valid->first != kDelete && (!step.condition || row[kNumber] < valid->second[kNumber])) {
      result.push_back(Joined(row, valid->second));
    } else if (step.kind == JoinKind::kLeft) {
      result.push_back(Joined(row, Row(kColumns)));
    }
  }
  return Sorted(result);
}

TEST(TemporalJoin, GivesTheVersionOfEachRowsTime) {
  for (uint32_t seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    sql::Join step = TemporalJoin(seed % 2 == 0 ? JoinKind::kInner : JoinKind::kLeft);
    if (seed % 4 < 2) step.condition = Less(kNumber, kColumns + kNumber);
    const bool retracts = seed % 8 < 4;
    Harness harness(Node(step), retracts, seed < 8 ? 0 : 64 << 20);
    harness.context().shards = 1U << seed % 3;
    harness.Restart();
    History history(seed);
    Rows rows;
    Changes versions;
    for (int commit = 0; commit <= kCommits; ++commit) {
      for (int batch = history.random() % 4; batch > 0; --batch) {
        const int input = history.random() % 2;
        harness.Push(input, input == 0 ? ChangeRows(history, retracts, rows) : ChangeVersions(history, versions));
      }
      const bool ended = commit == kCommits;
      history.Commit(harness, ended);
      ASSERT_EQ(harness.result(), JoinVersions(step, rows, versions, ended ? INT64_MAX : history.watermark)) << commit;
    }
    for (const Row& row : rows) {
      if (retracts) harness.Push(0, {{kDelete, row}});
    }
    harness.Commit(false, {.watermark = history.watermark + 12});
    EXPECT_LT(SavedBytes(harness), 5 * 60) << "more than one version of each key is left";
  }
}

TEST(TemporalJoin, ExpiresIdleKeysButNoRowThatWaits) {
  Harness harness(Node(TemporalJoin(JoinKind::kLeft)), /*retracts=*/true, 1 << 20, /*ttl=*/10s);
  const Row given = {1, 0, 0, 5};
  const Row waiting = {1, 0, 0, 50};
  const Row version = {1, 7, 7, 0};
  harness.Push(1, {{kInsert, version}});
  harness.Push(0, {{kInsert, given}, {kInsert, waiting}});
  EXPECT_EQ(harness.Commit(false, {.watermark = 10}), (Changes{{kInsert, Joined(given, version)}}));
  harness.clock().Sleep(20s);
  harness.Commit(false, {.watermark = 10});
  EXPECT_EQ(harness.Push(0, {{kDelete, given}}), Changes());
  EXPECT_EQ(harness.Commit(false, {.watermark = 50}), (Changes{{kInsert, Joined(waiting, Row(kColumns))}}));
}

// The right row's time is from 2 before the left's to 7 after it, if kNumber is the time less 3 on the left and less 8
// on the right.
sql::Join IntervalJoin(JoinKind kind) {
  sql::Expression within{sql::Expression::Kind::kAnd, {TypeKind::kBoolean}};
  within.operands = {Less(kNumber, kColumns + kTime), Less(kColumns + kNumber, kTime)};
  return {.kind = kind, .keys = {{kKey, kKey}}, .condition = within, .times = {{kTime, kTime, {}, false, -2ms, 7ms}}};
}

TEST(IntervalJoin, ForgetsOnlyWhatNoRowInTimeCanMeet) {
  for (uint32_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const auto kind = static_cast<JoinKind>(seed % 4);
    const sql::Join window{.kind = kind, .keys = {{kKey, kKey}, {kTime, kTime}}, .times = {{kTime, kTime}}};
    sql::PlanNode node = Node(seed < 4 ? IntervalJoin(kind) : window);
    Harness harness(node, /*retracts=*/false, seed % 2 == 0 ? 0 : 64 << 20);
    harness.context().shards = 1U << seed % 3;
    harness.Restart();
    std::get<sql::Join>(node.step).times.reset();
    Harness ordinary(node, /*retracts=*/false);
    History history(seed);
    size_t most_bytes = 0;
    for (int commit = 0; commit < 5 * kCommits; ++commit) {
      const int input = history.random() % 2;
      Changes changes;
      for (int count = 0; count < 8; ++count) {
        Row row = history.NextRow();
        row[kNumber] = *row[kTime] - (input == 0 ? 3 : 8);
        changes.emplace_back(kInsert, row);
      }
      ASSERT_EQ(harness.Push(input, changes), ordinary.Push(input, changes)) << commit;
      history.Commit(harness);
      most_bytes = std::max(most_bytes, SavedBytes(harness));
    }
    ordinary.Commit();
    EXPECT_LT(most_bytes, SavedBytes(ordinary) / 4);
    harness.Commit(false, {.watermark = history.watermark + 20});
    EXPECT_LT(SavedBytes(harness), 20);
  }
}

TEST(IntervalJoin, KeepsRowsThatCanBeRetracted) {
  Harness harness(Node(IntervalJoin(JoinKind::kInner)), /*retracts=*/true);
  const Row row = {1, -3, 0, 0};
  harness.Push(0, {{kInsert, row}});
  harness.Push(1, {{kInsert, row}});
  harness.Commit(false, {.watermark = 1000});
  EXPECT_EQ(harness.Push(0, {{kDelete, row}}), (Changes{{kDelete, Joined(row, row)}}));
}

// Tables hold these bytes, so a change needs a new version of the plan's text.
TEST(TimeJoins, SaveTheBytesThatTheyAlwaysHave) {
  const auto saved = [](const sql::Join& step, bool retracts) {
    Harness harness(Node(step), retracts);
    for (const int input : {0, 1}) harness.Push(input, {{kInsert, {1, -3, {}, 2}}, {kInsert, {1, {}, {}, 9}}});
    harness.Commit(false, {.watermark = 5});
    std::string text;
    for (const auto& [key, value] : harness.saved()) text += fmt::format("{}={} ", Hex(key), Hex(value));
    return text;
  };
  EXPECT_EQ(saved(TemporalJoin(JoinKind::kInner), false),
            "21=203400221ff6250121000029221ffd2601211ffd0022 fe=24 fe74=252d00222922282721212921000029 "
            "fe76=252700222924222121 ");
  EXPECT_EQ(saved(TemporalJoin(JoinKind::kInner), true),
            "21=203400221ff6250121000029221ffd2601211ffd0022 2122=20290025211ffd0022212101211ffd0022 "
            "2129=20280024210000292121 fe=24 fe74=2529002229222423212129 fe76=252700222924222121 ");
  EXPECT_EQ(saved(IntervalJoin(JoinKind::kInner), false),
            "21=340024210000292321202025211ffd0022232120202a00242100002923212020 fe=24 "
            "fe74=254600222a212928202121211ffd0022222c24282721212121000029223122282720212121000029 ");
}

}  // namespace
}  // namespace aglet::exec
