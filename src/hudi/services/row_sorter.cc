#include "hudi/services/row_sorter.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <algorithm>
#include <queue>
#include <utility>

namespace aglet::hudi {

RowSorter::RowSorter(std::shared_ptr<arrow::Schema> schema, std::vector<int> columns, int64_t memory_bytes)
    : schema_(std::move(schema)), columns_(std::move(columns)), memory_bytes_(memory_bytes) {
  for (const int column : columns_) comparators_.push_back(ComparatorFor(*schema_->field(column)->type()));
}

bool RowSorter::Less(RowRef left, RowRef right) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const arrow::ArrayData& a = *batches_[left.batch]->column_data()[columns_[i]];
    const arrow::ArrayData& b = *batches_[right.batch]->column_data()[columns_[i]];
    const bool has_a = a.IsValid(left.row);
    const bool has_b = b.IsValid(right.row);
    const std::weak_ordering order = has_a && has_b ? comparators_[i](a, left.row, b, right.row) : has_a <=> has_b;
    if (order != 0) return order < 0;
  }
  return false;
}

Status RowSorter::Add(RecordBatchPtr rows) {
  for (uint32_t row = 0; row < rows->num_rows(); ++row) rows_.push_back({static_cast<uint32_t>(batches_.size()), row});
  bytes_ += BatchBytes(*rows) + rows->num_rows() * sizeof(RowRef);
  batches_.push_back(std::move(rows));
  return bytes_ < memory_bytes_ ? Status::OK() : SpillRun();
}

Status RowSorter::SortBuffer(const std::function<Status(const RecordBatchPtr&)>& emit) {
  std::ranges::sort(rows_, [&](RowRef left, RowRef right) { return Less(left, right); });
  ARROW_RETURN_NOT_OK(ForEachChunk(rows_, RowsPerBatch(rows_.size(), bytes_), [&](std::span<const RowRef> chunk) {
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr sorted, GatherRows(schema_, batches_, chunk));
    return emit(sorted);
  }));
  batches_.clear();
  rows_.clear();
  bytes_ = 0;
  return Status::OK();
}

Status RowSorter::SpillRun() {
  if (rows_.empty()) return Status::OK();
  auto& run = runs_.emplace_back();
  return SortBuffer([&](const RecordBatchPtr& rows) { return spill_.Put(*rows).Value(&run.emplace_back()); });
}

Status RowSorter::Finish(const std::function<Status(const RecordBatchPtr&)>& emit) {
  if (runs_.empty()) return SortBuffer(emit);
  ARROW_RETURN_NOT_OK(SpillRun());
  return MergeRuns(emit);
}

// Each run has one batch in memory, at its own index in batches_.
Status RowSorter::MergeRuns(const std::function<Status(const RecordBatchPtr&)>& emit) {
  const auto later = [&](RowRef left, RowRef right) { return Less(right, left); };
  std::priority_queue<RowRef, std::vector<RowRef>, decltype(later)> heads(later);
  std::vector<size_t> next_ticket(runs_.size());
  batches_.resize(runs_.size());
  const auto refill = [&](uint32_t run) {
    if (next_ticket[run] == runs_[run].size()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(batches_[run], spill_.Get(runs_[run][next_ticket[run]++]));
    heads.push({run, 0});
    return Status::OK();
  };
  for (uint32_t run = 0; run < runs_.size(); ++run) ARROW_RETURN_NOT_OK(refill(run));
  while (!heads.empty()) {
    const RowRef head = rows_.emplace_back(heads.top());
    heads.pop();
    if (head.row + 1 < batches_[head.batch]->num_rows()) {
      heads.push({head.batch, head.row + 1});
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr merged, GatherRows(schema_, batches_, rows_));
    ARROW_RETURN_NOT_OK(emit(merged));
    rows_.clear();
    ARROW_RETURN_NOT_OK(refill(head.batch));
  }
  return Status::OK();
}

}  // namespace aglet::hudi
