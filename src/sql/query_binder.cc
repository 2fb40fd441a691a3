#include <arrow/builder.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/binder.h"
#include "sql/evaluate.h"
#include "sql/expression_binder.h"
#include "sql/literal.h"
#include "sql/plan_analysis.h"
#include "sql/table_binder.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

PlanNode Above(PlanNode input, decltype(PlanNode::step) step, std::vector<Column> columns) {
  PlanNode node{std::move(step), std::move(columns)};
  node.inputs.push_back(std::move(input));
  return node;
}

std::string UnnamedColumn(size_t index) { return fmt::format("EXPR${}", index); }

constexpr std::string_view kAggregateNames[] = {"COUNT", "", "MIN", "MAX"};
using Kind = Expression::Kind;
using Syntax = ast::Expression::Kind;

struct Scope {
  std::vector<std::string> name;
  std::vector<Column> columns;
  std::vector<int> used;
};

class ExpressionBinder : public Names {
 public:
  ExpressionBinder(const Script& script, absl::TimeZone zone, Scope scope = {})
      : script_(script), settings_{zone}, scope_(std::move(scope)) {}
  Result<Expression> Bind(const ast::Expression& syntax) { return BindExpression(script_, settings_, *this, syntax); }
  Result<Expression> BindCondition(const ast::Expression& syntax) {
    return sql::BindCondition(script_, settings_, *this, syntax);
  }
  Result<Expression> Cast(Expression expression, const SqlType& type, Span span) const {
    auto cast = MakeCast(std::move(expression), type, settings_);
    if (!cast.ok()) return script_.Locate(span, cast.status());
    return cast;
  }
  Result<std::optional<Expression>> Resolve(const ast::Expression& syntax) override {
    if (syntax.kind == Syntax::kName) return BindName(syntax);
    if (syntax.kind == Syntax::kStar)
      return script_.Invalid(syntax.span, "* may only be an item of SELECT, or be in COUNT(*)");
    if (syntax.kind == Syntax::kSubquery) return script_.Unsupported(syntax.span, "a subquery");
    if (syntax.kind != Syntax::kFunction || std::ranges::count(kAggregateNames, syntax.text) == 0) return std::nullopt;
    if (syntax.distinct || syntax.filter) return script_.Unsupported(syntax.span, "DISTINCT");
    return BindFunction(syntax);
  }
  std::vector<std::string_view> FunctionNames() const override { return {"COUNT"}; }
  const Scope& scope() const { return scope_; }
  const std::vector<AggregateCall>& aggregates() const { return aggregates_; }
  const std::vector<Expression>& arguments() const { return arguments_; }
  std::optional<Span> ungrouped_column() const { return ungrouped_column_; }
  Result<Expression> BindItem(const ast::Expression& expression) {
    in_item_ = true;
    Result<Expression> item = Bind(expression);
    in_item_ = false;
    return item;
  }
  Result<std::vector<Expression>> BindStar(const ast::Expression& star) {
    if (scope_.columns.empty()) return script_.Invalid(star.span, "SELECT * needs a FROM clause");
    ARROW_RETURN_NOT_OK(CheckQualifiers(star));
    std::vector<Expression> columns;
    columns.reserve(scope_.columns.size());
    in_item_ = true;
    for (size_t i = 0; i < scope_.columns.size(); ++i) columns.push_back(UseColumn(static_cast<int>(i), star.span));
    in_item_ = false;
    return columns;
  }
  Status CheckQualifiers(const ast::Expression& name) const {
    const auto& qualifiers = name.operands;
    const auto [unmatched, unused] =
        std::mismatch(qualifiers.rbegin(), qualifiers.rend(), scope_.name.rbegin(), scope_.name.rend(),
                      [](const auto& part, const auto& text) { return part.text == text; });
    if (unmatched == qualifiers.rend()) return Status::OK();
    if (FindColumn(scope_.columns, qualifiers.back().text))
      return script_.Unsupported(name.span, "reading a field of a ROW");
    const std::vector<std::string_view> names(scope_.name.begin(), scope_.name.end());
    return script_.Invalid(unmatched->span, fmt::format("the query reads nothing named `{}`{}", unmatched->text,
                                                        Suggestion(unmatched->text, names)));
  }
  Expression UseColumn(int index, Span span) {
    if (in_item_ && !ungrouped_column_) ungrouped_column_ = span;
    const auto position = static_cast<int>(std::ranges::find(scope_.used, index) - scope_.used.begin());
    if (std::cmp_equal(position, scope_.used.size())) scope_.used.push_back(index);
    return {.kind = Kind::kColumn, .type = scope_.columns[index].type, .column = position};
  }
  Result<Expression> BindName(const ast::Expression& name) {
    ARROW_RETURN_NOT_OK(CheckQualifiers(name));
    ARROW_ASSIGN_OR_RAISE(const int index, ResolveColumn(script_, {name.text, name.span}, scope_.columns));
    return UseColumn(index, name.span);
  }
  Result<Expression> BindFunction(const ast::Expression& call) {
    const auto* name = std::ranges::find(kAggregateNames, call.text);
    if (name == std::end(kAggregateNames)) {
      // Names as short as MIN are within two letters of many real functions.
      const std::string hint = call.text.size() > 3 ? Suggestion(call.text, std::span(kAggregateNames, 1)) : "";
      return script_.Locate(call.span,
                            Status::NotImplemented("the function ", call.text, " is not supported yet", hint));
    }
    if (!in_item_)
      return script_.Invalid(call.span, call.text + " may only be in the select list, outside other aggregates");
    if (call.operands.size() != 1) return script_.Invalid(call.span, call.text + " takes one argument");

    AggregateCall aggregate{static_cast<AggregateCall::Function>(name - kAggregateNames)};
    const bool counts = aggregate.function == AggregateCall::Function::kCount;
    if (!counts || call.operands[0].kind != Syntax::kStar) {
      in_item_ = false;
      ARROW_ASSIGN_OR_RAISE(Expression argument, Bind(call.operands[0]));
      aggregate.argument = std::ssize(arguments_);
      arguments_.push_back(std::move(argument));
      in_item_ = true;
    }
    SqlType type = counts ? SqlType{TypeKind::kBigInt} : arguments_.back().type;
    if (IsNested(type) || type.kind == TypeKind::kNull) {
      return script_.Invalid(call.span, fmt::format("values of {} have no order for {}", type.ToString(), call.text));
    }
    type.nullable = !counts;
    aggregate.type = type;
    aggregates_.push_back(std::move(aggregate));
    return Expression{
        .kind = Kind::kColumn, .type = std::move(type), .column = static_cast<int>(aggregates_.size()) - 1};
  }

 private:
  const Script& script_;
  ExpressionSettings settings_;
  Scope scope_;
  bool in_item_ = false;
  std::vector<AggregateCall> aggregates_;
  std::vector<Expression> arguments_;
  std::optional<Span> ungrouped_column_;
};

// Binds a query on its own, or for an INSERT, whose columns its values are then converted to.
class QueryBinder {
 public:
  explicit QueryBinder(const BindContext& context, const std::vector<Column>* targets = nullptr)
      : context_(context), script_(context.script), constants_(script_, context.time_zone), targets_(targets) {}

  Result<PlanNode> Bind(const ast::Query& query) {
    const auto* select = std::get_if<ast::Select>(&query.body);
    ARROW_ASSIGN_OR_RAISE(PlanNode node,
                          select ? BindSelect(*select, query.span) : BindValues(std::get<ast::Values>(query.body)));
    // An aggregate has one row, however often it changes.
    if (!query.limit || (*query.limit > 0 && node.Find<Aggregate>())) return node;
    std::vector<Column> columns = node.columns;
    return Above(std::move(node), Limit{*query.limit}, std::move(columns));
  }

  Result<Expression> BindConstant(const ast::Expression& syntax) {
    ARROW_ASSIGN_OR_RAISE(Expression constant, constants_.Bind(syntax));
    ARROW_ASSIGN_OR_RAISE(Value value, EvaluateOnce(constant, context_.time_zone));
    return Constant(constant.type, std::move(value));
  }

  Result<Expression> Assign(Expression value, const Column& column, Span span) const {
    if (!CanAssign(value.type, column.type)) {
      const std::string type = column.type.ToString();
      return script_.Invalid(
          span, fmt::format("the column `{}` is {}, but is given {}{}", column.name, type, value.type.ToString(),
                            CanCast(value.type, column.type) ? "; use CAST(... AS " + type + ")" : ""));
    }
    return constants_.Cast(std::move(value), column.type, span);
  }

 private:
  Status CheckWidth(size_t given, size_t expected, Span span) const {
    if (given == expected) return Status::OK();
    return script_.Invalid(span, fmt::format("expected {} value{}, one for each column, but found {}", expected,
                                             expected == 1 ? "" : "s", given));
  }

  Result<std::vector<Column>> InferColumns(const ast::Values& values) {
    std::vector<Column> columns;
    while (columns.size() < values.rows[0].operands.size()) columns.push_back({UnnamedColumn(columns.size())});
    for (const ast::Expression& row : values.rows) {
      ARROW_RETURN_NOT_OK(CheckWidth(row.operands.size(), columns.size(), row.span));
      for (size_t i = 0; i < columns.size(); ++i) {
        ARROW_ASSIGN_OR_RAISE(const Expression cell, BindConstant(row.operands[i]));
        const auto common = CommonType(columns[i].type, cell.type);
        if (!common) {
          return script_.Invalid(row.operands[i].span, fmt::format("this is {}, but the values above it are {}",
                                                                   cell.type.ToString(), columns[i].type.ToString()));
        }
        columns[i].type = *common;
      }
    }
    return columns;
  }

  Result<PlanNode> BindValues(const ast::Values& values) {
    ARROW_ASSIGN_OR_RAISE(std::vector<Column> columns, targets_ ? *targets_ : InferColumns(values));
    std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders;
    for (const Column& column : columns) {
      ARROW_ASSIGN_OR_RAISE(builders.emplace_back(), arrow::MakeBuilder(column.type.ToArrow()));
    }
    for (const ast::Expression& row : values.rows) {
      ARROW_RETURN_NOT_OK(CheckWidth(row.operands.size(), columns.size(), row.span));
      for (size_t i = 0; i < columns.size(); ++i) {
        const Span span = row.operands[i].span;
        ARROW_ASSIGN_OR_RAISE(Expression cell, BindConstant(row.operands[i]));
        ARROW_ASSIGN_OR_RAISE(cell, targets_ ? Assign(std::move(cell), columns[i], span)
                                             : constants_.Cast(std::move(cell), columns[i].type, span));
        ARROW_RETURN_NOT_OK(script_.Locate(span, AppendValue(cell.value, columns[i].type, *builders[i])));
      }
    }
    arrow::ArrayVector arrays;
    for (const auto& builder : builders) {
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), builder->Finish());
    }
    auto rows = arrow::RecordBatch::Make(ToArrowSchema(columns), std::ssize(values.rows), std::move(arrays));
    return PlanNode{Values{std::move(rows)}, std::move(columns)};
  }

  struct Item {
    Expression expression;
    std::string name;
    Span span;
  };

  static Result<std::vector<Item>> BindItems(const ast::Select& select, ExpressionBinder& binder) {
    std::vector<Item> items;
    for (const auto& [syntax, alias] : select.items) {
      if (syntax.kind == ast::Expression::Kind::kStar) {
        ARROW_ASSIGN_OR_RAISE(std::vector<Expression> columns, binder.BindStar(syntax));
        for (size_t i = 0; i < columns.size(); ++i) {
          items.push_back({std::move(columns[i]), binder.scope().columns[i].name, syntax.span});
        }
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(Expression expression, binder.BindItem(syntax));
      const bool named = syntax.kind == ast::Expression::Kind::kName;
      items.push_back({std::move(expression),
                       alias   ? alias->text
                       : named ? syntax.text
                               : UnnamedColumn(items.size()),
                       syntax.span});
    }
    return items;
  }

  Result<PlanNode> ProjectItems(PlanNode input, std::vector<Item> items, Span span) const {
    if (targets_) ARROW_RETURN_NOT_OK(CheckWidth(items.size(), targets_->size(), span));
    Project project;
    std::vector<Column> columns;
    std::set<std::string> taken;
    for (Item& item : items) {
      if (targets_) {
        ARROW_ASSIGN_OR_RAISE(item.expression,
                              Assign(std::move(item.expression), (*targets_)[columns.size()], item.span));
      }
      std::string name = item.name;
      for (int suffix = 0; !taken.insert(name).second; ++suffix) name = item.name + std::to_string(suffix);
      columns.push_back({std::move(name), item.expression.type});
      project.expressions.push_back(std::move(item.expression));
    }
    return Above(std::move(input), std::move(project), std::move(columns));
  }

  Result<PlanNode> BindSelect(const ast::Select& select, Span span) {
    std::optional<BoundTable> table;
    Scope scope;
    if (select.from) {
      ARROW_ASSIGN_OR_RAISE(table, BindTable(context_, *select.from));
      scope.name = {table->place.catalog_name, table->place.database, table->place.table};
      if (select.from->alias) scope.name = {select.from->alias->text};
      scope.columns = table->definition.columns;
    }
    ExpressionBinder binder(script_, context_.time_zone, std::move(scope));
    ARROW_ASSIGN_OR_RAISE(std::vector<Item> items, BindItems(select, binder));
    std::optional<Expression> condition;
    if (select.where) {
      ARROW_ASSIGN_OR_RAISE(condition, binder.BindCondition(*select.where));
    }

    std::vector<Column> scanned;
    for (const int index : binder.scope().used) scanned.push_back(binder.scope().columns[index]);
    PlanNode node{Values{arrow::RecordBatch::Make(ToArrowSchema({}), 1, arrow::ArrayVector{})}, scanned};
    if (table) {
      Scan scan{std::move(table->definition), binder.scope().used};
      if (condition) {
        ARROW_ASSIGN_OR_RAISE(scan.filters, ColumnFiltersOf(*condition, scanned));
      }
      node.step = std::move(scan);
    }
    if (condition) node = Above(std::move(node), Filter{*std::move(condition)}, scanned);
    if (!binder.aggregates().empty()) {
      if (const auto column = binder.ungrouped_column()) {
        return script_.Invalid(*column,
                               "a column cannot be selected beside an aggregate function unless it is grouped");
      }
      std::vector<Column> results;
      for (const AggregateCall& call : binder.aggregates())
        results.push_back({UnnamedColumn(results.size()), call.type});
      std::vector<Column> arguments;
      for (const Expression& argument : binder.arguments())
        arguments.push_back({UnnamedColumn(arguments.size()), argument.type});
      node = Above(std::move(node), Project{binder.arguments()}, std::move(arguments));
      node = Above(std::move(node), Aggregate{.calls = binder.aggregates()}, std::move(results));
    }
    return ProjectItems(std::move(node), std::move(items), span);
  }

  const BindContext& context_;
  const Script& script_;
  ExpressionBinder constants_;
  const std::vector<Column>* targets_;
};

// Where each column of an INSERT's table gets its value.
using Slots = std::vector<std::optional<Expression>>;

Result<int> ClaimSlot(const Script& script, const ast::Name& name, const TableDefinition& table, const Slots& slots) {
  ARROW_ASSIGN_OR_RAISE(const int index, ResolveColumn(script, name, table.columns));
  if (slots[index]) return script.Invalid(name.span, "the column `" + name.text + "` is given twice");
  return index;
}

Result<RecordBatchPtr> BindPartition(const BindContext& context, const ast::Insert& insert,
                                     const TableDefinition& table, Slots& slots) {
  if (insert.partition.empty()) return nullptr;
  QueryBinder binder(context);
  std::vector<Column> columns;
  arrow::ArrayVector arrays;
  for (const auto& [name, syntax] : insert.partition) {
    ARROW_ASSIGN_OR_RAISE(const int index, ClaimSlot(context.script, name, table, slots));
    if (std::ranges::count(table.partition_keys, name.text) == 0) {
      return context.script.Invalid(name.span,
                                    fmt::format("`{}` is not a partition column of `{}`", name.text, table.name));
    }
    const Column& column = columns.emplace_back(table.columns[index]);
    // Flink keeps a partition's values as text, so '1' will do for a number and '2021-03-04' for a date.
    ARROW_ASSIGN_OR_RAISE(Expression value, binder.BindConstant(syntax));
    const ExpressionBinder caster(context.script, context.time_zone);
    ARROW_ASSIGN_OR_RAISE(slots[index], CanCast(value.type, column.type)
                                            ? caster.Cast(std::move(value), column.type, syntax.span)
                                            : binder.Assign(std::move(value), column, syntax.span));
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), ToArray({&slots[index]->value, 1}, column.type));
  }
  return arrow::RecordBatch::Make(ToArrowSchema(columns), 1, std::move(arrays));
}

}  // namespace

Result<Plan> BindQuery(const BindContext& context, const ast::Query& query) {
  ARROW_ASSIGN_OR_RAISE(PlanNode node, QueryBinder(context).Bind(query));
  return Plan{std::move(node)};
}

Result<Plan> BindInsert(const BindContext& context, const ast::Insert& insert) {
  ARROW_ASSIGN_OR_RAISE(BoundTable bound, BindTable(context, insert.target));
  InsertTarget target{std::move(bound.definition), insert.overwrite};
  const TableDefinition& table = target.table;
  Slots slots(table.columns.size());
  ARROW_ASSIGN_OR_RAISE(target.static_partition, BindPartition(context, insert, table, slots));

  std::vector<Column> given;
  const auto give = [&](size_t index) {
    const Column& column = table.columns[index];
    slots[index] = {.kind = Expression::Kind::kColumn, .type = column.type, .column = static_cast<int>(given.size())};
    given.push_back(column);
  };
  for (const ast::Name& name : insert.columns) {
    ARROW_ASSIGN_OR_RAISE(const int index, ClaimSlot(context.script, name, table, slots));
    give(index);
  }
  Project arrangement;
  for (size_t index = 0; index < slots.size(); ++index) {
    const Column& column = table.columns[index];
    if (!slots[index] && insert.columns.empty()) give(index);
    if (!slots[index] && !column.type.nullable) {
      return context.script.Invalid(insert.target.name.span,
                                    "the column `" + column.name + "` is NOT NULL, but is given no value");
    }
    arrangement.expressions.push_back(slots[index].value_or(Constant(column.type, {})));
  }
  ARROW_ASSIGN_OR_RAISE(PlanNode query, QueryBinder(context, &given).Bind(insert.query));
  query = Above(std::move(query), std::move(arrangement), table.columns);
  return Plan{std::move(query), std::move(target)};
}

}  // namespace aglet::sql
