#pragma once

#include <cstdint>
#include <memory>

#include "base/change_batch.h"
#include "base/result.h"
#include "base/scratch_file.h"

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
  void Clear() { file_.Clear(); }

 private:
  ScratchFile file_;
};

}  // namespace aglet
