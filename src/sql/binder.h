// From what was written to what it means. The binder reads the catalogs and changes nothing.
#pragma once

#include <optional>
#include <vector>

#include "catalog/catalogs.h"
#include "sql/ast_query.h"
#include "sql/expression_builder.h"
#include "sql/plan.h"

namespace aglet::sql {

struct BoundView;

struct BindContext {
  const Script& script;
  const Catalogs& catalogs;
  ExpressionSettings settings;
  const BoundView* view = nullptr;  // whose query is being bound
};

struct TableColumn {
  Column column;
  std::optional<TimeKind> time;  // if it has the watermark, or is PROCTIME()
};

// All the columns in the order of their declaration, after checking the computed ones and the watermark. An error names
// the column, but does not say where in the script the table is.
Result<std::vector<TableColumn>> BindTableColumns(const BindContext& context, const TableDefinition& table);

Result<Plan> BindQuery(const BindContext& context, const ast::Query& query);
Result<Plan> BindInsert(const BindContext& context, const ast::Insert& insert);

}  // namespace aglet::sql
