// SHOW and DESCRIBE, with the columns that Flink gives them.
#pragma once

#include <string_view>
#include <vector>

#include "client/environment.h"
#include "sql/ast.h"

namespace aglet {

Status Run(const StatementContext& context, const sql::ast::Show& show);

// Sorted, and in capitals.
std::vector<std::string_view> FunctionNames();

// A result that is one piece of text.
Status ShowText(const StatementContext& context, std::string_view text);

}  // namespace aglet
