#include "hudi/read/change_set.h"

#include <map>
#include <random>

#include "hudi/write/testing.h"

namespace aglet::hudi {
namespace {

constexpr int kTimeColumn = 2;

ChangeSet::Input ToInput(const TestChanges& changes) {
  arrow::StringBuilder keys;
  for (const auto& [kind, row] : changes) EXPECT_TRUE(keys.Append(std::to_string(row.id)).ok());
  return {.batch = ToBatch(changes), .hashes = HashKeys(static_cast<const arrow::StringArray&>(*Must(keys.Finish())))};
}

TestChanges Exported(const ChangeSet& set) {
  TestChanges all;
  EXPECT_TRUE(set.Export([&](ChangeBatch batch) {
                   std::ranges::move(Drain([&] { return std::exchange(batch, {}); }), std::back_inserter(all));
                   return Status::OK();
                 })
                  .ok());
  return all;
}

// The latest changes in the order in which their keys came, and the first that lost.
struct Model {
  MergeRule rule;
  std::map<int64_t, size_t> places;
  TestChanges latest;
  std::optional<TestRow> first_loser;

  void Add(RowKind kind, TestRow row) {
    const auto [place, is_new] = places.try_emplace(row.id, latest.size());
    if (is_new) latest.emplace_back(kind, row);
    auto& [old_kind, old] = latest[place->second];
    const bool wins = rule.ordering.empty() || row.ts >= old.ts;
    if (!wins && !first_loser) first_loser = row;
    if (rule.fills_nulls && !IsRetraction(kind) && !IsRetraction(old_kind)) {
      if (wins && !row.note) row.note = old.note;
      if (!wins && !old.note) old.note = row.note;
    }
    if (wins) latest[place->second] = {kind, row};
  }
};

TEST(ChangeSet, AgreesWithAMapOnAnyNumberOfThreads) {
  const MergeRule rules[] = {{}, {.ordering = {kTimeColumn}}, {.ordering = {kTimeColumn}, .fills_nulls = true}};
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Model model{rules[seed % 3]};
    ChangeSet set(ToBatch({}).rows->schema(), model.rule);
    for (const int keys : {50, 1'000'000, 20'000}) {
      std::vector<ChangeSet::Input> inputs;
      for (int batch = 0; batch < 12; ++batch) {
        TestChanges changes(batch == 5 ? 0 : random() % 6000);
        for (auto& [kind, row] : changes) {
          kind = random() % 5 == 0 ? RowKind::kDelete : RowKind::kInsert;
          row = {.id = static_cast<int64_t>(random() % keys), .ts = static_cast<int64_t>(random() % 20)};
          if (random() % 2 == 0) row.note = std::to_string(random());
          model.Add(kind, row);
        }
        inputs.push_back(ToInput(changes));
      }
      const int threads = seed < 3 ? 4 : 1 + static_cast<int>(random() % 3);
      ASSERT_OK(set.Add(inputs, threads));
      // No limit can be met, so the rows that are still needed are copied.
      ASSERT_FALSE(Must(set.Fit(0, threads)));
    }
    ASSERT_TRUE(Exported(set) == model.latest);
    const std::vector<ChangeSet::Id> ids = set.Find(ToInput(model.latest).hashes);
    for (ChangeSet::Id id = 0; id < ids.size(); ++id) {
      ASSERT_EQ(ids[id], id);
      ASSERT_EQ(set.IdOf(set.latest(id).row), id);
    }
    int64_t held_rows = 0;
    for (const RecordBatchPtr& rows : set.batches()) held_rows += rows ? rows->num_rows() : 0;
    EXPECT_LE(held_rows, std::ssize(ids) * 5 / 4);
    RecordBatchPtr loser = set.first_loser();
    const TestChanges lost = Drain([&] { return ChangeBatch{std::exchange(loser, nullptr)}; });
    EXPECT_EQ(lost.empty() ? std::nullopt : std::optional(lost[0].second), model.first_loser);
  }
}

}  // namespace
}  // namespace aglet::hudi
