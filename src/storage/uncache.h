#pragma once

#include <arrow/io/file.h>
#include <fcntl.h>

#include <string_view>

#include "storage/storage.h"

namespace aglet {

// Tells the kernel that the memory which caches a finished local file has better uses. It is only advice.
inline void Uncache(Storage& storage, std::string_view path) {
  if (storage.traits().remote) return;
  const auto file = std::dynamic_pointer_cast<arrow::io::ReadableFile>(storage.Open(path).ValueOr(nullptr));
  if (file) posix_fadvise(file->file_descriptor(), 0, 0, POSIX_FADV_DONTNEED);
}

}  // namespace aglet
