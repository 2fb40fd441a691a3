#include "sql/modify_binder.h"

#include <algorithm>
#include <utility>

#include "sql/expression_binder.h"
#include "sql/table_binder.h"

namespace aglet::sql {
namespace {

using Kind = ast::Expression::Kind;

constexpr char kMatches[] = "$matches";

const ast::Expression* NewValue(const ast::Modify& modify, const std::string& column) {
  const auto found = std::ranges::find(modify.assignments, column, [](const auto& it) { return it.column.text; });
  return found == modify.assignments.end() ? nullptr : &found->value;
}

ast::Source SourceOf(const ast::Modify& modify) {
  return {.body = ast::TableReference{modify.table, modify.hints}, .alias = modify.alias, .span = modify.table.span};
}

ast::Insert InsertOf(const ast::Modify& modify, ast::Select select, bool overwrite) {
  return {.target = {modify.table, modify.hints},
          .overwrite = overwrite,
          .query = {.body = std::move(select), .span = modify.table.span}};
}

}  // namespace

Result<Plan> BindChangedRows(const BindContext& context, const ast::Modify& modify) {
  ARROW_ASSIGN_OR_RAISE(const BoundTable table, BindTable(context, modify.table, modify.hints));
  for (const auto& [column, value] : modify.assignments) {
    ARROW_RETURN_NOT_OK(ResolveColumn(context.script, column, table.definition.columns));
    if (NewValue(modify, column.text) != &value)
      return context.script.Invalid(column.span, "the column `" + column.text + "` is set twice");
  }
  ast::Select select{.from = SourceOf(modify), .where = modify.where};
  for (const Column& column : table.definition.columns) {
    const ast::Expression* value = NewValue(modify, column.name);
    select.items.push_back({value ? *value : ast::Expression{Kind::kName, modify.table.span, column.name}});
  }
  return BindInsert(context, InsertOf(modify, std::move(select), false));
}

// The condition is computed once for each row, in a subquery, since it may be one like RAND() < 0.5.
Result<Plan> BindRewrite(const BindContext& context, const ast::Modify& modify) {
  ARROW_ASSIGN_OR_RAISE(const BoundTable table, BindTable(context, modify.table, modify.hints));
  const Span span = modify.table.span;
  const ast::Expression matches{Kind::kName, span, kMatches};
  ast::Select marked{.from = SourceOf(modify)};
  marked.items.push_back({{Kind::kStar, span, "*"}});
  marked.items.push_back({modify.where.value_or(ast::Expression{Kind::kBoolean, span, "TRUE"}), {{kMatches, span}}});

  ast::Select select;
  select.from = {
      .body = ast::Subquery{std::make_shared<ast::Query>(ast::Query{.body = std::move(marked), .span = span})},
      .alias = modify.alias.value_or(ast::Name{modify.table.parts.back(), span}),
      .span = span};
  if (modify.assignments.empty())
    select.where = {Kind::kOperator, span, "NOT", {{Kind::kOperator, span, "IS TRUE", {matches}}}};
  for (const Column& column : table.definition.columns) {
    ast::Expression item{Kind::kName, span, column.name};
    if (const ast::Expression* value = NewValue(modify, column.name)) {
      auto type = std::make_shared<SqlType>(column.type);
      type->nullable = true;
      item = {
          Kind::kOperator, value->span, "CASE", {matches, {Kind::kCast, value->span, "CAST", {*value}, type}, item}};
    }
    select.items.push_back({std::move(item)});
  }
  ast::Insert insert = InsertOf(modify, std::move(select), true);
  if (modify.assignments.empty() && !modify.where) insert.query.limit = 0;
  return BindInsert(context, insert);
}

}  // namespace aglet::sql
