#include "storage/remote_file.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/parallel.h"

namespace aglet {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

constexpr int64_t kLeastWindowBytes = 64 << 10;
constexpr int64_t kMostWindowBytes = kMostCachedBytes - kOpeningBytes;
constexpr int64_t kRequestBytes = 4 << 20;
constexpr int kRequestsAtOnce = 4;

struct Window {
  int64_t offset = 0;
  BufferPtr bytes;

  int64_t end() const { return offset + (bytes ? bytes->size() : 0); }
  bool Holds(int64_t position, int64_t size) const { return position >= offset && position + size <= end(); }
  BufferPtr Slice(int64_t position, int64_t size) const { return arrow::SliceBuffer(bytes, position - offset, size); }
};

class RemoteFile final : public arrow::io::RandomAccessFile {
 public:
  explicit RemoteFile(RemoteFileSource source)
      : source_(std::move(source)), known_{source_.known_offset, arrow::Buffer::FromString(std::move(source_.known))} {}

  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }
  Result<int64_t> GetSize() override { return source_.size; }
  Result<int64_t> Tell() const override { return position_; }
  Status Seek(int64_t position) override {
    position_ = position;
    return Status::OK();
  }

  Result<BufferPtr> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(BufferPtr bytes, ReadAt(position_, size));
    position_ += bytes->size();
    return bytes;
  }
  Result<int64_t> Read(int64_t size, void* out) override { return CopyTo(Read(size), out); }

  Result<BufferPtr> ReadAt(int64_t position, int64_t size) override { return ReadAt(position, size, true); }
  Result<int64_t> ReadAt(int64_t position, int64_t size, void* out) override {
    return ReadAt(position, size, true, out);
  }
  Result<int64_t> ReadAt(int64_t position, int64_t size, bool allow_short_read, void* out) override {
    return CopyTo(ReadAt(position, size, allow_short_read), out);
  }

  Result<BufferPtr> ReadAt(int64_t position, int64_t size, bool allow_short_read) override {
    if (position < 0 || size < 0 || (!allow_short_read && size > source_.size - position)) {
      return Status::IOError("a read is outside ", source_.name);
    }
    size = std::min(size, source_.size - position);
    if (size <= 0) return arrow::Buffer::FromString("");
    if (known_.Holds(position, size)) return known_.Slice(position, size);
    std::unique_lock lock(mutex_);
    if (latest_.Holds(position, size)) return latest_.Slice(position, size);
    const bool follows = position >= latest_.offset && position <= latest_.end() + kLeastWindowBytes;
    const int64_t ahead =
        std::clamp(follows ? 4 * (latest_.end() - latest_.offset) : 0, kLeastWindowBytes, kMostWindowBytes);
    lock.unlock();

    Window window{position};
    ARROW_ASSIGN_OR_RAISE(window.bytes, Fetch(position, std::min(std::max(size, ahead), source_.size - position)));
    lock.lock();
    if (size <= kMostWindowBytes) latest_ = window;
    return window.Slice(position, size);
  }

 private:
  static Result<int64_t> CopyTo(const Result<BufferPtr>& bytes, void* out) {
    ARROW_RETURN_NOT_OK(bytes);
    std::memcpy(out, (*bytes)->data(), (*bytes)->size());
    return (*bytes)->size();
  }

  Result<BufferPtr> Fetch(int64_t position, int64_t size) const {
    ARROW_ASSIGN_OR_RAISE(BufferPtr bytes, arrow::AllocateBuffer(size));
    ARROW_RETURN_NOT_OK(ParallelFor(kRequestsAtOnce, (size + kRequestBytes - 1) / kRequestBytes, [&](size_t index) {
      const int64_t start = static_cast<int64_t>(index) * kRequestBytes;
      const int64_t wanted = std::min(kRequestBytes, size - start);
      ARROW_ASSIGN_OR_RAISE(const std::string piece, Annotate(source_.fetch(position + start, wanted), source_.name));
      if (std::ssize(piece) != wanted) return Status::IOError(source_.name, " changed while it was being read");
      std::ranges::copy(piece, bytes->mutable_data_as<char>() + start);
      return Status::OK();
    }));
    return bytes;
  }

  RemoteFileSource source_;
  const Window known_;
  int64_t position_ = 0;
  std::mutex mutex_;
  Window latest_;  // guarded by mutex_
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> MakeRemoteFile(RemoteFileSource source) {
  return std::make_shared<RemoteFile>(std::move(source));
}

}  // namespace aglet
