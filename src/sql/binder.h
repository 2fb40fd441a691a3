// From what was written to what it means. The binder reads the catalogs and changes nothing.
#pragma once

#include <absl/time/time.h>

#include <string>

#include "catalog/catalogs.h"
#include "sql/ast.h"
#include "sql/plan.h"

namespace aglet::sql {

struct BindContext {
  const Script& script;
  const Catalogs& catalogs;
  absl::TimeZone time_zone;
};

// Where a table is, or is to be.
struct TablePlace {
  Catalog* catalog = nullptr;
  std::string catalog_name;
  std::string database;
  std::string table;
};

Result<TablePlace> BindPlace(const BindContext& context, const ast::TableName& name, bool temporary);
Result<TableDefinition> BindDefinition(const BindContext& context, const ast::CreateTable& create);
Result<Plan> BindQuery(const BindContext& context, const ast::Query& query);
Result<Plan> BindInsert(const BindContext& context, const ast::Insert& insert);

}  // namespace aglet::sql
