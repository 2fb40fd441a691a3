#pragma once

#include "sql/ast_expression.h"
#include "sql/expression.h"

namespace aglet::sql {

// The constant that a literal stands for. Its type is Flink's: 1 is an INT, 1.50 a DECIMAL(3, 2), 1e0 a DOUBLE and
// 'abc' a CHAR(3).
Result<Expression> BindLiteral(const ast::Expression& literal);

inline Expression Constant(SqlType type, Value value) {
  return {.kind = Expression::Kind::kConstant, .type = std::move(type), .value = std::move(value)};
}

inline Expression IntegerConstant(int64_t value, TypeKind kind = TypeKind::kInt) {
  return Constant({.kind = kind, .nullable = false}, {value});
}

inline Expression BooleanConstant(bool value) { return IntegerConstant(value ? 1 : 0, TypeKind::kBoolean); }

}  // namespace aglet::sql
