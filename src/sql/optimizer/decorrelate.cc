#include "sql/optimizer/decorrelate.h"

#include <algorithm>
#include <utility>

#include "sql/plan_analysis.h"
#include "sql/plan_walk.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

// A subquery without its reading of the outer row.
struct Detached {
  PlanNode plan;                       // the subquery's columns, then those that the conditions need
  std::vector<Expression> conditions;  // on its rows and the outer one
};

std::optional<Detached> Detach(PlanNode node);

bool ReadsNoColumn(const Expression& expression) {
  return ReadsOnly(expression, [](int) { return false; });
}

void MoveConditions(Detached& detached, const std::function<int(int)>& move) {
  for (Expression& condition : detached.conditions) MoveColumns(condition, move);
}

// If each condition equates a value of the subquery's row with one of the outer row, makes columns of the former, and
// returns them. Each outer row then sees one partition by those columns.
std::optional<std::vector<int>> PartitionByConditions(Detached& detached) {
  ExtraColumns extra(detached.plan.columns.size());
  std::vector<int> partition;
  for (Expression& condition : detached.conditions) {
    if (ReadsNoColumn(condition)) continue;
    if (condition.kind != Kind::kEqual) return std::nullopt;
    if (Reach(condition.operands[0]) > 0) std::swap(condition.operands[0], condition.operands[1]);
    Expression& inner = condition.operands[0];
    if (Reach(inner) > 0 || !ReadsNoColumn(condition.operands[1])) return std::nullopt;
    inner = ColumnAt(extra.Add(inner), inner.type);
    if (std::ranges::count(partition, inner.column) == 0) partition.push_back(inner.column);
  }
  // Without one, no row would be made for an outer row that fails the conditions.
  if (partition.empty() && !detached.conditions.empty()) return std::nullopt;
  detached.plan = std::move(extra).AppendTo(std::move(detached.plan));
  return partition;
}

// Without keys of its own, it gives no row where the subquery gave one for no input.
std::optional<Detached> DetachAggregate(PlanNode node) {
  std::optional<Detached> detached = Detach(std::move(node.inputs[0]));
  const auto partition = detached ? PartitionByConditions(*detached) : std::nullopt;
  if (!partition) return std::nullopt;
  Aggregate step = std::get<Aggregate>(std::move(node.step));
  step.keys.insert(step.keys.begin(), partition->begin(), partition->end());
  std::vector<int> order = FirstIndices(step.keys.size() + step.calls.size());
  std::ranges::rotate(order, order.begin() + std::ssize(*partition));
  detached->plan = PickColumns(AggregateRows(std::move(detached->plan), std::move(step)), order);
  MoveConditions(*detached, [&](int column) {
    return static_cast<int>(std::ssize(node.columns) + (std::ranges::find(*partition, column) - partition->begin()));
  });
  return detached;
}

std::optional<Detached> DetachLimit(PlanNode node) {
  const Limit limit = *node.As<Limit>();
  if (limit.offset > 0 || limit.rows == 0) return std::nullopt;
  PlanNode& input = node.inputs[0];
  TopRows top{.rows = limit.rows};
  if (const auto* sort = input.As<Sort>()) top.order = sort->keys;
  std::optional<Detached> detached = Detach(std::move(input.As<Sort>() ? input.inputs[0] : input));
  auto partition = detached ? PartitionByConditions(*detached) : std::nullopt;
  if (!partition) return std::nullopt;
  top.partition = *std::move(partition);
  detached->plan = Above(std::move(detached->plan), std::move(top));
  return detached;
}

std::optional<Detached> DetachProject(PlanNode node) {
  std::optional<Detached> detached = Detach(std::move(node.inputs[0]));
  if (!detached) return std::nullopt;
  std::vector<Expression> values = std::get<Project>(std::move(node.step)).expressions;
  MoveConditions(*detached, [&](int column) {
    values.push_back(ColumnOf(detached->plan, column));
    return static_cast<int>(values.size()) - 1;
  });
  detached->plan = ProjectRows(std::move(detached->plan), std::move(values));
  return detached;
}

std::optional<Detached> DetachJoin(PlanNode node) {
  Join join = std::get<Join>(std::move(node.step));
  if (join.kind == Join::Kind::kRight || join.kind == Join::Kind::kFull || Reach(node.inputs[1]) > 0)
    return std::nullopt;
  const int width = static_cast<int>(node.inputs[0].columns.size());
  std::optional<Detached> detached = Detach(std::move(node.inputs[0]));
  if (!detached) return std::nullopt;
  const int added = static_cast<int>(detached->plan.columns.size()) - width;
  if (join.condition)
    MoveColumns(*join.condition, [&](int column) { return column < width ? column : column + added; });
  PlanNode joined = JoinRows(std::move(detached->plan), std::move(node.inputs[1]), std::move(join));
  std::vector<int> order = FirstIndices(joined.columns.size());
  std::rotate(order.begin() + width, order.begin() + width + added, order.end());
  detached->plan = PickColumns(std::move(joined), order);
  MoveConditions(*detached, [&](int column) {
    return column < width ? column : column - width + static_cast<int>(node.columns.size());
  });
  return detached;
}

std::optional<Detached> Detach(PlanNode node) {
  if (const int reach = Reach(node); reach != 1) {
    return reach == 0 ? std::optional(Detached{std::move(node)}) : std::nullopt;
  }
  if (auto* filter = std::get_if<Filter>(&node.step)) {
    std::optional<Detached> detached = Detach(std::move(node.inputs[0]));
    if (!detached) return std::nullopt;
    std::vector<Expression> own;
    for (Expression& conjunct : Conjuncts(std::move(filter->condition))) {
      if (Reach(conjunct) > 0 && HasSubquery(conjunct)) return std::nullopt;
      (Reach(conjunct) > 0 ? detached->conditions : own).push_back(std::move(conjunct));
    }
    detached->plan = FilterRows(std::move(detached->plan), std::move(own));
    return detached;
  }
  if (std::ranges::any_of(ExpressionsOf(node), [](const Expression& it) { return Reach(it) > 0; })) return std::nullopt;
  if (node.As<Project>()) return DetachProject(std::move(node));
  if (node.As<Join>()) return DetachJoin(std::move(node));
  if (node.As<Limit>()) return DetachLimit(std::move(node));
  if (node.As<Sort>()) return Detach(std::move(node.inputs[0]));
  const auto* aggregate = node.As<Aggregate>();
  return aggregate != nullptr && !aggregate->keys.empty() ? DetachAggregate(std::move(node)) : std::nullopt;
}

// From an expression within a subquery to one over a join that has the subquery on its right.
Expression OverJoin(Expression expression, int left_width) {
  MoveReferences(expression, [&](Reference it) {
    return it.distance == 0 ? Reference{0, left_width + it.column} : Reference{it.distance - 1, it.column};
  });
  return expression;
}

// `conjuncts` are over the join already.
void JoinWith(PlanNode& input, Detached right, Join::Kind kind, std::vector<Expression> conjuncts = {}) {
  const int width = static_cast<int>(input.columns.size());
  for (Expression& condition : right.conditions) conjuncts.push_back(OverJoin(std::move(condition), width));
  Join join{kind};
  if (!conjuncts.empty()) join.condition = Conjunction(std::move(conjuncts));
  input = JoinRows(std::move(input), std::move(right.plan), std::move(join));
}

class Decorrelator {
 public:
  explicit Decorrelator(ExpressionMaker& make) : make_(make) {}

  void Rewrite(PlanNode& node) {
    for (PlanNode& input : node.inputs) Rewrite(input);
    const auto expressions = ExpressionsOf(node);
    if (std::ranges::none_of(expressions, HasSubquery)) return;
    for (Expression& expression : expressions) RewriteWithin(expression);
    if (node.As<Filter>()) return RewriteFilter(node);
    if (!node.As<Project>()) return;
    for (Expression& expression : expressions) JoinValues(node.inputs[0], expression);
  }

 private:
  void RewriteWithin(Expression& expression) {
    for (Expression& operand : expression.operands) RewriteWithin(operand);
    if (!expression.query) return;
    PlanNode query = *expression.query;
    Rewrite(query);
    expression.query = std::make_shared<const PlanNode>(std::move(query));
  }

  void RewriteFilter(PlanNode& node) {
    std::vector<Expression> plain, nested, left;
    for (Expression& conjunct : Conjuncts(std::move(ExpressionsOf(node)[0]))) {
      (HasSubquery(conjunct) ? nested : plain).push_back(std::move(conjunct));
    }
    PlanNode input = FilterRows(std::move(node.inputs[0]), std::move(plain));
    for (Expression& conjunct : nested) {
      JoinValues(input, conjunct);
      if (!JoinTest(input, conjunct)) left.push_back(std::move(conjunct));
    }
    node = PickColumns(FilterRows(std::move(input), std::move(left)), FirstIndices(node.columns.size()));
  }

  // Joins `input` with the subqueries in `expression` that give one value.
  void JoinValues(PlanNode& input, Expression& expression) {
    for (Expression& operand : expression.operands) JoinValues(input, operand);
    if (expression.kind != Kind::kSubquery) return;
    const PlanNode& query = *expression.query;
    const int width = static_cast<int>(input.columns.size());
    const auto* aggregate = query.As<Project>() ? query.inputs[0].As<Aggregate>() : nullptr;
    const bool summarises = aggregate != nullptr && aggregate->keys.empty() && !HasSubquery(ExpressionsOf(query)[0]);
    if (!summarises && !HasAtMostOneRow(query)) return;
    std::optional<Detached> detached = summarises ? DetachAggregate(query.inputs[0]) : Detach(query);
    if (!detached) return;
    Expression value = OverJoin(summarises ? ExpressionsOf(query)[0] : ColumnOf(query, 0), width);
    JoinWith(input, *std::move(detached), Join::Kind::kLeft);
    if (summarises) CountNoRowsAsZero(value, *aggregate, width);
    value.type.nullable = expression.type.nullable;
    expression = std::move(value);
  }

  void CountNoRowsAsZero(Expression& value, const Aggregate& aggregate, int first_call) {
    for (Expression& operand : value.operands) CountNoRowsAsZero(operand, aggregate, first_call);
    if (value.kind != Kind::kColumn || value.column < first_call) return;
    value.type.nullable = true;
    if (aggregate.calls[value.column - first_call].function != AggregateCall::Function::kCount) return;
    value = make_.Call("COALESCE", {value, IntegerConstant(0, TypeKind::kBigInt)});
  }

  // Whether `conjunct` was an IN or EXISTS, or the negation of one, and is now a join.
  bool JoinTest(PlanNode& input, const Expression& conjunct) {
    const bool negated = conjunct.kind == Kind::kNot;
    const Expression& test = negated ? conjunct.operands[0] : conjunct;
    if (test.kind != Kind::kExists && test.kind != Kind::kInSubquery) return false;
    if (std::ranges::any_of(test.operands, HasSubquery)) return false;
    std::optional<Detached> right = Detach(test.kind == Kind::kExists ? RowsThatDecide(*test.query) : *test.query);
    if (!right) return false;
    if (negated && test.kind == Kind::kInSubquery) return JoinNotIn(input, test.operands, *std::move(right));
    std::vector<Expression> equalities = Equalities(input, test.operands, right->plan);
    JoinWith(input, *std::move(right), negated ? Join::Kind::kAnti : Join::Kind::kSemi, std::move(equalities));
    return true;
  }

  // Without the steps that cannot change whether there is a row.
  static PlanNode RowsThatDecide(const PlanNode& query) {
    const auto* limit = query.As<Limit>();
    const bool idle =
        query.As<Project>() || query.As<Sort>() || (limit != nullptr && limit->rows > 0 && limit->offset == 0);
    return idle ? RowsThatDecide(query.inputs[0]) : query;
  }

  static Expression RightColumn(const PlanNode& left, const PlanNode& right, int column) {
    return ColumnAt(static_cast<int>(left.columns.size()) + column, Nullable(right.columns[column].type));
  }

  std::vector<Expression> Equalities(const PlanNode& left, std::span<const Expression> values, const PlanNode& right) {
    std::vector<Expression> equalities;
    equalities.reserve(values.size());
    for (int i = 0; i < std::ssize(values); ++i) {
      equalities.push_back(make_.Call("=", {values[i], RightColumn(left, right, i)}));
    }
    return equalities;
  }

  // A row goes if it equals one of the subquery's, or if a NULL makes that unknown. Those are two joins, because one
  // with both conditions would have no key.
  bool JoinNotIn(PlanNode& input, std::span<const Expression> values, Detached right) {
    constexpr int64_t kMaxCopiedSize = 10'000;  // or one NOT IN within another would double the plan at each level
    if (values.size() > 1 || !IsDeterministic(values[0]) || Size(right.plan) > kMaxCopiedSize) return false;
    Detached nulls = right;
    std::vector<Expression> equalities = Equalities(input, values, right.plan);
    JoinWith(input, std::move(right), Join::Kind::kAnti, std::move(equalities));

    std::vector<Expression> columns = ColumnsOf(nulls.plan);
    columns[0].type.nullable = true;
    columns[0] = make_.Call("IS NULL", {columns[0]});
    nulls.plan = DistinctRows(ProjectRows(std::move(nulls.plan), std::move(columns)));
    Expression unknown = make_.Call("OR", {make_.Call("IS NULL", {values[0]}), RightColumn(input, nulls.plan, 0)});
    JoinWith(input, std::move(nulls), Join::Kind::kAnti, {std::move(unknown)});
    return true;
  }

  ExpressionMaker& make_;
};

}  // namespace

void Decorrelate(PlanNode& plan, ExpressionMaker& make) { Decorrelator(make).Rewrite(plan); }

bool DetachLateral(PlanNode& right, int left_width, std::vector<Expression>& conjuncts) {
  std::optional<Detached> detached = Detach(std::move(right));
  if (!detached) return false;
  right = std::move(detached->plan);
  for (Expression& condition : detached->conditions) conjuncts.push_back(OverJoin(std::move(condition), left_width));
  return true;
}

}  // namespace aglet::sql
