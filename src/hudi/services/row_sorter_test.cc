#include "hudi/services/row_sorter.h"

#include <random>

#include "base/parallel.h"
#include "base/team.h"
#include "hudi/write/testing.h"

namespace aglet::hudi {
namespace {

TEST(RowSorter, AgreesWithASortInMemoryAndInRuns) {
  Team team(2, 1);
  const Team::Worker worker(team);
  for (const int64_t memory_bytes : {int64_t{1} << 30, int64_t{300'000}}) {
    std::mt19937 random(memory_bytes);
    RowSorter sorter(ToBatch({}).rows->schema(), {3, 0}, memory_bytes);
    std::vector<TestRow> expected;
    std::vector<RecordBatchPtr> batches;
    for (int batch = 0; batch < 10; ++batch) {
      TestChanges changes;
      for (int i = 0; i < 2000; ++i) {
        // Ranks tell neither NULL from '', nor texts that begin alike.
        const std::optional<std::string> notes[] = {std::nullopt, "", std::to_string(random() % 50),
                                                    "the same start " + std::to_string(random() % 50)};
        expected.push_back({.id = static_cast<int32_t>(random()), .note = notes[random() % 4]});
        changes.emplace_back(RowKind::kInsert, expected.back());
      }
      batches.push_back(ToBatch(changes).rows);
    }
    ASSERT_OK(ParallelFor(3, batches.size(), [&](size_t i) { return sorter.Add(batches[i]); }));
    std::vector<TestRow> sorted;
    for (const auto& [kind, row] : Drain([&] { return ChangeBatch{Must(sorter.Next())}; })) sorted.push_back(row);
    std::ranges::sort(expected, {}, [](const TestRow& row) { return std::tie(row.note, row.id); });
    EXPECT_TRUE(sorted == expected);
  }
}

}  // namespace
}  // namespace aglet::hudi
