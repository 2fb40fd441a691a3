// Subqueries within expressions. The optimiser turns those that it can into joins.
#include <fmt/format.h>

#include <utility>

#include "sql/literal.h"
#include "sql/plan_walk.h"
#include "sql/query/clauses.h"
#include "sql/query/row_names.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

Expression Subquery(Kind kind, SqlType type, PlanNode query, std::vector<Expression> operands = {}) {
  return {.kind = kind,
          .type = std::move(type),
          .operands = std::move(operands),
          .query = std::make_shared<const PlanNode>(std::move(query))};
}

// Gives each operand and its column of `query` one type.
Status Unify(std::vector<Expression>& operands, PlanNode& query, ExpressionMaker& make) {
  std::vector<Expression> columns = ColumnsOf(query);
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::optional<SqlType> common = CommonType(operands[i].type, columns[i].type);
    if (!common) {
      return Status::Invalid(operands[i].type.ToString(), " cannot be compared with the subquery's ",
                             columns[i].type.ToString(), "; CAST one of them");
    }
    operands[i] = make.Cast(std::move(operands[i]), *common);
    columns[i] = make.Cast(std::move(columns[i]), *common);
  }
  query = ProjectRows(std::move(query), std::move(columns));
  return make.status();
}

std::string_view Negation(std::string_view comparison) {
  static constexpr std::string_view kOpposites[] = {"<", ">=", ">", "<=", "=", "<>"};
  return kOpposites[(std::ranges::find(kOpposites, comparison) - kOpposites) ^ 1];
}

// `subject comparison ANY (query)`, for an inequality: it holds for some value if it does for the least or the
// greatest.
Expression CompareWithExtremes(Expression subject, std::string_view comparison, PlanNode query, ExpressionMaker& make) {
  using enum AggregateCall::Function;
  const SqlType type = Nullable(query.columns[0].type);
  PlanNode summary = AggregateRows(std::move(query), {.calls = {{kCount, std::nullopt, false, kCountType},
                                                                {kCount, 0, false, kCountType},
                                                                {kMin, 0, false, type},
                                                                {kMax, 0, false, type}}});
  const Expression rows = ColumnOf(summary, 0), values = ColumnOf(summary, 1);
  MoveReferences(subject, [](Reference it) { return Reference{it.distance + 1, it.column}; });
  const auto compare = [&](int extreme) { return make.Call(comparison, {subject, ColumnOf(summary, extreme)}); };
  const Expression holds =
      comparison == "<>" ? make.Call("OR", {compare(2), compare(3)}) : compare(comparison[0] == '>' ? 2 : 3);
  const Expression unknown = make.Call("AND", {make.Call(">", {rows, values}), Constant(kBooleanType, {})});
  Expression result = make.Call("AND", {make.Call(">", {rows, IntegerConstant(0)}), make.Call("OR", {holds, unknown})});
  return Subquery(Kind::kSubquery, kBooleanType, ProjectRows(std::move(summary), {std::move(result)}));
}

// `test` is "IN", or a comparison and its quantifier.
Result<Expression> Quantify(std::string_view test, std::vector<Expression> operands, PlanNode query,
                            ExpressionMaker& make) {
  ARROW_RETURN_NOT_OK(Unify(operands, query, make));
  bool nullable = false;
  for (size_t i = 0; i < operands.size(); ++i) nullable |= operands[i].type.nullable || query.columns[i].type.nullable;
  const bool all = test.ends_with("ALL");
  std::string_view comparison = test == "IN" ? "=" : test.substr(0, test.find(' '));
  if (all) comparison = Negation(comparison);
  if (comparison != "=" && (operands.size() > 1 || IsNested(operands[0].type))) {
    return Status::NotImplemented(test, " over rows is not supported");
  }
  Expression any = comparison == "=" ? Subquery(Kind::kInSubquery, kBooleanType, std::move(query), std::move(operands))
                                     : CompareWithExtremes(std::move(operands[0]), comparison, std::move(query), make);
  any.type.nullable = nullable;
  if (all) any = make.Call("NOT", {std::move(any)});
  ARROW_RETURN_NOT_OK(make.status());
  return any;
}

Result<Expression> BindTest(RowNames& names, const ast::Expression& syntax) {
  const Script& script = names.context().script();
  --names.context().allowance.subqueries;
  ARROW_ASSIGN_OR_RAISE(QueryContext inside, names.context().Deeper(syntax.span, syntax.query->depth));
  inside.outer = &names;
  ARROW_ASSIGN_OR_RAISE(Relation query, BindRelation(inside, *syntax.query));
  if (syntax.text == "EXISTS") return Subquery(Kind::kExists, Nullable(kBooleanType, false), std::move(query.plan));

  const size_t width = std::max<size_t>(syntax.operands.size(), 1);
  if (query.fields.size() != width) {
    return script.Invalid(syntax.query->span, fmt::format("this subquery must give {} column{}, but gives {}", width,
                                                          width == 1 ? "" : "s", query.fields.size()));
  }
  if (syntax.text.empty())
    return Subquery(Kind::kSubquery, Nullable(query.fields[0].column.type), std::move(query.plan));
  std::vector<Expression> operands;
  for (const ast::Expression& operand : syntax.operands) {
    ARROW_ASSIGN_OR_RAISE(operands.emplace_back(), names.Bind(operand));
  }
  ExpressionMaker make(inside.bind.settings);
  Result<Expression> test = Quantify(syntax.text, std::move(operands), std::move(query.plan), make);
  ARROW_RETURN_NOT_OK(script.Locate(syntax.span, test.status()));
  return test;
}

}  // namespace

Result<Expression> BindSubquery(RowNames& names, const ast::Expression& syntax) {
  ARROW_ASSIGN_OR_RAISE(Expression subquery, BindTest(names, syntax));
  // Formulas repeat their arguments, so subqueries within those could multiply.
  ARROW_RETURN_NOT_OK(names.context().Spend(Size(subquery), syntax.span));
  return subquery;
}

}  // namespace aglet::sql
