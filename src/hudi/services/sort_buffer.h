#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/compare.h"
#include "base/rank_sort.h"

namespace aglet::hudi {

// Batches in memory, whose rows it gives in the order of some columns: ascending, with nulls first.
class SortBuffer {
 public:
  struct Stretch {
    RowRef first;
    uint32_t rows;
  };

  // The columns have a ComparatorFor their types.
  SortBuffer(std::shared_ptr<arrow::Schema> schema, std::vector<int> columns);

  void Add(RecordBatchPtr rows) { Put(batches_.size(), std::move(rows)); }
  // In place of the batch that has this number, if any.
  void Put(uint32_t batch, RecordBatchPtr rows);
  uint32_t rows_in(uint32_t batch) const { return batch < batches_.size() ? batches_[batch]->num_rows() : 0; }
  // Of all that has been put, with what sorting it takes.
  int64_t bytes() const { return bytes_; }

  bool Less(RowRef left, RowRef right) const;
  void Sort(std::span<const Stretch> stretches);
  void SortAll();
  // Some of the rows that were last sorted, or null once all have been taken.
  Result<RecordBatchPtr> Take();

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> columns_;
  std::vector<ValueComparator> comparators_;
  std::vector<RecordBatchPtr> batches_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  std::vector<RowRef> sorted_;
  size_t taken_ = 0;
};

}  // namespace aglet::hudi
