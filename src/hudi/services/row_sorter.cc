#include "hudi/services/row_sorter.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <algorithm>
#include <queue>
#include <utility>

#include "base/parallel.h"
#include "base/team.h"

namespace aglet::hudi {

RowSorter::RowSorter(std::shared_ptr<arrow::Schema> schema, std::vector<int> columns, int64_t memory_bytes)
    : schema_(std::move(schema)), columns_(std::move(columns)), memory_bytes_(memory_bytes) {
  for (const int column : columns_) comparators_.push_back(ComparatorFor(*schema_->field(column)->type()));
}

inline bool RowSorter::Less(const RankedRow& left, const RankedRow& right) const {
  const bool ranks_decide = left.rank != right.rank && left.rank != kNoRank && right.rank != kNoRank;
  return ranks_decide ? left.rank < right.rank : LessByValue(left.row, right.row);
}

bool RowSorter::LessByValue(RowRef left, RowRef right) const {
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

// Each value misses the cache, so this is worth dividing.
Result<RecordBatchPtr> RowSorter::Gather(std::span<const RowRef> rows) const {
  arrow::ArrayVector columns(schema_->num_fields());
  const int threads = Team::ThreadsFor(rows.size_bytes() * columns.size());
  ARROW_RETURN_NOT_OK(ParallelFor(threads, columns.size(), [&](size_t column) {
    return GatherColumn(*schema_, column, batches_, rows).Value(&columns[column]);
  }));
  return arrow::RecordBatch::Make(schema_, rows.size(), std::move(columns));
}

Status RowSorter::Add(RecordBatchPtr rows) {
  rows_ += rows->num_rows();
  bytes_ += BatchBytes(*rows) + rows->num_rows() * (sizeof(RankedRow) + sizeof(RowRef));
  batches_.push_back(std::move(rows));
  return bytes_ < memory_bytes_ ? Status::OK() : SpillRun();
}

Status RowSorter::SortBuffer(const std::function<Status(const RecordBatchPtr&)>& emit) {
  std::vector<RankedRow> ranked;
  ranked.reserve(rows_);
  for (uint32_t batch = 0; batch < batches_.size(); ++batch) {
    uint32_t row = 0;
    for (const uint64_t rank : Ranks(*batches_[batch]->column_data(columns_[0])))
      ranked.push_back({rank, {batch, row++}});
  }
  std::ranges::sort(ranked, [&](const RankedRow& left, const RankedRow& right) { return Less(left, right); });
  std::vector<RowRef> rows(ranked.size());
  std::ranges::transform(ranked, rows.begin(), &RankedRow::row);
  ARROW_RETURN_NOT_OK(ForEachChunk(rows, RowsPerBatch(rows_, bytes_), [&](std::span<const RowRef> chunk) {
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr sorted, Gather(chunk));
    return emit(sorted);
  }));
  batches_.clear();
  rows_ = bytes_ = 0;
  return Status::OK();
}

Status RowSorter::SpillRun() {
  if (rows_ == 0) return Status::OK();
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
  const auto later = [&](const RankedRow& left, const RankedRow& right) { return Less(right, left); };
  std::priority_queue<RankedRow, std::vector<RankedRow>, decltype(later)> heads(later);
  std::vector<std::vector<uint64_t>> ranks(runs_.size());
  std::vector<RowRef> rows;
  std::vector<size_t> next_ticket(runs_.size());
  batches_.resize(runs_.size());
  const auto refill = [&](uint32_t run) {
    if (next_ticket[run] == runs_[run].size()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(batches_[run], spill_.Get(runs_[run][next_ticket[run]++]));
    ranks[run] = Ranks(*batches_[run]->column_data(columns_[0]));
    heads.push({ranks[run][0], {run, 0}});
    return Status::OK();
  };
  for (uint32_t run = 0; run < runs_.size(); ++run) ARROW_RETURN_NOT_OK(refill(run));
  while (!heads.empty()) {
    const RowRef head = rows.emplace_back(heads.top().row);
    heads.pop();
    if (head.row + 1 < batches_[head.batch]->num_rows()) {
      heads.push({ranks[head.batch][head.row + 1], {head.batch, head.row + 1}});
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr merged, Gather(rows));
    ARROW_RETURN_NOT_OK(emit(merged));
    rows.clear();
    ARROW_RETURN_NOT_OK(refill(head.batch));
  }
  return Status::OK();
}

}  // namespace aglet::hudi
