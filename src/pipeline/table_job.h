#pragma once

#include "exec/job.h"
#include "pipeline/table_plan.h"

namespace aglet::pipeline {

// The job of the plan's SQL, which keeps its position as a Record.
Result<exec::JobSpec> MakeTableJob(const TablePlan& plan, const Options& settings);

}  // namespace aglet::pipeline
