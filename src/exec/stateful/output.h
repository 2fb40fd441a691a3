#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "exec/operator.h"
#include "exec/stateful/row_codec.h"
#include "exec/stateful/state_store.h"

namespace aglet::exec {

// Lets threads through an operator in single file, one working on its state while the one ahead emits.
struct Turnstile {
  std::mutex state;
  std::mutex output;
};

// Takes encoded rows and emits them in batches, which never part a -U from its +U. The first failure, of `emit` or of
// the store that the rows came from, is kept for Finish.
class Output {
 public:
  // With a turnstile, the operator's state is this thread's from now until Finish is called.
  Output(std::shared_ptr<arrow::Schema> schema, const StateStore& store, Emit emit, Turnstile* turnstile = nullptr);

  // The row is `first` followed by `second`.
  void Add(RowKind kind, std::string_view first, std::string_view second = {}) {
    if (kind != RowKind::kUpdateAfter && rows_.fills_batch()) Flush(/*last=*/false);
    rows_.Add(first, second);
    kinds_.push_back(kind);
  }

  bool ok() const { return status_.ok(); }

  Status Finish() {
    Flush(/*last=*/true);
    return status_;
  }

 private:
  void Flush(bool last);

  std::shared_ptr<arrow::Schema> schema_;
  const StateStore& store_;
  Emit emit_;
  std::unique_lock<std::mutex> state_lock_;
  std::unique_lock<std::mutex> output_lock_;
  RowList rows_;
  std::vector<RowKind> kinds_;
  Status status_;
};

}  // namespace aglet::exec
