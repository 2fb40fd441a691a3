#include "sql/expression_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/options.h"
#include "sql/cast.h"
#include "sql/functions/function.h"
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

}  // namespace

Result<Expression> MakeCall(std::string_view name, std::vector<Expression> operands,
                            const ExpressionSettings& settings) {
  ARROW_ASSIGN_OR_RAISE(std::optional<Expression> predicate, MakePredicate(name, operands, settings));
  if (predicate) return *std::move(predicate);
  return BindFunction(name, std::move(operands), settings);
}

Result<Expression> MakeCast(Expression expression, const SqlType& type, const ExpressionSettings& settings) {
  if (expression.type == type) return expression;
  ARROW_RETURN_NOT_OK(CheckCast(expression.type, type));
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
  if (row.type.kind != TypeKind::kRow)
    return Status::Invalid("only a ROW has fields, but this is ", row.type.ToString());
  const std::optional<int> index = FindColumn(row.type.children, name);
  if (index && row.kind == Expression::Kind::kCall && CalledName(row) == "ROW") return std::move(row.operands[*index]);
  return BindFunction(".", Operands(std::move(row), TextConstant(std::string(name))), settings);
}

std::string Suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  const auto nearest = NearestName(name.substr(0, 256), candidates);
  return nearest ? fmt::format("; did you mean `{}`?", *nearest) : "";
}

}  // namespace aglet::sql
