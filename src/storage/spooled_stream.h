#pragma once

#include <arrow/io/interfaces.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "storage/http.h"

namespace aglet {

// A request's body, in memory or in a file.
struct Payload {
  std::string_view bytes;
  std::optional<FileRange> file;
};

// A new remote file. Its bytes wait in a nameless scratch file once they outgrow a small buffer, so that hundreds can
// be open in little memory, and any request can be sent again.
class SpooledStream : public arrow::io::OutputStream {
 public:
  explicit SpooledStream(std::string name) : name_(std::move(name)) {}
  ~SpooledStream() override;

  bool closed() const final { return closed_; }
  Result<int64_t> Tell() const final { return spooled_ + std::ssize(buffer_); }
  using OutputStream::Write;
  Status Write(const void* data, int64_t size) final;
  Status Close() final;
  Status Abort() final;

 protected:
  // More has reached the scratch file, which now holds `all`.
  virtual Status OnSpooled(const FileRange& /*all*/) { return Status::OK(); }
  // Makes the file, of this content.
  virtual Status Finish(const Payload& all) = 0;

 private:
  Status Spool(std::string_view bytes);

  std::string name_;
  std::string buffer_;
  int descriptor_ = -1;
  int64_t spooled_ = 0;
  bool closed_ = false;
  Status error_;  // the first failure, after which the file must never pass for whole
};

}  // namespace aglet
