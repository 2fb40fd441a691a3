#pragma once

#include <memory>

#include "exec/scans.h"
#include "exec/stateful/stateful.h"
#include "exec/stateless.h"

namespace aglet::exec {

// Whether the node is a lookup join whose table can be asked for the keys of the rows that come.
bool IsKeyedLookup(const sql::PlanNode& node, const Scans& scans);

// Joins its one input with the rows that such a table has for the keys of each batch. It takes the table from `scans`.
Result<std::unique_ptr<Transform>> MakeKeyedLookup(const sql::PlanNode& node, Scans& scans, StatefulContext context);

}  // namespace aglet::exec
