// From CREATE and ALTER to the definitions that catalogs keep.
#pragma once

#include "sql/ast.h"
#include "sql/binder.h"

namespace aglet::sql {

// With what LIKE inherits, or the columns of the query after AS.
Result<TableDefinition> BindDefinition(const BindContext& context, const ast::CreateTable& create);
Result<TableDefinition> BindAlteration(const BindContext& context, const ast::Alter& alter, TableDefinition table);
Result<ViewDefinition> BindViewDefinition(const BindContext& context, const ast::CreateView& create);

}  // namespace aglet::sql
