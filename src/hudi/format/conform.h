// Schema evolution on data: the one routine that turns rows of one schema into rows of another.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "base/change_batch.h"
#include "base/result.h"

namespace aglet::hudi {

// The rows in exactly the `wanted` schema, sharing the columns that need no change. Columns and nested fields are
// matched by name, and are null where `rows` lacks them. These convert:
//   integers to any integer, float, double or decimal; float and double to each other; decimals to other decimals
//   numbers and dates to text, as Java prints them; text and bytes to each other
//   timestamps and times to other units (rounding down) and zones; integers to and from dates, times and timestamps
//   lists of {key, value} to maps
// Anything else, and a value that does not fit, is an error naming the column.
Result<RecordBatchPtr> Conform(const RecordBatchPtr& rows, const std::shared_ptr<arrow::Schema>& wanted);
Result<std::shared_ptr<arrow::Array>> Conform(const std::shared_ptr<arrow::Array>& values,
                                              const std::shared_ptr<arrow::DataType>& wanted);

}  // namespace aglet::hudi
