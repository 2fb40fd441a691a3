#pragma once

#include "client/environment.h"
#include "sql/ast.h"

namespace aglet {

// Does what the statement says. QUIT is the caller's business.
Status RunStatement(const StatementContext& context, const sql::ast::Statement& statement);

}  // namespace aglet
