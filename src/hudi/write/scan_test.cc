// TableScan, over tables that the writer has left.
#include <random>

#include "hudi/write/testing.h"

namespace aglet::hudi {
namespace {

TestChanges RandomRows(int count, int partitions, size_t note_bytes) {
  std::mt19937 random(count);
  TestChanges rows;
  for (int id = 0; id < count; ++id) {
    std::string note(note_bytes, ' ');
    std::ranges::generate(note, [&] { return static_cast<char>('!' + random() % 90); });
    rows.emplace_back(RowKind::kInsert, TestRow{id, fmt::format("p{}", id % partitions), 0, note});
  }
  return rows;
}

TEST(TableScanTest, StreamsShareTheLastFile) {
  const TestTable table(TestDeclaration(TableType::kCopyOnWrite));
  TestChanges rows = RandomRows(100'000, 1, 12);
  rows[0].second.part = "small";
  ASSERT_OK(WriteAndCommit(*Must(table.OpenWriter(table.Through())), rows));
  const TableSchemaPtr schema = Must(table.Open().Schema());
  const auto scan = Must(TableScan::Plan(table.Open(), schema, {schema->arrow()}, table.runtime));
  ASSERT_EQ(scan->threads(), 2);
  const std::array streams{scan->NewStream(), scan->NewStream()};
  std::array<int64_t, 2> counts{};
  size_t turn = 0;
  TestChanges given = Drain([&] {
    const size_t stream = turn++ % 2;
    ChangeBatch batch = Must(streams[stream]());
    counts[stream] += batch.size();
    return batch;
  });
  std::ranges::sort(given);
  EXPECT_TRUE(given == rows);
  EXPECT_THAT(counts, testing::Each(testing::Gt(30'000)));
  for (const ChangeStream& next : streams) EXPECT_FALSE(Must(next()).rows);
}

TEST(TableScanTest, MergesAsManyGroupsAtOnceAsTheirWantedColumnsAllow) {
  TestTable table(TestDeclaration(TableType::kMergeOnRead));
  const TestChanges rows = RandomRows(12'000, 4, 1000);
  const auto writer = Must(table.OpenWriter(table.Through()));
  for (int commit = 0; commit < 2; ++commit) ASSERT_OK(WriteAndCommit(*writer, rows));
  const TableSchemaPtr schema = Must(table.Open().Schema());
  const auto threads_for = [&](std::string_view column) {
    const Runtime runtime{.threads = 4, .memory_bytes = 20'000'000};
    return Must(TableScan::Plan(table.Open(), schema, {SelectColumns(*schema, {&column, 1})}, runtime))->threads();
  };
  EXPECT_EQ(threads_for("ts"), 4);
  EXPECT_EQ(threads_for("note"), 2);
}

}  // namespace
}  // namespace aglet::hudi
