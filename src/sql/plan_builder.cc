#include "sql/plan_builder.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "sql/literal.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

PlanNode WithColumns(PlanNode input, Step step, std::vector<Column> columns) {
  PlanNode node{std::move(step), std::move(columns)};
  node.inputs.push_back(std::move(input));
  return node;
}

}  // namespace

std::string UnnamedColumn(size_t index) { return fmt::format("EXPR${}", index); }

std::vector<int> FirstIndices(size_t count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Expression ColumnOf(const PlanNode& node, int index) { return ColumnAt(index, node.columns[index].type); }

std::vector<Expression> ColumnsOf(const PlanNode& node) {
  std::vector<Expression> columns;
  columns.reserve(node.columns.size());
  for (int i = 0; i < std::ssize(node.columns); ++i) columns.push_back(ColumnOf(node, i));
  return columns;
}

Expression Conjunction(std::vector<Expression> conjuncts) {
  if (conjuncts.size() == 1) return std::move(conjuncts[0]);
  return {.kind = Expression::Kind::kAnd, .type = kBooleanType, .operands = std::move(conjuncts)};
}

PlanNode OneRow() { return {Values{arrow::RecordBatch::Make(ToArrowSchema({}), 1, arrow::ArrayVector{})}}; }

PlanNode Above(PlanNode input, Step step, std::span<const Column> added) {
  std::vector<Column> columns = input.columns;
  columns.insert(columns.end(), added.begin(), added.end());
  return WithColumns(std::move(input), std::move(step), std::move(columns));
}

PlanNode FilterRows(PlanNode input, std::vector<Expression> conjuncts) {
  if (conjuncts.empty()) return input;
  return Above(std::move(input), Filter{Conjunction(std::move(conjuncts))});
}

PlanNode ProjectRows(PlanNode input, std::vector<Expression> expressions) {
  std::vector<Column> columns;
  columns.reserve(expressions.size());
  for (const Expression& expression : expressions) {
    const bool named = expression.kind == Expression::Kind::kColumn;
    columns.push_back({named ? input.columns[expression.column].name : UnnamedColumn(columns.size()), expression.type});
  }
  return WithColumns(std::move(input), Project{std::move(expressions)}, std::move(columns));
}

PlanNode PickColumns(PlanNode input, std::span<const int> columns) {
  std::vector<Expression> picked;
  picked.reserve(columns.size());
  for (const int column : columns) picked.push_back(ColumnOf(input, column));
  return ProjectRows(std::move(input), std::move(picked));
}

PlanNode AggregateRows(PlanNode input, Aggregate aggregate) {
  std::vector<Column> columns;
  columns.reserve(aggregate.keys.size() + aggregate.calls.size());
  for (const int key : aggregate.keys) columns.push_back(input.columns[key]);
  for (const AggregateCall& call : aggregate.calls) columns.push_back({UnnamedColumn(columns.size()), call.type});
  return WithColumns(std::move(input), std::move(aggregate), std::move(columns));
}

PlanNode DistinctRows(PlanNode input) {
  Aggregate aggregate{.keys = FirstIndices(input.columns.size())};
  return AggregateRows(std::move(input), std::move(aggregate));
}

PlanNode OverRows(PlanNode input, Over over) {
  std::vector<Column> added;
  added.reserve(over.calls.size());
  for (const Over::Call& call : over.calls) {
    added.push_back({UnnamedColumn(input.columns.size() + added.size()), call.aggregate.type});
  }
  return Above(std::move(input), std::move(over), added);
}

PlanNode JoinRows(PlanNode left, PlanNode right, Join join) {
  using enum Join::Kind;
  std::vector<Column> columns;
  const auto add = [&](const PlanNode& side, bool padded) {
    for (const auto& [name, type] : side.columns) columns.push_back({name, Nullable(type, type.nullable || padded)});
  };
  add(left, join.kind == kRight || join.kind == kFull);
  if (join.kind != kSemi && join.kind != kAnti) add(right, join.kind == kLeft || join.kind == kFull);
  PlanNode node = WithColumns(std::move(left), std::move(join), std::move(columns));
  node.inputs.push_back(std::move(right));
  return node;
}

int ExtraColumns::Add(Expression value) {
  if (value.kind == Expression::Kind::kColumn) return value.column;
  const auto same = [&](const Expression& other) { return SameExpression(other, value); };
  const auto found = IsDeterministic(value) ? std::ranges::find_if(values_, same) : values_.end();
  const int index = input_width_ + static_cast<int>(found - values_.begin());
  if (found == values_.end()) values_.push_back(std::move(value));
  return index;
}

PlanNode ExtraColumns::AppendTo(PlanNode input) && {
  if (values_.empty()) return input;
  std::vector<Expression> expressions = ColumnsOf(input);
  std::ranges::move(values_, std::back_inserter(expressions));
  return ProjectRows(std::move(input), std::move(expressions));
}

Expression ExpressionMaker::Call(std::string_view name, std::vector<Expression> operands) {
  return status_.ok() ? Take(MakeCall(name, std::move(operands), settings_)) : Expression{};
}

Expression ExpressionMaker::Cast(Expression value, const SqlType& type) {
  return status_.ok() ? Take(Convert(std::move(value), type, settings_)) : std::move(value);
}

Expression ExpressionMaker::NullUnless(Expression condition, Expression value) {
  Expression null = Constant(Nullable(value.type), {});
  return Call("CASE", {std::move(condition), std::move(value), std::move(null)});
}

Expression ExpressionMaker::Take(Result<Expression> made) {
  status_ = made.status();
  return std::move(made).ValueOr(Expression{});
}

}  // namespace aglet::sql
