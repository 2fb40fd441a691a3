#include "hudi/services/watched_storage.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/future.h>

#include <utility>

#include "base/chance.h"

namespace aglet::hudi {

class WatchedStorage::File final : public arrow::io::RandomAccessFile {
 public:
  using Fetch = arrow::Future<std::shared_ptr<arrow::Buffer>>;

  File(std::shared_ptr<WatchedStorage> storage, std::shared_ptr<RandomAccessFile> inner)
      : storage_(std::move(storage)), inner_(std::move(inner)) {}

  Status Close() override { return inner_->Close(); }
  bool closed() const override { return inner_->closed(); }
  Result<int64_t> Tell() const override { return inner_->Tell(); }
  Status Seek(int64_t position) override { return inner_->Seek(position); }
  Result<int64_t> GetSize() override { return storage_->Watch(inner_->GetSize()); }
  Status WillNeed(const std::vector<arrow::io::ReadRange>& ranges) override { return inner_->WillNeed(ranges); }

  Result<int64_t> Read(int64_t bytes, void* out) override { return storage_->Watch(inner_->Read(bytes, out)); }
  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t bytes) override { return storage_->Watch(inner_->Read(bytes)); }
  Result<int64_t> ReadAt(int64_t position, int64_t bytes, void* out) override {
    return ReadAt(position, bytes, true, out);
  }
  Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t bytes) override {
    return ReadAt(position, bytes, true);
  }
  // A short read is the file's fault, so the store is asked to allow it.
  Result<int64_t> ReadAt(int64_t position, int64_t bytes, bool may_be_short, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const int64_t read, storage_->Watch(inner_->ReadAt(position, bytes, true, out)));
    if (read < bytes && !may_be_short) return Status::IOError("it ends early");
    return read;
  }
  Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t bytes, bool may_be_short) override {
    ARROW_ASSIGN_OR_RAISE(auto read, storage_->Watch(inner_->ReadAt(position, bytes, true)));
    if (read->size() < bytes && !may_be_short) return Status::IOError("it ends early");
    return read;
  }

  Fetch ReadAsync(const arrow::io::IOContext& context, int64_t position, int64_t bytes) override {
    return ReadAsync(context, position, bytes, true);
  }
  Fetch ReadAsync(const arrow::io::IOContext& context, int64_t position, int64_t bytes, bool may_be_short) override {
    if (IsChanceSimulated()) return ReadAt(position, bytes, may_be_short);
    return RandomAccessFile::ReadAsync(context, position, bytes, may_be_short);
  }

 private:
  std::shared_ptr<WatchedStorage> storage_;
  std::shared_ptr<RandomAccessFile> inner_;
};

Status WatchedStorage::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> WatchedStorage::Open(std::string_view path) {
  ARROW_ASSIGN_OR_RAISE(auto file, Watch(inner_->Open(path)));
  return std::make_shared<File>(shared_from_this(), std::move(file));
}

}  // namespace aglet::hudi
