#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "exec/stateful/accumulating_state.h"
#include "exec/stateful/shard_results.h"
#include "exec/stateful/timers.h"

namespace aglet::exec {

// One whose keys may each belong to a window, at whose end the key's result is given and it is forgotten.
class WindowedState : public AccumulatingState {
 public:
  bool timed() const { return timers_.has_value(); }

  Result<bool> Fire(const Times& times, ShardResults& results) {
    const auto end = [&](std::span<const int64_t> ends, std::span<const std::string_view> keys) {
      ForEachKey(keys, [&](size_t i) {
        Load(keys[i]);
        GiveResult(keys[i], ends[i], results);
        Drop(keys[i]);
      });
    };
    timers_->Fire(times, end, [&] { return results.full(); });
    ARROW_RETURN_NOT_OK(store().status());
    return results.full();
  }

 protected:
  WindowedState(std::span<const Column> columns, const std::optional<sql::WindowEnd>& window,
                const StatefulContext& context, const ShardPlace& place)
      : AccumulatingState(columns, context, place) {
    if (window) timers_.emplace(store(), window->kind, window->instants, context.runtime.time_zone);
  }

  // Of the key that is loaded.
  virtual void GiveResult(std::string_view key, int64_t time, ShardResults& results) = 0;

  std::optional<Timers> timers_;  // with the keys, if they have windows
};

}  // namespace aglet::exec
