#pragma once

#include "sql/expression_builder.h"
#include "sql/plan.h"

namespace aglet::sql {

// The same rows for less work. The root is a Project, and stays one with the same columns.
Result<PlanNode> Optimize(PlanNode plan, const ExpressionSettings& settings);

}  // namespace aglet::sql
