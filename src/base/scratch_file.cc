#include "base/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

namespace aglet {
namespace {

constexpr int64_t kSlowToCloseBytes = int64_t{256} << 20;

// One of eight sizes between two powers of two, so that freed blocks find takers.
size_t BlockSize(size_t bytes) {
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 1);
  return (bytes + step - 1) / step * step;
}

Status Failure() {
  const std::string reason = std::generic_category().message(errno);
  std::error_code ignored;
  return Status::IOError("what outgrew aglet.memory cannot be kept in ",
                         std::filesystem::temp_directory_path(ignored).string(), " (see TMPDIR): ", reason);
}

Result<int> OpenUnnamed() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "aglet-XXXXXX";
  if (error) return Status::IOError("TMPDIR is not a usable folder: ", error.message());
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return Failure();
  unlink(path.c_str());
  return descriptor;
}

}  // namespace

Result<int64_t> ScratchFile::Allocate(size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (descriptor_ < 0) {
    ARROW_ASSIGN_OR_RAISE(descriptor_, OpenUnnamed());
  }
  const auto free = free_.find(BlockSize(bytes));
  if (free == free_.end() || free->second.empty()) return std::exchange(end_, end_ + BlockSize(bytes));
  const int64_t offset = free->second.back();
  free->second.pop_back();
  return offset;
}

void ScratchFile::Free(int64_t offset, size_t bytes) {
  const std::lock_guard lock(mutex_);
  free_[BlockSize(bytes)].push_back(offset);
}

void ScratchFile::Clear() {
  const std::lock_guard lock(mutex_);
  background_ = {};
  if (end_ >= kSlowToCloseBytes) {
    background_ = std::jthread(close, std::exchange(descriptor_, -1));
  } else if (descriptor_ >= 0) {
    close(std::exchange(descriptor_, -1));
  }
  end_ = 0;
  free_.clear();
}

Status ScratchFile::Write(int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (done <= 0) return Failure();
    bytes = bytes.subspan(done);
    offset += done;
  }
  return Status::OK();
}

Status ScratchFile::Read(int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (done <= 0) return Failure();
    bytes = bytes.subspan(done);
    offset += done;
  }
  return Status::OK();
}

Result<int64_t> ScratchFile::Add(std::span<const std::byte> bytes) {
  ARROW_ASSIGN_OR_RAISE(const int64_t offset, Allocate(bytes.size()));
  ARROW_RETURN_NOT_OK(Write(offset, bytes));
  return offset;
}

void ScratchFile::WriteBack() {
  const std::lock_guard lock(mutex_);
  background_ = std::jthread([descriptor = descriptor_, end = end_](const std::stop_token& stop) {
    constexpr int64_t kPieceBytes = int64_t{16} << 20;
    for (int64_t offset = 0; offset < end && !stop.stop_requested(); offset += kPieceBytes) {
      sync_file_range(descriptor, offset, kPieceBytes, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    }
  });
}

int64_t ScratchFile::bytes() const {
  const std::lock_guard lock(mutex_);
  return end_;
}

}  // namespace aglet
