#include "hudi/services/invariants.h"

#include "hudi/services/mending.h"
#include "hudi/write/testing.h"

namespace aglet::hudi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr RowKind kPut = RowKind::kInsert;

class Invariants : public testing::TestWithParam<std::tuple<TableType, int>> {
 protected:
  std::string Check(const InvariantOptions& options = {.at_rest = true}) const {
    return Must(CheckInvariants(table.Through(), options, table.runtime)).ToString();
  }

  void Write(const TestChanges& changes, Operation operation = Operation::kUpsert) {
    table.declared.operation = operation;
    ASSERT_OK(WriteAndCommit(*Must(table.OpenWriter(table.Through())), changes));
  }

  void Mend(const TestChanges& keys, const TestChanges& rows) {
    table.declared.operation = Operation::kUpsert;
    auto [committer, plan] = Must(SetUpTable(table.Through(), table.declared, table.runtime));
    const auto hashes = HashKeys(*Must(plan.keys.RecordKeys(*ToBatch(keys).rows)));
    KeySet wrong(hashes.begin(), hashes.end());
    const std::vector batches{ToBatch(rows).rows};
    ASSERT_OK(committer.Locked([&] { return MendKeys(committer, plan, {}, wrong, batches); }));
    EXPECT_TRUE(wrong.empty());
  }

  TestTable table{TestDeclaration(std::get<0>(GetParam()), std::get<1>(GetParam()))};
};
INSTANTIATE_TEST_SUITE_P(, Invariants,
                         testing::Combine(testing::Values(TableType::kCopyOnWrite, TableType::kMergeOnRead),
                                          testing::Values(6, 9)));

TEST_P(Invariants, FindEachKindOfHarm) {
  Write({{kPut, {1, "a"}}, {kPut, {2, "b"}}});
  const FileSlice first = Must(table.Open().Snapshot(1))[0];
  Write({{kPut, {2, "b", 1}}});
  EXPECT_EQ(Check(), "");
  const auto storage = table.Through();
  const std::string content = Must(storage->Read("a/" + first.base_file->name));
  const auto with_file = [&](const std::string& path, const std::string& bytes) {
    EXPECT_TRUE(storage->Replace(path, bytes, Durability::kUnsynced).ok());
    std::string found = Check();
    EXPECT_TRUE(storage->Delete(path, Durability::kUnsynced).ok());
    return found;
  };
  const std::string copy = with_file("a/" + BaseFileName(NewFileId(), first.base_instant), content);
  EXPECT_THAT(copy, HasSubstr("doubled: key 1 is in a/"));
  EXPECT_THAT(copy, HasSubstr("is not among the files of commit"));
  EXPECT_THAT(with_file("b/" + first.base_file->name, content), HasSubstr("belongs in the partition a"));
  EXPECT_THAT(with_file("a/" + BaseFileName(NewFileId(), "29990101000000000"), content), HasSubstr("never committed"));
  EXPECT_THAT(with_file("a/notes.txt", ""), HasSubstr("not one of Hudi's"));
  EXPECT_THAT(with_file(HeartbeatPath(first.base_instant), ""), HasSubstr("unfinished: "));
  EXPECT_THAT(with_file(JoinPath(kAgletFolder, "00000000000000000009"), "{"), HasSubstr("damaged: "));
  EXPECT_THAT(with_file("a/" + first.base_file->name, std::string(content.size(), 'x')), HasSubstr("damaged: "));
  EXPECT_THAT(Check(), HasSubstr("is missing"));
}

TEST_P(Invariants, MendingBeatsOrderingFieldsAndLeavesOneCopy) {
  table.declared.ordering_fields = {"ts"};
  Write({{kPut, {1, "a", 9}}, {kPut, {1, "a", 9}}, {kPut, {2, "a", 9}}, {kPut, {3, "a", 9}}}, Operation::kInsert);
  Write({{kPut, {2, "b", 9}}, {kPut, {4, "b", 9}}, {kPut, {5, "b", 9}}}, Operation::kInsert);
  Write({{RowKind::kDelete, {5, "b", 9}}});
  EXPECT_EQ(Check(), "");
  EXPECT_THAT(Check({.unique = KeyScopeRule::kPartition}), testing::MatchesRegex("doubled: key 1 [^\n]*times.\n"));
  EXPECT_THAT(Check({.unique = KeyScopeRule::kTable}), HasSubstr("doubled: key 2"));

  const TestChanges rows{{kPut, {1, "a", 1}}, {kPut, {2, "c", 1}}, {kPut, {5, "b", 1}}, {kPut, {6, "a", 1}}};
  TestChanges keys = rows;
  keys.push_back({kPut, {3, "a"}});
  Mend(keys, rows);
  EXPECT_THAT(table.Rows(),
              ElementsAre(rows[0].second, rows[1].second, TestRow{4, "b", 9}, rows[2].second, rows[3].second));
  EXPECT_EQ(Check({.unique = KeyScopeRule::kTable, .at_rest = true}), "");
}

// A job had found nothing to delete when a repair put the row there. Its position must not pass that delete.
TEST_P(Invariants, ADeleteThatFoundNothingConflictsWithTheKeysArrival) {
  Write({{kPut, {1, "a"}}});
  table.runtime.memory_bytes = 100;  // so that each write is routed at once
  for (const int64_t key : {2, 3}) {
    const auto job = Must(table.OpenWriter(table.Through()));
    TestChanges changes{{RowKind::kDelete, {key, "b"}}};
    if (key == 3) changes.push_back({kPut, {1, "a", 1}});
    ASSERT_OK(job->Write(0, ToBatch(changes)));
    Mend({{kPut, {key, "b"}}}, {{kPut, {key, "b"}}});
    EXPECT_TRUE(IsConflict(job->Commit(NamedPosition{"source", "1"}).status()));
  }
}

}  // namespace
}  // namespace aglet::hudi
