// VALUES, whose cells are computed once, when it is bound.
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <utility>

#include "sql/evaluate.h"
#include "sql/literal.h"
#include "sql/plan_walk.h"
#include "sql/query/clauses.h"
#include "sql/query/row_names.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

Result<std::vector<Column>> InferColumns(const QueryContext& context, const ast::Values& values) {
  const Script& script = context.script();
  std::vector<Column> columns;
  while (columns.size() < values.rows[0].operands.size()) {
    columns.push_back({UnnamedColumn(columns.size()), {.nullable = false}});
  }
  for (const ast::Expression& row : values.rows) {
    ARROW_RETURN_NOT_OK(CheckWidth(script, row.operands.size(), columns.size(), row.span));
    for (size_t i = 0; i < columns.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(const Expression cell, RowNames(context, {}, "VALUES").Bind(row.operands[i]));
      SqlType& type = columns[i].type;
      const auto common = CommonType(type, cell.type);
      if (!common) {
        return script.Invalid(row.operands[i].span, fmt::format("this is {}, but the values above it are {}",
                                                                cell.type.ToString(), type.ToString()));
      }
      type = Nullable(*common, type.nullable || cell.type.nullable);
    }
  }
  return columns;
}

}  // namespace

Result<Expression> BindConstant(const QueryContext& context, const ast::Expression& syntax, std::string_view clause) {
  ARROW_ASSIGN_OR_RAISE(Expression expression, RowNames(context, {}, clause).Bind(syntax));
  if (expression.kind == Expression::Kind::kConstant) return expression;
  if (HasSubquery(expression) || Reach(expression) > 0) {
    return context.script().Unsupported(syntax.span, fmt::format("a subquery or an outer column in {}", clause));
  }
  Result<Value> value = EvaluateOnce(expression, context.bind.settings.zone);
  ARROW_RETURN_NOT_OK(context.script().Locate(syntax.span, value.status()));
  return Constant(std::move(expression.type), *std::move(value));
}

Result<Relation> BindValues(const QueryContext& context, const ast::Values& values,
                            const std::vector<Column>* targets) {
  const Script& script = context.script();
  ARROW_ASSIGN_OR_RAISE(std::vector<Column> columns, targets ? *targets : InferColumns(context, values));
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders;
  for (const Column& column : columns) {
    ARROW_ASSIGN_OR_RAISE(builders.emplace_back(), arrow::MakeBuilder(column.type.ToArrow()));
  }
  ExpressionMaker make(context.bind.settings);
  for (const ast::Expression& row : values.rows) {
    ARROW_RETURN_NOT_OK(CheckWidth(script, row.operands.size(), columns.size(), row.span));
    for (size_t i = 0; i < columns.size(); ++i) {
      const Span span = row.operands[i].span;
      ARROW_ASSIGN_OR_RAISE(Expression cell, BindConstant(context, row.operands[i], "VALUES"));
      ARROW_ASSIGN_OR_RAISE(cell, targets ? Assign(context.bind, std::move(cell), columns[i], span)
                                          : make.Cast(std::move(cell), columns[i].type));
      ARROW_RETURN_NOT_OK(script.Locate(span, make.status()));
      ARROW_RETURN_NOT_OK(script.Locate(span, AppendValue(cell.value, columns[i].type, *builders[i])));
    }
  }
  arrow::ArrayVector arrays;
  for (const auto& builder : builders) {
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), builder->Finish());
  }
  auto rows = arrow::RecordBatch::Make(ToArrowSchema(columns), std::ssize(values.rows), std::move(arrays));
  Relation relation = RelationOf({Values{std::move(rows)}, std::move(columns)});
  for (size_t i = 0; i < relation.fields.size(); ++i) relation.fields[i].span = values.rows[0].operands[i].span;
  return relation;
}

}  // namespace aglet::sql
