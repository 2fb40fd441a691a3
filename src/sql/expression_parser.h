#pragma once

#include "sql/ast_expression.h"
#include "sql/token_reader.h"

namespace aglet::sql {

// Knows more operators and functions than the binder, which refuses the others by name.
ast::Expression ParseExpression(TokenReader& reader);

// A type with its NULL or NOT NULL.
SqlType ParseType(TokenReader& reader);

}  // namespace aglet::sql
