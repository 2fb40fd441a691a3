#pragma once

#include <memory>
#include <span>
#include <vector>

#include "exec/stateful/keyed_state.h"
#include "sql/evaluate.h"

namespace aglet::exec {

// One that keeps all its keys in one KeyedState.
class KeyedOperator : public Operator, public KeyedState {
 public:
  bool concurrent() const override { return true; }
  Status Advance(const Times& /*times*/, const Emit& /*emit*/) override { return ExpireSome(); }
  DividedState* state() override { return &store(); }

 protected:
  using KeyedState::KeyedState;
};

// The operators, which MakeStatefulOperator picks from.
using OperatorResult = Result<std::unique_ptr<Operator>>;
OperatorResult MakeAggregate(const sql::PlanNode& node, StatefulContext context);
OperatorResult MakeJoin(const sql::PlanNode& node, StatefulContext context);
std::unique_ptr<Operator> MakeTemporalJoin(const sql::PlanNode& node, const StatefulContext& context,
                                           const sql::Evaluator& condition);
OperatorResult MakeSetOperation(const sql::PlanNode& node, const StatefulContext& context);
OperatorResult MakeLimit(const sql::PlanNode& node, const StatefulContext& context);
std::unique_ptr<Operator> MakeCountingLimit(const sql::Limit& step);
OperatorResult MakeOver(const sql::PlanNode& node, const StatefulContext& context);
OperatorResult MakeTopRows(std::span<const Column> columns, const sql::TopRows& top, int64_t offset,
                           StatefulContext context);

}  // namespace aglet::exec
