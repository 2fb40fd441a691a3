// From what was written to what it means. The binder reads the catalogs and changes nothing.
#pragma once

#include <absl/time/time.h>

#include <string>

#include "catalog/catalogs.h"
#include "sql/ast_query.h"
#include "sql/plan.h"

namespace aglet::sql {

struct BoundView;

struct BindContext {
  const Script& script;
  const Catalogs& catalogs;
  absl::TimeZone time_zone;
  const BoundView* view = nullptr;  // whose query is being bound
};

Result<Plan> BindQuery(const BindContext& context, const ast::Query& query);
Result<Plan> BindInsert(const BindContext& context, const ast::Insert& insert);

}  // namespace aglet::sql
