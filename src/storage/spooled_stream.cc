#include "storage/spooled_stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "storage/access_options.h"

namespace aglet {
namespace {

constexpr int64_t kBufferBytes = 256 << 10;

}  // namespace

SpooledStream::~SpooledStream() {
  if (descriptor_ >= 0) close(descriptor_);
}

Status SpooledStream::Write(const void* data, int64_t size) {
  if (closed_) return Status::Invalid(name_, " is closed");
  const std::string_view bytes(static_cast<const char*>(data), size);
  if (std::ssize(buffer_) + size <= kBufferBytes) {
    buffer_.append(bytes);
    return error_;
  }
  if (error_.ok()) error_ = Spool(buffer_);
  buffer_.clear();
  if (error_.ok()) error_ = Spool(bytes);
  if (error_.ok()) error_ = OnSpooled({descriptor_, 0, spooled_});
  return error_;
}

Status SpooledStream::Spool(std::string_view bytes) {
  const auto failure = [&] {
    return Status::IOError("cannot keep ", name_,
                           " under TMPDIR until it is sent: ", std::generic_category().message(errno));
  };
  if (descriptor_ < 0) {
    const std::string folder = EnvironmentVariable("TMPDIR");
    std::string path = (folder.empty() ? "/tmp" : folder) + "/aglet-upload-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) return failure();
    unlink(path.c_str());
  }
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written <= 0) return failure();
    bytes.remove_prefix(written);
    spooled_ += written;
  }
  return Status::OK();
}

Status SpooledStream::Close() {
  if (std::exchange(closed_, true) || !error_.ok()) return error_;
  if (descriptor_ < 0) return error_ = Finish({.bytes = buffer_});
  error_ = Spool(std::exchange(buffer_, {}));
  if (error_.ok()) error_ = Finish({.file = FileRange{descriptor_, 0, spooled_}});
  return error_;
}

Status SpooledStream::Abort() {
  closed_ = true;
  return Status::OK();
}

}  // namespace aglet
