// Seeded random histories of writes, restarts and services, held to a plain map. AGLET_TEST_SEEDS=FIRST-LAST picks
// them.
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <cstdlib>
#include <random>
#include <ranges>

#include "base/team.h"
#include "hudi/read/change_reader.h"
#include "hudi/services/cleaning.h"
#include "hudi/services/clustering.h"
#include "hudi/services/compaction.h"
#include "hudi/services/maintainer.h"
#include "hudi/write/testing.h"

namespace aglet::hudi {
namespace {

std::vector<TestRow> Difference(const std::vector<TestRow>& left, const std::vector<TestRow>& right) {
  std::vector<TestRow> rows;
  std::ranges::set_symmetric_difference(left, right, std::back_inserter(rows));
  return rows;
}

class History {
 public:
  // With a `scale` above 1, there are so many times the keys and changes, and fewer steps.
  History(int seed, int scale) : random_(seed), scale_(scale), table_(RandomDeclaration()) {
    // So little memory that buffers are flushed within a commit, merges take passes, and the index overflows.
    // With the least, it is several buffers large, so changes are parked in parts.
    if (OneIn(2)) table_.runtime.memory_bytes = (OneIn(2) ? 40'000 : 4'000) * (scale > 1 ? 5 * scale : 1);
    if (scale > 1) table_.runtime.threads = 4;
    if (OneIn(3)) table_.options.files.small_file_bytes = 0;
    services_.clean = {.retain_commits = 2, .min_retention = Duration::zero()};
    services_.archive = {.min_commits = 3, .max_commits = 4};
    services_.compaction.delta_commits = services_.clustering.delta_commits = 1;
    services_.clustering.sort_columns = OneIn(2) ? std::vector<std::string>{"note", "ts"} : std::vector<std::string>{};
  }

  void Run() {
    Team team(scale_ > 1 ? table_.runtime.threads : 1, 1);
    const Team::Worker worker(team);
    const TableDeclaration& declared = table_.declared;
    SCOPED_TRACE(testing::Message() << "type " << static_cast<int>(*declared.type) << ", version " << *declared.version
                                    << ", changelog " << declared.changelog << ", buckets " << declared.bucket_index
                                    << ", global " << declared.global_index << ", ordered " << ordered() << ", partial "
                                    << partial() << ", memory " << table_.runtime.memory_bytes);
    for (int step = 0; step < (scale_ > 1 ? 3 : 16) && !testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE(testing::Message() << "step " << step);
      if (!writer_ || OneIn(6)) writer_ = Must(table_.OpenWriter(table_.Through()));
      WriteTransaction();
      FollowChanges();
      RunServices();
      const auto rows = model_ | std::views::values;
      std::vector expected(rows.begin(), rows.end());
      std::ranges::sort(expected);
      ASSERT_THAT(Difference(table_.Rows(), expected), testing::IsEmpty());
      ASSERT_THAT(Difference({follower_.begin(), follower_.end()}, expected), testing::IsEmpty());
    }
    writer_.reset();
    EXPECT_THAT(table_.StrayFiles(), testing::IsEmpty());
  }

 private:
  using Key = std::pair<int64_t, std::string>;

  bool OneIn(int n) { return random_() % n == 0; }

  TableDeclaration RandomDeclaration() {
    TableDeclaration declared = TestDeclaration(OneIn(3) ? TableType::kCopyOnWrite : TableType::kMergeOnRead,
                                                std::array{5, 6, 8, 9}[random_() % 4]);
    declared.changelog = OneIn(3);
    declared.bucket_index = OneIn(4);
    declared.global_index = !declared.bucket_index && !OneIn(4);
    if (OneIn(2)) declared.ordering_fields = {{"ts"}};
    if (!declared.ordering_fields->empty() && OneIn(3)) {
      declared.merge_mode = MergeMode::kPartialUpdate;
      declared.global_index = false;  // a row that moves takes nothing from the one it leaves
    }
    return declared;
  }

  bool ordered() const { return !table_.declared.ordering_fields->empty(); }
  bool partial() const { return table_.declared.merge_mode == MergeMode::kPartialUpdate; }

  void AddChange(std::map<Key, TestRow>& model, TestChanges& changes) {
    TestRow row{static_cast<int64_t>(random_() % (400 * scale_)), "p" + std::to_string(random_() % 3), ++clock_};
    if (!OneIn(4)) row.note = std::string(random_() % 30, 'a' + random_() % 26);
    const Key key{row.id, table_.declared.global_index ? "" : row.part};
    const auto old = model.find(key);
    if (old != model.end() && ordered() && !partial() && OneIn(5)) {
      row.ts = -1;
      changes.emplace_back(OneIn(2) ? RowKind::kDelete : RowKind::kInsert, row);
    } else if (!partial() && (old != model.end() || !table_.declared.changelog) && OneIn(5)) {
      // A changelog is stored as it comes, so only other tables are sent deletes of keys that they lack.
      changes.emplace_back(RowKind::kDelete, old != model.end() && !ordered() ? old->second : row);
      model.erase(key);
    } else {
      const bool is_update = old != model.end() && !partial();
      if (is_update) changes.emplace_back(RowKind::kUpdateBefore, old->second);
      changes.emplace_back(is_update ? RowKind::kUpdateAfter : RowKind::kInsert, row);
      if (partial() && old != model.end() && !row.note) row.note = old->second.note;
      model[key] = row;
    }
  }

  void WriteTransaction() {
    std::map<Key, TestRow> model = model_;
    for (int batches = 1 + random_() % 4; batches > 0; --batches) {
      TestChanges changes;
      for (int count = 1 + random_() % (OneIn(2) ? 5 : 150) + (scale_ - 1) * 150; count > 0; --count)
        AddChange(model, changes);
      ASSERT_OK(writer_->Write(0, ToBatch(changes)));
      if (!OneIn(4)) continue;
      // Another job needs all the memory, so the buffer is parked.
      Holding rival(Holding::Of::kWriteBuffers, table_.runtime, [] {});
      const std::lock_guard lock(rival);
      rival.Hold(rival.share_bytes());
    }
    if (OneIn(8)) return writer_.reset();
    ASSERT_OK(writer_->Commit(NamedPosition{"source", std::to_string(clock_)}).status());
    model_ = std::move(model);
  }

  // Every retraction must name a row exactly, and no key may be added while it is there.
  void FollowChanges() {
    const Table table = table_.Open();
    const TableSchemaPtr schema = Must(table.Schema());
    for (const CommitSpan& span :
         Must(PlanSpans(table, followed_, Must(SettledTime(table)), schema->has_operation()))) {
      for (const auto& [kind, row] : Drain(Must(ReadChanges(table, span, {schema, schema->arrow(), 1 << 20})))) {
        ASSERT_TRUE(IsRetraction(kind) ? follower_.erase(row) == 1 : follower_.insert(row).second)
            << static_cast<int>(kind) << " " << testing::PrintToString(row);
      }
      followed_ = span.through;
    }
  }

  void RunServices() {
    Committer committer = table_.NewCommitter();
    if (OneIn(3)) Must(ScheduleCompaction(committer, services_.compaction));
    if (!table_.declared.bucket_index && OneIn(8)) Must(ScheduleClustering(committer, services_.clustering));
    for (const Action action : {Action::kCompaction, Action::kClustering}) {
      for (const std::string& time : Must(PendingPlans(committer.table(), action))) {
        // A compaction may stay pending across commits.
        if (action == Action::kClustering || OneIn(2)) {
          EXPECT_TRUE(Must(RunPlan(committer, action, time, {}, {})));
        }
      }
    }
    if (OneIn(3)) Must(Tidy(committer, services_, true));
  }

  std::mt19937 random_;
  int scale_;
  TestTable table_;
  ServiceOptions services_;
  std::unique_ptr<TableWriter> writer_;
  int64_t clock_ = 0;
  std::map<Key, TestRow> model_;
  std::set<TestRow> follower_;
  std::string followed_{kBeginningOfTime};
};

void RunHistories(int scale, int last) {
  int first = 0;
  if (const char* given = std::getenv("AGLET_TEST_SEEDS")) {
    const std::pair<std::string_view, std::string_view> range = absl::StrSplit(given, '-');
    ASSERT_TRUE(absl::SimpleAtoi(range.first, &first) && absl::SimpleAtoi(range.second, &last));
  }
  for (int seed = first; seed <= last && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    try {
      History(seed, scale).Run();
    } catch (const std::exception& error) {
      FAIL() << error.what();
    }
  }
}

TEST(RandomHistory, TableAndItsChangelogEqualTheModel) { RunHistories(1, 23); }

TEST(RandomHistory, SoDoThoseWhoseChangesAreDividedAmongThreads) { RunHistories(100, 5); }

}  // namespace
}  // namespace aglet::hudi
