#include "hudi/services/sort_buffer.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

namespace aglet::hudi {

SortBuffer::SortBuffer(std::shared_ptr<arrow::Schema> schema, std::vector<int> columns)
    : schema_(std::move(schema)), columns_(std::move(columns)) {
  for (const int column : columns_) comparators_.push_back(ComparatorFor(*schema_->field(column)->type()));
}

void SortBuffer::Put(uint32_t batch, RecordBatchPtr rows) {
  rows_ += rows->num_rows();
  bytes_ += BatchBytes(*rows) + rows->num_rows() * 2 * sizeof(RankedRow);
  if (batch >= batches_.size()) batches_.resize(batch + 1);
  batches_[batch] = std::move(rows);
}

bool SortBuffer::Less(RowRef left, RowRef right) const {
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

void SortBuffer::Sort(std::span<const Stretch> stretches) {
  size_t count = 0;
  for (const Stretch& stretch : stretches) count += stretch.rows;
  std::vector<RankedRow> ranked;
  ranked.reserve(count);
  for (auto [next, rows] : stretches) {
    for (const uint64_t rank : Ranks(*batches_[next.batch]->column_data(columns_[0])->Slice(next.row, rows))) {
      ranked.push_back({rank, {next.batch, next.row++}});
    }
  }
  const bool ranks_tell_all = columns_.size() == 1 && HasExactRanks(*schema_->field(columns_[0])->type());
  SortByRank(ranked, [&](std::span<RankedRow> tied) {
    if (ranks_tell_all && tied[0].rank != kNoRank) return;
    std::ranges::sort(tied, [&](RowRef left, RowRef right) { return Less(left, right); }, &RankedRow::row);
  });
  sorted_.resize(count);
  std::ranges::transform(ranked, sorted_.begin(), &RankedRow::row);
  taken_ = 0;
}

void SortBuffer::SortAll() {
  std::vector<Stretch> all;
  all.reserve(batches_.size());
  for (uint32_t batch = 0; batch < batches_.size(); ++batch) all.push_back({{batch, 0}, rows_in(batch)});
  if (!all.empty()) Sort(all);
}

Result<RecordBatchPtr> SortBuffer::Take() {
  if (taken_ == sorted_.size()) return nullptr;
  const size_t first = std::exchange(taken_, std::min(taken_ + RowsPerBatch(rows_, bytes_), sorted_.size()));
  return GatherRows(schema_, batches_, std::span(sorted_).subspan(first, taken_ - first));
}

}  // namespace aglet::hudi
