#include "sql/optimizer/optimizer.h"

#include <utility>

#include "sql/optimizer/decorrelate.h"
#include "sql/optimizer/passes.h"
#include "sql/plan_walk.h"

namespace aglet::sql {
namespace {

void ReplaceByInput(PlanNode& node) { node = PlanNode(std::move(node.inputs[0])); }

bool WaitsForEventTime(const PlanNode& node) {
  if (const auto* join = node.As<Join>()) return join->times && join->times->kind == TimeKind::kEvent;
  std::optional<WindowEnd> window;
  if (const auto* aggregate = node.As<Aggregate>()) window = aggregate->window;
  if (const auto* top = node.As<TopRows>()) window = top->window;
  if (const auto* over = node.As<Over>()) window = over->window;
  return window && window->kind == TimeKind::kEvent;
}

// Filters cannot pass a Watermark, since the rows that they remove also move it.
void DropUnusedWatermarks(PlanNode& node, bool used) {
  if (node.As<Watermark>() && !used) ReplaceByInput(node);
  used = used || WaitsForEventTime(node);
  const auto* join = node.As<Join>();
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    DropUnusedWatermarks(node.inputs[i], used && !(join != nullptr && join->lookup && i == 1));
  }
}

void DropUnobservedSorts(PlanNode& node, bool observed) {
  while (node.As<Sort>() && !observed) ReplaceByInput(node);
  observed = node.As<Limit>() || (observed && (node.As<Project>() || node.As<Filter>()));
  for (PlanNode& input : node.inputs) DropUnobservedSorts(input, observed);
}

Status Improve(PlanNode& plan, bool ordered);

Status ImproveSubqueries(Expression& expression) {
  for (Expression& operand : expression.operands) ARROW_RETURN_NOT_OK(ImproveSubqueries(operand));
  if (!expression.query) return Status::OK();
  PlanNode query = ProjectRows(*expression.query, ColumnsOf(*expression.query));
  ARROW_RETURN_NOT_OK(Improve(query, /*ordered=*/false));
  expression.query = std::make_shared<const PlanNode>(std::move(query));
  return Status::OK();
}

Status ImproveSubqueries(PlanNode& node) {
  for (PlanNode& input : node.inputs) ARROW_RETURN_NOT_OK(ImproveSubqueries(input));
  for (Expression& expression : ExpressionsOf(node)) ARROW_RETURN_NOT_OK(ImproveSubqueries(expression));
  return Status::OK();
}

Status Improve(PlanNode& plan, bool ordered) {
  DropUnobservedSorts(plan, ordered);
  // An Over that has become a TopRows, or a join without bounds, needs no watermark, and then filters can go further.
  for (int round = 0; round < 2; ++round) {
    DropUnusedWatermarks(plan, /*used=*/false);
    ARROW_RETURN_NOT_OK(PushFilters(plan));
    BoundJoins(plan);
  }
  PruneColumns(plan);
  MergeSteps(plan);
  return ImproveSubqueries(plan);
}

}  // namespace

Result<PlanNode> Optimize(PlanNode plan, const ExpressionSettings& settings) {
  ExpressionMaker make(settings);
  Decorrelate(plan, make);
  ARROW_RETURN_NOT_OK(make.status());
  ARROW_RETURN_NOT_OK(Improve(plan, /*ordered=*/true));
  return plan;
}

}  // namespace aglet::sql
