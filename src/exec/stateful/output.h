#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "exec/operator.h"
#include "exec/stateful/row_codec.h"
#include "exec/stateful/state_store.h"

namespace aglet::exec {

// Lets threads through a store in single file, one working on it while the one ahead emits.
struct Turnstile {
  const StateStore& store;
  std::mutex state;
  std::mutex output;
};

// Leaves the kinds out if all are inserts.
ChangeBatch WithKinds(RecordBatchPtr rows, std::vector<RowKind> kinds);

// Takes encoded rows and emits them in batches, which never part a -U from its +U. The first failure, of `emit` or of
// a store that the rows came from, is kept for Finish.
class Output {
 public:
  // The turnstiles' stores are this thread's from now until Finish is called. All threads name them in one order.
  Output(std::shared_ptr<arrow::Schema> schema, Emit emit, std::vector<Turnstile*> turnstiles = {});

  // The row is `first` followed by `second`.
  void Add(RowKind kind, std::string_view first, std::string_view second = {}) {
    if (kind != RowKind::kUpdateAfter && rows_.fills_batch()) Flush(/*last=*/false);
    rows_.Add(first, second);
    kinds_.push_back(kind);
  }

  // In place of Add, for rows that have been decoded.
  Status Pass(ChangeBatch batch);
  // Appends the rows that it has yet to emit, and forgets them.
  void MoveTo(RowList& rows, std::vector<RowKind>& kinds) {
    for (size_t row = 0; row < kinds_.size(); ++row) {
      rows.Add(rows_[row]);
      kinds.push_back(kinds_[row]);
    }
    rows_.Clear();
    kinds_.clear();
  }

  bool ok() const { return status_.ok(); }

  Status Finish() {
    Flush(/*last=*/true);
    return status_;
  }

 private:
  void Flush(bool last);
  void CheckStores();
  void AwaitTurnToEmit();

  std::shared_ptr<arrow::Schema> schema_;
  Emit emit_;
  std::vector<Turnstile*> turnstiles_;
  std::vector<std::unique_lock<std::mutex>> state_locks_;
  std::vector<std::unique_lock<std::mutex>> output_locks_;
  RowList rows_;
  std::vector<RowKind> kinds_;
  Status status_;
};

}  // namespace aglet::exec
