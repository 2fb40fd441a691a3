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
#include "sql/evaluate.h"

namespace aglet::exec {

// What the operators share: a store with an entry for each key, and the expiry of what has been idle. Only the work on
// that is done by one thread at a time: rows are encoded before Begin, and decoded after.
class KeyedOperator : public Operator {
 public:
  bool concurrent() const override { return true; }
  Status Advance(const Times& times, const Emit& emit) override;
  OperatorState* state() override { return &store_; }

 protected:
  KeyedOperator(std::span<const Column> columns, const StatefulContext& context);

  // Frees what has expired under a key.
  virtual void Expire(std::string_view key) = 0;

  int64_t now() const { return now_; }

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
  void ForEachChange(const ChangeBatch& batch, const EncodedRows& keys, absl::FunctionRef<void(const Change&)> visit);

  // Begins work on the state, which is this thread's until the Output is finished, and reads the clock.
  Output Begin(const Emit& emit);
  StateStore& store() { return store_; }

 private:
  void Tick() { now_ = clock_.Now().time_since_epoch().count(); }

  Turnstile turnstile_;
  std::shared_ptr<arrow::Schema> schema_;
  StateStore store_;
  const Clock& clock_;
  int64_t ttl_;  // in milliseconds, like the times
  int64_t now_ = 0;
  int64_t started_ = 0;
  int64_t swept_ = 0;
};

// The first `count` columns but `columns`.
std::vector<int> OtherColumns(size_t count, std::span<const int> columns);

// The operators, which MakeStatefulOperator picks from.
using OperatorResult = Result<std::unique_ptr<Operator>>;
OperatorResult MakeAggregate(const sql::PlanNode& node, StatefulContext context);
OperatorResult MakeJoin(const sql::PlanNode& node, StatefulContext context);
std::unique_ptr<Operator> MakeTemporalJoin(const sql::PlanNode& node, const StatefulContext& context,
                                           sql::Evaluator condition);
OperatorResult MakeSetOperation(const sql::PlanNode& node, const StatefulContext& context);
OperatorResult MakeLimit(const sql::PlanNode& node, const StatefulContext& context);
std::unique_ptr<Operator> MakeCountingLimit(const sql::Limit& step);
OperatorResult MakeOver(const sql::PlanNode& node, const StatefulContext& context);
OperatorResult MakeTopRows(std::span<const Column> columns, const sql::TopRows& top, int64_t offset,
                           StatefulContext context);

}  // namespace aglet::exec
