#include <algorithm>
#include <utility>

#include "sql/optimizer/passes.h"
#include "sql/plan_analysis.h"
#include "sql/plan_walk.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

// Merging must not build an expression too deep to recurse over.
constexpr int kMaxMergedDepth = 200;

int Depth(const Expression& expression) {
  int below = 0;
  for (const Expression& operand : expression.operands) below = std::max(below, Depth(operand));
  return below + 1;
}

// Whether the two can be one Project that computes nothing twice. A constant is not put inside an expression, since
// that was bound for a column there.
bool CanMerge(std::span<const Expression> upper, std::span<const Expression> lower) {
  std::vector<int> uses(lower.size());
  bool can = true;
  for (const Expression& user : upper) {
    const bool bare = user.kind == Kind::kColumn;
    const bool nested = HasSubquery(user);
    const int depth = Depth(user);
    VisitColumns(user, [&](int column) {
      const Expression& value = lower[column];
      if (value.kind == Kind::kColumn) return;
      can = can && (value.kind == Kind::kConstant
                        ? bare
                        : ++uses[column] == 1 && !nested && (bare || depth + Depth(value) <= kMaxMergedDepth));
    });
  }
  return can;
}

void Substitute(Expression& expression, std::span<const Expression> values) {
  if (expression.kind == Kind::kColumn) {
    expression = values[expression.column];
  } else if (expression.query) {
    MoveColumns(expression, [&](int column) { return values[column].column; });
  } else {
    for (Expression& operand : expression.operands) Substitute(operand, values);
  }
}

bool ChangesNothing(const PlanNode& node) {
  if (const auto* limit = node.As<Limit>())
    return limit->rows > 0 && limit->offset == 0 && HasAtMostOneRow(node.inputs[0]);
  const auto* project = node.As<Project>();
  if (project == nullptr || node.columns.size() != node.inputs[0].columns.size()) return false;
  int next = 0;
  return std::ranges::all_of(project->expressions,
                             [&](const Expression& it) { return it.kind == Kind::kColumn && it.column == next++; });
}

void MergeProjects(PlanNode& node) {
  while (node.inputs[0].As<Project>() && CanMerge(ExpressionsOf(node), ExpressionsOf(node.inputs[0]))) {
    PlanNode lower = std::move(node.inputs[0]);
    for (Expression& expression : ExpressionsOf(node)) Substitute(expression, ExpressionsOf(lower));
    node.inputs = std::move(lower.inputs);
  }
}

// Brings a Limit next to its Sort.
void SinkLimit(PlanNode& node) {
  if (!node.inputs[0].As<Project>()) return;
  PlanNode project = std::move(node.inputs[0]);
  project.inputs[0] = Above(std::move(project.inputs[0]), std::move(node.step));
  SinkLimit(project.inputs[0]);
  node = std::move(project);
}

void FlattenUnion(PlanNode& node) {
  if (!IsUnionAll(node)) return;
  for (PlanNode& input : std::exchange(node.inputs, {})) {
    std::ranges::move(IsUnionAll(input) ? std::span(input.inputs) : std::span(&input, 1),
                      std::back_inserter(node.inputs));
  }
}

}  // namespace

void MergeSteps(PlanNode& plan) {
  for (PlanNode& input : plan.inputs) {
    MergeSteps(input);
    if (ChangesNothing(input)) input = PlanNode(std::move(input.inputs[0]));
  }
  if (plan.As<Project>()) MergeProjects(plan);
  if (plan.As<Limit>() && !ChangesNothing(plan)) SinkLimit(plan);
  FlattenUnion(plan);
}

}  // namespace aglet::sql
