// The contract of storage.h. tests/test_storage.py runs it on every kind of store.
#include "storage/storage.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <atomic>
#include <random>

#include "base/parallel.h"
#include "storage/move.h"
#include "storage/testing.h"

namespace aglet {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr auto kSynced = Durability::kSynced;

class Contract : public testing::Test {
 protected:
  std::vector<std::string> Names(std::string_view folder) const {
    std::vector<std::string> names;
    for (const FileEntry& entry : Must(storage->List(folder))) names.push_back(entry.name);
    return names;
  }

  TestPlace place;
  std::shared_ptr<Storage> storage = place.Open();
};

std::string RandomBytes(size_t size, std::mt19937_64& random) {
  std::vector<uint64_t> words(size / 8 + 1);
  std::ranges::generate(words, std::ref(random));
  return {reinterpret_cast<const char*>(words.data()), size};
}

TEST_F(Contract, PathsStayInsideTheRoot) {
  for (const char* path : {"..", "../x", "a/../../x", "/x"}) {
    EXPECT_THAT(storage->CreateIfAbsent(path, "", kSynced), FailsWith("not inside"));
    EXPECT_THAT(storage->List(path), FailsWith("not inside"));
  }
  ASSERT_OK(storage->CreateIfAbsent("a..b", "", kSynced));
}

TEST_F(Contract, MissingThings) {
  EXPECT_TRUE(storage->Open("a/b").status().IsKeyError());
  EXPECT_THAT(storage->Stat("a/b"), FailsWith(storage->location() + "/a/b"));
  EXPECT_FALSE(Must(storage->Exists("a")));
  EXPECT_THAT(Must(storage->List("a")), IsEmpty());
  ASSERT_OK(storage->Delete("a/b", kSynced));
  ASSERT_OK(storage->DeleteFolder("a"));
}

TEST_F(Contract, AMoveMayBeRepeated) {
  ASSERT_OK(storage->CreateIfAbsent("from/a b+%.x", "content", kSynced));
  ASSERT_OK(storage->MakeFolder("to"));
  ASSERT_OK(ParallelFor(3, 4, [&](size_t) { return MoveFile(*storage, "from/a b+%.x", "to/c d+%.x"); }));
  EXPECT_EQ(Must(storage->Read("to/c d+%.x")), "content");
  EXPECT_THAT(Names("from"), IsEmpty());
  EXPECT_THAT(MoveFile(*storage, "from/none", "to/none"), FailsWith("from/none"));
  EXPECT_THAT(Names("to"), ElementsAre("c d+%.x"));
}

TEST_F(Contract, WriteListAndDelete) {
  const TimePoint before = SystemClock().Now();
  ASSERT_OK(storage->CreateIfAbsent("d/b", "one", kSynced));
  ASSERT_OK(storage->Replace("d/a/x", "", Durability::kUnsynced));
  ASSERT_OK(storage->Replace("d/b", "three", kSynced));
  ASSERT_OK(storage->Replace("d/a.b", "", kSynced));
  ASSERT_OK(storage->Replace("dd", "", kSynced));
  EXPECT_EQ(Must(storage->Read("d/b")), "three");
  EXPECT_EQ(Must(Must(storage->Open("d/a/x"))->GetSize()), 0);
  ASSERT_THAT(Names("d"), ElementsAre("a", "a.b", "b"));
  const std::vector<FileEntry> entries = Must(storage->List("d"));
  EXPECT_TRUE(entries[0].is_folder && Must(storage->Stat("d/a")).is_folder);
  for (const FileEntry& file : {entries[2], Must(storage->Stat("d/b"))}) {
    EXPECT_EQ(std::tuple(file.name, file.size, file.is_folder), std::tuple("b", 5, false));
    EXPECT_GE(file.modified, storage->traits().remote ? before - 1s : before);
    EXPECT_LE(file.modified, SystemClock().Now());
  }
  EXPECT_THAT(Names("d/b"), IsEmpty());
  ASSERT_OK(storage->Delete("d/b", kSynced));
  EXPECT_TRUE(storage->Read("d/b").status().IsKeyError());
  ASSERT_OK(storage->DeleteFolder("d"));
  EXPECT_THAT(Names(""), ElementsAre("dd"));
}

TEST_F(Contract, AFolderThatWasMadeStaysWhileEmpty) {
  for (int i = 0; i < 2; ++i) ASSERT_OK(storage->MakeFolder("a/b"));
  EXPECT_TRUE(Must(storage->Stat("a/b")).is_folder);
  EXPECT_THAT(Names("a"), ElementsAre("b"));
  EXPECT_THAT(Names("a/b"), IsEmpty());
  ASSERT_OK(storage->DeleteFolder("a/b"));
  EXPECT_FALSE(Must(storage->Exists("a/b")));
}

// Partitions are named after values.
TEST_F(Contract, NamesAreText) {
  for (const std::string name : {"a b+c", "k=1%2F2%", "é中", "?x=1&op=DELETE#y", "<&>'\"", "a;b,c$@*(!)[~]{^}|\\"}) {
    SCOPED_TRACE(name);
    const std::string path = JoinPath(name, name);
    ASSERT_OK(storage->CreateIfAbsent(path, name, kSynced));
    ASSERT_THAT(Names(""), ElementsAre(name));
    ASSERT_THAT(Names(name), ElementsAre(name));
    EXPECT_EQ(Must(storage->Read(path)), name);
    // A client that has asked nothing yet may go another way.
    EXPECT_EQ(Must(place.Open()->Read(path)), name);
    ASSERT_OK(place.Open()->Replace(path, "new", kSynced));
    EXPECT_EQ(Must(storage->Stat(path)).size, 3);
    ASSERT_OK(storage->DeleteFolder(name));
  }
}

TEST_F(Contract, OneOfManyCreatorsWins) {
  for (const bool alike : {false, true}) {
    const std::string path = alike ? "a/alike" : "a/different";
    std::atomic<size_t> winners = 0;
    std::atomic<size_t> winner = 0;
    ASSERT_OK(ParallelFor(8, 8, [&](size_t i) {
      const Status status = storage->CreateIfAbsent(path, alike ? "" : std::to_string(i), kSynced);
      if (!status.ok()) return status.IsAlreadyExists() ? Status::OK() : status;
      ++winners;
      winner = i;
      return Status::OK();
    }));
    EXPECT_EQ(winners, 1);
    EXPECT_EQ(Must(storage->Read(path)), alike ? "" : std::to_string(winner));
  }
  EXPECT_THAT(Names("a"), ElementsAre("alike", "different"));
}

TEST_F(Contract, StreamsKeepWritesOfAnySizeInOrderAndAnyRangeCanBeRead) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat
  for (const size_t least_size : {1, 300 << 10, 17 << 20}) {
    const std::string path = "p/" + std::to_string(least_size);
    const auto stream = Must(storage->Create(path));
    std::string expected;
    while (expected.size() < least_size) {
      const std::string piece = RandomBytes(random() % std::min(size_t{1} << (random() % 22), 2 * least_size), random);
      ASSERT_OK(stream->Write(piece));
      expected += piece;
      ASSERT_EQ(Must(stream->Tell()), expected.size());
    }
    ASSERT_OK(stream->Close());
    EXPECT_THAT(stream->Write("more"), FailsWith("closed"));
    EXPECT_TRUE(Must(storage->Read(path)) == expected);

    const auto file = Must(storage->Open(path));
    ASSERT_EQ(Must(file->GetSize()), expected.size());
    for (size_t i = 0, position = 0; i < 24; ++i) {
      if (random() % 3 == 0) position = random() % expected.size();
      const size_t size = i == 12 ? expected.size() : random() % (size_t{1} << (random() % 21));
      const std::string wanted = expected.substr(position, size);
      ASSERT_TRUE(Must(file->ReadAt(position, size))->ToString() == wanted) << position << " " << size;
      position += wanted.size();
    }
  }
}

TEST_F(Contract, AStreamOverwritesNothing) {
  ASSERT_OK(storage->CreateIfAbsent("a", "first", kSynced));
  for (const size_t size : {1, 9 << 20}) {
    const Status written = [&] {
      ARROW_ASSIGN_OR_RAISE(const auto stream, storage->Create("a"));
      ARROW_RETURN_NOT_OK(stream->Write(std::string(size, 'x')));
      return stream->Close();
    }();
    EXPECT_TRUE(written.IsAlreadyExists()) << written;
    EXPECT_EQ(Must(storage->Read("a")), "first");
  }
}

TEST_F(Contract, AnAbandonedStreamCanBeDeletedAndBegunAgain) {
  ASSERT_OK(Must(storage->Create("a"))->Write(std::string(9 << 20, 'x')));
  ASSERT_OK(storage->Delete("a", kSynced));
  ASSERT_OK(Must(storage->Create("a"))->Close());
  EXPECT_EQ(Must(storage->Read("a")), "");
}

}  // namespace
}  // namespace aglet
