// Holds each operator to a naive recomputation, for random changelogs, batch cuts, memory shares and restarts.
// --gtest_random_seed=N gives other histories.
#include <arrow/array.h>
#include <arrow/builder.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "exec/stateful/testing.h"

namespace aglet::exec {
namespace {

using Function = sql::AggregateCall::Function;
using JoinKind = sql::Join::Kind;
using Tables = std::vector<Rows>;  // each input's rows, in the order of arrival
using Model = std::function<Rows(const Tables&)>;

constexpr int kSeeds = 6;

// `model` is first given the tables after a commit, and last with the inputs ended.
void CheckHistory(const sql::PlanNode& node, bool retracts, uint32_t seed, const Model& model, int commits = 12) {
  SCOPED_TRACE(fmt::format("seed {}, retracts {}", seed, retracts));
  std::mt19937 random(seed + 1000 * GTEST_FLAG_GET(random_seed));
  const auto cell = [&](int range) { return random() % 12 == 0 ? Cell() : Cell(random() % range - int64_t{2}); };
  const int keys = std::array{2, 9, 300}[seed % 3];
  const auto make_row = [&] { return Row{cell(keys), cell(seed % 2 == 0 ? 6 : 400), cell(30), kWindowMillis}; };
  Harness harness(node, retracts, seed % 4 < 2 ? 0 : 64 << 20);
  // Stored state keeps its number, whatever a later start would choose.
  const auto restart = [&] {
    harness.context().shards = 1U << random() % 4;
    harness.Restart();
  };
  restart();
  Tables tables(node.inputs.size());
  for (int commit = 0; commit < commits; ++commit) {
    // Tables grow, then empty, then grow.
    const unsigned deletes = !retracts ? 0 : commit % 6 == 4 ? 9 : 2;
    for (int batch = random() % 4; batch > 0; --batch) {
      const int input = random() % tables.size();
      Rows& table = tables[input];
      const bool only_inserts = !retracts || (deletes <= 2 && random() % 3 == 0);
      Changes changes;
      for (int count = 1 + random() % (deletes > 2 || random() % 8 == 0 ? 150 : 40); count > 0; --count) {
        const bool update = !only_inserts && random() % 4 == 0;
        Row row = make_row();
        if (retracts && node.As<sql::Aggregate>() == nullptr && node.As<sql::SetOperation>() == nullptr &&
            random() % 20 == 0) {
          changes.push_back(
              {RowKind::kDelete, {row[kKey].value_or(0), row[kNumber], 99, kWindowMillis}});  // never seen
        } else if (!only_inserts && !table.empty() && (update || random() % 10 < deletes)) {
          const Row old = table[random() % table.size()];
          table.erase(std::ranges::find(table, old));
          changes.emplace_back(update ? RowKind::kUpdateBefore : RowKind::kDelete, old);
          if (!update) continue;
          for (size_t i = 0; i < row.size(); ++i) row[i] = random() % 3 == 0 ? row[i] : old[i];
          changes.emplace_back(RowKind::kUpdateAfter, table.emplace_back(row));
        } else if (deletes <= 2) {
          changes.emplace_back(RowKind::kInsert, table.emplace_back(row));
        }
      }
      if (changes.empty()) continue;
      const bool unordered = !retracts && node.As<sql::Join>() != nullptr && random() % 2 == 0;
      unordered ? harness.PushUnordered(input, changes) : harness.Push(input, changes);
    }
    harness.Commit(/*all=*/random() % 5 == 0);
    ASSERT_EQ(harness.result(), Sorted(model(tables))) << "commit " << commit;
    if (random() % 3 == 0) restart();
  }
  if (!retracts) return;
  for (size_t input = 0; input < tables.size(); ++input) {
    for (const Row& row : std::exchange(tables[input], {})) harness.Push(input, {{RowKind::kDelete, row}});
  }
  harness.Commit();
  EXPECT_EQ(harness.result(), model(tables));
  EXPECT_LE(harness.saved().size(), 2) << "state outlives its rows";
}

void CheckHistories(const sql::PlanNode& node, const Model& model, int commits = 12) {
  for (uint32_t seed = 0; seed < kSeeds * 2; ++seed)
    CheckHistory(node, /*retracts=*/seed < kSeeds + 2, seed, model, commits);
}

std::map<Row, Rows> Groups(const Rows& rows, const std::vector<int>& keys) {
  std::map<Row, Rows> groups;
  if (keys.empty()) groups[{}];
  for (const Row& row : rows) {
    Row key;
    for (const int column : keys) key.push_back(row[column]);
    groups[key].push_back(row);
  }
  return groups;
}

Cell Compute(const sql::AggregateCall& call, std::span<const Row> rows) {
  std::vector<int64_t> values;
  for (const Row& row : rows) {
    const Cell cell = call.argument ? row[*call.argument] : 1;
    if (cell && !(call.distinct && std::ranges::count(values, *cell) > 0)) values.push_back(*cell);
  }
  if (call.function == Function::kCount) return values.size();
  if (values.empty()) return std::nullopt;
  switch (call.function) {
    case Function::kSum: return std::reduce(values.begin(), values.end());
    case Function::kMin: return std::ranges::min(values);
    case Function::kMax: return std::ranges::max(values);
    case Function::kFirst: return values.front();
    case Function::kLast: return values.back();
    default: return Digest(values);
  }
}

Model AggregateModel(const sql::Aggregate& step) {
  return [=](const Tables& tables) {
    Rows result;
    for (const auto& [key, rows] : Groups(tables[0], step.keys)) {
      Row& row = result.emplace_back(key);
      for (const sql::AggregateCall& call : step.calls) row.push_back(Compute(call, rows));
    }
    return result;
  };
}

std::vector<sql::AggregateCall> PlainCalls() {
  return {Call(Function::kCount),        Call(Function::kCount, kText), Call(Function::kSum, kNumber),
          Call(Function::kMin, kNumber), Call(Function::kMax, kNumber), Call(Function::kMin, kText),
          Call(Function::kMax, kText)};
}

TEST(Operators, Aggregate) {
  std::vector<sql::AggregateCall> funnelled = PlainCalls();
  funnelled.push_back(Call(Function::kCount, kNumber, /*distinct=*/true));
  funnelled.push_back(Call(Function::kSum, kNumber, /*distinct=*/true));
  std::vector<sql::AggregateCall> calls = funnelled;
  calls.push_back(Call(Function::kCount, kText, /*distinct=*/true));
  const std::vector summarized{Call(Function::kCount), Call(Function::kCount, kText), Call(Function::kSum, kNumber)};
  for (const sql::Aggregate& step : {sql::Aggregate{{kKey}, calls},
                                     {{}, calls},
                                     {{}, funnelled},
                                     {{}, PlainCalls()},
                                     {{}, summarized},
                                     {{kText, kKey}, {}}}) {
    CheckHistories(Node(step), AggregateModel(step));
  }
}

// Of equal values the earliest is retracted, as the tables do with equal rows. So here a group's rows have one column.
TEST(Operators, AggregateByArrival) {
  const sql::Aggregate step{
      {kKey, kNumber}, {Call(Function::kFirst, kText), Call(Function::kLast, kText), Call(Function::kList, kText)}};
  CheckHistories(Node(step), AggregateModel(step));
}

TEST(Operators, Join) {
  for (const JoinKind kind :
       {JoinKind::kInner, JoinKind::kLeft, JoinKind::kRight, JoinKind::kFull, JoinKind::kSemi, JoinKind::kAnti}) {
    for (int form = 0; form < 4; ++form) {
      sql::Join step{kind};
      if (form < 3) step.keys = {{kKey, kKey, /*nulls_match=*/form == 1}};
      if (form >= 2) step.condition = Less(kNumber, kColumns + kNumber);
      const auto meets = [&](const Row& left, const Row& right) {
        return (form == 3 || (left[kKey] == right[kKey] && (left[kKey] || form == 1))) &&
               (form < 2 || (left[kNumber] && right[kNumber] && left[kNumber] < right[kNumber]));
      };
      const auto model = [&](const Tables& tables) {
        Rows result;
        const bool pairs = kind != JoinKind::kSemi && kind != JoinKind::kAnti;
        for (const Row& left : tables[0]) {
          bool matched = false;
          for (const Row& right : tables[1]) {
            if (!meets(left, right)) continue;
            matched = true;
            if (pairs) result.push_back(Joined(left, right));
          }
          if (!pairs && matched == (kind == JoinKind::kSemi)) result.push_back(left);
          if (!matched && (kind == JoinKind::kLeft || kind == JoinKind::kFull))
            result.push_back(Joined(left, Row(kColumns)));
        }
        for (const Row& right : kind == JoinKind::kRight || kind == JoinKind::kFull ? tables[1] : Rows()) {
          const auto matches = [&](const Row& left) { return meets(left, right); };
          if (std::ranges::none_of(tables[0], matches)) result.push_back(Joined(Row(kColumns), right));
        }
        return result;
      };
      SCOPED_TRACE(fmt::format("kind {}, form {}", static_cast<int>(kind), form));
      for (uint32_t seed = 0; seed < 4; ++seed) CheckHistory(Node(step), seed < 3, seed + 4 * form, model, 6);
    }
  }
}

Model TopModel(const sql::TopRows& step, int64_t offset = 0) {
  return [=](const Tables& tables) {
    Rows result;
    for (auto [key, rows] : Groups(tables[0], step.partition)) {
      for (auto by = step.order.rbegin(); by != step.order.rend(); ++by) {
        if (by->column == sql::SortKey::kArrival) {
          if (by->descending) std::ranges::reverse(rows);
          continue;
        }
        std::ranges::stable_sort(rows, {}, [&](const Row& row) {
          const Cell cell = row[by->column];
          return cell ? *cell * (by->descending ? -1 : 1) : by->nulls_first ? INT64_MIN : INT64_MAX;
        });
      }
      for (int64_t i = offset; i < std::ssize(rows) && i - offset < step.rows; ++i) {
        result.push_back(step.numbered ? Joined(rows[i], {i + 1}) : rows[i]);
      }
    }
    return result;
  };
}

constexpr sql::SortKey kEarliest{sql::SortKey::kArrival};
constexpr sql::SortKey kLatest{sql::SortKey::kArrival, /*descending=*/true};

TEST(Operators, TopRows) {
  const std::vector<std::vector<sql::SortKey>> orders = {
      {kEarliest}, {kLatest}, {{kText, true, false}, {kNumber}}, {{kNumber, true}, kLatest}};
  uint32_t seed = 0;
  for (const auto& order : orders) {
    for (const int rows : {1, 2, 25}) {
      for (const bool numbered : {false, true}) {
        for (int i = 0; i < 5; ++i) {
          const sql::TopRows step{i < 3 ? std::vector{kKey} : std::vector<int>(), order, rows, numbered};
          CheckHistory(Node(step), i > 0, seed += 5, TopModel(step), 8);
        }
      }
    }
  }
}

TEST(Operators, Limit) {
  for (const sql::Limit limit : {sql::Limit{5, 0}, {20, 30}, {INT64_MAX, 3}, {0, 0}}) {
    sql::PlanNode node = Node(limit);
    const sql::TopRows sorted{{}, {{kNumber, true}}, limit.rows};
    for (uint32_t seed = 0; seed < 4; ++seed)
      CheckHistory(node, seed % 2 == 0, seed, TopModel({.rows = limit.rows}, limit.offset));
    node.inputs = {Node(sql::Sort{sorted.order})};
    for (uint32_t seed = 0; seed < 10; ++seed) CheckHistory(node, seed % 4 != 1, seed, TopModel(sorted, limit.offset));
  }
}

TEST(Operators, SetOperations) {
  for (const auto kind : {sql::SetOperation::Kind::kIntersectAll, sql::SetOperation::Kind::kExceptAll}) {
    CheckHistories(Node(sql::SetOperation{kind}), [&](const Tables& tables) {
      Rows result;
      if (kind == sql::SetOperation::Kind::kIntersectAll) {
        std::ranges::set_intersection(Sorted(tables[0]), Sorted(tables[1]), std::back_inserter(result));
      } else {
        std::ranges::set_difference(Sorted(tables[0]), Sorted(tables[1]), std::back_inserter(result));
      }
      return result;
    });
  }
}

// Feeds rows whose times run a little ahead of the watermark or behind it. `model` gets those that were in time and
// whose time has passed. A row's last millisecond is `lag` before its kTime.
void CheckEventTime(const sql::PlanNode& node, int64_t lag, bool retracts, const Model& model) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed + 1000 * GTEST_FLAG_GET(random_seed));
    Harness harness(node, retracts, seed % 2 == 0 ? 0 : 64 << 20);
    harness.context().shards = 1U << seed % 3 * 2;
    harness.Restart();
    Rows sent;
    Rows kept;
    int64_t watermark = 0;
    harness.Commit(false, {.watermark = watermark});
    for (int commit = 0; commit <= 12; ++commit) {
      Changes changes;
      for (int count = 1 + random() % 60; count > 0; --count) {
        if (retracts && !sent.empty() && random() % 4 == 0) {
          const Row row = changes.emplace_back(RowKind::kDelete, sent[random() % sent.size()]).second;
          sent.erase(std::ranges::find(sent, row));
          if (*row[kTime] - lag > watermark) kept.erase(std::ranges::find(kept, row));
          continue;
        }
        const Row row{random() % 4, random() % 50, random() % 9, (watermark / 10 + random() % 5 - 1) * 10};
        changes.emplace_back(RowKind::kInsert, sent.emplace_back(row));
        if (*row[kTime] - lag > watermark) kept.push_back(row);
      }
      harness.Push(0, changes);
      watermark += std::array{0, 1, 9, 10, 19}[random() % 5];
      harness.Commit(random() % 5 == 0, {.watermark = watermark, .ended = commit == 12});
      Rows due = kept;
      std::erase_if(due, [&](const Row& row) { return commit < 12 && *row[kTime] - lag > watermark; });
      ASSERT_EQ(harness.result(), Sorted(model({due}))) << "commit " << commit;
      if (random() % 3 == 0) harness.Restart();
    }
    EXPECT_FALSE(harness.retracts());
    if (lag > 0) {
      EXPECT_LE(harness.saved().size(), 2) << "state outlives its window";
    }
  }
}

TEST(Operators, Windows) {
  std::vector<sql::AggregateCall> calls = PlainCalls();
  calls.push_back(Call(Function::kCount, kNumber, /*distinct=*/true));
  const sql::Aggregate aggregate{{kKey, kTime}, calls, sql::WindowEnd{kTime}};
  const sql::TopRows top{{kTime, kKey}, {{kNumber, true}}, 3, /*numbered=*/true, sql::WindowEnd{kTime}};
  const sql::TopRows first{{kTime}, {kEarliest}, 1, /*numbered=*/false, sql::WindowEnd{kTime}};
  for (const bool retracts : {false, true}) {
    CheckEventTime(Node(aggregate), 1, retracts, AggregateModel(aggregate));
    CheckEventTime(Node(top), 1, retracts, TopModel(top));
    CheckEventTime(Node(first), 1, retracts, TopModel(first));
  }
}

Model OverModel(const sql::Over& step) {
  using OverFunction = sql::Over::Call::Function;
  return [=](const Tables& tables) {
    const bool timed = step.order[0].column == kTime;
    Rows result;
    for (auto [key, rows] : Groups(tables[0], step.partition)) {
      if (timed) std::ranges::stable_sort(rows, {}, [](const Row& row) { return row[kTime]; });
      const auto place = [&](int64_t i) { return timed ? *rows[i][kTime] : i; };
      const auto bound = [&](int64_t i) { return step.frame.by_rows ? i : place(i); };
      for (int64_t i = 0, rank = 1, dense_rank = 1; i < std::ssize(rows); ++i) {
        if (i > 0 && place(i) != place(i - 1)) rank = i + 1, ++dense_rank;
        Rows frame;
        for (int64_t j = 0; j < std::ssize(rows); ++j) {
          if (bound(j) <= bound(i) && (!step.frame.start || bound(j) >= bound(i) + *step.frame.start))
            frame.push_back(rows[j]);
        }
        Row& row = result.emplace_back(rows[i]);
        for (const sql::Over::Call& call : step.calls) {
          switch (call.function) {
            case OverFunction::kAggregate: row.push_back(Compute(call.aggregate, frame)); break;
            case OverFunction::kRowNumber: row.emplace_back(i + 1); break;
            case OverFunction::kRank: row.emplace_back(rank); break;
            case OverFunction::kDenseRank: row.emplace_back(dense_rank); break;
            default: row.push_back(i >= call.number ? rows[i - call.number][kNumber] : rows[i][kKey]);
          }
        }
      }
    }
    return result;
  };
}

TEST(Operators, Over) {
  using OverFunction = sql::Over::Call::Function;
  sql::Over step{.partition = {kKey}};
  for (const auto& call : {Call(Function::kSum, kNumber), Call(Function::kMax, kText), Call(Function::kFirst, kNumber),
                           Call(Function::kCount, kText, true)}) {
    step.calls.push_back({.aggregate = call});
  }
  for (const auto function : {OverFunction::kRowNumber, OverFunction::kRank, OverFunction::kDenseRank}) {
    step.calls.push_back({function, Call(Function::kCount)});
  }
  step.calls.push_back({OverFunction::kLag, Call(Function::kFirst, kNumber), 5, kKey});
  for (const sql::Over::Frame frame : {sql::Over::Frame{true}, {true, -3}, {false}, {false, -20}}) {
    step.frame = frame;
    step.order = {{kTime}};
    CheckEventTime(Node(step), 0, /*retracts=*/false, OverModel(step));
    step.order = {kEarliest};
    for (uint32_t seed = 0; seed < 3 && frame.start != -20; ++seed)
      CheckHistory(Node(step), false, seed, OverModel(step), 5);
  }
}

}  // namespace
}  // namespace aglet::exec
