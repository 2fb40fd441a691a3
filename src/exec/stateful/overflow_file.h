#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/result.h"
#include "base/scratch.h"

namespace aglet::exec {

// Blocks of scratch disk, in a file that is made with the first of them. The first failure is kept in status(), and
// reads give zeros from then on.
class OverflowFile {
 public:
  OverflowFile() = default;
  ~OverflowFile();
  OverflowFile(const OverflowFile&) = delete;
  OverflowFile& operator=(const OverflowFile&) = delete;

  // Gives the block's offset.
  int64_t Allocate(size_t bytes);
  void Free(int64_t offset, size_t bytes);

  void Write(int64_t offset, std::span<const char> bytes);
  void Read(int64_t offset, std::span<char> bytes);

  const Status& status() const { return status_; }
  void Fail(const Status& status) { status_ &= status; }
  int64_t bytes() const { return end_; }

 private:
  Status Open();
  Status Failure() const;

  std::unique_ptr<ScratchFolder> folder_;
  int descriptor_ = -1;
  int64_t end_ = 0;
  std::map<size_t, std::vector<int64_t>> free_;  // by size, a power of two
  Status status_;
};

}  // namespace aglet::exec
