#include "hudi/services/row_sorter.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/team.h"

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

// Each value misses the cache, so this is worth dividing.
Result<RecordBatchPtr> RowSorter::Gather(std::span<const RowRef> rows) {
  arrow::ArrayVector columns(schema_->num_fields());
  const int threads = Team::ThreadsFor(rows.size_bytes() * columns.size());
  ARROW_RETURN_NOT_OK(gathering_.Run(threads, columns.size(), [&](size_t column) {
    return GatherColumn(*schema_, column, batches_, rows).Value(&columns[column]);
  }));
  return arrow::RecordBatch::Make(schema_, rows.size(), std::move(columns));
}

Status RowSorter::Add(RecordBatchPtr rows) {
  rows_ += rows->num_rows();
  bytes_ += BatchBytes(*rows) + rows->num_rows() * 2 * sizeof(RankedRow);
  batches_.push_back(std::move(rows));
  return bytes_ < memory_bytes_ ? Status::OK() : SpillRun();
}

Status RowSorter::SortAndEmit(std::vector<RankedRow> ranked, const Emit& emit) {
  const bool ranks_tell_all = columns_.size() == 1 && HasExactRanks(*schema_->field(columns_[0])->type());
  SortByRank(ranked, [&](std::span<RankedRow> tied) {
    if (ranks_tell_all && tied[0].rank != kNoRank) return;
    std::ranges::sort(tied, [&](RowRef left, RowRef right) { return Less(left, right); }, &RankedRow::row);
  });
  std::vector<RowRef> rows(ranked.size());
  std::ranges::transform(std::exchange(ranked, {}), rows.begin(), &RankedRow::row);
  return ForEachChunk(rows, rows_per_batch_, [&](std::span<const RowRef> chunk) {
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr sorted, Gather(chunk));
    return emit(sorted);
  });
}

void RowSorter::Rank(uint32_t batch, uint32_t first, uint32_t end, std::vector<RankedRow>& ranked) const {
  for (const uint64_t rank : Ranks(*batches_[batch]->column_data(columns_[0])->Slice(first, end - first))) {
    ranked.push_back({rank, {batch, first++}});
  }
}

Status RowSorter::SortBuffer(const Emit& emit) {
  std::vector<RankedRow> ranked;
  ranked.reserve(rows_);
  for (uint32_t batch = 0; batch < batches_.size(); ++batch) Rank(batch, 0, batches_[batch]->num_rows(), ranked);
  rows_per_batch_ = RowsPerBatch(rows_, bytes_);
  ARROW_RETURN_NOT_OK(SortAndEmit(std::move(ranked), emit));
  batches_.clear();
  rows_ = bytes_ = 0;
  return Status::OK();
}

Status RowSorter::SpillRun() {
  if (rows_ == 0) return Status::OK();
  auto& run = runs_.emplace_back();
  return SortBuffer([&](const RecordBatchPtr& rows) { return spill_.Put(*rows).Value(&run.emplace_back()); });
}

Status RowSorter::Finish(const Emit& emit) {
  if (runs_.empty()) return SortBuffer(emit);
  ARROW_RETURN_NOT_OK(SpillRun());
  ARROW_RETURN_NOT_OK(MergeRuns(emit));
  spill_.Clear();
  return Status::OK();
}

// Each run has one batch in memory, at its own index in batches_. No row that is still on disk comes before the least
// of their last rows, so all up to that one can be sorted together.
Status RowSorter::MergeRuns(const Emit& emit) {
  std::vector<RowRef> heads(runs_.size());  // the next row of each run that has one
  batches_.resize(runs_.size());
  for (uint32_t run = 0; run < runs_.size(); ++run) heads[run].batch = run;
  const auto size_of = [&](RowRef head) { return static_cast<uint32_t>(batches_[head.batch]->num_rows()); };
  const auto last_of = [&](RowRef head) { return RowRef{head.batch, size_of(head) - 1}; };
  const auto is_spent = [&](RowRef head) { return !batches_[head.batch] || head.row == size_of(head); };
  const auto less = [&](RowRef left, RowRef right) { return Less(left, right); };
  while (true) {
    std::erase_if(heads, [&](RowRef head) { return is_spent(head) && runs_[head.batch].empty(); });
    if (heads.empty()) return Status::OK();
    for (RowRef& head : heads) {
      if (!is_spent(head)) continue;
      ARROW_ASSIGN_OR_RAISE(batches_[head.batch], spill_.Get(runs_[head.batch].front()));
      runs_[head.batch].pop_front();
      head.row = 0;
    }
    const RowRef bound = last_of(*std::ranges::min_element(heads, less, last_of));
    std::vector<RankedRow> ranked;
    for (RowRef& head : heads) {
      const auto rows = std::views::iota(head.row, size_of(head));
      const auto count =
          std::ranges::partition_point(rows, [&](uint32_t row) { return !Less(bound, {head.batch, row}); }) -
          rows.begin();
      const uint32_t end = head.row + count;
      Rank(head.batch, std::exchange(head.row, end), end, ranked);
    }
    ARROW_RETURN_NOT_OK(SortAndEmit(std::move(ranked), emit));
  }
}

}  // namespace aglet::hudi
