#include "exec/stateful/keyed_operator.h"

#include <algorithm>
#include <numeric>

namespace aglet::exec {

KeyedOperator::KeyedOperator(std::span<const Column> columns, const StatefulContext& context)
    : schema_(ToArrowSchema(columns)),
      store_(context.memory_bytes, context.all_bytes),
      clock_(*context.runtime.clock),
      ttl_(context.ttl.count()) {
  Tick();
  started_ = now_;
}

// The keys are gone through twice in a TTL. One that is not written survives two rounds at most, so this costs a
// constant for each write.
Status KeyedOperator::Advance(const Times& /*times*/, const Emit& /*emit*/) {
  if (!expires()) return store_.status();
  Tick();
  const int64_t elapsed = std::max<int64_t>(now_ - std::exchange(swept_, now_), 0);
  store_.Sweep(2.0 * elapsed / ttl_, [&](std::string_view key) {
    if (!key.starts_with(StateStore::kOwnKey) && !key.starts_with(StateStore::kPageKey)) Expire(key);
  });
  return store_.status();
}

Output KeyedOperator::Begin(const Emit& emit) {
  Output output(schema_, store_, emit, &turnstile_);
  Tick();
  return output;
}

void KeyedOperator::ForEachKey(std::span<const std::string_view> keys, absl::FunctionRef<void(size_t)> visit) {
  for (size_t begin = 0; begin < keys.size(); begin += StateStore::kPrefetchKeys) {
    const size_t end = std::min(begin + StateStore::kPrefetchKeys, keys.size());
    store_.Prefetch(keys.subspan(begin, end - begin));
    for (size_t i = begin; i < end; ++i) visit(i);
  }
}

void KeyedOperator::ForEachChange(const ChangeBatch& batch, const EncodedRows& keys,
                                  absl::FunctionRef<void(const Change&)> visit) {
  const auto begins_update = [&](size_t row) {
    return row + 1 < batch.kinds.size() && batch.kinds[row] == RowKind::kUpdateBefore &&
           batch.kinds[row + 1] == RowKind::kUpdateAfter && keys[row] == keys[row + 1];
  };
  ForEachKey(keys.rows, [&](size_t row) {
    if (IsRetraction(batch.kind(row))) {
      visit(begins_update(row) ? Change{row, row + 1} : Change{.before = row});
    } else if (row == 0 || !begins_update(row - 1)) {
      visit({.after = row});
    }
  });
}

std::vector<int> OtherColumns(size_t count, std::span<const int> columns) {
  std::vector<int> others(count);
  std::iota(others.begin(), others.end(), 0);
  for (const int column : columns) std::erase(others, column);
  return others;
}

}  // namespace aglet::exec
