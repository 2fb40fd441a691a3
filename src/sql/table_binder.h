#pragma once

#include "sql/binder.h"

namespace aglet::sql {

struct BoundTable {
  TablePlace place;
  TableDefinition definition;  // with the reference's hints applied
};

Result<BoundTable> BindTable(const BindContext& context, const ast::TableReference& reference);

}  // namespace aglet::sql
