#include "sql/plan_identity.h"

#include <absl/strings/str_join.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sql/literal.h"
#include "sql/plan_walk.h"
#include "sql/step_text.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;
using Texts = std::vector<std::string>;

constexpr int kPlanTextVersion = 1;

constexpr std::pair<Kind, std::string_view> kSpellings[] = {
    {Kind::kAnd, "and"},           {Kind::kOr, "or"},         {Kind::kNot, "not"},           {Kind::kIsNull, "null"},
    {Kind::kIsNotNull, "notnull"}, {Kind::kEqual, "in"},      {Kind::kNotEqual, "ne"},       {Kind::kLess, "lt"},
    {Kind::kLessOrEqual, "le"},    {Kind::kGreater, "gt"},    {Kind::kGreaterOrEqual, "ge"}, {Kind::kIn, "in"},
    {Kind::kSubquery, "value"},    {Kind::kExists, "exists"}, {Kind::kInSubquery, "among"}};

// A value that is used twice at each of many steps would double its text at each.
std::string Shorten(const std::string& text) {
  constexpr size_t kLongest = 4096;
  return text.size() <= kLongest ? text : fmt::format("#{:016x}", XXH64(text.data(), text.size(), 0));
}

std::string DescribeName(const std::string& name) { return fmt::format("`{}:{}", name.size(), name); }

std::string DescribeConstant(const Expression& constant) {
  std::string text = ConstantText(constant);
  // Zeros after the point come from the type.
  if ((IsNumber(constant.type) || IsTemporal(constant.type)) && text.find('.') != std::string::npos &&
      text.find('E') == std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return constant.value.is_null() ? "null" : fmt::format("'{}:{}", text.size(), text);
}

// The operands of a chain of `kind`, however it was parenthesised.
void Flatten(const Expression& expression, Kind kind, std::vector<const Expression*>& terms) {
  if (expression.kind != kind) return terms.push_back(&expression);
  for (const Expression& operand : expression.operands) Flatten(operand, kind, terms);
}

bool Calls(const Expression& expression, std::string_view name) {
  return expression.kind == Kind::kCall && CalledName(expression) == name;
}

// `columns` are the texts of the input's. Unless it is `typed`, casts are left out.
std::string Describe(const Expression& expression, const Texts& columns, bool typed) {
  if (expression.kind == Kind::kColumn) return columns[expression.column];
  if (expression.kind == Kind::kConstant) return DescribeConstant(expression);
  if (expression.kind == Kind::kOuterColumn) return fmt::format("^{}.{}", expression.depth, expression.column);
  if (expression.kind == Kind::kCast) {
    std::string operand = Describe(expression.operands[0], columns, typed);
    return typed ? fmt::format("cast({},{})", operand, expression.type.ToString()) : operand;
  }
  const bool chain = expression.kind == Kind::kAnd || expression.kind == Kind::kOr;
  std::vector<const Expression*> operands;
  for (const Expression& operand : expression.operands) {
    chain ? Flatten(operand, expression.kind, operands) : operands.push_back(&operand);
  }
  // The calls that the binder puts into a comparison are left out like its casts.
  if (!typed && !chain && !operands.empty() && Calls(*operands[0], "$COMPARE_DECIMALS")) {
    operands = {operands[0]->operands.data(), &operands[0]->operands[1]};
  }
  for (const Expression*& operand : operands) {
    if (!typed && expression.kind == Kind::kEqual && Calls(*operand, "TRY_CAST") && IsTemporal(operand->type))
      operand = operand->operands.data();
  }
  Texts texts;
  texts.reserve(operands.size());
  for (const Expression* operand : operands) texts.push_back(Describe(*operand, columns, typed));
  if (expression.query) texts.push_back(DescribePlan(*expression.query));
  const bool call = expression.kind == Kind::kCall;
  if (!call && !expression.query) std::sort(texts.begin() + (chain ? 0 : 1), texts.end());
  return fmt::format(
      "{}({})",
      call ? CalledName(expression)
           : std::ranges::find(kSpellings, expression.kind, &std::pair<Kind, std::string_view>::first)->second,
      absl::StrJoin(texts, ","));
}

// Which rows a node gives, and where each of its columns comes from.
struct Origins {
  std::string rows;
  Texts columns;
};

Origins OriginsOf(const PlanNode& node) {
  Origins origins;
  if (node.inputs.empty()) {
    for (const Column& column : node.columns) origins.columns.push_back(DescribeName(column.name));
    return origins;
  }
  Texts inputs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    Origins input = OriginsOf(node.inputs[i]);
    origins.rows += node.inputs.size() == 1 ? input.rows : "{" + input.rows + "}";
    for (std::string& text : input.columns) inputs.push_back(i == 0 ? std::move(text) : fmt::format("{}.{}", i, text));
  }
  Texts operands;
  std::ranges::transform(inputs, std::back_inserter(operands), Shorten);
  if (const auto* project = node.As<Project>()) {
    for (const Expression& value : project->expressions) {
      const Expression* inner = &value;
      while (inner->kind == Kind::kCast) inner = &inner->operands[0];
      origins.columns.push_back(Describe(*inner, inner->kind == Kind::kColumn ? inputs : operands, /*typed=*/false));
    }
    return origins;
  }
  if (node.As<Filter>() || node.As<Join>()) {
    for (const Expression& it : ExpressionsOf(node))
      origins.rows.insert(0, "where " + Describe(it, operands, false) + ";");
  }
  // The calls of a step are left out, like other columns.
  if (const auto* aggregate = node.As<Aggregate>()) {
    inputs.clear();
    for (const int key : aggregate->keys) inputs.push_back(operands[key]);
    origins.rows.insert(0, "group " + absl::StrJoin(inputs, ",") + ";");
  } else if (!node.As<Filter>() && !node.As<Limit>() && !node.As<Watermark>() && !node.As<Over>()) {
    origins.rows.insert(0, StepText(node, [&](int column) { return operands[column]; }) + ";");
  }
  const size_t width = node.columns.size();
  for (size_t i = width; node.As<SetOperation>() && i < operands.size(); ++i) inputs[i % width] += "|" + operands[i];
  for (size_t own = 0; inputs.size() < width; ++own) inputs.push_back(fmt::format("${}", own));
  inputs.resize(width);
  origins.columns = std::move(inputs);
  return origins;
}

// Text of any length is held alike.
std::string DescribeType(const SqlType& type) {
  if (IsText(type) || IsBytes(type)) return IsText(type) ? "STRING" : "BYTES";
  if (!IsNested(type)) return type.ToString();
  const auto append = [](std::string* out, const Column& child) { *out += DescribeType(child.type); };
  return fmt::format("{}<{}>",
                     type.kind == TypeKind::kRow ? "ROW"
                     : IsMap(type)               ? "MAP"
                                                 : "ARRAY",
                     absl::StrJoin(type.children, ",", append));
}

void AppendSteps(const PlanNode& node, std::string& text) {
  Texts inputs, details;
  for (const PlanNode& input : node.inputs) {
    AppendSteps(input, text);
    for (size_t i = 0; i < input.columns.size(); ++i) inputs.push_back(fmt::format("${}", inputs.size()));
  }
  for (const Expression& it : ExpressionsOf(node)) details.push_back(Describe(it, inputs, /*typed=*/true));
  const auto* values = node.As<Values>();
  for (int i = 0; i < std::ssize(node.columns); ++i) {
    const auto& [name, type] = node.columns[i];
    details.push_back((node.As<Scan>() ? DescribeName(name) + " " : "") + DescribeType(type));
    for (int64_t row = 0; values != nullptr && row < values->rows->num_rows(); ++row) {
      details.back() += DescribeConstant(Constant(type, ReadValue(*values->rows->column(i), row, type)));
    }
  }
  text += fmt::format("{}/{} {}\n", StepText(node, [&](int column) { return inputs[column]; }), node.inputs.size(),
                      absl::StrJoin(details, ";"));
}

}  // namespace

std::string DescribeRows(const PlanNode& query, std::span<const std::string> columns) {
  Origins origins = OriginsOf(query);
  for (const std::string& name : columns) {
    if (const auto column = FindColumn(query.columns, name)) origins.rows += "key " + origins.columns[*column] + ";";
  }
  return origins.rows;
}

std::string DescribePlan(const PlanNode& query) {
  std::string text = fmt::format("plan {}\n", kPlanTextVersion);
  AppendSteps(query, text);
  return text;
}

}  // namespace aglet::sql
