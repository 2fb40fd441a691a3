// Facts that follow from a plan.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sql/plan.h"

namespace aglet::sql {

// What `condition` demands of a single column, if it is as simple as that.
Result<std::optional<ColumnFilter>> ColumnFilterOf(const Expression& condition, std::span<const Column> columns);

// Sets of columns, each sorted, in which no two of the node's rows agree at any one time. An empty set means that there
// is at most one row. `is_keyed` says whether a scan's rows really differ in its table's primary key.
std::vector<std::vector<int>> UniqueKeys(const PlanNode& node, const std::function<bool(const Scan&)>& is_keyed);

bool HasAtMostOneRow(const PlanNode& node);
bool IsUnionAll(const PlanNode& node);

}  // namespace aglet::sql
