// The operators that give a row any number of times, with more columns.
#pragma once

#include <absl/time/time.h>

#include <memory>

#include "exec/stateless.h"

namespace aglet::exec {

std::unique_ptr<Transform> MakeUnnest(const sql::PlanNode& node);

// Gives the rows of a lookup join. It takes rows that begin like the join's first input and end in packed partners.
std::unique_ptr<Transform> MakePartnerUnpacker(const sql::PlanNode& join);

// A row whose time is NULL is in no window.
std::unique_ptr<Transform> MakeWindowAssigner(const sql::PlanNode& node, const absl::TimeZone& zone);

}  // namespace aglet::exec
