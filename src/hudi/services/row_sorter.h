#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/compare.h"
#include "base/gather.h"
#include "base/spill_file.h"

namespace aglet::hudi {

// Sorts rows by some columns, ascending with nulls first, in runs that wait on disk once memory is full.
class RowSorter {
 public:
  // The columns have a ComparatorFor their types.
  RowSorter(std::shared_ptr<arrow::Schema> schema, std::vector<int> columns, int64_t memory_bytes);

  Status Add(RecordBatchPtr rows);
  Status Finish(const std::function<Status(const RecordBatchPtr&)>& emit);

 private:
  struct RankedRow {
    uint64_t rank;  // of the first column
    RowRef row;
  };

  bool Less(const RankedRow& left, const RankedRow& right) const;
  bool LessByValue(RowRef left, RowRef right) const;
  Result<RecordBatchPtr> Gather(std::span<const RowRef> rows) const;
  Status SortBuffer(const std::function<Status(const RecordBatchPtr&)>& emit);
  Status SpillRun();
  Status MergeRuns(const std::function<Status(const RecordBatchPtr&)>& emit);

  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> columns_;
  std::vector<ValueComparator> comparators_;
  int64_t memory_bytes_;

  std::vector<RecordBatchPtr> batches_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  SpillFile spill_;
  std::vector<std::vector<SpillFile::Ticket>> runs_;
};

}  // namespace aglet::hudi
