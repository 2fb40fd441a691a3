// The statements that have a query.
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/expression_binder.h"
#include "sql/literal.h"
#include "sql/optimizer/optimizer.h"
#include "sql/query/clauses.h"
#include "sql/table_binder.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

// Enough for any text to be bound twice, as VALUES is, and for ordinary views many times over.
Allowance AllowanceFor(const BindContext& context) {
  return {.terms = 500'000 + 2 * std::ssize(context.script.text())};
}

Result<PlanNode> Finish(const BindContext& context, PlanNode plan, std::vector<Expression> values,
                        std::vector<Column> columns) {
  plan = ProjectRows(std::move(plan), std::move(values));
  plan.columns = std::move(columns);
  return Optimize(std::move(plan), context.settings);
}

// Where each column of an INSERT's table gets its value.
using Slots = std::vector<std::optional<Expression>>;

Result<int> ClaimSlot(const Script& script, const ast::Name& name, const TableDefinition& table, const Slots& slots) {
  for (const ColumnPlace& column : DeclaredColumns(table)) {
    if (column.name != name.text || column.kind == ColumnPlace::Kind::kStored) continue;
    return script.Invalid(name.span, "the column `" + name.text + "` is not stored, so it cannot be given a value");
  }
  ARROW_ASSIGN_OR_RAISE(const int index, ResolveColumn(script, name, table.columns));
  if (slots[index]) return script.Invalid(name.span, "the column `" + name.text + "` is given twice");
  return index;
}

Result<RecordBatchPtr> BindPartition(const QueryContext& context, const ast::Insert& insert,
                                     const TableDefinition& table, Slots& slots) {
  if (insert.partition.empty()) return nullptr;
  const Script& script = context.script();
  std::vector<Column> columns;
  arrow::ArrayVector arrays;
  for (const auto& [name, syntax] : insert.partition) {
    ARROW_ASSIGN_OR_RAISE(const int index, ClaimSlot(script, name, table, slots));
    if (std::ranges::count(table.partition_keys, name.text) == 0) {
      return script.Invalid(name.span, fmt::format("`{}` is not a partition column of `{}`", name.text, table.name));
    }
    const Column& column = columns.emplace_back(table.columns[index]);
    ARROW_ASSIGN_OR_RAISE(Expression value, BindConstant(context, syntax, "PARTITION"));
    // Flink keeps a partition's values as text, so '1' will do for a number and '2021-03-04' for a date.
    ExpressionMaker make(context.bind.settings);
    if (CanCast(value.type, column.type)) value = make.Cast(std::move(value), column.type);
    ARROW_RETURN_NOT_OK(script.Locate(syntax.span, make.status()));
    ARROW_ASSIGN_OR_RAISE(slots[index], Assign(context.bind, std::move(value), column, syntax.span));
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), ToArray({&slots[index]->value, 1}, column.type));
  }
  return arrow::RecordBatch::Make(ToArrowSchema(columns), 1, std::move(arrays));
}

// The columns that the query is to give, in its order.
Result<std::vector<int>> GivenColumns(const Script& script, const ast::Insert& insert, const TableDefinition& table,
                                      Slots& slots) {
  std::vector<int> given;
  for (const ast::Name& name : insert.columns) {
    ARROW_ASSIGN_OR_RAISE(given.emplace_back(), ClaimSlot(script, name, table, slots));
    slots[given.back()].emplace();
  }
  for (int index = 0; index < std::ssize(slots); ++index) {
    const Column& column = table.columns[index];
    if (slots[index]) continue;
    if (insert.columns.empty()) {
      given.push_back(index);
    } else if (!column.type.nullable) {
      return script.Invalid(insert.target.name.span,
                            "the column `" + column.name + "` is NOT NULL, but is given no value");
    }
    slots[index] = Constant(column.type, {});
  }
  return given;
}

// Flink's Hudi catalogs forget the length of a text column, so what is written there is neither cut nor padded.
void LiftTextLengths(const Catalogs& catalogs, BoundTable& bound) {
  if (bound.place.catalog == nullptr || catalogs.by_name.at(bound.place.catalog_name).in_memory) return;
  for (Column& column : bound.definition.columns) {
    if (!IsText(column.type)) continue;
    column.type.kind = TypeKind::kVarchar;
    column.type.precision = SqlType::kUnlimited;
  }
}

}  // namespace

Result<Expression> Assign(const BindContext& context, Expression value, const Column& column, Span span) {
  if (!CanAssign(value.type, column.type)) {
    const std::string type = column.type.ToString();
    return context.script.Invalid(
        span, fmt::format("the column `{}` is {}, but is given {}{}", column.name, type, value.type.ToString(),
                          CanCast(value.type, column.type) ? "; use CAST(... AS " + type + ")" : ""));
  }
  ExpressionMaker make(context.settings);
  value = make.Cast(std::move(value), column.type);
  ARROW_RETURN_NOT_OK(context.script.Locate(span, make.status()));
  return value;
}

Result<std::vector<TableColumn>> BindTableColumns(const BindContext& context, const TableDefinition& table) {
  Allowance allowance = AllowanceFor(context);
  ARROW_ASSIGN_OR_RAISE(const Relation relation, ScanTable({context, allowance}, table));
  std::vector<TableColumn> columns;
  columns.reserve(relation.fields.size());
  for (const Field& field : relation.fields) {
    columns.push_back({field.column, field.time ? std::optional(field.time->kind) : std::nullopt});
  }
  return columns;
}

Result<Plan> BindQuery(const BindContext& context, const ast::Query& query) {
  Allowance allowance = AllowanceFor(context);
  ARROW_ASSIGN_OR_RAISE(Relation relation, BindRelation({context, allowance}, query));
  std::vector<Column> columns;
  columns.reserve(relation.fields.size());
  for (const Field& field : relation.fields) columns.push_back(field.column);
  std::vector<Expression> values = ColumnsOf(relation.plan);
  ARROW_ASSIGN_OR_RAISE(PlanNode plan,
                        Finish(context, std::move(relation.plan), std::move(values), std::move(columns)));
  return Plan{std::move(plan)};
}

Result<Plan> BindInsert(const BindContext& context, const ast::Insert& insert) {
  Allowance allowance = AllowanceFor(context);
  const QueryContext query_context{context, allowance};
  ARROW_ASSIGN_OR_RAISE(BoundTable bound, BindTable(context, insert.target));
  if (bound.view) {
    return context.script.Invalid(insert.target.name.span,
                                  "`" + bound.place.table + "` is a view, and cannot be written");
  }
  LiftTextLengths(context.catalogs, bound);
  InsertTarget target{std::move(bound.definition), insert.overwrite};
  const TableDefinition& table = target.table;
  Slots slots(table.columns.size());
  ARROW_ASSIGN_OR_RAISE(target.static_partition, BindPartition(query_context, insert, table, slots));
  ARROW_ASSIGN_OR_RAISE(const std::vector<int> given, GivenColumns(context.script, insert, table, slots));

  std::vector<Column> columns;
  columns.reserve(given.size());
  for (const int index : given) columns.push_back(table.columns[index]);
  ARROW_ASSIGN_OR_RAISE(Relation query, BindRelation(query_context, insert.query, &columns));
  ARROW_RETURN_NOT_OK(CheckWidth(context.script, query.fields.size(), columns.size(), insert.query.span));
  const auto* items = query.plan.As<Project>();
  for (int i = 0; i < std::ssize(given); ++i) {
    // A constant is converted now, so that one that does not fit is an error.
    const bool constant = items != nullptr && items->expressions[i].kind == Expression::Kind::kConstant;
    ARROW_ASSIGN_OR_RAISE(slots[given[i]], Assign(context, constant ? items->expressions[i] : ColumnOf(query.plan, i),
                                                  columns[i], query.fields[i].span));
  }
  std::vector<Expression> values;
  for (std::optional<Expression>& slot : slots) values.push_back(*std::move(slot));
  ARROW_ASSIGN_OR_RAISE(PlanNode plan, Finish(context, std::move(query.plan), std::move(values), table.columns));
  return Plan{std::move(plan), std::move(target)};
}

}  // namespace aglet::sql
