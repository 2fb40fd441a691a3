// UPDATE and DELETE, each as an INSERT into the table from itself.
#pragma once

#include "sql/ast.h"
#include "sql/binder.h"

namespace aglet::sql {

// The rows that meet the condition, with their new values.
Result<Plan> BindChangedRows(const BindContext& context, const ast::Modify& modify);

// An INSERT OVERWRITE of all the rows that the table is to have. Only for what BindChangedRows accepts.
Result<Plan> BindRewrite(const BindContext& context, const ast::Modify& modify);

}  // namespace aglet::sql
