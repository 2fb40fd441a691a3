#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "base/spill_file.h"
#include "hudi/services/sort_buffer.h"

namespace aglet::hudi {

// Sorts rows by some columns, ascending with nulls first, in runs that wait on disk.
class RowSorter {
 public:
  // The columns have a ComparatorFor their types. Each thread that adds rows may come to hold `run_bytes`.
  RowSorter(std::shared_ptr<arrow::Schema> schema, std::vector<int> columns, int64_t run_bytes)
      : run_bytes_(run_bytes), empty_(std::move(schema), std::move(columns)), buffer_(empty_) {}

  // Thread-safe. The caller that fills a run sorts it.
  Status Add(RecordBatchPtr rows);
  // After the last Add: the rows in order, and then null.
  Result<RecordBatchPtr> Next();

 private:
  Status Spill(SortBuffer full);
  Status EndInput();
  // Returns false if the runs are spent.
  Result<bool> MergeSome();

  const int64_t run_bytes_;
  const SortBuffer empty_;
  SpillFile spill_;

  std::mutex mutex_;
  SortBuffer buffer_;  // fills, and in the end has a batch of each run
  std::vector<std::deque<SpillFile::Ticket>> runs_;

  bool input_ended_ = false;
  std::vector<RowRef> heads_;  // the next row of each run that has one
};

}  // namespace aglet::hudi
