// One SELECT, from its FROM to its ORDER BY.
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/parser.h"
#include "sql/plan_walk.h"
#include "sql/query/aggregate_functions.h"
#include "sql/query/clauses.h"
#include "sql/query/grouping.h"
#include "sql/query/over.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Syntax = ast::Expression::Kind;

struct Item {
  Expression value;
  std::string name;
  Span span;
};

bool CallsAggregate(const ast::Expression& syntax);

bool CallsAggregate(const ast::Window& window) {
  return std::ranges::any_of(window.partition, [](const auto& key) { return CallsAggregate(key); }) ||
         std::ranges::any_of(window.order, [](const auto& item) { return CallsAggregate(item.expression); });
}

bool CallsAggregate(const ast::Expression& syntax) {
  if (syntax.kind == Syntax::kFunction &&
      (syntax.over ? CallsAggregate(*syntax.over) : IsAggregateFunction(syntax.text)))
    return true;
  return std::ranges::any_of(syntax.operands, [](const auto& operand) { return CallsAggregate(operand); });
}

bool Aggregates(const ast::Select& select) {
  return select.group_by || select.having ||
         std::ranges::any_of(select.items, [](const auto& item) { return CallsAggregate(item.expression); }) ||
         std::ranges::any_of(select.windows, [](const auto& named) { return CallsAggregate(named.window); });
}

// The names of the clauses that come after grouping.
class SelectNames : public RowNames {
 public:
  // `grouping` is null if the query has none, and `over` where OVER is not allowed.
  SelectNames(const QueryContext& context, std::span<const Field> fields, std::string_view clause, Grouping* grouping,
              OverCalls* over = nullptr)
      : RowNames(context, fields, clause), fields_(fields), grouping_(grouping), over_(over) {}

  // From now on the items' names hide those of columns.
  void PreferItems(std::span<const Item> items) { items_ = items; }

  Result<std::optional<Expression>> Resolve(const ast::Expression& syntax) override {
    if (syntax.kind == Syntax::kName && syntax.operands.empty()) {
      const auto item = std::ranges::find(items_, syntax.text, &Item::name);
      if (item != items_.end()) {
        ARROW_RETURN_NOT_OK(context().Spend(Size(item->value), syntax.span));
        return item->value;
      }
    }
    if (syntax.over && over_ != nullptr) {
      SelectNames inside(context(), fields_, "the arguments or the window of another", grouping_);
      return over_->Bind(syntax, inside);
    }
    if (grouping_ != nullptr) {
      ARROW_ASSIGN_OR_RAISE(std::optional<Expression> grouped, grouping_->Resolve(syntax));
      if (grouped) return grouped;
    }
    return RowNames::Resolve(syntax);
  }

 private:
  Result<Expression> UseField(int index, Span span) override {
    return grouping_ != nullptr ? grouping_->UseField(index, span) : RowNames::UseField(index, span);
  }

  std::span<const Field> fields_;
  Grouping* grouping_;
  OverCalls* over_;
  std::span<const Item> items_;
};

Result<std::vector<Item>> BindItems(const ast::Select& select, RowNames& names) {
  std::vector<Item> items;
  for (const auto& [syntax, alias] : select.items) {
    if (syntax.kind == Syntax::kStar) {
      ARROW_ASSIGN_OR_RAISE(auto expanded, names.ExpandStar(syntax));
      for (auto& [value, name] : expanded) items.push_back({std::move(value), std::move(name), syntax.span});
    } else {
      ARROW_ASSIGN_OR_RAISE(Expression value, names.Bind(syntax));
      const std::string own = syntax.kind == Syntax::kName ? syntax.text : UnnamedColumn(items.size());
      items.push_back({std::move(value), alias ? alias->text : own, syntax.span});
    }
    if (items.size() > kMaxColumns) {
      return names.context().script().Invalid(syntax.span, fmt::format("there are more than {} columns", kMaxColumns));
    }
  }
  return items;
}

// A key that is no item is added to `items`.
Result<Sort> BindOrder(std::span<const ast::SortItem> order, bool distinct, RowNames& names, std::vector<Item>& items) {
  const Script& script = names.context().script();
  const int shown = static_cast<int>(items.size());
  std::vector<Item> added;
  Sort sort;
  for (const ast::SortItem& item : order) {
    const ast::Expression& syntax = item.expression;
    int column = 0;
    if (syntax.kind == Syntax::kNumber) {
      if (!absl::SimpleAtoi(syntax.text, &column) || column < 1 || column > shown) {
        return script.Invalid(syntax.span, fmt::format("a position in ORDER BY must be from 1 to {}", shown));
      }
      --column;
    } else if (syntax.kind == Syntax::kName && syntax.operands.empty() &&
               std::ranges::count(items, syntax.text, &Item::name) == 1) {
      column = static_cast<int>(std::ranges::find(items, syntax.text, &Item::name) - items.begin());
    } else {
      ARROW_ASSIGN_OR_RAISE(Expression value, names.Bind(syntax));
      while (column < shown && !SameExpression(items[column].value, value)) ++column;
      if (column == shown) {
        if (distinct)
          return script.Invalid(syntax.span, "with SELECT DISTINCT, ORDER BY can only have what is selected");
        column += static_cast<int>(added.size());
        added.push_back({std::move(value)});
      }
    }
    const SqlType& type = (column < shown ? items[column] : added.back()).value.type;
    ARROW_ASSIGN_OR_RAISE(sort.keys.emplace_back(), BindSortKey(script, item, column, type));
  }
  std::ranges::move(added, std::back_inserter(items));
  return sort;
}

// As in Flink, a repeated name gets a number.
std::vector<Field> FieldsOf(std::span<const Item> items, std::span<const Field> input) {
  std::vector<Field> fields;
  std::set<std::string> taken;
  for (const Item& item : items) {
    std::string name = item.name;
    for (int suffix = 0; !taken.insert(name).second; ++suffix) name = item.name + std::to_string(suffix);
    fields.push_back(
        {.column = {std::move(name), item.value.type}, .time = TimeOf(item.value, input), .span = item.span});
  }
  return fields;
}

void KeepDistinctRows(Relation& relation) {
  Aggregate step{.keys = FirstIndices(relation.fields.size())};
  step.window = WindowAmong(step.keys, relation.fields);
  KeepTimesOfWindow(step.window.has_value(), relation.fields);
  relation.plan = AggregateRows(std::move(relation.plan), std::move(step));
}

// All that follows WHERE.
Result<Relation> SelectFrom(const QueryContext& context, Relation& input, const ast::Select& select,
                            std::span<const ast::SortItem> order) {
  const size_t width = input.fields.size();
  std::unique_ptr<Grouping> grouping;
  if (Aggregates(select)) {
    ARROW_ASSIGN_OR_RAISE(grouping, Grouping::Make(context, input, select.group_by));
  }
  const auto named = std::span(input.fields).first(width);
  OverCalls over(select.windows);
  SelectNames names(context, named, "a query without GROUP BY or an aggregate among its items", grouping.get(), &over);
  ARROW_ASSIGN_OR_RAISE(std::vector<Item> items, BindItems(select, names));
  std::vector<Expression> having, qualify;
  if (select.having) {
    ARROW_ASSIGN_OR_RAISE(having.emplace_back(),
                          SelectNames(context, named, "HAVING", grouping.get()).BindCondition(*select.having));
  }
  names.PreferItems(items);
  if (select.qualify) {
    ARROW_ASSIGN_OR_RAISE(qualify.emplace_back(), names.BindCondition(*select.qualify));
  }
  const size_t shown = items.size();
  ARROW_ASSIGN_OR_RAISE(Sort sort, BindOrder(order, select.distinct, names, items));

  const std::span<const Field> below = grouping ? grouping->fields() : named;
  Relation result{.fields = FieldsOf(std::span(items).first(shown), below)};
  std::vector<Expression> values;
  values.reserve(items.size());
  std::vector<Expression*> users;
  users.reserve(items.size() + qualify.size());
  for (Item& item : items) users.push_back(&values.emplace_back(std::move(item.value)));
  for (Expression& condition : qualify) users.push_back(&condition);
  PlanNode plan = FilterRows(grouping ? std::move(*grouping).Build() : std::move(input.plan), std::move(having));
  plan = std::move(over).Build(std::move(plan), below, users);
  result.plan = ProjectRows(FilterRows(std::move(plan), std::move(qualify)), std::move(values));
  std::ranges::transform(result.fields, result.plan.columns.begin(), &Field::column);
  if (select.distinct) KeepDistinctRows(result);
  if (!sort.keys.empty()) result.plan = Above(std::move(result.plan), std::move(sort));
  return result;
}

}  // namespace

Result<Relation> BindSelect(const QueryContext& context, const ast::Select& select,
                            std::span<const ast::SortItem> order) {
  Relation input{OneRow()};
  if (select.from) {
    if (select.from->as_of)
      return context.script().Unsupported(select.from->as_of->span, "FOR SYSTEM_TIME outside a join");
    ARROW_ASSIGN_OR_RAISE(input, BindSource(context, *select.from));
  }
  if (select.where) {
    ARROW_ASSIGN_OR_RAISE(Expression condition, RowNames(context, input.fields, "WHERE").BindCondition(*select.where));
    if (HasSubquery(condition)) {
      // As in a join, a row may pass only when its partner comes, which is late by its own time.
      for (Field& field : input.fields) {
        if (field.time && field.time->kind == TimeKind::kEvent) field.time.reset();
      }
    }
    input.plan = Above(std::move(input.plan), Filter{std::move(condition)});
  }
  return SelectFrom(context, input, select, order);
}

Result<Relation> OrderRows(const QueryContext& context, Relation input, std::span<const ast::SortItem> order) {
  if (order.empty()) return input;
  ast::Select all;
  all.items.push_back({{.kind = Syntax::kStar, .span = order[0].expression.span}});
  return SelectFrom(context, input, all, order);
}

Result<SortKey> BindSortKey(const Script& script, const ast::SortItem& item, int column, const SqlType& type) {
  if (IsMap(type)) return script.Invalid(item.expression.span, "values of " + type.ToString() + " have no order");
  return SortKey{column, item.descending, item.nulls_first.value_or(!item.descending)};
}

}  // namespace aglet::sql
