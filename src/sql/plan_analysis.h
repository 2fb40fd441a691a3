// Facts that follow from a plan.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/plan.h"

namespace aglet::sql {

// What `condition` demands of single columns, whatever else it demands.
Result<std::vector<ColumnFilter>> ColumnFiltersOf(const Expression& condition, std::span<const Column> columns);

// The columns of `query` that hold its source's primary key, unchanged or only widened. Empty unless all of it is
// there.
std::vector<std::string> ColumnsCarryingSourceKey(const PlanNode& query);

// A canonical text of the conditions of `query`, and of where the named columns get their values. It is the same after
// edits that change neither: spacing, letter case, aliases, the order of conditions, other columns, wider types.
// Stored positions are found by it, so its spelling must not change.
std::string DescribeRows(const PlanNode& query, std::span<const std::string> columns);

}  // namespace aglet::sql
