#include "sql/plan_walk.h"

#include <algorithm>
#include <utility>

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

// `nesting` counts the subqueries between `part` and the expression that the walk began at. What `part` reads of their
// rows is no reference of that expression.
std::optional<Reference> AsReference(const Expression& part, int nesting) {
  if (part.kind != Kind::kColumn && part.kind != Kind::kOuterColumn) return std::nullopt;
  const int distance = (part.kind == Kind::kColumn ? 0 : part.depth + 1) - nesting;
  return distance < 0 ? std::nullopt : std::optional(Reference{distance, part.column});
}

void Visit(const Expression& part, int nesting, const std::function<void(Reference)>& visit);

void Visit(const PlanNode& node, int nesting, const std::function<void(Reference)>& visit) {
  for (const Expression& expression : ExpressionsOf(node)) Visit(expression, nesting, visit);
  for (const PlanNode& input : node.inputs) Visit(input, nesting, visit);
}

void Visit(const Expression& part, int nesting, const std::function<void(Reference)>& visit) {
  if (const auto reference = AsReference(part, nesting)) visit(*reference);
  for (const Expression& operand : part.operands) Visit(operand, nesting, visit);
  if (part.query) Visit(*part.query, nesting + 1, visit);
}

void Move(Expression& part, int nesting, const std::function<Reference(Reference)>& move);

void Move(PlanNode& node, int nesting, const std::function<Reference(Reference)>& move) {
  for (Expression& expression : ExpressionsOf(node)) Move(expression, nesting, move);
  for (PlanNode& input : node.inputs) Move(input, nesting, move);
}

void Move(Expression& part, int nesting, const std::function<Reference(Reference)>& move) {
  if (const auto reference = AsReference(part, nesting)) {
    const auto [distance, column] = move(*reference);
    part.kind = distance + nesting == 0 ? Kind::kColumn : Kind::kOuterColumn;
    part.depth = std::max(0, distance + nesting - 1);
    part.column = column;
  }
  for (Expression& operand : part.operands) Move(operand, nesting, move);
  if (part.query && Reach(*part.query) > nesting) {
    PlanNode query = *part.query;
    Move(query, nesting + 1, move);
    part.query = std::make_shared<const PlanNode>(std::move(query));
  }
}

void AddConjuncts(Expression condition, std::vector<Expression>& conjuncts) {
  if (condition.kind != Kind::kAnd) return conjuncts.push_back(std::move(condition));
  for (Expression& operand : condition.operands) AddConjuncts(std::move(operand), conjuncts);
}

}  // namespace

std::span<Expression> ExpressionsOf(PlanNode& node) {
  if (auto* project = std::get_if<Project>(&node.step)) return project->expressions;
  if (auto* filter = std::get_if<Filter>(&node.step)) return {&filter->condition, 1};
  if (auto* watermark = std::get_if<Watermark>(&node.step)) return {&watermark->expression, 1};
  if (auto* join = std::get_if<Join>(&node.step); join != nullptr && join->condition) return {&*join->condition, 1};
  return {};
}

std::span<const Expression> ExpressionsOf(const PlanNode& node) { return ExpressionsOf(const_cast<PlanNode&>(node)); }

void VisitReferences(const Expression& expression, const std::function<void(Reference)>& visit) {
  Visit(expression, 0, visit);
}

void MoveReferences(Expression& expression, const std::function<Reference(Reference)>& move) {
  Move(expression, 0, move);
}

void VisitColumns(const Expression& expression, const std::function<void(int)>& visit) {
  VisitReferences(expression, [&](Reference reference) {
    if (reference.distance == 0) visit(reference.column);
  });
}

void MoveColumns(Expression& expression, const std::function<int(int)>& move) {
  MoveReferences(expression, [&](Reference it) { return it.distance == 0 ? Reference{0, move(it.column)} : it; });
}

bool ReadsOnly(const Expression& expression, const std::function<bool(int)>& allowed) {
  bool only = true;
  VisitColumns(expression, [&](int column) { only = only && allowed(column); });
  return only;
}

int Reach(const Expression& expression) {
  int reach = 0;
  Visit(expression, 0, [&](Reference reference) { reach = std::max(reach, reference.distance); });
  return reach;
}

int Reach(const PlanNode& plan) {
  int reach = 0;
  Visit(plan, 0, [&](Reference reference) { reach = std::max(reach, reference.distance); });
  return reach;
}

int64_t Size(const Expression& expression) {
  int64_t size = 1 + (expression.query ? Size(*expression.query) : 0);
  for (const Expression& operand : expression.operands) size += Size(operand);
  return size;
}

int64_t Size(const PlanNode& plan) {
  int64_t size = 1 + std::ssize(plan.columns);
  for (const Expression& expression : ExpressionsOf(plan)) size += Size(expression);
  for (const PlanNode& input : plan.inputs) size += Size(input);
  return size;
}

bool HasSubquery(const Expression& expression) {
  return expression.query != nullptr || std::ranges::any_of(expression.operands, HasSubquery);
}

std::vector<Expression> Conjuncts(Expression condition) {
  std::vector<Expression> conjuncts;
  AddConjuncts(std::move(condition), conjuncts);
  return conjuncts;
}

}  // namespace aglet::sql
