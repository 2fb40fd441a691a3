#pragma once

#include <absl/functional/function_ref.h>
#include <absl/time/time.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "exec/operator.h"
#include "exec/stateful/row_codec.h"
#include "exec/stateful/state_store.h"
#include "sql/plan.h"

namespace aglet::exec {

// Bytes put aside in a store until a time has passed, in milliseconds. A window's time is its last millisecond.
class Timers {
 public:
  // Some that are due, each with its time.
  using Take = absl::FunctionRef<void(std::span<const int64_t> times, std::span<const std::string_view> items)>;

  // With `wall_clock`, the times are as a clock in `zone` shows them, while those that Fire is given are instants.
  // `key` is a constant that begins with StateStore::kOwnKey, and tells apart the timers of one store.
  Timers(StateStore& store, sql::TimeKind kind, bool wall_clock, absl::TimeZone zone, std::string_view key = "\xFEt")
      : store_(store), key_(key), kind_(kind), wall_clock_(wall_clock), zone_(zone) {}

  // IsLate and Add go between these two.
  void Load();
  void Save();

  // Whether the time has fired. Processing time is never late, so a clock that is set back loses no rows.
  bool IsLate(int64_t time) const { return time <= passed_; }
  void Add(int64_t time, std::string_view bytes);

  // Gives what is due, by time and then in the order of adding, some at a time, and forgets it. It stops early once
  // what it has given `is_enough`.
  void Fire(const Times& times, Take take, absl::FunctionRef<bool()> is_enough = [] { return false; });

 private:
  int64_t Passed(const Times& times) const;
  void Enqueue();

  StateStore& store_;
  std::string_view key_;
  sql::TimeKind kind_;
  bool wall_clock_;
  absl::TimeZone zone_;
  int64_t passed_ = INT64_MIN;
  std::string queue_;  // the root of a SortedMap from a time and a number to sized bytes
  RowList added_;      // not yet in the queue
  std::vector<int64_t> added_times_;
};

}  // namespace aglet::exec
