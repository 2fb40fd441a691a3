#include "exec/stateful/shard_results.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/distribute.h"

namespace aglet::exec {

ShardResults::ShardResults(std::shared_ptr<arrow::Schema> schema)
    : schema_(std::move(schema)), change_(schema_, [this](ChangeBatch batch) { return Spill(std::move(batch)); }) {}

// In each round every shard works ahead, and what no shard can still precede is given.
Status ShardResults::GiveAll(size_t shards, Fill fill, const std::shared_ptr<arrow::Schema>& schema, int most_threads,
                             size_t expected_rows, const Emit& emit) {
  All all;
  while (all.size() < shards) all.emplace_back(schema).rows_.Reserve(expected_rows < kBatchRows ? 0 : kFullBytes);
  for (int threads = ThreadsForItems(most_threads, expected_rows); std::ranges::any_of(all, &ShardResults::has_more_);
       threads = most_threads) {
    ARROW_RETURN_NOT_OK(ComputeInParallel(threads, shards, [&](size_t shard) {
      ShardResults& results = all[shard];
      results.ForgetGiven();
      if (results.has_more_ && !results.full()) ARROW_RETURN_NOT_OK(fill(shard, results).Value(&results.has_more_));
      return results.change_.Finish();
    }));
    int64_t reached = INT64_MAX;
    for (const ShardResults& results : all) {
      if (results.has_more_) reached = std::min(reached, results.last_rank());
    }
    ARROW_RETURN_NOT_OK(GiveUntil(reached, all, threads, emit));
  }
  return Status::OK();
}

void ShardResults::EndChange(int64_t rank) {
  if (spilled_.empty()) {
    change_.MoveTo(rows_, kinds_);
    while (ranks_.size() < kinds_.size()) ranks_.push_back(rank);
  } else {
    std::ignore = change_.Finish();  // which keeps its failure
    spilled_rank_ = rank;
  }
}

Status ShardResults::Spill(ChangeBatch batch) {
  ARROW_ASSIGN_OR_RAISE(SpillFile::Ticket rows, file_.Put(*batch.rows));
  spilled_.push_back({std::move(rows), std::move(batch.kinds)});
  return Status::OK();
}

Status ShardResults::GiveSpilled(const Emit& emit) {
  for (Spilled& batch : std::exchange(spilled_, {})) {
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, file_.Get(batch.rows));
    ARROW_RETURN_NOT_OK(emit({std::move(rows), std::move(batch.kinds)}));
  }
  file_.Clear();
  return Status::OK();
}

Status ShardResults::GiveUntil(int64_t rank, All& shards, int threads, const Emit& emit) {
  const Place end{rank, SIZE_MAX};
  size_t rows = 0;
  for (ShardResults& shard : shards) rows += shard.given_ = shard.CountBefore(end);
  const ShardResults& largest = *std::ranges::max_element(shards, {}, &ShardResults::given_);
  std::vector<std::vector<ChangeBatch>> parts(rows == 0 ? 0 : ThreadsForItems(threads, rows));
  const auto start_of = [&](size_t part) {
    const size_t row = largest.given_ * part / parts.size();
    return part == 0 ? Place(INT64_MIN, 0) : part == parts.size() ? end : Place(largest.ranks_[row], row);
  };
  ARROW_RETURN_NOT_OK(ComputeInParallel(threads, parts.size(), [&](size_t part) {
    return Merge(shards, start_of(part), start_of(part + 1), [&](ChangeBatch batch) {
      parts[part].push_back(std::move(batch));
      return Status::OK();
    });
  }));
  // One at a time, and the next steps may use all threads.
  return ParallelFor(threads, 1, 1, [&](size_t) {
    for (ChangeBatch& batch : std::views::join(parts)) ARROW_RETURN_NOT_OK(emit(std::move(batch)));
    for (ShardResults& shard : shards) {
      if (!shard.spilled_.empty() && shard.spilled_rank_ == rank) ARROW_RETURN_NOT_OK(shard.GiveSpilled(emit));
    }
    return Status::OK();
  });
}

Status ShardResults::Merge(const All& shards, Place from, Place to, const Emit& emit) {
  struct Run {
    int64_t rank;
    const ShardResults* shard;
    uint32_t begin;
    uint32_t end;
  };
  std::vector<Run> runs;
  std::vector<size_t> bounds{0};  // of each shard's
  for (const ShardResults& shard : shards) {
    for (uint32_t row = shard.CountBefore(from), end = shard.CountBefore(to); row < end; row = runs.back().end) {
      Run& run = runs.emplace_back(shard.ranks_[row], &shard, row, row + 1);
      while (run.end < end && shard.ranks_[run.end] == run.rank) ++run.end;
    }
    bounds.push_back(runs.size());
  }
  const auto start_of = [&](size_t shard) { return runs.begin() + bounds[std::min(shard, shards.size())]; };
  for (size_t width = 1; width < shards.size(); width *= 2) {
    for (size_t first = 0; first < shards.size(); first += 2 * width)
      std::ranges::inplace_merge(start_of(first), start_of(first + width), start_of(first + 2 * width), {}, &Run::rank);
  }
  std::vector<const char*> rows;
  std::vector<RowKind> kinds;
  size_t bytes = 0;
  const auto give = [&]() -> Status {
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr decoded, DecodeRows(shards[0].schema_, rows));
    rows.clear();
    bytes = 0;
    return emit(WithKinds(std::move(decoded), std::exchange(kinds, {})));
  };
  for (const Run& run : runs) {
    for (size_t row = run.begin; row < run.end; ++row) {
      const RowKind kind = run.shard->kinds_[row];
      if (kind != RowKind::kUpdateAfter && FillsBatch(rows.size(), bytes)) ARROW_RETURN_NOT_OK(give());
      rows.push_back(run.shard->rows_[row].data());
      kinds.push_back(kind);
      bytes += run.shard->rows_[row].size();
    }
  }
  return rows.empty() ? Status::OK() : give();
}

// A +U counts with its -U.
size_t ShardResults::CountBefore(Place place) const {
  const auto rows = std::views::iota(size_t{0}, ranks_.size());
  const size_t count =
      std::ranges::partition_point(rows, [&](size_t row) { return Place(ranks_[row], row) < place; }) - rows.begin();
  return count > 0 && count < kinds_.size() && kinds_[count - 1] == RowKind::kUpdateBefore &&
                 ranks_[count - 1] == ranks_[count]
             ? count + 1
             : count;
}

void ShardResults::ForgetGiven() {
  rows_.EraseFirst(given_);
  kinds_.erase(kinds_.begin(), kinds_.begin() + given_);
  ranks_.erase(ranks_.begin(), ranks_.begin() + std::exchange(given_, 0));
}

}  // namespace aglet::exec
