// Typed expressions made from their parts, with Flink's implicit casts. Calls of constants are folded. An error does
// not say where in the script it is.
#pragma once

#include <absl/time/time.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "sql/expression.h"

namespace aglet::sql {

// What a session's settings change in expressions.
struct ExpressionSettings {
  absl::TimeZone zone;
  std::optional<TimePoint> query_start;  // in batch mode, where NOW() and its like are this constant
  bool legacy_cast = false;              // table.exec.legacy-cast-behaviour
  std::string database = "default_database";
};

inline Expression ColumnAt(int index, SqlType type) {
  return {.kind = Expression::Kind::kColumn, .type = std::move(type), .column = index};
}

// Unlike a braced list, this does not copy what is moved into it.
template <typename... Expressions>
std::vector<Expression> Operands(Expressions&&... expressions) {
  std::vector<Expression> operands;
  (operands.push_back(std::forward<Expressions>(expressions)), ...);
  return operands;
}

// Any scalar function by its name in capitals, or any operator: "+", "-", "*", "/", "||", "=", "<>", "<", "<=", ">",
// ">=", "AND", "OR", "NOT", "IS NULL", "IS NOT NULL", "IS TRUE", "IS DISTINCT FROM", "IN", "BETWEEN", "LIKE", "ARRAY",
// "MAP", "ROW", "[]", and "CASE", which takes a condition and a value for each arm and then the ELSE value.
Result<Expression> MakeCall(std::string_view name, std::vector<Expression> operands,
                            const ExpressionSettings& settings);

// A conversion that CanCast allows. The result has exactly `type`. A constant that does not fit it is an error.
Result<Expression> MakeCast(Expression expression, const SqlType& type, const ExpressionSettings& settings);

// The same, but the result can be NULL only if `expression` can.
Result<Expression> Convert(Expression expression, const SqlType& type, const ExpressionSettings& settings);

// A field of a ROW.
Result<Expression> MakeField(Expression row, std::string_view name, const ExpressionSettings& settings);

// The scalar functions that a script may call, sorted.
std::vector<std::string_view> ScalarFunctionNames();

// "; did you mean `...`?", or nothing.
std::string Suggestion(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace aglet::sql
