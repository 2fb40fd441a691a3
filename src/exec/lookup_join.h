#pragma once

#include <functional>
#include <memory>

#include "base/source.h"
#include "exec/stateful/stateful.h"

namespace aglet::exec {

// Joins its one input with a copy of the node's second, which `open` reads as it is at that moment. The copy is read
// again once it is older than the table's cache TTL. Without one, that is after `interval`, or as much later as keeps
// the reading to a tenth of the job's time.
Result<std::unique_ptr<Operator>> MakeLookupJoin(const sql::PlanNode& node,
                                                 std::function<Result<std::unique_ptr<Source>>()> open,
                                                 Duration interval, StatefulContext context);

}  // namespace aglet::exec
