#include "exec/stateful/output.h"

#include <algorithm>
#include <utility>

namespace aglet::exec {

Output::Output(std::shared_ptr<arrow::Schema> schema, const StateStore& store, Emit emit, Turnstile* turnstile)
    : schema_(std::move(schema)), store_(store), emit_(std::move(emit)) {
  if (turnstile == nullptr) return;
  state_lock_ = std::unique_lock(turnstile->state);
  output_lock_ = std::unique_lock(turnstile->output, std::defer_lock);
}

void Output::Flush(bool last) {
  status_ &= store_.status();
  if (state_lock_ && !output_lock_ && !kinds_.empty()) output_lock_.lock();
  if (state_lock_ && last) state_lock_.unlock();
  if (status_.ok() && !kinds_.empty()) {
    if (std::ranges::count(kinds_, RowKind::kInsert) == std::ssize(kinds_)) kinds_.clear();
    const auto rows = DecodeRows(schema_, rows_);
    status_ = rows.ok() ? emit_({*rows, std::exchange(kinds_, {})}) : rows.status();
  }
  rows_.Clear();
  kinds_.clear();
}

}  // namespace aglet::exec
