// Parts of a plan whose sources end and only insert, as sources themselves.
#pragma once

#include <memory>

#include "exec/scans.h"
#include "exec/stateless.h"

namespace aglet::exec {

// The operator for a step that treats each row of its one input on its own. Null for any other step.
Result<std::unique_ptr<Transform>> MakeRowStep(const sql::PlanNode& node, const Runtime& runtime);

// `scans` has the node's tables. The runtime's memory is for joins, groups and sorts.
Result<std::unique_ptr<Source>> OpenFinite(const sql::PlanNode& node, Scans& scans, const Runtime& runtime);

}  // namespace aglet::exec
