// Facts that follow from a plan.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/plan.h"

namespace aglet::sql {

// What `condition` demands of a single column, if it is as simple as that.
Result<std::optional<ColumnFilter>> ColumnFilterOf(const Expression& condition, std::span<const Column> columns);

// Sets of columns, each sorted, in which no two of the node's rows agree at any one time. An empty set means that there
// is at most one row. `is_keyed` says whether a scan's rows really differ in its table's primary key.
std::vector<std::vector<int>> UniqueKeys(const PlanNode& node, const std::function<bool(const Scan&)>& is_keyed);

bool HasAtMostOneRow(const PlanNode& node);

// A canonical text of the conditions of `query`, and of where the named columns get their values. It is the same after
// edits that change neither: spacing, letter case, aliases, the order of conditions, other columns, wider types.
// Stored positions are found by it, so its spelling must not change.
std::string DescribeRows(const PlanNode& query, std::span<const std::string> columns);

// A canonical, versioned text of all the steps of `query`. Two queries with the same text can take over each other's
// state. It has no aliases, and neither the names nor the options of tables.
std::string DescribePlan(const PlanNode& query);

}  // namespace aglet::sql
