#pragma once

#include "sql/ast_expression.h"
#include "sql/token_reader.h"

namespace aglet::sql {

ast::Expression ParseExpression(TokenReader& reader);
// Stops before a comparison, IN, AND and their like.
ast::Expression ParseArithmetic(TokenReader& reader);

// A type with its NULL or NOT NULL.
SqlType ParseType(TokenReader& reader);
// "DAY(3) TO SECOND" or "HOURS", given back as "DAY TO SECOND" or "HOUR".
std::string ParseIntervalRange(TokenReader& reader);

}  // namespace aglet::sql
