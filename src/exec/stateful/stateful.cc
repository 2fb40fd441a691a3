#include "exec/stateful/stateful.h"

#include "exec/stateful/keyed_operator.h"

namespace aglet::exec {

Result<std::unique_ptr<Operator>> MakeStatefulOperator(const sql::PlanNode& node, const StatefulContext& context) {
  if (node.As<sql::Aggregate>() != nullptr) return MakeAggregate(node, context);
  if (node.As<sql::Join>() != nullptr) return MakeJoin(node, context);
  if (node.As<sql::SetOperation>() != nullptr) return MakeSetOperation(node, context);
  if (node.As<sql::Limit>() != nullptr) return MakeLimit(node, context);
  if (const auto* top = node.As<sql::TopRows>()) {
    if (top->rows <= 0) return MakeCountingLimit(sql::Limit());
    return MakeTopRows(node.columns, *top, 0, context);
  }
  if (node.As<sql::Over>() != nullptr) return MakeOver(node, context);
  return Status::NotImplemented("ORDER BY on an endless source needs a LIMIT");
}

}  // namespace aglet::exec
