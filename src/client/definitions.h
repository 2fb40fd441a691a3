// The statements that change catalogs. A CREATE whose object exists with the same definition succeeds with a notice.
#pragma once

#include "client/environment.h"
#include "sql/ast.h"
#include "sql/table_binder.h"

namespace aglet {

Status Run(const StatementContext& context, const sql::ast::CreateCatalog& create);
Status Run(const StatementContext& context, const sql::ast::CreateDatabase& create);
// Leaves the rows of a query after AS to the caller.
Status Run(const StatementContext& context, const sql::ast::CreateTable& create);
Status Run(const StatementContext& context, const sql::ast::CreateView& create);
Status Run(const StatementContext& context, const sql::ast::Drop& drop);
Status Run(const StatementContext& context, const sql::ast::Alter& alter);
Status Run(const StatementContext& context, const sql::ast::Use& use);

// Where [catalog.]database is, or is to be.
Result<sql::TablePlace> BindDatabase(const StatementContext& context, const sql::ast::TableName& name);

}  // namespace aglet
