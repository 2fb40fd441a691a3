#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sql/ast_expression.h"
#include "sql/expression.h"

namespace aglet::sql {

// What surrounds an expression: the columns that it may name, and the query that computes its aggregates.
class Names {
 public:
  virtual ~Names() = default;

  // Asked about every part of an expression before its operands are bound. It must answer or refuse each kName, kStar
  // and kSubquery, and each call of an aggregate or window function, and may answer for more, such as a grouped
  // expression. None leaves the part to the scalar rules.
  virtual Result<std::optional<Expression>> Resolve(const ast::Expression& syntax) = 0;

  // The functions that Resolve answers for, to be suggested for a misspelt one.
  virtual std::vector<std::string_view> FunctionNames() const { return {}; }
};

}  // namespace aglet::sql
