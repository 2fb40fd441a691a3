#include "exec/stateful/windowed_state.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/parallel.h"

namespace aglet::exec {
namespace {

// Taking few timers at a time would rewrite their page each time.
constexpr size_t kTimerBytesAtOnce = 64 << 10;

}  // namespace

WindowedState::WindowedState(std::span<const Column> columns, const std::optional<sql::WindowEnd>& window,
                             const StatefulContext& context, const ShardPlace& place)
    : AccumulatingState(columns, context, place) {
  if (window) timers_.emplace(store(), window->kind, window->instants, context.runtime.time_zone);
}

// Small windows share batches, on one thread. A window is expected to be as large as the one before.
Status WindowedState::EndWindows(std::span<WindowedState* const> shards, const Times& times, int threads,
                                 const Emit& emit) {
  if (!shards[0]->timers_) return Status::OK();
  std::atomic<int64_t> keys = 0;
  for (WindowedState* shard : shards) {
    shard->are_more_due_ = true;
    keys += shard->store().entries();
  }
  const auto next_time = [&] {
    int64_t time = INT64_MAX;
    for (WindowedState* shard : shards) time = std::min(time, shard->NextTime(times));
    return time;
  };
  const std::vector<KeyedState*> all(shards.begin(), shards.end());
  while (true) {
    if (const int64_t time = next_time(); time != INT64_MAX && keys >= kBatchRows) {
      keys = 0;
      ARROW_RETURN_NOT_OK(ParallelFor(threads, shards.size(), [&](size_t i) {
        Output output = shards[i]->Begin(emit);
        keys += shards[i]->EndWindow(time, times, output);
        return output.Finish();
      }));
      continue;
    }
    Output output = Begin(all, emit);
    keys = 0;
    for (int64_t time = 0; keys < kBatchRows && (time = next_time()) != INT64_MAX;) {
      keys = 0;
      for (WindowedState* shard : shards) keys += shard->EndWindow(time, times, output);
    }
    ARROW_RETURN_NOT_OK(output.Finish());
    if (keys < kBatchRows) return Status::OK();
  }
}

int64_t WindowedState::NextTime(const Times& times) {
  const auto keep = [&](int64_t time, std::span<const std::string_view> keys) {
    due_.push_back({time});
    for (const std::string_view key : keys) due_.back().keys.Add(key);
  };
  if (due_.empty() && are_more_due_) are_more_due_ = timers_->Fire(times, keep, kTimerBytesAtOnce);
  return due_.empty() ? INT64_MAX : due_.front().time;
}

int64_t WindowedState::EndWindow(int64_t time, const Times& times, Output& output) {
  int64_t count = 0;
  std::vector<std::string_view> keys;
  for (; NextTime(times) == time; due_.pop_front()) {
    keys.resize(due_.front().keys.size());
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = due_.front().keys[i];
    ForEachKey(keys, [&](size_t i) {
      Load(keys[i]);
      GiveResult(keys[i], output);
      Drop(keys[i]);
    });
    count += std::ssize(keys);
  }
  return count;
}

}  // namespace aglet::exec
