#include "simulation/faulty_storage.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/future.h>

#include <algorithm>
#include <utility>

#include "hudi/format/file_names.h"
#include "hudi/format/instant.h"
#include "storage/location.h"

namespace aglet::simulation {
namespace {

using Node = Disk::Node;

bool IsDataFile(std::string_view path) {
  return !path.starts_with(hudi::kMetaFolder) && !path.ends_with(hudi::kPartitionMetadataName);
}

bool IsRecord(std::string_view path) { return path.starts_with(hudi::kAgletFolder) && hudi::IsDigits(BaseName(path)); }

bool SkipsSync(const World& world, std::string_view path) {
  return (world.sabotage == Sabotage::kSyncOfData && IsDataFile(path)) ||
         (world.sabotage == Sabotage::kSyncOfRecords && IsRecord(path)) ||
         (world.sabotage == Sabotage::kSyncOfTimeline && hudi::ParseInstantFileName(BaseName(path)));
}

Status Missing(std::string_view path) { return Status::KeyError(path, " does not exist"); }
Status Taken(std::string_view path) { return Status::AlreadyExists(path, " already exists"); }

TimePoint Stamp(World& world) {
  const TimePoint now = world.store_now();
  return world.disk().kind() == StoreKind::kObjectStore ? std::chrono::floor<std::chrono::seconds>(now) : now;
}

class Reader final : public arrow::io::RandomAccessFile {
 public:
  Reader(Process& process, std::string path, std::shared_ptr<const Node> node)
      : process_(process), path_(std::move(path)), node_(std::move(node)) {}

  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }
  Result<int64_t> GetSize() override { return std::ssize(node_->bytes); }
  Result<int64_t> Tell() const override { return position_; }
  Status Seek(int64_t position) override {
    position_ = position;
    return Status::OK();
  }

  Result<int64_t> Read(int64_t size, void* out) override {
    ARROW_RETURN_NOT_OK(process_.Make({Call::kRead, path_}, [](bool) { return Status::OK(); }));
    const std::string& bytes = node_->bytes;
    const auto count =
        static_cast<int64_t>(bytes.copy(static_cast<char*>(out), size, std::min(position_, std::ssize(bytes))));
    position_ += count;
    return count;
  }

  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    std::string bytes(std::min(size, std::ssize(node_->bytes)), '\0');
    ARROW_ASSIGN_OR_RAISE(const int64_t count, Read(size, bytes.data()));
    bytes.resize(count);
    return arrow::Buffer::FromString(std::move(bytes));
  }

  // Arrow's own would read on another thread.
  arrow::Future<std::shared_ptr<arrow::Buffer>> ReadAsync(const arrow::io::IOContext& /*context*/, int64_t position,
                                                          int64_t size) override {
    return ReadAt(position, size);
  }
  arrow::Future<std::shared_ptr<arrow::Buffer>> ReadAsync(const arrow::io::IOContext& /*context*/, int64_t position,
                                                          int64_t size, bool allow_short_read) override {
    return ReadAt(position, size, allow_short_read);
  }

 private:
  Process& process_;
  std::string path_;
  std::shared_ptr<const Node> node_;
  int64_t position_ = 0;
};

// On a local disk the file has its name from the start, and elsewhere only once it is whole.
class Writer final : public arrow::io::OutputStream {
 public:
  Writer(Process& process, std::string path, std::shared_ptr<Node> node)
      : process_(process), path_(std::move(path)), node_(std::move(node)) {}

  bool closed() const override { return closed_; }
  Result<int64_t> Tell() const override { return std::ssize(node_->bytes) + std::ssize(buffer_); }

  using OutputStream::Write;
  Status Write(const void* data, int64_t size) override {
    if (closed_) return Status::Invalid(path_, " is closed");
    buffer_.append(static_cast<const char*>(data), size);
    if (!error_.ok() || buffer_.size() < kBufferBytes) return error_;
    return error_ = process_.Make({Call::kWrite, path_}, [&](bool) {
      node_->bytes += std::exchange(buffer_, {});
      return Status::OK();
    });
  }

  Status Close() override {
    if (std::exchange(closed_, true) || !error_.ok()) return error_;
    return error_ = process_.Make({Call::kClose, path_}, [&](bool whole) {
      World& world = process_.world();
      node_->bytes += buffer_;
      node_->modified = Stamp(world);
      if (world.disk().kind() != StoreKind::kLocal) {
        if (world.disk().Find(path_)) return Taken(path_);
        world.disk().Put(path_, node_);
      }
      node_->synced = whole && !SkipsSync(world, path_);
      if (node_->synced) world.disk().SyncFolder(hudi::SplitPath(path_).first);
      return Status::OK();
    });
  }

  Status Abort() override {
    closed_ = true;
    return Status::OK();
  }

 private:
  // So small that even the simulation's files take a few writes.
  static constexpr size_t kBufferBytes = 1024;

  Process& process_;
  std::string path_;
  std::shared_ptr<Node> node_;
  std::string buffer_;
  Status error_;
  bool closed_ = false;
};

class FaultyStorage final : public Storage {
 public:
  FaultyStorage(Process& process, std::string root)
      : process_(process),
        world_(process.world()),
        disk_(world_.disk()),
        root_(std::move(root)),
        location_(JoinPath("/table", root_)) {}

  const std::string& location() const override { return location_; }
  StorageTraits traits() const override {
    return {.remote = disk_.kind() != StoreKind::kLocal, .appendable = disk_.kind() == StoreKind::kHdfs};
  }
  Duration clock_offset() const override { return world_.store_now() - world_.now(); }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view relative) override {
    ARROW_ASSIGN_OR_RAISE(auto node, Find(Call::kOpen, relative));
    return std::make_shared<Reader>(process_, JoinPath(root_, relative), std::move(node));
  }

  Result<std::string> Read(std::string_view relative) override {
    ARROW_ASSIGN_OR_RAISE(const auto node, Find(Call::kRead, relative));
    return node->bytes;
  }

  Result<FileEntry> Stat(std::string_view relative) override {
    ARROW_ASSIGN_OR_RAISE(const auto node, Find(Call::kStat, relative));
    return FileEntry{std::string(BaseName(relative)), node->is_folder, std::ssize(node->bytes), node->modified};
  }

  Result<std::vector<FileEntry>> List(std::string_view folder) override {
    std::vector<FileEntry> entries;
    ARROW_RETURN_NOT_OK(Make(Call::kList, folder, [&](const std::string& path, bool) {
      entries = disk_.List(path);
      return Status::OK();
    }));
    return entries;
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view relative) override {
    auto node = std::make_shared<Node>();
    ARROW_RETURN_NOT_OK(Make(Call::kCreate, relative, [&](const std::string& path, bool) {
      if (traits().remote) return Status::OK();
      if (disk_.Find(path)) return Taken(path);
      node->modified = Stamp(world_);
      disk_.Put(path, node);
      return Status::OK();
    }));
    return std::make_shared<Writer>(process_, JoinPath(root_, relative), std::move(node));
  }

  Status CreateIfAbsent(std::string_view relative, std::string_view content, Durability durability) override {
    return Make(Call::kCreateIfAbsent, relative, [&](const std::string& path, bool whole) {
      const bool taken = disk_.Find(path) && !(world_.sabotage == Sabotage::kFence && IsRecord(path));
      if (!taken) Put(path, content, durability);
      if (whole) SyncName(path, durability);
      return taken ? Taken(path) : Status::OK();
    });
  }

  Status Replace(std::string_view relative, std::string_view content, Durability durability) override {
    return Make(Call::kReplace, relative, [&](const std::string& path, bool whole) {
      Put(path, content, durability);
      if (whole) SyncName(path, durability);
      return Status::OK();
    });
  }

  Status MakeFolder(std::string_view folder) override {
    return Make(Call::kMakeFolder, folder, [&](const std::string& path, bool whole) {
      if (!disk_.Find(path)) disk_.Put(path, std::make_shared<Node>(Node{.is_folder = true}));
      if (whole) SyncName(path, Durability::kSynced);
      return Status::OK();
    });
  }

  Status Delete(std::string_view relative, Durability durability) override {
    return Make(Call::kDelete, relative, [&](const std::string& path, bool whole) {
      if (world_.sabotage == Sabotage::kRollback && IsDataFile(path)) return Status::OK();
      disk_.Remove(path);
      if (whole) SyncName(path, durability);
      return Status::OK();
    });
  }

  Status DeleteFolder(std::string_view folder) override {
    return Make(Call::kDeleteFolder, folder, [&](const std::string& path, bool whole) {
      const std::vector<FileEntry> entries = disk_.List(path);
      disk_.RemoveFolder(whole || entries.empty() ? path : JoinPath(path, entries.front().name));
      return Status::OK();
    });
  }

 private:
  Status Make(Call::Kind kind, std::string_view relative,
              const std::function<Status(const std::string&, bool)>& effect) {
    ARROW_RETURN_NOT_OK(CheckInside(location_, relative));
    const std::string path = JoinPath(root_, relative);
    return process_.Make({kind, path}, [&](bool whole) { return effect(path, whole); });
  }

  Result<std::shared_ptr<const Node>> Find(Call::Kind kind, std::string_view relative) {
    std::shared_ptr<const Node> node;
    ARROW_RETURN_NOT_OK(Make(kind, relative, [&](const std::string& path, bool) {
      node = disk_.Find(path);
      return node ? Status::OK() : Missing(path);
    }));
    return node;
  }

  void Put(const std::string& path, std::string_view content, Durability durability) {
    const auto node = std::make_shared<Node>(
        Node{.bytes = std::string(content), .modified = Stamp(world_), .synced = durability == Durability::kSynced});
    disk_.Put(path, node);
    if (world_.on_file) world_.on_file(path, node->bytes);
  }

  void SyncName(std::string_view path, Durability durability) {
    if (durability == Durability::kUnsynced || SkipsSync(world_, path)) return;
    disk_.SyncFolder(hudi::SplitPath(path).first);
    // As LocalStorage, which at first cannot know whether the folders above are synced.
    if (path.starts_with(hudi::kMetaFolder) && !std::exchange(synced_meta_folder_, true))
      disk_.SyncFolder(hudi::kMetaFolder);
  }

  Process& process_;
  World& world_;
  Disk& disk_;
  std::string root_;
  std::string location_;
  bool synced_meta_folder_ = false;
};

}  // namespace

std::shared_ptr<Storage> OpenFaultyStorage(Process& process, std::string root) {
  return std::make_shared<FaultyStorage>(process, std::move(root));
}

}  // namespace aglet::simulation
