#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "exec/operator.h"
#include "exec/stateful/output.h"
#include "exec/stateful/row_codec.h"
#include "exec/stateful/state_store.h"
#include "exec/stateful/stateful.h"

namespace aglet::exec {

// Which of so many shards keeps an encoded key. Saved state depends on it.
size_t ShardOf(std::string_view key, size_t shards);

// What the operators share: a store with an entry for each key, and the expiry of what has been idle. Only the work on
// that is done by one thread at a time: rows are encoded before Begin, and decoded after.
class KeyedState {
 public:
  virtual ~KeyedState() = default;

  StateStore& store() { return store_; }
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  // Begins work on the states of shards, in their order, and reads the clock. They are this thread's until the Output
  // is finished.
  static Output Begin(std::span<KeyedState* const> states, const Emit& emit);

  // Work that has piled up, and that gives no rows. It is asked for between batches, after Begin.
  virtual bool IsUntidy() { return false; }
  virtual void Tidy() {}

 protected:
  KeyedState(std::span<const Column> columns, const StatefulContext& context, const ShardPlace& place = {});

  // Frees what has expired under a key.
  virtual void Expire(std::string_view key) = 0;
  // Does that for the keys whose turn has come. It is part of each Advance.
  Status ExpireSome();

  // Reads the clock.
  void Tick() { now_ = clock_.Now().time_since_epoch().count(); }
  int64_t now() const { return now_; }
  bool Owns(std::string_view key) const { return place_.shards == 1 || ShardOf(key, place_.shards) == place_.shard; }

  bool expires() const { return ttl_ != 0; }
  // To keep with what is written now. It is 0 while nothing expires, and a run with a TTL takes that for its start.
  int64_t stamp() const { return expires() ? now_ : 0; }
  bool Expired(int64_t stamp) const { return expires() && now_ - (stamp == 0 ? started_ : stamp) >= ttl_; }

  // Whether an update is worth giving. With a TTL even one that changes nothing is: it keeps later steps' state alive.
  bool IsNews(std::string_view before, std::string_view after) const { return expires() || before != after; }

  // Calls `visit` with each index of `keys`, having prefetched its key.
  void ForEachKey(std::span<const std::string_view> keys, absl::FunctionRef<void(size_t)> visit);

  // The rows of a batch that take one row away, add one, or update one without changing its key.
  struct Change {
    std::optional<size_t> before;
    std::optional<size_t> after;

    size_t row() const { return before ? *before : *after; }
  };
  // None if the row is the second of a change.
  static std::optional<Change> ChangeAt(const ChangeBatch& batch, const EncodedRows& keys, size_t row) {
    const auto begins_update = [&](size_t at) {
      return at + 1 < batch.kinds.size() && batch.kinds[at] == RowKind::kUpdateBefore &&
             batch.kinds[at + 1] == RowKind::kUpdateAfter && keys[at] == keys[at + 1];
    };
    if (IsRetraction(batch.kind(row))) return begins_update(row) ? Change{row, row + 1} : Change{.before = row};
    return row > 0 && begins_update(row - 1) ? std::nullopt : std::optional(Change{.after = row});
  }

  Output Begin(const Emit& emit) { return Begin(std::array{this}, emit); }

 private:
  ShardPlace place_;
  std::shared_ptr<arrow::Schema> schema_;
  StateStore store_;
  Turnstile turnstile_{store_};
  const Clock& clock_;
  int64_t ttl_;  // in milliseconds, like the times
  int64_t now_ = 0;
  int64_t started_ = 0;
  int64_t swept_ = 0;
};

}  // namespace aglet::exec
