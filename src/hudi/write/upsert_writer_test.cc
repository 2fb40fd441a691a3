#include <random>
#include <ranges>

#include "hudi/write/testing.h"

namespace aglet::hudi {
namespace {

class UpsertWriterTest : public testing::TestWithParam<TableType> {};
INSTANTIATE_TEST_SUITE_P(, UpsertWriterTest, testing::Values(TableType::kCopyOnWrite, TableType::kMergeOnRead));

TEST_P(UpsertWriterTest, ManyBuffersLeaveOneGroupInEachPartition) {
  constexpr int kPartitions = 20;
  TestTable table(TestDeclaration(GetParam()));
  table.runtime.memory_bytes = 100'000;
  const auto writer = Must(table.OpenWriter(table.Through()));
  std::map<int64_t, TestRow> model;
  for (int commit = 0; commit < 2; ++commit) {
    const int64_t first = commit * 10'000;
    const auto part = [&](int64_t number) { return fmt::format("c{}p{}", commit, number % kPartitions); };
    // This partition is empty again by the first commit, and keeps its row in the second.
    ASSERT_OK(writer->Write(0, ToBatch({{RowKind::kInsert, model[-1] = {-1, "emptied"}}})));
    for (int64_t round = 0; round < 30; ++round) {
      TestChanges changes;
      for (int64_t id = first + round * 200; id < first + (round + 1) * 200; ++id) {
        changes.emplace_back(RowKind::kInsert, model[id] = {id, part(id), round});
      }
      // Of earlier buffers: an update, a move and a delete.
      const int64_t old = first + round * 3;
      changes.emplace_back(RowKind::kInsert, model[old] = {old, part(old), 100});
      changes.emplace_back(RowKind::kInsert, model[old + 1] = {old + 1, part(old + 2), 100});
      changes.emplace_back(RowKind::kDelete, model.extract(old + 2).mapped());
      ASSERT_OK(writer->Write(0, ToBatch(changes)));
    }
    if (commit == 0) {
      ASSERT_OK(writer->Write(0, ToBatch({{RowKind::kDelete, model.extract(-1).mapped()}})));
    }
    ASSERT_OK(writer->Commit(std::nullopt).status());
    EXPECT_TRUE(std::ranges::equal(table.Rows(), model | std::views::values));
    EXPECT_EQ(Must(table.Open().AllGroups(1)).size(), (commit + 1) * kPartitions + commit);
  }
  EXPECT_THAT(table.StrayFiles(), testing::IsEmpty());
}

TEST_P(UpsertWriterTest, ScatteredKeysAreFoundInTheGroupsOfEarlierBuffers) {
  TestTable table(TestDeclaration(GetParam()));
  table.runtime.memory_bytes = 8'000'000;
  const auto writer = Must(table.OpenWriter(table.Through()));
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  std::map<int64_t, TestRow> model;
  for (int64_t round = 0; round < 40; ++round) {
    TestChanges changes;
    while (changes.size() < 1000) {
      const int64_t id = random() % 100'000;
      changes.emplace_back(RowKind::kInsert, model[id] = {id, "p", round, std::string(400, 'n')});
    }
    changes.emplace_back(RowKind::kDelete, model.extract(model.lower_bound(random() % 90'000)).mapped());
    ASSERT_OK(writer->Write(0, ToBatch(changes)));
    if (round == 29 || round == 39) {
      ASSERT_OK(writer->Commit(std::nullopt).status());
    }
  }
  EXPECT_TRUE(std::ranges::equal(table.Rows(), model | std::views::values));
  EXPECT_GT(Must(table.Open().AllGroups(1)).size(), 3);
}

}  // namespace
}  // namespace aglet::hudi
