#include "sql/explain.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/plan_walk.h"
#include "sql/sql_text.h"
#include "sql/step_text.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;
using Texts = std::vector<std::string>;

constexpr std::pair<Kind, std::string_view> kOperators[] = {
    {Kind::kAnd, "AND"}, {Kind::kOr, "OR"},          {Kind::kEqual, "="},   {Kind::kNotEqual, "<>"},
    {Kind::kLess, "<"},  {Kind::kLessOrEqual, "<="}, {Kind::kGreater, ">"}, {Kind::kGreaterOrEqual, ">="}};

// Empty unless it is written between its operands.
std::string_view InfixOf(const Expression& expression) {
  for (const auto& [kind, symbol] : kOperators) {
    if (kind == expression.kind) return symbol;
  }
  if (expression.kind != Kind::kCall || expression.operands.size() != 2) return {};
  const std::string_view name = CalledName(expression);
  return absl::ascii_isalpha(name[0]) || name[0] == '$' || name[0] == '[' ? std::string_view() : name;
}

class Explainer {
 public:
  explicit Explainer(std::string& text) : text_(text) {}

  void Add(const PlanNode& node, int depth) {
    std::set<std::string> taken;
    for (const PlanNode& input : node.inputs) {
      for (const Column& column : input.columns) {
        const bool first = taken.insert(column.name).second;
        names_.push_back(first ? column.name : fmt::format("{}#{}", column.name, names_.size()));
      }
    }
    text_ += fmt::format("{:{}}{}{}\n", "", 2 * depth, StepText(node, [&](int column) { return names_[column]; }),
                         Details(node));
    for (size_t i = 0; i < subqueries_.size(); ++i) {
      text_ += fmt::format("{:{}}Subquery {}\n", "", 2 * depth + 2, i + 1);
      Explainer(text_).Add(*subqueries_[i], depth + 2);
    }
    for (const PlanNode& input : node.inputs) Explainer(text_).Add(input, depth + 1);
  }

 private:
  std::string Details(const PlanNode& node) {
    Texts items;
    if (const auto* values = node.As<Values>()) return fmt::format(" rows={}", values->rows->num_rows());
    if (const auto* scan = node.As<Scan>()) {
      Texts filtered;
      for (const Column& column : node.columns) items.push_back(column.name);
      for (const ColumnFilter& filter : scan->filters) filtered.push_back(filter.column);
      return fmt::format(" {} columns=[{}]{}", scan->table.name, absl::StrJoin(items, ", "),
                         filtered.empty() ? "" : " skipping by=[" + absl::StrJoin(filtered, ", ") + "]");
    }
    for (const Expression& expression : ExpressionsOf(node)) {
      std::string item = Spell(expression);
      if (node.As<Project>() && item != node.columns[items.size()].name)
        item += " AS " + node.columns[items.size()].name;
      items.push_back(std::move(item));
    }
    return items.empty() ? "" : (node.As<Join>() ? " on " : " ") + absl::StrJoin(items, ", ");
  }

  std::string Spell(const Expression& expression) {
    const std::string_view infix = InfixOf(expression);
    const bool listed = expression.kind == Kind::kCast || (expression.kind == Kind::kCall && infix.empty());
    Texts operands;
    for (const Expression& operand : expression.operands) {
      operands.push_back(listed || InfixOf(operand).empty() ? Spell(operand) : "(" + Spell(operand) + ")");
    }
    if (!infix.empty()) return absl::StrJoin(operands, fmt::format(" {} ", infix));
    if (expression.query) subqueries_.push_back(expression.query.get());
    const std::string all = absl::StrJoin(operands, ", ");
    switch (expression.kind) {
      case Kind::kColumn: return names_[expression.column];
      case Kind::kOuterColumn: return fmt::format("outer{}#{}", expression.depth + 1, expression.column);
      case Kind::kConstant: return Literal(expression);
      case Kind::kCast: return fmt::format("CAST({} AS {})", all, expression.type.ToString());
      case Kind::kNot: return "NOT " + all;
      case Kind::kIsNull: return all + " IS NULL";
      case Kind::kIsNotNull: return all + " IS NOT NULL";
      case Kind::kIn:
        return fmt::format("{} IN ({})", operands[0], absl::StrJoin(std::span(operands).subspan(1), ", "));
      case Kind::kSubquery: return fmt::format("(subquery {})", subqueries_.size());
      case Kind::kExists: return fmt::format("EXISTS (subquery {})", subqueries_.size());
      case Kind::kInSubquery: return fmt::format("({}) IN (subquery {})", all, subqueries_.size());
      default: return fmt::format("{}({})", CalledName(expression), all);
    }
  }

  static std::string Literal(const Expression& constant) {
    if (constant.value.is_null()) return "NULL";
    const std::string text = ConstantText(constant);
    return IsText(constant.type) || IsTemporal(constant.type) ? QuoteString(text) : text;
  }

  std::string& text_;
  Texts names_;  // of the inputs' columns
  std::vector<const PlanNode*> subqueries_;
};

}  // namespace

std::string ExplainPlan(const Plan& plan) {
  std::string text;
  if (const auto& target = plan.target) {
    text = fmt::format("{} {}\n",
                       target->deletes     ? "Delete from"
                       : target->overwrite ? "Overwrite"
                                           : "Insert into",
                       target->table.name);
  }
  Explainer(text).Add(plan.query, plan.target ? 1 : 0);
  return text;
}

}  // namespace aglet::sql
