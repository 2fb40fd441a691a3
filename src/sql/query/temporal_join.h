// JOIN ... FOR SYSTEM_TIME AS OF an event time.
#pragma once

#include <span>
#include <vector>

#include "sql/query/relation.h"

namespace aglet::sql {

// Joins each row of `left` with the version of `right` that was valid at its column `time`. `fields` and `conjuncts`
// are over the columns of both, which the result has too.
Result<PlanNode> JoinVersions(Join::Kind kind, PlanNode left, PlanNode right, int time, std::span<const Field> fields,
                              std::vector<Expression> conjuncts, ExpressionMaker& make);

}  // namespace aglet::sql
