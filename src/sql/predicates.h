// The conditions that have their own Expression::Kind, so that sources and joins can use them. They are never folded,
// because stored positions are found by the text of a condition.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sql/expression_builder.h"

namespace aglet::sql {

// A comparison, AND, OR, NOT, IS [NOT] NULL, IN or BETWEEN. None for another name, and then `operands` is untouched.
Result<std::optional<Expression>> MakePredicate(std::string_view name, std::vector<Expression>& operands,
                                                const ExpressionSettings& settings);

// Refuses what is neither BOOLEAN nor NULL.
Result<Expression> AsCondition(Expression expression, const ExpressionSettings& settings);

// What BETWEEN or CASE tests is copied into each comparison, so nesting them would multiply its size without end.
Status CheckRepeatable(const Expression& expression, int64_t times);

}  // namespace aglet::sql
