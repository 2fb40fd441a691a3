// The texts by which a query finds what tables have stored for it.
#pragma once

#include <span>
#include <string>

#include "sql/plan.h"

namespace aglet::sql {

// A canonical text of the conditions of `query`, and of where the named columns get their values. It is the same after
// edits that change neither: spacing, letter case, aliases, the order of conditions, other columns, wider types.
// Stored positions are found by it, so its spelling must not change.
std::string DescribeRows(const PlanNode& query, std::span<const std::string> columns);

// A canonical, versioned text of all the steps of `query`. Two queries with the same text can take over each other's
// state. It has no aliases, and neither the names nor the options of tables.
std::string DescribePlan(const PlanNode& query);

}  // namespace aglet::sql
