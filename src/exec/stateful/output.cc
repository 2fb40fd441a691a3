#include "exec/stateful/output.h"

#include <algorithm>
#include <utility>

namespace aglet::exec {

ChangeBatch WithKinds(RecordBatchPtr rows, std::vector<RowKind> kinds) {
  if (std::ranges::count(kinds, RowKind::kInsert) == std::ssize(kinds)) kinds.clear();
  return {std::move(rows), std::move(kinds)};
}

Output::Output(std::shared_ptr<arrow::Schema> schema, Emit emit, std::vector<Turnstile*> turnstiles)
    : schema_(std::move(schema)), emit_(std::move(emit)), turnstiles_(std::move(turnstiles)) {
  for (Turnstile* turnstile : turnstiles_) state_locks_.emplace_back(turnstile->state);
}

void Output::CheckStores() {
  for (const Turnstile* turnstile : turnstiles_) status_ &= turnstile->store.status();
}

void Output::AwaitTurnToEmit() {
  while (output_locks_.size() < turnstiles_.size())
    output_locks_.emplace_back(turnstiles_[output_locks_.size()]->output);
}

Status Output::Pass(ChangeBatch batch) {
  CheckStores();
  AwaitTurnToEmit();
  if (status_.ok()) status_ = emit_(std::move(batch));
  return status_;
}

void Output::Flush(bool last) {
  CheckStores();
  if (!kinds_.empty()) AwaitTurnToEmit();
  if (last) state_locks_.clear();
  if (status_.ok() && !kinds_.empty()) {
    const auto rows = DecodeRows(schema_, rows_);
    status_ = rows.ok() ? emit_(WithKinds(*rows, std::exchange(kinds_, {}))) : rows.status();
  }
  rows_.Clear();
  kinds_.clear();
}

}  // namespace aglet::exec
