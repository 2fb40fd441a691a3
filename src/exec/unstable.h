// The unstable columns of a step's rows: those, such as NOW(), in which a retraction may differ from its row.
#pragma once

#include <optional>
#include <vector>

#include "sql/plan.h"

namespace aglet::exec {

// Of a scan: the metadata that is a change's own, like its time or its message's offset.
std::vector<int> ChangeMetadata(const sql::PlanNode& node);

// Adds to `columns` those of a step without state, given those of one input.
void AddUnstable(const sql::PlanNode& node, const std::vector<int>& of_input, std::vector<int>& columns);

// False only if the step has none.
bool MayBeUnstable(const sql::PlanNode& node);

// Whether a step with state must be given a retraction that equals its row.
bool WantsStableRows(const sql::PlanNode& node, size_t input);

// The window at whose end such a step forgets a row, if there is one.
std::optional<sql::WindowEnd> WindowOf(const sql::PlanNode& node);

}  // namespace aglet::exec
