#include "sql/plan_analysis.h"

#include <absl/strings/str_join.h>
#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/value_text.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

struct Spelling {
  Kind kind;
  std::string_view name;
  std::optional<ColumnFilter::Test> test;
};

constexpr Spelling kSpellings[] = {{Kind::kAnd, "and"},
                                   {Kind::kOr, "or"},
                                   {Kind::kNot, "not"},
                                   {Kind::kIsNull, "null", ColumnFilter::Test::kIsNull},
                                   {Kind::kIsNotNull, "notnull", ColumnFilter::Test::kIsNotNull},
                                   {Kind::kEqual, "in", ColumnFilter::Test::kIn},
                                   {Kind::kNotEqual, "ne"},
                                   {Kind::kLess, "lt", ColumnFilter::Test::kLess},
                                   {Kind::kLessOrEqual, "le", ColumnFilter::Test::kLessOrEqual},
                                   {Kind::kGreater, "gt", ColumnFilter::Test::kGreater},
                                   {Kind::kGreaterOrEqual, "ge", ColumnFilter::Test::kGreaterOrEqual},
                                   {Kind::kIn, "in", ColumnFilter::Test::kIn}};

// The operands of a chain of `kind`, however it was parenthesised.
void Flatten(const Expression& expression, Kind kind, std::vector<const Expression*>& terms) {
  if (expression.kind != kind) return terms.push_back(&expression);
  for (const Expression& operand : expression.operands) Flatten(operand, kind, terms);
}

std::optional<std::string> SourceColumn(const PlanNode& node, int column);

std::optional<std::string> SourceColumn(const PlanNode& input, const Expression& expression) {
  if (expression.kind == Kind::kColumn) return SourceColumn(input, expression.column);
  const bool widened = expression.kind == Kind::kCast && Widens(expression.operands[0].type, expression.type);
  return widened ? SourceColumn(input, expression.operands[0]) : std::nullopt;
}

std::optional<std::string> SourceColumn(const PlanNode& node, int column) {
  if (node.As<Scan>()) return node.columns[column].name;
  if (const auto* project = node.As<Project>()) return SourceColumn(node.inputs[0], project->expressions[column]);
  return node.As<Filter>() || node.As<Limit>() ? SourceColumn(node.inputs[0], column) : std::nullopt;
}

std::string DescribeConstant(const Expression& constant) {
  std::string text;
  if (const auto array = ToArray({&constant.value, 1}, constant.type); array.ok()) {
    AppendValueText(**array, 0, constant.type, {}, text);
  }
  // Zeros after the point come from the type.
  if ((IsNumber(constant.type) || IsTemporal(constant.type)) && text.find('.') != std::string::npos &&
      text.find('E') == std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return constant.value.is_null() ? "null" : fmt::format("'{}:{}", text.size(), text);
}

std::string DescribeColumn(const PlanNode& node, int column);

std::string Describe(const PlanNode& input, const Expression& expression) {
  if (expression.kind == Kind::kColumn) return DescribeColumn(input, expression.column);
  if (expression.kind == Kind::kConstant) return DescribeConstant(expression);
  if (expression.kind == Kind::kCast) return Describe(input, expression.operands[0]);
  const bool chain = expression.kind == Kind::kAnd || expression.kind == Kind::kOr;
  std::vector<const Expression*> operands;
  for (const Expression& operand : expression.operands) {
    chain ? Flatten(operand, expression.kind, operands) : operands.push_back(&operand);
  }
  std::vector<std::string> texts;
  texts.reserve(operands.size());
  for (const Expression* operand : operands) texts.push_back(Describe(input, *operand));
  std::sort(texts.begin() + (chain ? 0 : 1), texts.end());
  return fmt::format("{}({})", std::ranges::find(kSpellings, expression.kind, &Spelling::kind)->name,
                     absl::StrJoin(texts, ","));
}

std::string DescribeColumn(const PlanNode& node, int column) {
  if (const auto* project = node.As<Project>()) return Describe(node.inputs[0], project->expressions[column]);
  if (node.As<Filter>() || node.As<Limit>()) return DescribeColumn(node.inputs[0], column);
  return fmt::format("`{}:{}", node.columns[column].name.size(), node.columns[column].name);
}

}  // namespace

Result<std::vector<ColumnFilter>> ColumnFiltersOf(const Expression& condition, std::span<const Column> columns) {
  std::vector<const Expression*> conjuncts;
  Flatten(condition, Kind::kAnd, conjuncts);
  std::vector<ColumnFilter> filters;
  for (const Expression* conjunct : conjuncts) {
    const auto* spelling = std::ranges::find(kSpellings, conjunct->kind, &Spelling::kind);
    if (spelling == std::end(kSpellings) || !spelling->test || conjunct->operands[0].kind != Kind::kColumn) continue;
    const auto bounds = std::span(conjunct->operands).subspan(1);
    if (std::ranges::any_of(bounds,
                            [](const Expression& it) { return it.kind != Kind::kConstant || it.value.is_null(); }))
      continue;
    ColumnFilter& filter = filters.emplace_back(columns[conjunct->operands[0].column].name, *spelling->test);
    for (const Expression& bound : bounds) {
      ARROW_ASSIGN_OR_RAISE(filter.values.emplace_back(), ToScalar(bound.value, bound.type));
    }
  }
  return filters;
}

std::vector<std::string> ColumnsCarryingSourceKey(const PlanNode& query) {
  const Scan* scan = query.Find<Scan>();
  if (scan == nullptr) return {};
  std::vector<std::string> carriers;
  for (const std::string& key : scan->table.primary_key) {
    int column = 0;
    while (column < std::ssize(query.columns) && SourceColumn(query, column) != key) ++column;
    if (column == std::ssize(query.columns)) return {};
    carriers.push_back(query.columns[column].name);
  }
  return carriers;
}

std::string DescribeRows(const PlanNode& query, std::span<const std::string> columns) {
  std::string text;
  for (const PlanNode* node = &query; !node->inputs.empty(); node = &node->inputs[0]) {
    if (const auto* filter = node->As<Filter>()) text += "where " + Describe(node->inputs[0], filter->condition) + ";";
  }
  for (const std::string& name : columns) {
    if (const auto column = FindColumn(query.columns, name)) text += "key " + DescribeColumn(query, *column) + ";";
  }
  return text;
}

}  // namespace aglet::sql
