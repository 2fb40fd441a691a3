// The contract of storage.h.
#include "storage/storage.h"

#include <arrow/io/interfaces.h>

#include <atomic>
#include <filesystem>
#include <random>

#include "base/parallel.h"
#include "base/scratch.h"
#include "base/testing.h"

namespace aglet {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

constexpr auto kSynced = Durability::kSynced;

class StorageTest : public testing::Test {
 protected:
  std::unique_ptr<ScratchFolder> scratch = Must(ScratchFolder::Make());
  std::string root = scratch->path() + "/not/yet";
  std::shared_ptr<Storage> storage = Must(OpenStorage(root));
};

TEST_F(StorageTest, Locations) {
  for (const char* prefix : {"", "file:", "file://", "file://localhost"}) {
    EXPECT_EQ(Must(OpenStorage(prefix + root + "/"))->location(), root);
  }
  EXPECT_EQ(Must(OpenStorage("a/./b:c"))->location(), std::filesystem::current_path() / "a/b:c");
  EXPECT_THAT(OpenStorage("s3a://key:secret@bucket/t"), FailsWith("'s3a'"));
  EXPECT_THAT(OpenStorage("s3a://key:secret@bucket/t"), testing::Not(FailsWith("secret")));
  EXPECT_THAT(OpenStorage("file://host/t"), FailsWith("host"));
  EXPECT_THAT(OpenStorage(""), FailsWith("empty"));
}

TEST_F(StorageTest, PathsStayInsideTheRoot) {
  for (const char* path : {"..", "../x", "a/../../x", "/x"}) {
    EXPECT_THAT(storage->CreateIfAbsent(path, "", kSynced), FailsWith("not inside"));
    EXPECT_THAT(storage->List(path), FailsWith("not inside"));
  }
  ASSERT_OK(storage->CreateIfAbsent("a..b", "", kSynced));
}

TEST_F(StorageTest, MissingThings) {
  EXPECT_TRUE(storage->Open("a/b").status().IsKeyError());
  EXPECT_THAT(storage->Stat("a/b"), FailsWith(root + "/a/b"));
  EXPECT_FALSE(Must(storage->Exists("a")));
  EXPECT_THAT(Must(storage->List("a")), IsEmpty());
  ASSERT_OK(storage->Delete("a/b", kSynced));
  ASSERT_OK(storage->DeleteFolder("a"));
}

TEST_F(StorageTest, WriteListAndDelete) {
  const TimePoint before = SystemClock().Now();
  ASSERT_OK(storage->CreateIfAbsent("d/b", "one", kSynced));
  ASSERT_OK(storage->Replace("d/a/x", "", Durability::kUnsynced));
  ASSERT_OK(storage->Replace("d/b", "three", kSynced));
  EXPECT_EQ(Must(storage->Read("d/b")), "three");
  const std::vector<FileEntry> entries = Must(storage->List("d"));
  ASSERT_THAT(entries, ElementsAre(Field(&FileEntry::name, "a"), Field(&FileEntry::name, "b")));
  EXPECT_TRUE(entries[0].is_folder);
  EXPECT_EQ(entries[1].size, 5);
  EXPECT_GE(entries[1].modified, before);
  EXPECT_THAT(storage->Replace("d/b/under_a_file", "", kSynced), FailsWith("d/b/under_a_file"));
  ASSERT_OK(storage->DeleteFolder("d"));
  EXPECT_THAT(Must(storage->List("")), IsEmpty());
}

// Hadoop would refuse to read the new content.
TEST_F(StorageTest, ReplacingDropsHadoopsChecksum) {
  ASSERT_OK(storage->CreateIfAbsent("a", "old", kSynced));
  ASSERT_OK(storage->CreateIfAbsent(".a.crc", "of old", kSynced));
  EXPECT_EQ(Must(storage->List("")).size(), 1);
  ASSERT_OK(storage->Replace("a", "new", kSynced));
  EXPECT_FALSE(Must(storage->Exists(".a.crc")));
}

TEST_F(StorageTest, OneOfManyCreatorsWins) {
  std::atomic<size_t> winners = 0;
  std::atomic<size_t> winner = 0;
  ASSERT_OK(ParallelFor(8, 8, [&](size_t i) {
    const Status status = storage->CreateIfAbsent("a/b/c", std::to_string(i), kSynced);
    if (!status.ok()) return status.IsAlreadyExists() ? Status::OK() : status;
    ++winners;
    winner = i;
    return Status::OK();
  }));
  EXPECT_EQ(winners, 1);
  EXPECT_EQ(Must(storage->Read("a/b/c")), std::to_string(winner));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(root + "/a/b"), {}), 1);
}

TEST_F(StorageTest, StreamsKeepWritesOfAnySizeInOrder) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat
  const auto stream = Must(storage->Create("p/file"));
  std::string expected;
  while (expected.size() < (9 << 20)) {
    const std::string piece(random() % (1U << (random() % 21)), static_cast<char>(random()));
    ASSERT_OK(stream->Write(piece));
    expected += piece;
    ASSERT_EQ(Must(stream->Tell()), expected.size());
  }
  ASSERT_OK(stream->Close());
  EXPECT_THAT(stream->Write("more"), FailsWith("closed"));
  EXPECT_TRUE(storage->Create("p/file").status().IsAlreadyExists());
  EXPECT_TRUE(Must(storage->Read("p/file")) == expected);
}

}  // namespace
}  // namespace aglet
