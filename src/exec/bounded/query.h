// Queries over inputs that end and only insert. DuckDB runs their joins, groups and sorts.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/source.h"
#include "sql/plan.h"

namespace aglet::exec {

// The rows of a Scan, Values, Unnest, Watermark or AssignWindows, or of a Filter or Project without subqueries, with
// all that is below it. To be called at most once for each node. The source is bounded and gives only inserts.
using OpenInput = std::function<Result<std::unique_ptr<Source>>(const sql::PlanNode&)>;

// A bounded source of the query's rows. It reads nothing before its first stage, and has one reader where their order
// matters. The plan must outlive it. `runtime.memory_bytes` is all its own. The nodes in `outside`
// are left to `open_input` too.
Result<std::unique_ptr<Source>> OpenBoundedQuery(const sql::PlanNode& query, const OpenInput& open_input,
                                                 const Runtime& runtime,
                                                 std::vector<const sql::PlanNode*> outside = {});

}  // namespace aglet::exec
