#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "exec/operator.h"
#include "exec/stateful/row_codec.h"
#include "exec/stateful/state_store.h"

namespace aglet::exec {

// Takes encoded rows and emits them in batches, which never part a -U from its +U. The first failure, of `emit` or of
// the store that the rows came from, is kept for Finish.
class Output {
 public:
  Output(std::shared_ptr<arrow::Schema> schema, const StateStore& store, Emit emit)
      : schema_(std::move(schema)), store_(store), emit_(std::move(emit)) {}

  // The row is `first` followed by `second`.
  void Add(RowKind kind, std::string_view first, std::string_view second = {}) {
    rows_.Add(first, second);
    kinds_.push_back(kind);
    if (kind != RowKind::kUpdateBefore && rows_.fills_batch()) Flush();
  }

  bool ok() const { return status_.ok(); }

  Status Finish() {
    Flush();
    return status_;
  }

 private:
  void Flush();

  std::shared_ptr<arrow::Schema> schema_;
  const StateStore& store_;
  Emit emit_;
  RowList rows_;
  std::vector<RowKind> kinds_;
  Status status_;
};

}  // namespace aglet::exec
