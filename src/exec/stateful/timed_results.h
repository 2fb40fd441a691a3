#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "exec/operator.h"
#include "exec/stateful/row_codec.h"

namespace aglet::exec {

// The rows that time has made due in one shard, until they are given with those of the others. A sink whose key is not
// the operator's depends on getting them all in the order of their times.
class TimedResults {
 public:
  // Adds a shard's next rows, and says whether it stopped only because they were full.
  using Fire = absl::FunctionRef<Result<bool>(size_t shard, TimedResults& results)>;

  static Status GiveAll(size_t shards, Fire fire, const std::shared_ptr<arrow::Schema>& schema, int threads,
                        const Emit& emit);

  // The row is `first` followed by `second`. Times must not fall.
  void Add(int64_t time, std::string_view first, std::string_view second) {
    rows_.Add(first, second);
    times_.push_back(time);
  }

  bool full() const { return rows_.bytes() >= kFullBytes; }

 private:
  static constexpr size_t kFullBytes = 1 << 20;

  // Where a row stands among those of all shards: its time, and its index in its own.
  using Place = std::pair<int64_t, size_t>;

  static Status GiveUntil(int64_t time, std::span<TimedResults> shards, const std::shared_ptr<arrow::Schema>& schema,
                          int threads, const Emit& emit);
  static Status Merge(std::span<const TimedResults> shards, Place from, Place to,
                      const std::shared_ptr<arrow::Schema>& schema, const Emit& emit);
  size_t CountBefore(Place place) const;
  void ForgetGiven();

  RowList rows_;
  std::vector<int64_t> times_;
  size_t given_ = 0;
  bool are_more_due_ = true;
};

}  // namespace aglet::exec
