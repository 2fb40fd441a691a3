#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <memory>
#include <mutex>

#include "base/change_batch.h"
#include "base/result.h"
#include "base/scratch.h"

namespace aglet {

// Batches put aside on disk. The file is made with the first of them and goes with this object. Thread-safe.
class SpillFile {
 public:
  struct Ticket {
    std::shared_ptr<arrow::Schema> schema;
    int64_t offset = 0;
    int64_t bytes = 0;
  };

  Result<Ticket> Put(const arrow::RecordBatch& batch);
  Result<RecordBatchPtr> Get(const Ticket& ticket);
  // Frees the disk. All tickets are void.
  void Clear();

 private:
  std::mutex mutex_;
  std::unique_ptr<ScratchFolder> folder_;
  std::shared_ptr<arrow::io::OutputStream> output_;
  std::shared_ptr<arrow::io::RandomAccessFile> input_;
};

}  // namespace aglet
