// From the statements that read or write rows to the jobs that do it.
#pragma once

#include <vector>

#include "client/environment.h"
#include "sql/ast.h"

namespace aglet {

Result<std::vector<Task>> BindTasks(const StatementContext& context, const sql::ast::Query& query);
Result<std::vector<Task>> BindTasks(const StatementContext& context, const sql::ast::Insert& insert);
Result<std::vector<Task>> BindTasks(const StatementContext& context, const sql::ast::StatementSet& set);
Result<std::vector<Task>> BindTasks(const StatementContext& context, const sql::ast::Modify& modify);
Result<std::vector<Task>> BindTasks(const StatementContext& context, const sql::ast::Truncate& truncate);

}  // namespace aglet
