// Expressions computed over whole batches by Arrow's kernels.
#pragma once

#include <absl/time/time.h>
#include <arrow/datum.h>

#include <functional>
#include <string>
#include <vector>

#include "sql/expression.h"

namespace aglet::sql {

// Gives a value for each row of the batch. Safe from several threads.
using Evaluator = std::function<Result<std::shared_ptr<arrow::Array>>(const arrow::RecordBatch&)>;

Result<Evaluator> Compile(const Expression& expression, const absl::TimeZone& zone);

// Calls one of Arrow's functions. They are registered at the first call, which a job that only copies never makes.
Result<arrow::Datum> CallKernel(const std::string& name, const std::vector<arrow::Datum>& arguments);

}  // namespace aglet::sql
