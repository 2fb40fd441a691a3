#include "storage/local_storage.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <arrow/io/file.h>
#include <arrow/io/interfaces.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <functional>
#include <mutex>
#include <system_error>
#include <utility>

#include "base/outage.h"
#include "storage/location.h"
#include "storage/move.h"
#include "storage/partial_listing.h"

namespace aglet {
namespace {

constexpr size_t kWriteBufferBytes = 256 << 10;
constexpr int64_t kWriteBackBytes = 4 << 20;
// The kernel fills one buffer under the folder's lock, so a folder that fits is listed as of one moment.
constexpr size_t kListBufferBytes = 1536 << 10;
constexpr int kListAttempts = 4;
constexpr int kCreateAttempts = 4;

Status SystemError(std::string_view verb, std::string_view path, int error = errno) {
  const Status failure = Status::IOError("cannot ", verb, " ", path, ": ", std::generic_category().message(error));
  return error == ENOSPC || error == EDQUOT ? AsOutage(failure) : failure;
}

bool IsMissing(int error) { return error == ENOENT || error == ENOTDIR; }

Status ReadError(const std::string& path) {
  return IsMissing(errno) ? Status::KeyError(path, " does not exist") : SystemError("read", path);
}

// KeyError if its folder is missing.
Status CreateError(const std::string& path) {
  if (errno == ENOENT) return Status::KeyError(path);
  return errno == EEXIST ? Status::AlreadyExists(path, " already exists") : SystemError("create", path);
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) close(number_);
  }

  bool valid() const { return number_ >= 0; }
  int get() const { return number_; }
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

Descriptor OpenPath(const std::string& path, int flags) {
  return Descriptor(open(path.c_str(), flags | O_CLOEXEC, 0666));
}

std::string ParentOf(const std::string& path) { return path.substr(0, std::max<size_t>(path.rfind('/'), 1)); }

FileEntry MakeEntry(std::string_view name, const struct stat& status) {
  return {.name = std::string(name),
          .is_folder = S_ISDIR(status.st_mode),
          .size = S_ISDIR(status.st_mode) ? 0 : status.st_size,
          .modified = TimePoint(Duration(status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000))};
}

Status Unlink(const std::string& path) {
  return unlink(path.c_str()) == 0 || IsMissing(errno) || errno == ENAMETOOLONG ? Status::OK()
                                                                                : SystemError("delete", path);
}

Status UnlinkChecksum(const std::string& path) {
  const size_t name = path.rfind('/') + 1;
  return Unlink(absl::StrCat(path.substr(0, name), ".", path.substr(name), ".crc"));
}

Status WriteAll(const Descriptor& file, std::string_view bytes, const std::string& path) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return SystemError("write", path);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return Status::OK();
}

Status SyncFolder(const std::string& path) {
  const Descriptor folder = OpenPath(path, O_RDONLY | O_DIRECTORY);
  // EINVAL: this file system has no such thing.
  return folder.valid() && (fsync(folder.get()) == 0 || errno == EINVAL) ? Status::OK() : SystemError("sync", path);
}

// Returns false if an entry vanished midway, which shows that the others may be from different moments too.
Result<bool> ListOnce(const std::string& path, NameRange& skipped, std::vector<FileEntry>& entries) {
  const Descriptor folder = OpenPath(path, O_RDONLY | O_DIRECTORY);
  if (!folder.valid()) return IsMissing(errno) ? Result<bool>(true) : SystemError("list", path);
  const auto buffer = std::make_unique_for_overwrite<char[]>(kListBufferBytes);
  bool steady = true;
  while (true) {
    const ssize_t size = getdents64(folder.get(), buffer.get(), kListBufferBytes);
    if (size < 0 && errno != ENOENT) return SystemError("list", path);
    if (size <= 0) return steady;
    for (ssize_t offset = 0; offset < size;) {
      const auto* record = reinterpret_cast<const dirent64*>(buffer.get() + offset);
      offset += record->d_reclen;
      if (IsHidden(record->d_name) || skipped.Add(record->d_name)) continue;
      if (struct stat status{}; fstatat(folder.get(), record->d_name, &status, 0) == 0) {
        entries.push_back(MakeEntry(record->d_name, status));
      } else if (errno == ENOENT) {
        steady = false;
      } else {
        return SystemError("list", path);
      }
    }
  }
}

// Content that is complete before it gets its name. Where the file system allows, it has no name until then, so that a
// killed process leaves nothing behind.
class StagedFile {
 public:
  explicit StagedFile(std::string target) : target_(std::move(target)) {}
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() {
    if (!name_.empty()) unlink(name_.c_str());
  }

  Status Open(bool needs_name) {
    static const bool can_link_unnamed = access("/proc/self/fd", X_OK) == 0;
    if (!needs_name && can_link_unnamed) {
      file_ = OpenPath(ParentOf(target_), O_WRONLY | O_TMPFILE);
      if (file_.valid()) return Status::OK();
    }
    std::string name = TemporaryBeside(target_);
    file_ = OpenPath(name, O_WRONLY | O_CREAT | O_EXCL);
    if (!file_.valid()) return CreateError(target_);
    name_ = std::move(name);
    return Status::OK();
  }

  Status Write(std::string_view content, Durability durability) {
    ARROW_RETURN_NOT_OK(WriteAll(file_, content, target_));
    // The kernel's own stamp lags the clock by up to a tick, and Hudi compares it with instant times.
    std::array<timespec, 2> times{};
    clock_gettime(CLOCK_REALTIME, times.data());
    times[1] = times[0];
    futimens(file_.get(), times.data());
    return durability == Durability::kUnsynced || fsync(file_.get()) == 0 ? Status::OK() : SystemError("sync", target_);
  }

  Status Link() {
    const std::string source = name_.empty() ? absl::StrCat("/proc/self/fd/", file_.get()) : name_;
    if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, target_.c_str(), AT_SYMLINK_FOLLOW) == 0) return Status::OK();
    // Some mounts have no hard links.
    return errno == EEXIST || name_.empty() ? CreateError(target_) : Rename(RENAME_NOREPLACE);
  }

  Status Rename(unsigned flags) {
    if (renameat2(AT_FDCWD, name_.c_str(), AT_FDCWD, target_.c_str(), flags) != 0) return CreateError(target_);
    name_.clear();
    return Status::OK();
  }

 private:
  std::string target_;
  std::string name_;
  Descriptor file_{-1};
};

class DurableStream final : public arrow::io::OutputStream {
 public:
  DurableStream(Descriptor file, std::string path, std::function<Status()> sync_name)
      : file_(std::move(file)), path_(std::move(path)), sync_name_(std::move(sync_name)) {}

  bool closed() const override { return !file_.valid(); }
  Result<int64_t> Tell() const override { return written_ + static_cast<int64_t>(buffer_.size()); }

  using OutputStream::Write;
  Status Write(const void* data, int64_t size) override {
    if (closed()) return Status::Invalid(path_, " is closed");
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (buffer_.size() + bytes.size() > kWriteBufferBytes) ARROW_RETURN_NOT_OK(Flush());
    if (bytes.size() > kWriteBufferBytes / 2 && buffer_.empty()) return Send(bytes);
    buffer_.append(bytes);
    return Status::OK();
  }

  Status Flush() override {
    ARROW_RETURN_NOT_OK(Send(buffer_));
    buffer_.clear();
    return Status::OK();
  }

  Status Close() override {
    if (closed()) return error_;
    error_ = Flush();
    const Descriptor file = std::move(file_);
    if (error_.ok()) error_ = fsync(file.get()) == 0 ? sync_name_() : SystemError("sync", path_);
    return error_;
  }

  Status Abort() override {
    file_ = Descriptor(-1);
    return Status::OK();
  }

 private:
  Status Send(std::string_view bytes) {
    if (error_.ok()) error_ = WriteAll(file_, bytes, path_);
    ARROW_RETURN_NOT_OK(error_);
    written_ += static_cast<int64_t>(bytes.size());
    // Sends whole pieces to the disk now, without waiting, which leaves little for Close. It reports any failure.
    if (const int64_t end = written_ - written_ % kWriteBackBytes; end > written_back_) {
      sync_file_range(file_.get(), written_back_, end - written_back_, SYNC_FILE_RANGE_WRITE);
      written_back_ = end;
    }
    return Status::OK();
  }

  Descriptor file_;
  std::string path_;
  std::function<Status()> sync_name_;
  std::string buffer_;
  int64_t written_ = 0;
  int64_t written_back_ = 0;
  Status error_;  // the first failure, after which the file must never pass for whole
};

class LocalStorage final : public Storage,
                           public PartialLister,
                           public FileMover,
                           public std::enable_shared_from_this<LocalStorage> {
 public:
  explicit LocalStorage(std::string root) : root_(std::move(root)) {}

  const std::string& location() const override { return root_; }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view relative) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(relative));
    Descriptor file = OpenPath(path, O_RDONLY);
    struct stat status{};
    if (!file.valid() || fstat(file.get(), &status) != 0) return ReadError(path);
    if (S_ISDIR(status.st_mode)) return SystemError("read", path, EISDIR);
    return Annotate(arrow::io::ReadableFile::Open(file.Release()), path);
  }

  Result<FileEntry> Stat(std::string_view relative) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(relative));
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return ReadError(path);
    return MakeEntry(path.substr(path.rfind('/') + 1), status);
  }

  Result<std::vector<FileEntry>> List(std::string_view folder) override {
    NameRange none;
    return ListExcept(folder, none);
  }

  Result<std::vector<FileEntry>> ListExcept(std::string_view folder, NameRange& skipped) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(folder));
    std::vector<FileEntry> entries;
    bool steady = false;
    for (int attempt = 0; attempt < kListAttempts && !steady; ++attempt) {
      entries.clear();
      skipped.digest = 0;
      ARROW_ASSIGN_OR_RAISE(steady, ListOnce(path, skipped, entries));
    }
    std::ranges::sort(entries, {}, &FileEntry::name);
    return entries;
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view relative) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveToChange(relative));
    Descriptor file(-1);
    ARROW_RETURN_NOT_OK(CreateInFolder(path, [&] {
      file = OpenPath(path, O_WRONLY | O_CREAT | O_EXCL);
      return file.valid() ? Status::OK() : CreateError(path);
    }));
    return std::make_shared<DurableStream>(
        std::move(file), path, [self = shared_from_this(), path] { return self->SyncName(path, Durability::kSynced); });
  }

  Status CreateIfAbsent(std::string_view relative, std::string_view content, Durability durability) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveToChange(relative));
    Status linked = CreateInFolder(path, [&] {
      StagedFile file(path);
      ARROW_RETURN_NOT_OK(file.Open(/*needs_name=*/false));
      ARROW_RETURN_NOT_OK(file.Write(content, durability));
      return file.Link();
    });
    // A caller who finds the file may build on it, though its maker died before syncing.
    if (linked.ok() || linked.IsAlreadyExists()) ARROW_RETURN_NOT_OK(SyncName(path, durability));
    return linked;
  }

  Status Replace(std::string_view relative, std::string_view content, Durability durability) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveToChange(relative));
    ARROW_RETURN_NOT_OK(CreateInFolder(path, [&] {
      StagedFile file(path);
      ARROW_RETURN_NOT_OK(file.Open(/*needs_name=*/true));
      ARROW_RETURN_NOT_OK(file.Write(content, durability));
      ARROW_RETURN_NOT_OK(UnlinkChecksum(path));
      return file.Rename(0);
    }));
    return SyncName(path, durability);
  }

  Status Move(std::string_view from, std::string_view to) override {
    ARROW_ASSIGN_OR_RAISE(const std::string source, ResolveToChange(from));
    ARROW_ASSIGN_OR_RAISE(const std::string target, ResolveToChange(to));
    const int error = rename(source.c_str(), target.c_str()) == 0 ? 0 : errno;
    if (error != 0 && !IsMissing(error)) return SystemError("move", source, error);
    // Whoever has moved it may have died before syncing.
    if (access(target.c_str(), F_OK) == 0) return SyncName(target, Durability::kSynced);
    return Status::KeyError(source, " does not exist");
  }

  Status MakeFolder(std::string_view folder) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveToChange(folder));
    ARROW_RETURN_NOT_OK(CreateInFolder(path, [&] { return MakeFolders(path); }));
    return SyncName(path, Durability::kSynced);
  }

  Status Delete(std::string_view relative, Durability durability) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveToChange(relative));
    ARROW_RETURN_NOT_OK(UnlinkChecksum(path));
    ARROW_RETURN_NOT_OK(Unlink(path));
    const std::string folder = ParentOf(path);
    return durability == Durability::kSynced && access(folder.c_str(), F_OK) == 0 ? SyncFolder(folder) : Status::OK();
  }

  Status DeleteFolder(std::string_view folder) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveToChange(folder));
    std::error_code error;
    std::filesystem::remove_all(path, error);
    return error && !IsMissing(error.value()) ? SystemError("delete", path, error.value()) : Status::OK();
  }

 private:
  static constexpr uint64_t kDurable = 0;

  Result<std::string> Resolve(std::string_view relative) const {
    ARROW_RETURN_NOT_OK(CheckInside(root_, relative));
    return JoinPath(root_, relative);
  }

  // A link to a folder may lead out of the root. The last name is never followed by a call that changes it.
  Result<std::string> ResolveToChange(std::string_view relative) const {
    ARROW_ASSIGN_OR_RAISE(std::string path, Resolve(relative));
    for (size_t end = root_.size(); (end = path.find('/', end + 1)) != std::string::npos;) {
      const std::string folder = path.substr(0, end);
      if (struct stat status{}; lstat(folder.c_str(), &status) == 0 && S_ISLNK(status.st_mode)) {
        return Status::Invalid(folder, " is a symbolic link, and Aglet changes nothing through one within ", root_);
      }
    }
    return path;
  }

  // Calls `create`, and if the file's folder is missing makes that and calls it again. The folder can also go midway,
  // as when the markers of a paused writer are rolled back.
  Status CreateInFolder(const std::string& path, const std::function<Status()>& create) {
    Status created = create();
    for (int attempt = 1; attempt < kCreateAttempts && created.IsKeyError(); ++attempt) {
      created = MakeFolders(ParentOf(path));
      if (created.ok()) created = create();
    }
    return created.IsKeyError() ? SystemError("create", path, ENOENT) : created;
  }

  Status MakeFolders(const std::string& path) {
    if (access(path.c_str(), F_OK) == 0) return Status::OK();
    if (path != "/") ARROW_RETURN_NOT_OK(MakeFolders(ParentOf(path)));
    const std::lock_guard lock(mutex_);
    folder_syncs_.erase(path);
    return mkdir(path.c_str(), 0777) == 0 || errno == EEXIST ? Status::OK() : CreateError(path);
  }

  // Makes the file's name durable, and those of the folders above it, whoever made them.
  Status SyncName(const std::string& path, Durability durability) {
    if (durability == Durability::kUnsynced) return Status::OK();
    ARROW_RETURN_NOT_OK(SyncFolder(ParentOf(path)));
    std::unique_lock lock(mutex_);
    for (std::string folder = ParentOf(path); folder != "/"; folder = ParentOf(folder)) {
      const auto [entry, is_new] = folder_syncs_.try_emplace(folder);
      if (!is_new && entry->second == kDurable) continue;
      const uint64_t number = entry->second = ++syncs_begun_;
      lock.unlock();
      // Nothing can have been made by this user in a folder that they cannot change.
      const std::string parent = ParentOf(folder);
      if (access(parent.c_str(), R_OK | W_OK) == 0) ARROW_RETURN_NOT_OK(SyncFolder(parent));
      lock.lock();
      // The folder may have been made anew meanwhile.
      const auto synced = folder_syncs_.find(folder);
      if (synced != folder_syncs_.end() && synced->second == number) synced->second = kDurable;
    }
    return Status::OK();
  }

  const std::string root_;
  std::mutex mutex_;
  // For folders' own names: kDurable, or the number of the latest sync to begin. Syncs run side by side.
  absl::flat_hash_map<std::string, uint64_t> folder_syncs_;
  uint64_t syncs_begun_ = 0;
};

}  // namespace

Result<std::shared_ptr<Storage>> OpenLocalStorage(std::string_view root) {
  if (root.empty() || root.find('\0') != std::string_view::npos) return Status::Invalid("the path is empty or invalid");
  std::error_code error;
  std::string path = std::filesystem::absolute(root, error).lexically_normal().string();
  if (error) return SystemError("resolve", root, error.value());
  while (path.ends_with('/')) path.pop_back();
  if (path.empty()) return Status::Invalid("the path cannot be the file system's root");
  return std::make_shared<LocalStorage>(std::move(path));
}

}  // namespace aglet
