#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/compare.h"
#include "base/parallel.h"
#include "base/rank_sort.h"
#include "base/spill_file.h"

namespace aglet::hudi {

// Sorts rows by some columns, ascending with nulls first, in runs that wait on disk once memory is full.
class RowSorter {
 public:
  using Emit = std::function<Status(const RecordBatchPtr&)>;

  // The columns have a ComparatorFor their types.
  RowSorter(std::shared_ptr<arrow::Schema> schema, std::vector<int> columns, int64_t memory_bytes);

  Status Add(RecordBatchPtr rows);
  Status Finish(const Emit& emit);

 private:
  bool Less(RowRef left, RowRef right) const;
  // Adds some rows of a batch, with the ranks of their first column.
  void Rank(uint32_t batch, uint32_t first, uint32_t end, std::vector<RankedRow>& ranked) const;
  Status SortAndEmit(std::vector<RankedRow> ranked, const Emit& emit);
  Result<RecordBatchPtr> Gather(std::span<const RowRef> rows);
  Status SortBuffer(const Emit& emit);
  Status SpillRun();
  Status MergeRuns(const Emit& emit);

  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> columns_;
  std::vector<ValueComparator> comparators_;
  int64_t memory_bytes_;

  std::vector<RecordBatchPtr> batches_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  size_t rows_per_batch_ = 0;
  RepeatedTasks gathering_;
  SpillFile spill_;
  std::vector<std::deque<SpillFile::Ticket>> runs_;
};

}  // namespace aglet::hudi
