#include "sql/expression_binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/cast.h"
#include "sql/literal.h"
#include "sql/type_rules.h"
#include "sql/value_parser.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;
using Syntax = ast::Expression::Kind;

struct Comparison {
  std::string_view symbol;
  Kind kind;
  Kind mirrored;
};

constexpr Comparison kComparisons[] = {
    {"=", Kind::kEqual, Kind::kEqual},  {"<>", Kind::kNotEqual, Kind::kNotEqual},
    {"<", Kind::kLess, Kind::kGreater}, {"<=", Kind::kLessOrEqual, Kind::kGreaterOrEqual},
    {">", Kind::kGreater, Kind::kLess}, {">=", Kind::kGreaterOrEqual, Kind::kLessOrEqual}};

constexpr std::string_view kAggregateNames[] = {"COUNT", "", "MIN", "MAX"};  // in the order of AggregateCall::Function

constexpr size_t kMaxMapEntries = 10'000;
// What IN or BETWEEN tests is copied into each comparison, so nesting them would multiply its size.
constexpr int64_t kMaxSubjectTerms = 100;

int64_t CountTerms(const Expression& expression) {
  int64_t terms = 1;
  for (const Expression& operand : expression.operands) terms += CountTerms(operand);
  return terms;
}

bool IsConstant(const Expression& expression) { return expression.kind == Kind::kConstant; }

int64_t CountNulls(const Value& value) {
  int64_t nulls = value.is_null() ? 1 : 0;
  if (const auto* items = std::get_if<std::vector<Value>>(&value.data)) {
    for (const Value& item : *items) nulls += CountNulls(item);
  }
  return nulls;
}

Expression Predicate(Kind kind, std::vector<Expression> operands) {
  return {.kind = kind, .type = {TypeKind::kBoolean}, .operands = std::move(operands)};
}

// Text that is compared with a date or time is read as one, with all the digits that it gives.
std::optional<SqlType> ComparisonType(const Expression& left, const Expression& right) {
  const bool spelt = IsTemporal(left.type) && IsText(right.type);
  if (!spelt)
    return IsText(left.type) && IsTemporal(right.type) ? ComparisonType(right, left)
                                                       : CommonType(left.type, right.type);
  SqlType type = left.type;
  if (IsTimestamp(type) && IsConstant(right) && !right.value.is_null()) {
    type.precision =
        std::max(type.precision, ParseTimestamp(right.value.bytes()).value_or(TemporalText{}).fraction_digits);
  }
  return type;
}

// As in Java's maps, the last value of a repeated key wins.
std::vector<Value> WithoutRepeatedKeys(std::vector<Value> items) {
  std::vector<Value> kept;
  for (size_t i = 0; i < items.size(); i += 2) {
    size_t slot = 0;
    while (slot < kept.size() && kept[slot] != items[i]) slot += 2;
    kept.resize(std::max(kept.size(), slot + 2));
    std::move(&items[i], &items[i] + 2, &kept[slot]);
  }
  return kept;
}

}  // namespace

std::string Suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  const auto nearest = NearestName(name.substr(0, 256), candidates);
  return nearest ? fmt::format("; did you mean `{}`?", *nearest) : "";
}

Result<int> ResolveColumn(const Script& script, const ast::Name& name, std::span<const Column> columns) {
  if (const auto index = FindColumn(columns, name.text)) return *index;
  std::vector<std::string_view> names;
  for (const Column& column : columns) names.push_back(column.name);
  return script.Invalid(name.span, fmt::format("there is no column `{}`{}", name.text, Suggestion(name.text, names)));
}

Result<Expression> ExpressionBinder::Bind(const ast::Expression& expression) {
  switch (expression.kind) {
    case Syntax::kName: return BindName(expression);
    case Syntax::kStar: return script_.Invalid(expression.span, "* may only be an item of SELECT, or be in COUNT(*)");
    case Syntax::kOperator: return BindOperator(expression);
    case Syntax::kFunction: return BindFunction(expression);
    case Syntax::kCast: return BindCast(expression);
    default: break;
  }
  Result<Expression> literal = BindLiteral(expression);
  if (!literal.ok()) return script_.Locate(expression.span, literal.status());
  return literal;
}

Result<Expression> ExpressionBinder::BindCondition(const ast::Expression& expression) {
  ARROW_ASSIGN_OR_RAISE(Expression condition, Bind(expression));
  const SqlType boolean{TypeKind::kBoolean};
  if (!CanAssign(condition.type, boolean)) {
    return script_.Invalid(expression.span, "a condition must be BOOLEAN, but this is " + condition.type.ToString());
  }
  return Cast(std::move(condition), boolean, expression.span);
}

Result<Expression> ExpressionBinder::BindItem(const ast::Expression& expression) {
  in_item_ = true;
  Result<Expression> item = Bind(expression);
  in_item_ = false;
  return item;
}

Result<std::vector<Expression>> ExpressionBinder::BindStar(const ast::Expression& star) {
  if (scope_.columns.empty()) return script_.Invalid(star.span, "SELECT * needs a FROM clause");
  ARROW_RETURN_NOT_OK(CheckQualifiers(star));
  std::vector<Expression> columns;
  columns.reserve(scope_.columns.size());
  in_item_ = true;
  for (size_t i = 0; i < scope_.columns.size(); ++i) columns.push_back(UseColumn(static_cast<int>(i), star.span));
  in_item_ = false;
  return columns;
}

Result<Expression> ExpressionBinder::Cast(Expression expression, const SqlType& type, Span span) const {
  if (expression.type == type) return expression;
  if (!IsConstant(expression)) {
    Expression cast{.kind = Kind::kCast, .type = type};
    cast.operands.push_back(std::move(expression));
    return cast;
  }
  const int64_t nulls = CountNulls(expression.value);
  Result<Value> value = CastValue(std::move(expression.value), expression.type, type, zone_);
  if (!value.ok()) return script_.Locate(span, value.status());
  if (CountNulls(*value) > nulls) return script_.Invalid(span, "this is too large for " + type.ToString());
  return Constant(type, *std::move(value));
}

Status ExpressionBinder::CheckQualifiers(const ast::Expression& name) const {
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

Expression ExpressionBinder::UseColumn(int index, Span span) {
  if (in_item_ && !ungrouped_column_) ungrouped_column_ = span;
  const auto position = static_cast<int>(std::ranges::find(scope_.used, index) - scope_.used.begin());
  if (std::cmp_equal(position, scope_.used.size())) scope_.used.push_back(index);
  return {.kind = Kind::kColumn, .type = scope_.columns[index].type, .column = position};
}

Result<Expression> ExpressionBinder::BindName(const ast::Expression& name) {
  ARROW_RETURN_NOT_OK(CheckQualifiers(name));
  ARROW_ASSIGN_OR_RAISE(const int index, ResolveColumn(script_, {name.text, name.span}, scope_.columns));
  return UseColumn(index, name.span);
}

Result<Expression> ExpressionBinder::BindCast(const ast::Expression& cast) {
  ARROW_ASSIGN_OR_RAISE(Expression operand, Bind(cast.operands[0]));
  if (!CanCast(operand.type, *cast.type)) {
    return script_.Invalid(cast.span,
                           fmt::format("{} cannot be cast to {}", operand.type.ToString(), cast.type->ToString()));
  }
  return Cast(std::move(operand), *cast.type, cast.span);
}

Result<Expression> ExpressionBinder::BindFunction(const ast::Expression& call) {
  const auto* name = std::ranges::find(kAggregateNames, call.text);
  if (name == std::end(kAggregateNames)) {
    // Names as short as MIN are within two letters of many real functions.
    const std::string hint = call.text.size() > 3 ? Suggestion(call.text, std::span(kAggregateNames, 1)) : "";
    return script_.Locate(call.span, Status::NotImplemented("the function ", call.text, " is not supported yet", hint));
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
  return Expression{.kind = Kind::kColumn, .type = std::move(type), .column = static_cast<int>(aggregates_.size()) - 1};
}

Result<Expression> ExpressionBinder::BindOperator(const ast::Expression& call) {
  const std::string_view name = call.text;
  const bool logical = name == "AND" || name == "OR" || name == "NOT";
  std::vector<Expression> operands;
  for (const ast::Expression& operand : call.operands) {
    ARROW_ASSIGN_OR_RAISE(operands.emplace_back(), logical ? BindCondition(operand) : Bind(operand));
  }
  if (logical)
    return Predicate(name == "AND" ? Kind::kAnd : name == "OR" ? Kind::kOr : Kind::kNot, std::move(operands));
  if (name == "IS NULL") return Predicate(Kind::kIsNull, std::move(operands));
  if (name == "IS NOT NULL") return Predicate(Kind::kIsNotNull, std::move(operands));
  if ((name == "IN" || name == "BETWEEN") && CountTerms(operands[0]) > kMaxSubjectTerms) {
    return script_.Invalid(call.operands[0].span, fmt::format("this is too complex to be tested with {}", name));
  }
  if (name == "IN") return BindIn(std::move(operands), call.span);
  if (name == "ARRAY" || name == "MAP" || name == "ROW") return BindConstructor(call, std::move(operands));
  if (name == "BETWEEN") {
    ARROW_ASSIGN_OR_RAISE(Expression above, Compare(Kind::kGreaterOrEqual, operands[0], operands[1], call.span));
    ARROW_ASSIGN_OR_RAISE(Expression below, Compare(Kind::kLessOrEqual, operands[0], operands[2], call.span));
    return Predicate(Kind::kAnd, {std::move(above), std::move(below)});
  }
  const auto* comparison = std::ranges::find(kComparisons, name, &Comparison::symbol);
  if (comparison == std::end(kComparisons)) return script_.Unsupported(call.span, fmt::format("the operator {}", name));
  return Compare(comparison->kind, std::move(operands[0]), std::move(operands[1]), call.span);
}

Result<Expression> ExpressionBinder::BindConstructor(const ast::Expression& call, std::vector<Expression> items) const {
  if (!std::ranges::all_of(items, IsConstant))
    return script_.Unsupported(call.span, call.text + " of anything but literals");
  SqlType type{TypeKind::kRow};
  if (call.text == "ARRAY") {
    type = {.kind = TypeKind::kArray, .children = {{"element"}}};
  } else if (call.text == "MAP") {
    if (items.size() % 2 != 0) return script_.Invalid(call.span, "MAP takes a value after each key");
    if (items.size() / 2 > kMaxMapEntries)
      return script_.Invalid(call.span, fmt::format("MAP takes at most {} entries", kMaxMapEntries));
    type = {.kind = TypeKind::kMap, .children = {{"key"}, {"value"}}};
  } else {
    for (size_t i = 0; i < items.size(); ++i) type.children.push_back({fmt::format("EXPR${}", i)});
  }
  for (size_t i = 0; i < items.size(); ++i) {
    SqlType& slot = type.children[i % type.children.size()].type;
    const auto common = CommonType(slot, items[i].type);
    if (!common) {
      return script_.Invalid(call.operands[i].span, fmt::format("this is {}, but those before it are {}",
                                                                items[i].type.ToString(), slot.ToString()));
    }
    if (type.kind == TypeKind::kMap && i % 2 == 0 && items[i].value.is_null()) {
      return script_.Invalid(call.operands[i].span, "a map's key cannot be NULL");
    }
    slot = *common;
  }
  std::vector<Value> values;
  for (size_t i = 0; i < items.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(Expression item, Cast(std::move(items[i]), ItemType(type, i), call.operands[i].span));
    values.push_back(std::move(item.value));
  }
  if (type.kind == TypeKind::kMap) values = WithoutRepeatedKeys(std::move(values));
  return Constant(std::move(type), {std::move(values)});
}

// x IN (a, b) is x = a OR x = b. The constants of x's own type are gathered into one lookup.
Result<Expression> ExpressionBinder::BindIn(std::vector<Expression> operands, Span span) const {
  const Expression& subject = operands[0];
  std::vector<Expression> lookup = {subject};
  std::vector<Expression> alternatives;
  for (size_t i = 1; i < operands.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(Expression equal, Compare(Kind::kEqual, subject, std::move(operands[i]), span));
    Expression& candidate = equal.operands[1];
    const bool as_it_is = !IsConstant(subject) && equal.operands[0].type == subject.type;
    if (as_it_is && IsConstant(candidate) && !candidate.value.is_null()) {
      lookup.push_back(std::move(candidate));
    } else {
      alternatives.push_back(std::move(equal));
    }
  }
  if (lookup.size() > 1) alternatives.push_back(Predicate(Kind::kIn, std::move(lookup)));
  return alternatives.size() == 1 ? std::move(alternatives[0]) : Predicate(Kind::kOr, std::move(alternatives));
}

Result<Expression> ExpressionBinder::Compare(Kind kind, Expression left, Expression right, Span span) const {
  if (IsConstant(left) && !IsConstant(right)) {
    return Compare(std::ranges::find(kComparisons, kind, &Comparison::kind)->mirrored, std::move(right),
                   std::move(left), span);
  }
  std::optional<SqlType> common = ComparisonType(left, right);
  if (!common) {
    return script_.Invalid(span, fmt::format("{} cannot be compared with {}; CAST one of them", left.type.ToString(),
                                             right.type.ToString()));
  }
  if (IsNested(*common)) return script_.Unsupported(span, "comparing values of " + common->ToString());
  if (common->kind == TypeKind::kNull) common->kind = TypeKind::kBoolean;
  // Text and bytes are compared as they are, whatever their declared lengths.
  const bool alike = (IsText(left.type) && IsText(right.type)) || (IsBytes(left.type) && IsBytes(right.type));
  if (!alike) {
    ARROW_ASSIGN_OR_RAISE(right, Cast(std::move(right), *common, span));
    if (auto exact = IsConstant(left) ? std::nullopt : ExactlyAs(right, left.type, *common)) {
      right = *std::move(exact);
    } else {
      ARROW_ASSIGN_OR_RAISE(left, Cast(std::move(left), *common, span));
    }
  }
  return Predicate(kind, {std::move(left), std::move(right)});
}

// A constant of the common type as one of `type`, if that loses nothing. The column then needs no cast, and its source
// can skip rows by the comparison.
std::optional<Expression> ExpressionBinder::ExactlyAs(const Expression& constant, const SqlType& type,
                                                      const SqlType& common) const {
  if (!IsConstant(constant) || !CanCast(common, type)) return std::nullopt;
  const Result<Value> narrowed = CastValue(constant.value, common, type, zone_);
  if (!narrowed.ok()) return std::nullopt;
  const Result<Value> restored = CastValue(*narrowed, type, common, zone_);
  if (!restored.ok() || *restored != constant.value) return std::nullopt;
  return Constant(type, *narrowed);
}

}  // namespace aglet::sql
