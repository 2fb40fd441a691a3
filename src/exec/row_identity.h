// A plan leaves out the columns that its result does not need. But a retraction can be given its row's unstable values
// only if the row can be told from others.
#pragma once

#include <vector>

#include "exec/scans.h"
#include "sql/plan.h"

namespace aglet::exec {

// Has `node` give columns that tell its rows apart, and says which they are. Any new ones follow its own. No step with
// state is changed, so the rows that come from a join or top-N are told apart only by what that keeps of them.
Result<std::vector<int>> AddRowIdentity(sql::PlanNode& node, Scans& scans);
// The same for its first input. The step's expressions are made to fit, but its columns are not.
Result<std::vector<int>> AddRowIdentityToInput(sql::PlanNode& node, Scans& scans);

}  // namespace aglet::exec
