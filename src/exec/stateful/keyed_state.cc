#include "exec/stateful/keyed_state.h"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace aglet::exec {

size_t ShardOf(std::string_view key, size_t shards) { return XXH3_64bits(key.data(), key.size()) % shards; }

KeyedState::KeyedState(std::span<const Column> columns, const StatefulContext& context, const ShardPlace& place)
    : place_(place),
      schema_(ToArrowSchema(columns)),
      store_(context.memory_bytes, context.all_bytes, place),
      clock_(*context.runtime.clock),
      ttl_(context.ttl.count()) {
  Tick();
  started_ = now_;
}

// The keys are gone through twice in a TTL. One that is not written survives two rounds at most, so this costs a
// constant for each write.
Status KeyedState::ExpireSome() {
  if (!expires()) return store_.status();
  Tick();
  const int64_t elapsed = std::max<int64_t>(now_ - std::exchange(swept_, now_), 0);
  store_.Sweep(2.0 * elapsed / ttl_, [&](std::string_view key) {
    if (!key.starts_with(StateStore::kOwnKey) && !key.starts_with(StateStore::kPageKey)) Expire(key);
  });
  return store_.status();
}

Output KeyedState::Begin(std::span<KeyedState* const> states, const Emit& emit) {
  std::vector<Turnstile*> turnstiles;
  turnstiles.reserve(states.size());
  for (KeyedState* state : states) turnstiles.push_back(&state->turnstile_);
  Output output(states[0]->schema_, emit, std::move(turnstiles));
  for (KeyedState* state : states) state->Tick();
  return output;
}

void KeyedState::ForEachKey(std::span<const std::string_view> keys, absl::FunctionRef<void(size_t)> visit) {
  for (size_t begin = 0; begin < keys.size(); begin += StateStore::kPrefetchKeys) {
    const size_t end = std::min(begin + StateStore::kPrefetchKeys, keys.size());
    store_.Prefetch(keys.subspan(begin, end - begin));
    for (size_t i = begin; i < end; ++i) visit(i);
  }
}

}  // namespace aglet::exec
