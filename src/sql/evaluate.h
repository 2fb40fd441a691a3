// Expressions computed over whole batches, a column at a time.
#pragma once

#include <absl/time/time.h>
#include <arrow/type_fwd.h>

#include <functional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "sql/expression.h"

namespace aglet::sql {

// Gives a value for each row of the batch. Safe from several threads.
using Evaluator = std::function<Result<std::shared_ptr<arrow::Array>>(const arrow::RecordBatch&)>;

// `clock`, which must outlive the evaluator, is read for each batch by NOW(), PROCTIME() and their like.
Result<Evaluator> Compile(const Expression& expression, const absl::TimeZone& zone, const Clock& clock = SystemClock());

// The value of an expression that reads no column.
Result<Value> EvaluateOnce(const Expression& expression, const absl::TimeZone& zone);

}  // namespace aglet::sql
