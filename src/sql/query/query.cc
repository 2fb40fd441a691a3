// A whole query: WITH, set operations and LIMIT.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/query/clauses.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using SetKind = ast::SetOperation::Kind;

constexpr int kMaxPlanHeight = 1'000;

// The time that DuckDB takes to plan a query multiplies with each grouping on top of another.
constexpr int kMaxStackedGroupings = 20;

// The most steps, or the most groupings, on any way down.
int Height(const PlanNode& node, bool only_groupings) {
  int below = 0;
  for (const PlanNode& input : node.inputs) below = std::max(below, Height(input, only_groupings));
  return below + (!only_groupings || node.As<Aggregate>() ? 1 : 0);
}

// The names of the first operand, with types that hold the values of all.
Result<std::vector<Field>> CommonFields(const Script& script, const ast::SetOperation& operation,
                                        std::span<const Relation> operands) {
  std::vector<Field> fields = operands[0].fields;
  for (size_t operand = 1; operand < operands.size(); ++operand) {
    const std::vector<Field>& others = operands[operand].fields;
    ARROW_RETURN_NOT_OK(CheckWidth(script, others.size(), fields.size(), operation.operands[operand].span));
    for (size_t i = 0; i < fields.size(); ++i) {
      SqlType& type = fields[i].column.type;
      const SqlType& other = others[i].column.type;
      const std::optional<SqlType> common = CommonType(type, other);
      if (!common) {
        return script.Invalid(others[i].span, fmt::format("this is {}, but the column `{}` before it is {}",
                                                          other.ToString(), fields[i].column.name, type.ToString()));
      }
      type = Nullable(*common, type.nullable || other.nullable);
      if (fields[i].time != others[i].time || operation.kind != SetKind::kUnion || !operation.all)
        fields[i].time.reset();
    }
  }
  return fields;
}

// INTERSECT and EXCEPT without ALL.
PlanNode KeepByPresence(std::vector<PlanNode> inputs, Join::Kind kind) {
  Join join{kind};
  for (const int column : FirstIndices(inputs[0].columns.size())) join.keys.push_back({column, column, true});
  return JoinRows(DistinctRows(std::move(inputs[0])), std::move(inputs[1]), std::move(join));
}

Result<Relation> BindSetOperation(const QueryContext& context, const ast::SetOperation& operation) {
  std::vector<Relation> operands;
  for (const ast::Query& query : operation.operands) {
    ARROW_ASSIGN_OR_RAISE(operands.emplace_back(), BindRelation(context, query));
  }
  Relation result;
  ARROW_ASSIGN_OR_RAISE(result.fields, CommonFields(context.script(), operation, operands));
  for (const Field& field : result.fields) result.plan.columns.push_back(field.column);
  for (Relation& operand : operands) {
    std::vector<Expression> values = ColumnsOf(operand.plan);
    ExpressionMaker make(context.bind.settings);
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = make.Cast(std::move(values[i]), result.fields[i].column.type);
      ARROW_RETURN_NOT_OK(context.script().Locate(operand.fields[i].span, make.status()));
    }
    result.plan.inputs.push_back(ProjectRows(std::move(operand.plan), std::move(values)));
    result.plan.inputs.back().columns = result.plan.columns;
  }
  using enum SetOperation::Kind;
  const bool intersects = operation.kind == SetKind::kIntersect;
  if (operation.kind == SetKind::kUnion) {
    result.plan.step = SetOperation{kUnionAll};
    if (!operation.all) result.plan = DistinctRows(std::move(result.plan));
  } else if (operation.all) {
    result.plan.step = SetOperation{intersects ? kIntersectAll : kExceptAll};
  } else {
    result.plan = KeepByPresence(std::move(result.plan.inputs), intersects ? Join::Kind::kSemi : Join::Kind::kAnti);
  }
  return result;
}

Result<Relation> BindUnordered(const QueryContext& context, const ast::Query& query,
                               const std::vector<Column>* targets) {
  if (const auto* values = std::get_if<ast::Values>(&query.body)) return BindValues(context, *values, targets);
  if (const auto* inner = std::get_if<ast::Subquery>(&query.body)) return BindRelation(context, *inner->query, targets);
  return BindSetOperation(context, std::get<ast::SetOperation>(query.body));
}

Result<Relation> BindOrdered(const QueryContext& context, const ast::Query& query, const std::vector<Column>* targets) {
  if (const auto* select = std::get_if<ast::Select>(&query.body)) return BindSelect(context, *select, query.order);
  ARROW_ASSIGN_OR_RAISE(Relation relation, BindUnordered(context, query, query.order.empty() ? targets : nullptr));
  return OrderRows(context, std::move(relation), query.order);
}

}  // namespace

Result<Relation> BindRelation(const QueryContext& context, const ast::Query& query,
                              const std::vector<Column>* targets) {
  ARROW_ASSIGN_OR_RAISE(QueryContext inside, context.Deeper(query.span));
  const WithScope scope{query.with, context.with, context.outer};
  if (!query.with.empty()) inside.with = &scope;
  ARROW_ASSIGN_OR_RAISE(Relation relation, BindOrdered(inside, query, targets));
  if (query.limit || query.offset > 0) {
    relation.plan = Above(std::move(relation.plan), Limit{query.limit.value_or(INT64_MAX), query.offset});
    for (Field& field : relation.fields) field.time.reset();
  }
  if (relation.plan.columns.size() > relation.fields.size()) {
    relation.plan = PickColumns(std::move(relation.plan), FirstIndices(relation.fields.size()));
  }
  ARROW_RETURN_NOT_OK(context.Spend(std::ssize(relation.fields), query.span));
  if (Height(relation.plan, /*only_groupings=*/true) > kMaxStackedGroupings) {
    return context.script().Invalid(
        query.span, fmt::format("this has more than {} groupings on top of each other", kMaxStackedGroupings));
  }
  if (Height(relation.plan, /*only_groupings=*/false) > kMaxPlanHeight) {
    return context.script().Invalid(query.span, fmt::format("this query is more than {} steps deep", kMaxPlanHeight));
  }
  return relation;
}

Status CheckWidth(const Script& script, size_t given, size_t expected, Span span) {
  if (given == expected) return Status::OK();
  return script.Invalid(span, fmt::format("expected {} value{}, one for each column, but found {}", expected,
                                          expected == 1 ? "" : "s", given));
}

}  // namespace aglet::sql
