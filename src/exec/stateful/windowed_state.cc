#include "exec/stateful/windowed_state.h"

#include <algorithm>
#include <utility>

#include "base/distribute.h"
#include "base/parallel.h"

namespace aglet::exec {
namespace {

constexpr size_t kWaitingBytesPerShard = 1 << 20;
constexpr size_t kBytesPerList = 128;

}  // namespace

WindowedState::WindowedState(std::span<const Column> columns, const std::optional<sql::WindowEnd>& window,
                             const StatefulContext& context, const ShardPlace& place)
    : AccumulatingState(columns, context, place) {
  if (window) timers_.emplace(store(), window->kind, window->instants, context.runtime.time_zone);
}

// In each round every shard works ahead, and what no shard can still precede is given.
Status WindowedState::EndWindows(std::span<WindowedState* const> shards, const Times& times, int threads,
                                 const Emit& emit) {
  if (!shards[0]->timers_) return Status::OK();
  size_t keys = 0;
  for (WindowedState* shard : shards) {
    shard->are_more_due_ = true;
    keys += shard->store().entries();
  }
  threads = ThreadsForItems(threads, keys);
  for (bool are_more_due = true; are_more_due;) {
    ARROW_RETURN_NOT_OK(ComputeInParallel(threads, shards.size(), [&](size_t i) { return shards[i]->EndSome(times); }));
    int64_t reached = INT64_MAX;
    for (const WindowedState* shard : shards) {
      if (shard->are_more_due_) reached = std::min(reached, shard->ended_.back().time);
    }
    are_more_due = reached != INT64_MAX;
    std::vector<Ended> results;
    for (WindowedState* shard : shards) shard->TakeUntil(reached, results);
    std::ranges::stable_sort(results, {}, &Ended::time);
    ARROW_RETURN_NOT_OK(shards[0]->Give(results, threads, emit));
  }
  return Status::OK();
}

Status WindowedState::EndSome(const Times& times) {
  const auto end = [&](int64_t time, std::span<const std::string_view> keys) {
    RowList& rows = ended_.emplace_back(time).rows;
    ForEachKey(keys, [&](size_t i) {
      Load(keys[i]);
      GiveResult(keys[i], rows);
      Drop(keys[i]);
    });
    ended_bytes_ += rows.bytes() + kBytesPerList;
  };
  const auto is_enough = [&] { return ended_bytes_ >= kWaitingBytesPerShard; };
  if (are_more_due_ && !is_enough()) {
    timers_->Fire(times, end, is_enough);
    are_more_due_ = is_enough();
  }
  return store().status();
}

void WindowedState::TakeUntil(int64_t time, std::vector<Ended>& taken) {
  for (; !ended_.empty() && ended_.front().time <= time; ended_.pop_front()) {
    ended_bytes_ -= ended_.front().rows.bytes() + kBytesPerList;
    taken.push_back(std::move(ended_.front()));
  }
}

Status WindowedState::Give(std::span<const Ended> results, int threads, const Emit& emit) const {
  std::vector<std::vector<RecordBatchPtr>> batches(std::min<size_t>(results.size(), threads));
  ARROW_RETURN_NOT_OK(ComputeInParallel(threads, batches.size(), [&](size_t part) {
    RowList rows;
    const auto decode = [&] {
      return DecodeRows(schema(), std::exchange(rows, {})).Value(&batches[part].emplace_back());
    };
    for (size_t i = results.size() * part / batches.size(); i < results.size() * (part + 1) / batches.size(); ++i) {
      for (size_t row = 0; row < results[i].rows.size(); ++row) {
        rows.Add(results[i].rows[row]);
        if (rows.fills_batch()) ARROW_RETURN_NOT_OK(decode());
      }
    }
    return rows.size() == 0 ? Status::OK() : decode();
  }));
  // One at a time, and the next steps may use all threads.
  return ParallelFor(threads, 1, batches.size(), [&](size_t part) {
    for (RecordBatchPtr& batch : batches[part]) ARROW_RETURN_NOT_OK(emit({std::move(batch)}));
    return Status::OK();
  });
}

}  // namespace aglet::exec
