#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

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
  virtual void GiveResult(std::string_view key, RowList& results) = 0;

  std::optional<Timers> timers_;  // with the keys, if they have windows

 private:
  struct Ended {
    int64_t time;
    RowList rows;
  };

  // Ends some more windows, unless enough results wait.
  Status EndSome(const Times& times);
  // Takes the results that wait, up to those of that time.
  void TakeUntil(int64_t time, std::vector<Ended>& taken);
  Status Give(std::span<const Ended> results, int threads, const Emit& emit) const;

  std::deque<Ended> ended_;  // empty outside EndWindows
  size_t ended_bytes_ = 0;
  bool are_more_due_ = false;
};

}  // namespace aglet::exec
