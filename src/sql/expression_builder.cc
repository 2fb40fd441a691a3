#include "sql/expression_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/options.h"
#include "sql/cast.h"
#include "sql/literal.h"
#include "sql/predicates.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

int64_t CountNulls(const Value& value) {
  int64_t nulls = value.is_null() ? 1 : 0;
  if (const auto* items = std::get_if<std::vector<Value>>(&value.data)) {
    for (const Value& item : *items) nulls += CountNulls(item);
  }
  return nulls;
}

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

Result<Expression> MakeConstructor(std::string_view name, std::vector<Expression> items,
                                   const ExpressionSettings& settings) {
  SqlType type{TypeKind::kRow};
  if (name == "ARRAY") {
    type = {.kind = TypeKind::kArray, .children = {{"element"}}};
  } else if (name == "MAP") {
    if (items.size() % 2 != 0) return Status::Invalid("MAP takes a value after each key");
    type = {.kind = TypeKind::kMap, .children = {{"key"}, {"value"}}};
  } else {
    for (size_t i = 0; i < items.size(); ++i) type.children.push_back({fmt::format("EXPR${}", i)});
  }
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].kind != Expression::Kind::kConstant)
      return Status::NotImplemented(name, " of anything but literals is not supported yet");
    SqlType& slot = type.children[i % type.children.size()].type;
    const auto common = CommonType(slot, items[i].type);
    if (!common)
      return Status::Invalid("this is ", items[i].type.ToString(), ", but those before it are ", slot.ToString());
    if (type.kind == TypeKind::kMap && i % 2 == 0 && items[i].value.is_null())
      return Status::Invalid("a map's key cannot be NULL");
    slot = *common;
  }
  std::vector<Value> values;
  for (size_t i = 0; i < items.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(Expression item, MakeCast(std::move(items[i]), ItemType(type, i), settings));
    values.push_back(std::move(item.value));
  }
  if (type.kind == TypeKind::kMap) values = WithoutRepeatedKeys(std::move(values));
  return Constant(std::move(type), {std::move(values)});
}

}  // namespace

Result<Expression> MakeCall(std::string_view name, std::vector<Expression> operands,
                            const ExpressionSettings& settings) {
  ARROW_ASSIGN_OR_RAISE(std::optional<Expression> predicate, MakePredicate(name, operands, settings));
  if (predicate) return *std::move(predicate);
  if (name == "ARRAY" || name == "MAP" || name == "ROW") return MakeConstructor(name, std::move(operands), settings);
  return Status::NotImplemented(name, " is not supported yet");
}

Result<Expression> MakeCast(Expression expression, const SqlType& type, const ExpressionSettings& settings) {
  if (expression.type == type) return expression;
  if (!CanCast(expression.type, type))
    return Status::Invalid(expression.type.ToString(), " cannot be cast to ", type.ToString());
  if (expression.kind != Expression::Kind::kConstant) {
    return Expression{.kind = Expression::Kind::kCast, .type = type, .operands = Operands(std::move(expression))};
  }
  const int64_t nulls = CountNulls(expression.value);
  ARROW_ASSIGN_OR_RAISE(Value value, CastValue(std::move(expression.value), expression.type, type, settings.zone));
  if (CountNulls(value) > nulls) return Status::Invalid("this is too large for ", type.ToString());
  return Constant(type, std::move(value));
}

Result<Expression> Convert(Expression expression, const SqlType& type, const ExpressionSettings& settings) {
  const bool nullable = expression.type.nullable;
  return MakeCast(std::move(expression), Nullable(type, nullable), settings);
}

Result<Expression> MakeField(Expression row, std::string_view name, const ExpressionSettings& settings) {
  return MakeCall(".",
                  Operands(std::move(row), Constant({TypeKind::kVarchar, SqlType::kUnlimited}, {std::string(name)})),
                  settings);
}

std::vector<std::string_view> ScalarFunctionNames() { return {}; }

std::string Suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  const auto nearest = NearestName(name.substr(0, 256), candidates);
  return nearest ? fmt::format("; did you mean `{}`?", *nearest) : "";
}

}  // namespace aglet::sql
