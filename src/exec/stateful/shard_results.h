#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "base/spill_file.h"
#include "exec/operator.h"
#include "exec/stateful/output.h"
#include "exec/stateful/row_codec.h"

namespace aglet::exec {

// What one shard has to give, until it is given with that of the others in the order of their ranks. A row's rank is
// its time, or the number of the change that caused it. A sink whose key is not the operator's depends on that order.
class ShardResults {
 public:
  // Adds a shard's next rows, and says whether it stopped because they were full.
  using Fill = absl::FunctionRef<Result<bool>(size_t shard, ShardResults& results)>;

  // It uses as many of the threads as the expected rows are worth, and all once a shard has been full.
  static Status GiveAll(size_t shards, Fill fill, const std::shared_ptr<arrow::Schema>& schema, int most_threads,
                        size_t expected_rows, const Emit& emit);

  explicit ShardResults(std::shared_ptr<arrow::Schema> schema);
  ShardResults(const ShardResults&) = delete;
  ShardResults& operator=(const ShardResults&) = delete;

  // An insert of `first` followed by `second`. Ranks must not fall.
  void Add(int64_t rank, std::string_view first, std::string_view second) {
    rows_.Add(first, second);
    kinds_.push_back(RowKind::kInsert);
    ranks_.push_back(rank);
  }

  // Takes any number of rows for one change, which EndChange then ranks.
  Output& change() { return change_; }
  void EndChange(int64_t rank);

  bool full() const { return rows_.bytes() >= kFullBytes || !spilled_.empty(); }

 private:
  static constexpr size_t kFullBytes = 1 << 20;

  // Where a row stands among those of all shards: its rank, and its index in its own.
  using Place = std::pair<int64_t, size_t>;
  using All = std::deque<ShardResults>;

  struct Spilled {
    SpillFile::Ticket rows;
    std::vector<RowKind> kinds;
  };

  static Status GiveUntil(int64_t rank, All& shards, int threads, const Emit& emit);
  static Status Merge(const All& shards, Place from, Place to, const Emit& emit);
  Status Spill(ChangeBatch batch);
  Status GiveSpilled(const Emit& emit);
  int64_t last_rank() const { return spilled_.empty() ? ranks_.back() : spilled_rank_; }
  size_t CountBefore(Place place) const;
  void ForgetGiven();

  std::shared_ptr<arrow::Schema> schema_;
  RowList rows_;
  std::vector<RowKind> kinds_;
  std::vector<int64_t> ranks_;
  size_t given_ = 0;
  bool has_more_ = true;

  Output change_;
  SpillFile file_;
  std::vector<Spilled> spilled_;  // the rows of the last change, if they were more than a batch
  int64_t spilled_rank_ = 0;
};

}  // namespace aglet::exec
