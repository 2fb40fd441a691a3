#include <algorithm>
#include <utility>

#include "sql/optimizer/passes.h"
#include "sql/plan_analysis.h"
#include "sql/plan_walk.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;
using Conditions = std::vector<Expression>;

// Makes `node` give only the rows that meet `conditions`, which are all movable.
Status Push(PlanNode& node, Conditions conditions);

bool IsMovable(const Expression& condition) {
  return IsDeterministic(condition) && !HasSubquery(condition) && Reach(condition) == 0;
}

// Takes the conditions that `wanted` holds for out of `conditions`.
Conditions Extract(Conditions& conditions, const std::function<bool(const Expression&)>& wanted) {
  Conditions taken, left;
  for (Expression& condition : conditions) (wanted(condition) ? taken : left).push_back(std::move(condition));
  conditions = std::move(left);
  return taken;
}

Conditions ExtractOver(Conditions& conditions, const std::function<bool(int)>& columns) {
  return Extract(conditions, [&](const Expression& it) { return IsMovable(it) && ReadsOnly(it, columns); });
}

Conditions Moved(Conditions conditions, const std::function<int(int)>& move) {
  for (Expression& condition : conditions) MoveColumns(condition, move);
  return conditions;
}

// Earlier conditions guard later ones, such as a division.
Conditions Concatenate(Conditions first, Conditions second) {
  std::ranges::move(second, std::back_inserter(first));
  return first;
}

void Stop(PlanNode& node, Conditions conditions) {
  if (!conditions.empty()) node = FilterRows(std::move(node), std::move(conditions));
}

Status PushIntoFilter(PlanNode& node, Conditions conditions) {
  Conditions own = Conjuncts(std::move(ExpressionsOf(node)[0]));
  conditions = Concatenate(Extract(own, IsMovable), std::move(conditions));
  node = PlanNode(std::move(node.inputs[0]));
  ARROW_RETURN_NOT_OK(Push(node, std::move(conditions)));
  Stop(node, std::move(own));
  return Status::OK();
}

// What a condition needs of the computed values is computed before it, and the rest after it: once, and only for the
// rows that stay.
Status PushIntoProject(PlanNode& node, Conditions conditions) {
  const std::span<Expression> values = ExpressionsOf(node);
  PlanNode& input = node.inputs[0];
  Conditions below = ExtractOver(conditions, [&](int column) { return values[column].kind == Kind::kColumn; });
  ARROW_RETURN_NOT_OK(Push(input, Moved(std::move(below), [&](int column) { return values[column].column; })));
  ExtraColumns extra(input.columns.size());
  std::vector<std::pair<int, std::string>> names;
  conditions = Moved(std::move(conditions), [&](int column) {
    Expression& value = values[column];
    if (value.kind != Kind::kColumn) {
      value = ColumnAt(extra.Add(value), value.type);
      names.emplace_back(value.column, node.columns[column].name);
    }
    return value.column;
  });
  input = std::move(extra).AppendTo(std::move(input));
  for (auto& [column, name] : names) input.columns[column].name = std::move(name);
  Stop(input, std::move(conditions));
  return Status::OK();
}

// Whether `condition` is certain not to hold when all the `columns` are NULL.
bool RejectsNulls(const Expression& condition, const std::function<bool(int)>& columns) {
  const bool strict =
      condition.kind == Kind::kIsNotNull || (condition.kind >= Kind::kEqual && condition.kind <= Kind::kIn);
  return strict && std::ranges::any_of(condition.operands, [&](const Expression& operand) {
           const Expression& value = operand.kind == Kind::kCast ? operand.operands[0] : operand;
           return value.kind == Kind::kColumn && columns(value.column);
         });
}

// Gives the join `conditions`, as keys where they can be. A key that is no column is computed below it.
void SetJoinCondition(PlanNode& node, Conditions conditions) {
  Join join = std::get<Join>(std::move(node.step));
  const int width = static_cast<int>(node.inputs[0].columns.size());
  ExtraColumns left(width), right(node.inputs[1].columns.size());
  const auto side = [&](const Expression& value) {
    return static_cast<int>(ReadsOnly(value, [&](int column) { return column >= width; })) -
           static_cast<int>(ReadsOnly(value, [&](int column) { return column < width; }));
  };
  std::erase_if(conditions, [&](const Expression& condition) {
    if (condition.kind != Kind::kEqual || !IsMovable(condition) || join.versioned) return false;
    const std::vector<Expression>& values = condition.operands;
    if (side(values[0]) * side(values[1]) != -1) return false;
    const int first = side(values[0]) < 0 ? 0 : 1;
    Expression second = values[1 - first];
    MoveColumns(second, [&](int column) { return column - width; });
    join.keys.push_back({left.Add(values[first]), right.Add(std::move(second))});
    return true;
  });
  const int added = left.width() - width;
  const auto move = [&](int column) { return column < width ? column : column + added; };
  join.condition.reset();
  if (!conditions.empty()) join.condition = Conjunction(Moved(std::move(conditions), move));
  std::vector<int> kept = FirstIndices(node.columns.size());
  std::ranges::transform(kept, kept.begin(), move);
  node = PickColumns(JoinRows(std::move(left).AppendTo(std::move(node.inputs[0])),
                              std::move(right).AppendTo(std::move(node.inputs[1])), std::move(join)),
                     kept);
}

Status PushIntoJoin(PlanNode& node, Conditions conditions) {
  using enum Join::Kind;
  Join& join = std::get<Join>(node.step);
  const int width = static_cast<int>(node.inputs[0].columns.size());
  const auto on_left = [&](int column) { return column < width; };
  const auto on_right = [&](int column) { return column >= width; };
  const auto rejects = [&](const std::function<bool(int)>& side) {
    return std::ranges::any_of(conditions, [&](const Expression& it) { return RejectsNulls(it, side); });
  };
  // Whether rows of that side are given even without a partner.
  const bool keeps_left = (join.kind == kLeft || join.kind == kFull) && !rejects(on_right);
  const bool keeps_right = (join.kind == kRight || join.kind == kFull) && !rejects(on_left);
  if (join.kind != kSemi && join.kind != kAnti) {
    join.kind = keeps_left ? (keeps_right ? kFull : kLeft) : (keeps_right ? kRight : kInner);
  }

  Conditions own = join.condition ? Conjuncts(*std::move(join.condition)) : Conditions{};
  if (join.kind == kInner) own = Concatenate(std::move(own), std::exchange(conditions, {}));
  std::erase_if(own, [](const Expression& it) { return SameExpression(it, BooleanConstant(true)); });
  Conditions left, right;
  if (!keeps_left && join.kind != kAnti) left = ExtractOver(own, on_left);
  // A version that fails the condition still ends the one before it.
  if (!keeps_right && !join.versioned) right = ExtractOver(own, on_right);
  if (!keeps_right) left = Concatenate(std::move(left), ExtractOver(conditions, on_left));
  if (!keeps_left) right = Concatenate(std::move(right), ExtractOver(conditions, on_right));
  ARROW_RETURN_NOT_OK(Push(node.inputs[0], std::move(left)));
  ARROW_RETURN_NOT_OK(Push(node.inputs[1], Moved(std::move(right), [&](int column) { return column - width; })));
  // What reads the clock or has a subquery is left to a Filter.
  if (join.kind == kInner) conditions = Extract(own, std::not_fn(IsMovable));
  SetJoinCondition(node, std::move(own));
  Stop(node, std::move(conditions));
  return Status::OK();
}

// The greatest value of `column` that `condition` lets through, if it says so plainly.
std::optional<int64_t> UpperBound(const Expression& condition, int column) {
  const Kind kind = condition.kind;
  if (kind != Kind::kLess && kind != Kind::kLessOrEqual && kind != Kind::kEqual && kind != Kind::kIn)
    return std::nullopt;
  if (condition.operands[0].kind != Kind::kColumn || condition.operands[0].column != column) return std::nullopt;
  int64_t greatest = 0;
  for (const Expression& bound : std::span(condition.operands).subspan(1)) {
    if (bound.kind != Kind::kConstant || bound.value.is_null()) return std::nullopt;
    greatest = std::max(greatest, bound.value.integer());
  }
  if (kind == Kind::kLess) --greatest;
  return greatest > 0 ? std::optional(greatest) : std::nullopt;
}

void TryTopRows(PlanNode& node, Conditions& conditions) {
  const Over& over = *node.As<Over>();
  if (over.calls.size() != 1 || over.calls[0].function != Over::Call::Function::kRowNumber) return;
  const int number = static_cast<int>(node.columns.size()) - 1;
  int64_t rows = INT64_MAX;
  std::erase_if(conditions, [&](const Expression& condition) {
    const std::optional<int64_t> bound = UpperBound(condition, number);
    rows = std::min(rows, bound.value_or(INT64_MAX));
    return bound && *bound < INT64_MAX &&
           (*bound == 1 || condition.kind == Kind::kLess || condition.kind == Kind::kLessOrEqual);
  });
  if (rows == INT64_MAX) return;
  const bool windowed = over.window && std::ranges::count(over.partition, over.window->column) > 0;
  node.step = TopRows{over.partition, over.order, rows, /*numbered=*/true, windowed ? over.window : std::nullopt};
}

// Takes out the conditions that can be tested on the inputs of a step, as conditions on those.
Conditions ExtractPassing(const PlanNode& node, Conditions& conditions) {
  if (node.As<Sort>() || node.As<SetOperation>()) return std::exchange(conditions, {});
  if (node.As<Unnest>() || node.As<AssignWindows>()) {
    return ExtractOver(conditions, [&](int column) { return column < std::ssize(node.inputs[0].columns); });
  }
  if (const auto* aggregate = node.As<Aggregate>(); aggregate != nullptr && !aggregate->keys.empty()) {
    return Moved(ExtractOver(conditions, [&](int column) { return column < std::ssize(aggregate->keys); }),
                 [&](int column) { return aggregate->keys[column]; });
  }
  const auto* over = node.As<Over>();
  const auto* top = node.As<TopRows>();
  if (over == nullptr && top == nullptr) return {};
  const std::vector<int>& partition = over != nullptr ? over->partition : top->partition;
  return ExtractOver(conditions, [&](int column) { return std::ranges::count(partition, column) > 0; });
}

Status Push(PlanNode& node, Conditions conditions) {
  if (node.As<Filter>()) return PushIntoFilter(node, std::move(conditions));
  if (node.As<Project>()) return PushIntoProject(node, std::move(conditions));
  if (node.As<Join>()) return PushIntoJoin(node, std::move(conditions));
  if (node.As<Over>()) TryTopRows(node, conditions);
  if (auto* scan = std::get_if<Scan>(&node.step)) {
    scan->filters.clear();
    for (const Expression& condition : conditions) {
      if (!ReadsOnly(condition, [&](int column) { return scan->columns[column] < std::ssize(scan->table.columns); }))
        continue;
      ARROW_ASSIGN_OR_RAISE(std::optional<ColumnFilter> filter, ColumnFilterOf(condition, node.columns));
      if (filter) scan->filters.push_back(*std::move(filter));
    }
  }
  const Conditions passing = ExtractPassing(node, conditions);
  for (PlanNode& input : node.inputs) ARROW_RETURN_NOT_OK(Push(input, passing));
  Stop(node, std::move(conditions));
  return Status::OK();
}

}  // namespace

Status PushFilters(PlanNode& plan) { return Push(plan, {}); }

}  // namespace aglet::sql
