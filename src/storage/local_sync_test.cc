// The simulation trusts that a synced call outlasts a power cut. This holds LocalStorage to that at the system-call
// level: it takes the place of the C library's fsync, and works out from those calls alone what a disk must have kept.
#include <arrow/io/interfaces.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>

#include "base/scratch.h"
#include "base/testing.h"
#include "storage/storage.h"

namespace aglet {
namespace {

namespace fs = std::filesystem;

ino_t InodeOf(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

class LocalSyncs : public testing::Test {
 public:
  static inline LocalSyncs* current = nullptr;

  // False to have the call fail.
  bool Sync(int descriptor) {
    if (++syncs_ == failing_sync_) return false;
    if (syncs_ == deleting_sync_) fs::remove_all(root_ / "a");
    const fs::path path = "/proc/self/fd/" + std::to_string(descriptor);
    if (fs::is_directory(path)) {
      auto& names = folders_[InodeOf(path)] = {};
      for (const auto& entry : fs::directory_iterator(path)) names[entry.path().filename()] = InodeOf(entry);
    } else {
      files_[InodeOf(path)] = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
      named_before_synced_ = InodeOf(path) == InodeOf(root_ / watched_);
    }
    return true;
  }

 protected:
  LocalSyncs() { current = this; }
  ~LocalSyncs() override { current = nullptr; }

  // What is sure to be there after a power cut.
  std::optional<std::string> Kept(const fs::path& path) {
    ino_t inode = InodeOf(scratch_->path());
    for (const fs::path& name : "new/table" / path) {
      if (!folders_[inode].contains(name)) return std::nullopt;
      inode = folders_[inode][name];
    }
    return files_.contains(inode) ? files_[inode] : folders_.contains(inode) ? "a folder" : "unsynced";
  }

  Status Stream(const std::string& path, const std::string& content) {
    ARROW_ASSIGN_OR_RAISE(const auto stream, storage_->Create(path));
    ARROW_RETURN_NOT_OK(stream->Write(content));
    return stream->Close();
  }

  std::unique_ptr<ScratchFolder> scratch_ = Must(ScratchFolder::Make());
  fs::path root_ = scratch_->path() + "/new/table";
  std::shared_ptr<Storage> storage_ = Must(OpenStorage(root_.string()));
  std::map<ino_t, std::map<std::string, ino_t>> folders_;
  std::map<ino_t, std::string> files_;
  std::string watched_;
  bool named_before_synced_ = false;
  int syncs_ = 0;
  int failing_sync_ = 0;
  int deleting_sync_ = 0;
};

TEST_F(LocalSyncs, AStreamIsKeptOnceClosedWithEveryFolderAboveIt) {
  const std::string content(300'000, 'x');
  ASSERT_OK(storage_->Replace("a/marker", "", Durability::kUnsynced));
  EXPECT_EQ(syncs_, 0);
  ASSERT_OK(Stream("a/b/file", content));
  EXPECT_EQ(Kept("a/b/file"), content);
}

TEST_F(LocalSyncs, AWholeFileIsSyncedBeforeItGetsItsName) {
  watched_ = "a/file";
  ASSERT_OK(storage_->CreateIfAbsent(watched_, "first", Durability::kSynced));
  EXPECT_EQ(Kept(watched_), "first");
  EXPECT_FALSE(named_before_synced_);
  ASSERT_OK(storage_->Replace(watched_, "second", Durability::kSynced));
  EXPECT_EQ(Kept(watched_), "second");
  EXPECT_FALSE(named_before_synced_);
}

TEST_F(LocalSyncs, WhoeverFindsAFileSyncsItsName) {
  failing_sync_ = 2;
  ASSERT_FALSE(storage_->CreateIfAbsent("a/file", "first", Durability::kSynced).ok());
  ASSERT_EQ(Kept("a/file"), std::nullopt);
  EXPECT_TRUE(storage_->CreateIfAbsent("a/file", "second", Durability::kSynced).IsAlreadyExists());
  EXPECT_EQ(Kept("a/file"), "first");
}

TEST_F(LocalSyncs, ASyncedDeleteSyncsItsWholeFolderEvenIfTheFileIsGone) {
  for (const char* path : {"a/one", "a/two"}) ASSERT_OK(Stream(path, "rows"));
  ASSERT_OK(storage_->Delete("a/one", Durability::kUnsynced));
  ASSERT_EQ(Kept("a/one"), "rows");
  ASSERT_OK(storage_->Delete("a/none", Durability::kSynced));
  EXPECT_EQ(Kept("a/one"), std::nullopt);
  ASSERT_OK(storage_->Delete("a/two", Durability::kSynced));
  EXPECT_EQ(Kept("a/two"), std::nullopt);
}

TEST_F(LocalSyncs, AFolderThatGoesWhileAFileIsWrittenIsMadeAgain) {
  deleting_sync_ = 1;
  ASSERT_OK(storage_->CreateIfAbsent("a/b/file", "first", Durability::kSynced));
  EXPECT_EQ(Kept("a/b/file"), "first");
  deleting_sync_ = syncs_ + 1;
  ASSERT_OK(storage_->Replace("a/b/file", "second", Durability::kSynced));
  EXPECT_EQ(Kept("a/b/file"), "second");
}

TEST_F(LocalSyncs, AFolderThatIsMadeAgainIsSyncedAgain) {
  ASSERT_OK(storage_->MakeFolder("a/b"));
  EXPECT_TRUE(Kept("a/b"));
  ASSERT_OK(storage_->DeleteFolder("a"));
  ASSERT_OK(storage_->Delete("none", Durability::kSynced));
  ASSERT_OK(Stream("a/b/file", "rows"));
  EXPECT_EQ(Kept("a/b/file"), "rows");
}

TEST_F(LocalSyncs, AFailedSyncIsNeverTakenForSuccess) {
  for (int n = 1; n <= 3; ++n) {
    const auto fails = [&](const std::function<Status(const std::string&)>& call) {
      failing_sync_ = syncs_ + n;
      return call(std::to_string(syncs_) + "/file").IsIOError();
    };
    EXPECT_TRUE(fails([&](const auto& path) { return Stream(path, "rows"); })) << n;
    EXPECT_TRUE(fails([&](const auto& path) { return storage_->CreateIfAbsent(path, "", Durability::kSynced); })) << n;
    EXPECT_TRUE(fails([&](const auto& path) { return storage_->Replace(path, "", Durability::kSynced); })) << n;
  }
}

TEST_F(LocalSyncs, NothingIsChangedThroughALink) {
  ASSERT_OK(Stream("real/file", "rows"));
  fs::create_directory_symlink(root_ / "real", root_ / "link");
  EXPECT_EQ(Must(storage_->Read("link/file")), "rows");
  for (const Status& status : {Stream("link/new", ""), storage_->Replace("link/file", "", Durability::kSynced),
                               storage_->CreateIfAbsent("link/a/new", "", Durability::kSynced),
                               storage_->MakeFolder("link/a"), storage_->Delete("link/file", Durability::kSynced),
                               storage_->DeleteFolder("link/"), storage_->DeleteFolder("link/file")}) {
    EXPECT_THAT(status, FailsWith("link is a symbolic link"));
  }
  ASSERT_OK(storage_->DeleteFolder("link"));
  EXPECT_EQ(Must(storage_->Read("real/file")), "rows");
}

}  // namespace
}  // namespace aglet

extern "C" int fsync(int descriptor) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  if (aglet::LocalSyncs::current == nullptr) return static_cast<int>(syscall(SYS_fsync, descriptor));
  if (aglet::LocalSyncs::current->Sync(descriptor)) return 0;
  errno = EIO;
  return -1;
}
