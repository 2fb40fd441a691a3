#include "exec/stateful/timed_results.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/distribute.h"
#include "exec/stateful/output.h"

namespace aglet::exec {

// In each round every shard works ahead, and what no shard can still precede is given.
Status TimedResults::GiveAll(size_t shards, Fire fire, const std::shared_ptr<arrow::Schema>& schema, int threads,
                             const Emit& emit) {
  std::vector<TimedResults> all(shards);
  while (std::ranges::any_of(all, &TimedResults::are_more_due_)) {
    ARROW_RETURN_NOT_OK(ComputeInParallel(threads, shards, [&](size_t shard) {
      TimedResults& results = all[shard];
      results.ForgetGiven();
      return results.are_more_due_ && !results.full() ? fire(shard, results).Value(&results.are_more_due_)
                                                      : Status::OK();
    }));
    int64_t reached = INT64_MAX;
    for (const TimedResults& results : all) {
      if (results.are_more_due_) reached = std::min(reached, results.times_.back());
    }
    ARROW_RETURN_NOT_OK(GiveUntil(reached, all, schema, threads, emit));
  }
  return Status::OK();
}

Status TimedResults::GiveUntil(int64_t time, std::span<TimedResults> shards,
                               const std::shared_ptr<arrow::Schema>& schema, int threads, const Emit& emit) {
  const Place end{time, SIZE_MAX};
  size_t rows = 0;
  for (TimedResults& shard : shards) rows += shard.given_ = shard.CountBefore(end);
  const TimedResults& largest = *std::ranges::max_element(shards, {}, &TimedResults::given_);
  std::vector<std::vector<ChangeBatch>> parts(rows == 0 ? 0 : ThreadsForItems(threads, rows));
  const auto start_of = [&](size_t part) {
    const size_t row = largest.given_ * part / parts.size();
    return part == 0 ? Place(INT64_MIN, 0) : part == parts.size() ? end : Place(largest.times_[row], row);
  };
  ARROW_RETURN_NOT_OK(ComputeInParallel(threads, parts.size(), [&](size_t part) {
    return Merge(shards, start_of(part), start_of(part + 1), schema, [&](ChangeBatch batch) {
      parts[part].push_back(std::move(batch));
      return Status::OK();
    });
  }));
  // One at a time, and the next steps may use all threads.
  return ParallelFor(threads, 1, parts.size(), [&](size_t part) {
    for (ChangeBatch& batch : parts[part]) ARROW_RETURN_NOT_OK(emit(std::move(batch)));
    return Status::OK();
  });
}

Status TimedResults::Merge(std::span<const TimedResults> shards, Place from, Place to,
                           const std::shared_ptr<arrow::Schema>& schema, const Emit& emit) {
  struct Run {
    int64_t time;
    const RowList* rows;
    uint32_t begin;
    uint32_t end;
  };
  std::vector<Run> runs;
  std::vector<size_t> bounds{0};  // of each shard's
  for (const TimedResults& shard : shards) {
    for (uint32_t row = shard.CountBefore(from), end = shard.CountBefore(to); row < end; row = runs.back().end) {
      Run& run = runs.emplace_back(shard.times_[row], &shard.rows_, row, row + 1);
      while (run.end < end && shard.times_[run.end] == run.time) ++run.end;
    }
    bounds.push_back(runs.size());
  }
  const auto start_of = [&](size_t shard) { return runs.begin() + bounds[std::min(shard, shards.size())]; };
  for (size_t width = 1; width < shards.size(); width *= 2) {
    for (size_t first = 0; first < shards.size(); first += 2 * width)
      std::ranges::inplace_merge(start_of(first), start_of(first + width), start_of(first + 2 * width), {}, &Run::time);
  }
  Output output(schema, emit);
  for (const Run& run : runs) {
    for (size_t row = run.begin; row < run.end; ++row) output.Add(RowKind::kInsert, (*run.rows)[row]);
  }
  return output.Finish();
}

size_t TimedResults::CountBefore(Place place) const {
  const auto rows = std::views::iota(size_t{0}, times_.size());
  return std::ranges::partition_point(rows, [&](size_t row) { return Place(times_[row], row) < place; }) - rows.begin();
}

void TimedResults::ForgetGiven() {
  rows_.EraseFirst(given_);
  times_.erase(times_.begin(), times_.begin() + std::exchange(given_, 0));
}

}  // namespace aglet::exec
