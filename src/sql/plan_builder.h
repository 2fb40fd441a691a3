// Plans and their expressions, put together from parts.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/expression_builder.h"
#include "sql/literal.h"
#include "sql/plan.h"

namespace aglet::sql {

using Step = decltype(PlanNode::step);

inline const SqlType kBooleanType{TypeKind::kBoolean};
inline const SqlType kCountType{.kind = TypeKind::kBigInt, .nullable = false};

// Flink's name for a column that has none.
std::string UnnamedColumn(size_t index);
// 0, 1, ... count - 1
std::vector<int> FirstIndices(size_t count);
Expression ColumnOf(const PlanNode& node, int index);
std::vector<Expression> ColumnsOf(const PlanNode& node);
// The one of them, or their AND. There is at least one.
Expression Conjunction(std::vector<Expression> conjuncts);

// One row without columns.
PlanNode OneRow();
// A step that gives the columns of its input, and then `added`.
PlanNode Above(PlanNode input, Step step, std::span<const Column> added = {});
PlanNode FilterRows(PlanNode input, std::vector<Expression> conjuncts);
PlanNode ProjectRows(PlanNode input, std::vector<Expression> expressions);
PlanNode PickColumns(PlanNode input, std::span<const int> columns);
PlanNode AggregateRows(PlanNode input, Aggregate aggregate);
PlanNode DistinctRows(PlanNode input);
PlanNode OverRows(PlanNode input, Over over);
PlanNode JoinRows(PlanNode left, PlanNode right, Join join);

// Values that a step needs as columns of its input.
class ExtraColumns {
 public:
  explicit ExtraColumns(size_t input_width) : input_width_(static_cast<int>(input_width)) {}

  // Where the value will be. A column stays where it is, and equal values share one.
  int Add(Expression value);
  int width() const { return input_width_ + static_cast<int>(values_.size()); }
  // The input with the values after its own columns.
  PlanNode AppendTo(PlanNode input) &&;

 private:
  int input_width_;
  std::vector<Expression> values_;
};

// For writing formulas. The first error sticks, and what is made after it is to be thrown away.
class ExpressionMaker {
 public:
  explicit ExpressionMaker(const ExpressionSettings& settings) : settings_(settings) {}

  Expression Call(std::string_view name, std::vector<Expression> operands);
  // Leaves alone whether the value can be NULL.
  Expression Cast(Expression value, const SqlType& type);
  Expression NullUnless(Expression condition, Expression value);

  const Status& status() const { return status_; }

 private:
  Expression Take(Result<Expression> made);

  const ExpressionSettings& settings_;
  Status status_;
};

}  // namespace aglet::sql
