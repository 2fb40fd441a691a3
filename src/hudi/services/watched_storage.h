#pragma once

#include <memory>
#include <mutex>

#include "storage/storage.h"

namespace aglet::hudi {

// A read-only view that remembers whether the store itself has failed, as when it is unreachable or denies access.
// That and a damaged file are both IOErrors to a reader.
class WatchedStorage final : public Storage, public std::enable_shared_from_this<WatchedStorage> {
 public:
  explicit WatchedStorage(std::shared_ptr<Storage> inner) : inner_(std::move(inner)) {}

  // The first error other than that of a missing file.
  Status failure() const;

  const std::string& location() const override { return inner_->location(); }
  StorageTraits traits() const override { return inner_->traits(); }
  Duration clock_offset() const override { return inner_->clock_offset(); }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view path) override;
  Result<std::string> Read(std::string_view path) override { return Watch(inner_->Read(path)); }
  Result<FileEntry> Stat(std::string_view path) override { return Watch(inner_->Stat(path)); }
  Result<std::vector<FileEntry>> List(std::string_view folder) override { return Watch(inner_->List(folder)); }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view) override { return ReadOnly(); }
  Status CreateIfAbsent(std::string_view, std::string_view, Durability) override { return ReadOnly(); }
  Status Replace(std::string_view, std::string_view, Durability) override { return ReadOnly(); }
  Status MakeFolder(std::string_view) override { return ReadOnly(); }
  Status Delete(std::string_view, Durability) override { return ReadOnly(); }
  Status DeleteFolder(std::string_view) override { return ReadOnly(); }

 private:
  class File;

  static Status ReadOnly() { return Status::NotImplemented("a check changes nothing"); }

  template <typename T>
  Result<T> Watch(Result<T> result) {
    // A server's denial is Invalid.
    if (result.status().IsIOError() || (result.status().IsInvalid() && traits().remote)) {
      const std::lock_guard lock(mutex_);
      failure_ &= result.status();
    }
    return result;
  }

  std::shared_ptr<Storage> inner_;
  mutable std::mutex mutex_;
  Status failure_;
};

}  // namespace aglet::hudi
