// Config, timeline, file slices, plans and archives, in every table version.
#include <fmt/format.h>

#include <random>

#include "base/scratch.h"
#include "base/testing.h"
#include "hudi/format/archive.h"
#include "hudi/format/avro_json.h"
#include "hudi/format/file_slice.h"
#include "hudi/format/group_states.h"
#include "hudi/format/json_fields.h"
#include "hudi/format/markers.h"
#include "hudi/format/partitions.h"
#include "hudi/format/plans.h"

namespace aglet::hudi {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using Names = std::vector<std::string>;

constexpr auto kUnsynced = Durability::kUnsynced;
constexpr auto kPropertiesPath = ".hoodie/hoodie.properties";

TEST(PropertiesTest, JavaSyntax) {
  const Properties expected = {{"a", "b:c"}, {"k ey", "one two"}, {"e", ""}, {"u", "é😀\t"}, {"latin", "é"}};
  EXPECT_EQ(
      Must(ParseProperties("#c\\\n!c\n a = b\\:c\r\nk\\ ey one \\\n   two\ne\nu:\\u00e9\\uD83D\\uDE00\\t\nlatin=\xe9")),
      expected);
  EXPECT_EQ(Must(ParseProperties(FormatProperties(expected))), expected);
  EXPECT_THAT(ParseProperties("a=\\u12"), FailsWith("escape"));
}

TEST(FileNamesTest, JavaNames) {
  EXPECT_EQ(ParseBaseFileName("f-0_1-22-3_001.parquet"), (BaseFile{"f-0_1-22-3_001.parquet", "f-0", "001"}));
  EXPECT_EQ(ParseLogFileName(".f_001.log.12_0-1-2.cdc"),
            (LogFile{".f_001.log.12_0-1-2.cdc", "f", "001", 12, "0-1-2", true}));
  EXPECT_FALSE(ParseLogFileName(".f_001.log.1_0-1-2.marker.APPEND"));
  EXPECT_FALSE(ParseBaseFileName(".hoodie_partition_metadata.parquet"));
  EXPECT_TRUE(LogOrder(*ParseLogFileName(".f_1.log.9_1-0-0"), *ParseLogFileName(".f_1.log.10_0-0-0")));
  EXPECT_EQ(WriterOf({.version = 6}, ".f_001.log.1_0-1-2"), std::nullopt);
  EXPECT_EQ(WriterOf({.version = 8}, ".f_001.log.1_0-1-2"), "001");
  EXPECT_EQ(BucketOfFileId(NewBucketFileId(42)), 42);
  EXPECT_EQ(Must(InstantTimeAfter("20261231235959999")), "20270101000000000");
  EXPECT_EQ(Must(InstantTimeAfter("20260101000000")), "20260101000001000");
}

TEST(AvroJsonTest, DamageNeverCrashes) {
  const CommitMetadata metadata{.stats = {{.partition = "p", .path = "p/f"}}, .extra = {{"k", "v"}}};
  const std::string whole = Must(EncodeCommitMetadata({.version = 9}, Action::kCommit, metadata));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat
  for (int i = 0; i < 300; ++i) {
    EXPECT_FALSE(DecodeCommitMetadata(whole.substr(0, 1 + random() % (whole.size() - 1))).ok());
    std::string flipped = whole;
    flipped[whole.size() - 1 - random() % (i % 2 == 0 ? 100 : whole.size())] = static_cast<char>(random());
    const Status status = DecodeCommitMetadata(flipped).status();
    EXPECT_TRUE(status.ok() || status.IsIOError()) << status.ToString();
  }
  const Json endless = Json::parse(R"({"type":"record","name":"R","fields":[{"name":"a","type":"R"}]})");
  EXPECT_THAT(DecodeAvroDatums(endless, std::vector<std::string_view>{""}), FailsWith("does not match"));
}

class TableFolder {
 protected:
  std::unique_ptr<ScratchFolder> scratch = Must(ScratchFolder::Make());
  std::shared_ptr<Storage> storage = Must(OpenStorage(scratch->path() + "/t"));
};

class TableConfigTest : public testing::Test, protected TableFolder {
 protected:
  Result<TableConfig> Load(const std::string& lines) {
    ARROW_RETURN_NOT_OK(
        storage->Replace(kPropertiesPath, "hoodie.table.name=t1\nhoodie.table.version=6\n" + lines, kUnsynced));
    return LoadTableConfig(*storage);
  }
};

TEST_F(TableConfigTest, RefusesByName) {
  EXPECT_TRUE(LoadTableConfig(*storage).status().IsKeyError());
  EXPECT_THAT(Load("hoodie.table.version=10"), FailsWith("hoodie.properties: table version 10"));
  EXPECT_THAT(Load("hoodie.compaction.payload.class=my.Payload"), FailsWith("my.Payload"));
  EXPECT_THAT(Load("hoodie.record.merge.strategy.id=1234"), FailsWith("merger 1234"));
  EXPECT_THAT(Load("hoodie.table.base.file.format=ORC"), FailsWith("ORC"));
}

TEST_F(TableConfigTest, FallsBackOnTheBackup) {
  EXPECT_EQ(Must(Load("hoodie.table.checksum=3609136688")).name, "t1");
  const std::string good = Must(storage->Read(kPropertiesPath));
  EXPECT_THAT(Load("hoodie.table.checksum=1"), FailsWith("checksum"));
  ASSERT_OK(storage->Replace(".hoodie/hoodie.properties.backup", good, kUnsynced));
  ASSERT_OK(storage->Delete(kPropertiesPath, kUnsynced));
  EXPECT_EQ(Must(LoadTableConfig(*storage)).name, "t1");
  EXPECT_TRUE(CreateTable(*storage, {.name = "other"}).status().IsAlreadyExists());
}

TEST_F(TableConfigTest, MetadataTableStaysOffAndUnknownKeysSurvive) {
  TableConfig stale = Must(Load("hoodie.table.metadata.partitions=files\nunknown=kept"));
  EXPECT_TRUE(stale.has_metadata_table);
  ASSERT_OK(storage->Replace(".hoodie/metadata/files/x", "", kUnsynced));
  EXPECT_TRUE(Must(DisableMetadataTable(*storage)));
  stale.create_schema = R"({"a":"b"})";
  ASSERT_OK(UpdateTableConfig(*storage, stale));
  EXPECT_FALSE(Must(DisableMetadataTable(*storage)));
  const TableConfig updated = Must(LoadTableConfig(*storage));
  EXPECT_EQ(updated.create_schema, stale.create_schema);
  EXPECT_EQ(updated.properties.at("unknown"), "kept");
}

// A merge-on-read table of each version, with the one partition "p".
class MetadataTest : public testing::TestWithParam<int>, protected TableFolder {
 protected:
  Timeline Now() { return Must(Timeline::Load(storage, config)); }

  std::string Tick() {
    clock.Sleep(Duration(1000));
    return Must(Now().NextTime(clock.Now()));
  }

  Instant Begin(Action action, std::string_view plan = {}) {
    return Must(Now().Start(Must(Now().Request(Tick(), action, plan))));
  }

  Instant Finish(const Instant& instant, const CommitMetadata& metadata = {}) {
    return Must(Now().Publish(instant, Tick(), Must(EncodeCommitMetadata(config, instant.action, metadata))));
  }

  std::string Write(const std::string& name) {
    EXPECT_TRUE(storage->CreateIfAbsent("p/" + name, "data", kUnsynced).ok());
    return name;
  }

  std::vector<FileGroup> Groups() {
    const Timeline timeline = Now();
    return Must(BuildFileGroups(timeline, Must(LoadGroupStates(timeline)), "p", Must(storage->List("p"))));
  }

  std::string WriteLog(const Instant& instant) {
    const FileGroup group = Groups().at(0);
    return Write(NextLogFile(config, *SnapshotSlice(config, group), instant.time, group.state.pending_compaction).name);
  }

  Names Snapshot(std::string_view as_of = {}) {
    Names names;
    for (const FileGroup& group : Groups()) {
      const std::optional<FileSlice> slice = SnapshotSlice(config, group, as_of);
      if (!slice) continue;
      if (slice->base_file) names.push_back(slice->base_file->name);
      for (const LogFile& log : slice->log_files) names.push_back(log.name);
    }
    return names;
  }

  void ArchiveAllButNewest() {
    const std::vector<Instant> writes = Now().CompletedWrites();
    ASSERT_OK(ArchiveInstants(Now(), std::span(writes).first(writes.size() - 1)));
  }

  ManualClock clock;
  TableConfig config =
      Must(CreateTable(*storage, {.name = "t", .type = TableType::kMergeOnRead, .version = GetParam()}));
};

INSTANTIATE_TEST_SUITE_P(Versions, MetadataTest, testing::Values(5, 6, 8, 9));

TEST_P(MetadataTest, MergeModesLoadAsStored) {
  for (const MergeMode mode : {MergeMode::kEventTime, MergeMode::kOverwriteWithLatest, MergeMode::kCommitTime,
                               MergeMode::kOverwriteNonDefaults, MergeMode::kPartialUpdate}) {
    config.merge_mode = mode;
    config.ordering_fields = {"ts"};
    ASSERT_OK(UpdateTableConfig(*storage, config));
    config = Must(LoadTableConfig(*storage));
    const bool gone = mode == MergeMode::kOverwriteWithLatest && GetParam() >= 8;
    EXPECT_EQ(config.merge_mode, gone ? MergeMode::kCommitTime : mode);
  }
}

TEST_P(MetadataTest, InstantsAndTheirMetadata) {
  const Instant dead = Begin(Action::kCommit);
  EXPECT_TRUE(Now().Request(dead.time, dead.action).status().IsAlreadyExists());
  const CommitMetadata metadata{.operation = "INSERT_OVERWRITE",
                                .stats = {{"p", "f", "p/.f_1.log.1_0-0-0", "1", 9, 6, 3, 2, 1, "base", {"log"}}},
                                .extra = {{"schema", "{é}"}},
                                .replaced_file_ids = {{"p", {"g"}}}};
  const Instant done = Finish(Begin(Action::kReplaceCommit), metadata);
  Finish(Begin(Action::kDeltaCommit));
  const Timeline timeline = Now();
  EXPECT_THAT(timeline.Pending(), ElementsAre(dead));
  EXPECT_FALSE(timeline.IsCommitted(dead.time));
  EXPECT_TRUE(timeline.IsCommitted(done.time));
  EXPECT_EQ(Must(ReadCommitMetadata(timeline, done)), metadata);
  EXPECT_EQ(Must(ReadTableSchema(timeline)), "{é}");
  EXPECT_EQ(Must(ReadTableSchema(timeline, dead.time)), "");
  EXPECT_TRUE(timeline.Publish(done, done.completion_time, "").status().IsAlreadyExists());
  EXPECT_GT(Must(timeline.NextTime(TimePoint())), timeline.instants().back().time) << "the clock was set back";

  ASSERT_OK(timeline.DeletePending(dead));
  EXPECT_THAT(Must(timeline.Reload()).Pending(), IsEmpty());
  const std::string path = timeline.PathOf(done, State::kCompleted);
  for (const size_t size : {40, 0}) {
    ASSERT_OK(storage->Replace(path, Must(storage->Read(path)).substr(0, size), kUnsynced));
    EXPECT_THAT(LoadGroupStates(timeline), FailsWith(path + " is damaged"));
  }
  ASSERT_OK(storage->Replace(kPropertiesPath,
                             fmt::format("hoodie.table.name=t\nhoodie.table.version={}", 14 - GetParam()), kUnsynced));
  EXPECT_THAT(timeline.Reload(), FailsWith("another writer changed"));
}

TEST_P(MetadataTest, SlicesThroughCompactionArchivalAndReplacement) {
  const Instant first = Begin(Action::kDeltaCommit);
  const std::string base = Write(BaseFileName("f", first.time));
  EXPECT_THAT(Groups(), IsEmpty());
  Finish(first);
  const Instant second = Begin(Action::kDeltaCommit);
  const std::string log = WriteLog(second);
  EXPECT_EQ(WriterOf(config, log), second.time);
  EXPECT_THAT(Snapshot(), ElementsAre(base));
  Finish(second);

  const Instant compaction = Begin(Action::kCompaction, Must(EncodeCompactionPlan({Groups()[0].slices})));
  const std::string compacted = Write(BaseFileName("f", compaction.time));
  const Instant third = Begin(Action::kDeltaCommit);
  const std::string later_log = WriteLog(third);
  Finish(third);
  EXPECT_EQ(ParseLogFileName(later_log)->instant, GetParam() < 8 ? compaction.time : third.time);
  EXPECT_THAT(Snapshot(), ElementsAre(base, log, later_log));
  const FileSlice planned = Must(ReadCompactionPlan(Now(), compaction)).slices.at(0);
  EXPECT_EQ(planned.base_instant, first.time);
  EXPECT_THAT(planned.log_files, ElementsAre(ParseLogFileName(log)));

  Finish(compaction);
  EXPECT_EQ(Now().Completed(Action::kCompaction).size(), 1);
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_THAT(Snapshot(), ElementsAre(compacted, later_log));
    EXPECT_THAT(Snapshot(second.time), ElementsAre(base, log));
    EXPECT_THAT(Snapshot(first.time), ElementsAre(base));
    ArchiveAllButNewest();
  }

  const Instant clustering =
      Begin(Action::kClustering, Must(EncodeClusteringPlan(*storage, {{{{Groups()[0].slices[0]}, 2}}, {"a", "b"}})));
  EXPECT_EQ(Groups()[0].state.pending_clustering, clustering.time);
  EXPECT_THAT(Must(ReadClusteringPlan(Now(), clustering))->sort_columns, ElementsAre("a", "b"));
  const std::string clustered = Write(BaseFileName("g", clustering.time));
  Finish(clustering, {.replaced_file_ids = {{"p", {"f"}}}});
  EXPECT_THAT(Snapshot(), ElementsAre(clustered));
  EXPECT_THAT(Snapshot(third.time), ElementsAre(compacted, later_log));
}

// From version 8 on a write may finish after a compaction was planned without it, and then follows the new base file.
// Before, its log stays with the old one, so writers must treat that as a conflict.
TEST_P(MetadataTest, ALogThatCompletesLateJoinsTheNextSlice) {
  const Instant first = Begin(Action::kDeltaCommit);
  Write(BaseFileName("f", first.time));
  Finish(first);
  const Instant slow = Begin(Action::kDeltaCommit);
  const std::string log = WriteLog(slow);
  const Instant compaction = Begin(Action::kCompaction, Must(EncodeCompactionPlan({Groups()[0].slices})));
  Finish(slow);
  const std::string compacted = Write(BaseFileName("f", compaction.time));
  Finish(compaction);
  ArchiveAllButNewest();
  EXPECT_EQ(Snapshot(), GetParam() < 8 ? Names{compacted} : (Names{compacted, log}));
}

TEST_P(MetadataTest, CleanAndRollbackRecords) {
  const CleanPlan clean_plan{.earliest_retained = "2", .last_completed_commit = "3", .files = {{"a/b", {"x", "y"}}}};
  Instant clean = Begin(Action::kClean, Must(EncodeCleanPlan(Now(), clean_plan)));
  clean = Must(Now().Publish(clean, Tick(), Must(EncodeCleanMetadata(clean_plan, clean.time, {}))));
  for (const CleanPlan& read : {Must(ReadCleanPlan(Now(), clean)), Must(ReadCleanMetadata(Now(), clean))}) {
    EXPECT_EQ(read.earliest_retained, "2");
    EXPECT_EQ(read.files, clean_plan.files);
  }

  const RollbackPlan plan{"1", Action::kDeltaCommit, {{"", {"x"}}}, {{"p", "f", "0"}}};
  Instant rollback = Begin(Action::kRollback, Must(EncodeRollbackPlan(Now(), plan)));
  const RollbackPlan read = Must(ReadRollbackPlan(Now(), rollback));
  EXPECT_EQ(std::tie(read.target_action, read.files, read.appended_slices),
            std::tie(plan.target_action, plan.files, plan.appended_slices));
  rollback = Must(Now().Publish(rollback, Tick(), Must(EncodeRollbackMetadata(Now(), plan, rollback.time, {}))));

  ASSERT_OK(ArchiveInstants(Now(), Now().instants()));
  EXPECT_THAT(Now().instants(), IsEmpty());
  EXPECT_EQ(Must(ReadArchive(Now(), "", ArchiveDetail::kCommitMetadata)).size(), 2);
}

TEST_P(MetadataTest, MarkersAndPartitions) {
  const std::string time = Tick();
  const std::string base = BaseFileName("f", time);
  const std::string log = NextLogFile(config, {.file_id = "g", .base_instant = "1"}, time, "").name;
  for (const std::string& name : {base, log, log}) ASSERT_OK(WriteMarker(*storage, config, time, "a/b", name));
  ASSERT_OK(storage->Replace(".hoodie/.temp/" + time + "/MARKERS0", "c/h_0-1-0_2.parquet.marker.APPEND\n", kUnsynced));
  EXPECT_THAT(
      Must(ListMarkedFiles(*storage, time)),
      UnorderedElementsAre(MarkedFile{"a/b", "f", base}, MarkedFile{"a/b", "g", log}, MarkedFile{"c", "h", "", "2"}));
  ASSERT_OK(DeleteMarkers(*storage, time));
  EXPECT_THAT(Must(ListMarkedFiles(*storage, time)), IsEmpty());

  for (const char* partition : {"a/b", "a/b/c", "z/b", "a/b"}) ASSERT_OK(EnsurePartition(*storage, partition, time));
  Names listed;
  for (const auto& partition : Must(ListPartitions(*storage, 2, [](std::string_view path) { return path != "z"; }))) {
    listed.push_back(partition.path);
  }
  EXPECT_THAT(listed, ElementsAre("a/b", "a/b/c"));
}

TEST_P(MetadataTest, TheArchiveStaysSmallAndRepeatsNothing) {
  std::mt19937 random(GetParam());
  Names times;
  for (int i = 0; i < 37; ++i) {
    const CommitMetadata metadata{.extra = {{"n", std::to_string(i)}, {"padding", std::string(60'000, 'x')}}};
    const Instant instant = Finish({.time = Tick(), .action = Action::kDeltaCommit}, metadata);
    times.push_back(instant.time);
    const Timeline before = Now();
    const std::string path = before.PathOf(instant, State::kCompleted);
    const std::string content = Must(storage->Read(path));
    ASSERT_OK(ArchiveInstants(before, {&instant, 1}));
    if (random() % 4 != 0) continue;
    EXPECT_EQ(Must(ReadCommitMetadata(before, instant)), metadata);
    // As after a crash that came before the active file was deleted.
    ASSERT_OK(storage->Replace(path, content, kUnsynced));
    ASSERT_OK(ArchiveInstants(Now(), {&instant, 1}));
  }
  EXPECT_THAT(Now().instants(), IsEmpty());
  const std::vector<FileEntry> files = Must(storage->List(ArchiveFolder(config)));
  EXPECT_EQ(files.size(), GetParam() < 8 ? 2 : 3 + 7 + 3 + 1) << "of two levels, manifests and the version";
  for (const size_t since : {0, 17, 35}) {
    const auto archived = Must(ReadArchive(Now(), times[since], ArchiveDetail::kCommitMetadata));
    ASSERT_EQ(archived.size(), times.size() - since);
    for (size_t i = 0; i < archived.size(); ++i) {
      EXPECT_EQ(archived[i].instant.time, times[since + i]);
      EXPECT_EQ(archived[i].metadata->extra.at("n"), std::to_string(since + i));
    }
  }

  const std::string oldest = JoinPath(ArchiveFolder(config), files[0].name);
  ASSERT_OK(storage->Replace(oldest, Must(storage->Read(oldest)).substr(0, 999), kUnsynced));
  EXPECT_THAT(ReadArchive(Now(), "", ArchiveDetail::kInstants), FailsWith(oldest + " is damaged"));
  EXPECT_EQ(Must(ReadArchive(Now(), times.back(), ArchiveDetail::kInstants)).size(), 1) << "old files are not read";
}

}  // namespace
}  // namespace aglet::hudi
