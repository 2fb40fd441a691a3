#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "base/result.h"
#include "base/scratch_file.h"

namespace aglet::exec {

// Blocks of scratch disk, in a file that is made with the first of them. The first failure is kept in status(), and
// reads give zeros from then on.
class OverflowFile {
 public:
  // Gives the block's offset. Sizes are rounded up to powers of two, so it is a multiple of the smallest.
  int64_t Allocate(size_t bytes);
  void Free(int64_t offset, size_t bytes) { file_.Free(offset, std::bit_ceil(bytes)); }

  void Write(int64_t offset, std::span<const char> bytes);
  void Read(int64_t offset, std::span<char> bytes);

  const Status& status() const { return status_; }
  void Fail(const Status& status) { status_ &= status; }
  int64_t bytes() const { return file_.bytes(); }

 private:
  ScratchFile file_;
  Status status_;
};

}  // namespace aglet::exec
