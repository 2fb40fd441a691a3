#include "hudi/services/row_sorter.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/make_ahead.h"

namespace aglet::hudi {

Status RowSorter::Add(RecordBatchPtr rows) {
  std::unique_lock lock(mutex_);
  buffer_.Add(std::move(rows));
  if (buffer_.bytes() < run_bytes_) return Status::OK();
  SortBuffer full = std::exchange(buffer_, empty_);
  lock.unlock();
  return Spill(std::move(full));
}

Status RowSorter::Spill(SortBuffer full) {
  full.SortAll();
  std::deque<SpillFile::Ticket> run;
  ARROW_RETURN_NOT_OK(MakeAhead(
      full.bytes(), [&] { return full.Take(); },
      [&](const RecordBatchPtr& rows) { return spill_.Put(*rows).Value(&run.emplace_back()); }));
  const std::lock_guard lock(mutex_);
  if (!run.empty()) runs_.push_back(std::move(run));
  return Status::OK();
}

Status RowSorter::EndInput() {
  if (runs_.empty()) {
    buffer_.SortAll();
    return Status::OK();
  }
  ARROW_RETURN_NOT_OK(Spill(std::exchange(buffer_, empty_)));
  for (uint32_t run = 0; run < runs_.size(); ++run) heads_.push_back({run, 0});
  return Status::OK();
}

Result<RecordBatchPtr> RowSorter::Next() {
  if (!std::exchange(input_ended_, true)) ARROW_RETURN_NOT_OK(EndInput());
  while (true) {
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, buffer_.Take());
    ARROW_ASSIGN_OR_RAISE(const bool merged, rows ? false : MergeSome());
    if (!merged) return rows;
  }
}

// No row that is still on disk comes before the least of the batches' last rows, so all up to that one can be sorted
// together.
Result<bool> RowSorter::MergeSome() {
  const auto last_of = [&](RowRef head) { return RowRef{head.batch, buffer_.rows_in(head.batch) - 1}; };
  const auto is_spent = [&](RowRef head) { return head.row == buffer_.rows_in(head.batch); };
  const auto less = [&](RowRef left, RowRef right) { return buffer_.Less(left, right); };
  std::erase_if(heads_, [&](RowRef head) { return is_spent(head) && runs_[head.batch].empty(); });
  if (heads_.empty()) {
    spill_.Clear();
    return false;
  }
  for (RowRef& head : heads_) {
    if (!is_spent(head)) continue;
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, spill_.Get(runs_[head.batch].front()));
    buffer_.Put(head.batch, std::move(rows));
    runs_[head.batch].pop_front();
    head.row = 0;
  }
  const RowRef bound = last_of(*std::ranges::min_element(heads_, less, last_of));
  std::vector<SortBuffer::Stretch> stretches;
  stretches.reserve(heads_.size());
  for (RowRef& head : heads_) {
    const auto rows = std::views::iota(head.row, buffer_.rows_in(head.batch));
    const auto end = std::ranges::partition_point(rows, [&](uint32_t row) { return !less(bound, {head.batch, row}); });
    head.row += stretches.emplace_back(head, static_cast<uint32_t>(end - rows.begin())).rows;
  }
  buffer_.Sort(stretches);
  return true;
}

}  // namespace aglet::hudi
