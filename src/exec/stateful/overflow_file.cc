#include "exec/stateful/overflow_file.h"

#include <algorithm>

namespace aglet::exec {

int64_t OverflowFile::Allocate(size_t bytes) {
  const Result<int64_t> offset = file_.Allocate(std::bit_ceil(bytes));
  Fail(offset.status());
  return offset.ValueOr(0);
}

void OverflowFile::Write(int64_t offset, std::span<const char> bytes) {
  if (status_.ok()) Fail(file_.Write(offset, std::as_bytes(bytes)));
}

void OverflowFile::Read(int64_t offset, std::span<char> bytes) {
  if (status_.ok()) Fail(file_.Read(offset, std::as_writable_bytes(bytes)));
  if (!status_.ok()) std::ranges::fill(bytes, 0);
}

}  // namespace aglet::exec
