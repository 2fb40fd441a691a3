#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/result.h"

namespace aglet {

// What opening a remote file fetches: all of a small one.
constexpr int64_t kOpeningBytes = 1 << 20;
// The most that an open one keeps of what it has fetched.
constexpr int64_t kMostCachedBytes = kOpeningBytes + (4 << 20);

struct RemoteFileSource {
  std::string name;  // for messages
  int64_t size = 0;
  // What is already known of it.
  int64_t known_offset = 0;
  std::string known;
  // One ranged request. Thread-safe.
  std::function<Result<std::string>(int64_t offset, int64_t size)> fetch;
};

// Reads that follow each other are served from ever larger requests, and a large read is made of several at once.
std::shared_ptr<arrow::io::RandomAccessFile> MakeRemoteFile(RemoteFileSource source);

}  // namespace aglet
