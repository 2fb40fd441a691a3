#include "sql/expression.h"

#include <algorithm>

#include "sql/functions/function.h"

namespace aglet::sql {

bool SameExpression(const Expression& left, const Expression& right) {
  return left.kind == right.kind && left.column == right.column && left.function == right.function &&
         left.depth == right.depth && left.query == right.query && left.type == right.type &&
         left.value == right.value && std::ranges::equal(left.operands, right.operands, SameExpression);
}

bool IsDeterministic(const Expression& expression) {
  if (expression.kind == Expression::Kind::kCall && expression.function->timing >= Timing::kQueryClock) return false;
  return std::ranges::all_of(expression.operands, IsDeterministic);
}

std::string_view CalledName(const Expression& call) { return call.function->name(); }

bool IsProcessingTime(const Expression& expression) {
  return expression.kind == Expression::Kind::kCall && CalledName(expression) == "PROCTIME";
}

}  // namespace aglet::sql
