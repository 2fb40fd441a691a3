#pragma once

#include <string>

#include "sql/plan.h"

namespace aglet::sql {

// A line for each step, with its inputs indented below it. No table's options are in it.
std::string ExplainPlan(const Plan& plan);

}  // namespace aglet::sql
