#include "exec/stateful/overflow_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <system_error>

namespace aglet::exec {

OverflowFile::~OverflowFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

int64_t OverflowFile::Allocate(size_t bytes) {
  if (!folder_) Fail(Open());
  std::vector<int64_t>& free = free_[std::bit_ceil(bytes)];
  if (free.empty()) return std::exchange(end_, end_ + std::bit_ceil(bytes));
  const int64_t offset = free.back();
  free.pop_back();
  return offset;
}

void OverflowFile::Free(int64_t offset, size_t bytes) { free_[std::bit_ceil(bytes)].push_back(offset); }

void OverflowFile::Write(int64_t offset, std::span<const char> bytes) {
  while (status_.ok() && !bytes.empty()) {
    const ssize_t done = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (done <= 0) return Fail(Failure());
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void OverflowFile::Read(int64_t offset, std::span<char> bytes) {
  if (status_.ok() && pread(descriptor_, bytes.data(), bytes.size(), offset) != std::ssize(bytes)) Fail(Failure());
  if (!status_.ok()) std::ranges::fill(bytes, 0);
}

Status OverflowFile::Open() {
  ARROW_ASSIGN_OR_RAISE(folder_, ScratchFolder::Make());
  descriptor_ = open((folder_->path() + "/state").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  return descriptor_ < 0 ? Failure() : Status::OK();
}

Status OverflowFile::Failure() const {
  return Status::IOError("the query's state outgrew aglet.memory and cannot be kept in ", folder_->path(), ": ",
                         std::generic_category().message(errno));
}

}  // namespace aglet::exec
