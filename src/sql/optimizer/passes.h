// The optimiser's passes. Each leaves the columns of the node that it is given as they are.
#pragma once

#include "sql/plan_builder.h"

namespace aglet::sql {

// Moves conditions towards the scans. On the way they become the keys of joins, and turn ROW_NUMBER into TopRows.
Status PushFilters(PlanNode& plan);

// Finds how far apart the times that the binder gave a join can be, and takes them away if that has no limit.
void BoundJoins(PlanNode& plan);

// Removes the columns and calls that nothing above them reads.
void PruneColumns(PlanNode& plan);

// Merges neighbouring steps, and removes those that change nothing. The root is never removed.
void MergeSteps(PlanNode& plan);

}  // namespace aglet::sql
