// From an expression as it was written to what it means. Errors point into the script.
#pragma once

#include <span>

#include "sql/ast_expression.h"
#include "sql/expression_builder.h"
#include "sql/names.h"

namespace aglet::sql {

Result<Expression> BindExpression(const Script& script, const ExpressionSettings& settings, Names& names,
                                  const ast::Expression& syntax);

// The same for an expression that must be BOOLEAN.
Result<Expression> BindCondition(const Script& script, const ExpressionSettings& settings, Names& names,
                                 const ast::Expression& syntax);

// The index of the column, or an error that suggests the nearest name.
Result<int> ResolveColumn(const Script& script, const ast::Name& name, std::span<const Column> columns);

}  // namespace aglet::sql
