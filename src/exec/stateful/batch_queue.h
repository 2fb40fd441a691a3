#pragma once

#include <cstdint>
#include <vector>

#include "base/change_batch.h"

namespace aglet::exec {

// An operator's batches, which wait in their order until they are enough to divide among threads. Not thread-safe.
class BatchQueue {
 public:
  struct Item {
    int input;
    ChangeBatch batch;
  };

  // The queues of all operators in the process get a part of `memory_bytes`.
  BatchQueue(int threads, int64_t memory_bytes);
  ~BatchQueue() { Take(); }
  BatchQueue(const BatchQueue&) = delete;
  BatchQueue& operator=(const BatchQueue&) = delete;

  // Returns whether they may wait for more.
  bool Add(Item item);
  int64_t rows() const { return rows_; }
  std::vector<Item> Take();

 private:
  int64_t enough_rows_;
  int64_t most_bytes_;
  std::vector<Item> items_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace aglet::exec
