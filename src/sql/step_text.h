// A step in words, for EXPLAIN and for the texts that identify a query.
#pragma once

#include <functional>
#include <string>

#include "sql/plan.h"

namespace aglet::sql {

// The step's kind and settings, without its expressions or its table. `name` spells a column of the inputs, counted
// through all of them. Stored state is found by these texts, so their spelling must not change.
std::string StepText(const PlanNode& node, const std::function<std::string(int)>& name);

// As results show it.
std::string ConstantText(const Expression& constant);

}  // namespace aglet::sql
