#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string_view>

#include "exec/stateful/accumulating_state.h"
#include "exec/stateful/timers.h"

namespace aglet::exec {

// One whose keys may each belong to a window, at whose end the key's result is given and it is forgotten.
class WindowedState : public AccumulatingState {
 public:
  // Ends the windows that are due in an operator's shards. All of a window's results come before a later one's.
  static Status EndWindows(std::span<WindowedState* const> shards, const Times& times, int threads, const Emit& emit);

 protected:
  WindowedState(std::span<const Column> columns, const std::optional<sql::WindowEnd>& window,
                const StatefulContext& context, const ShardPlace& place);

  // Of the key that is loaded.
  virtual void GiveResult(std::string_view key, Output& output) = 0;

  std::optional<Timers> timers_;  // with the keys, if they have windows

 private:
  struct Due {
    int64_t time;
    RowList keys;
  };

  // Of the next window to end, or INT64_MAX.
  int64_t NextTime(const Times& times);
  // Returns the number of its keys.
  int64_t EndWindow(int64_t time, const Times& times, Output& output);

  std::deque<Due> due_;  // taken from the timers, and empty outside EndWindows
  bool are_more_due_ = false;
};

}  // namespace aglet::exec
