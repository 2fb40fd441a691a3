// Pruning: what is known of a column's values in a row group or partition, tested against a filter.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/change_batch.h"
#include "base/column_filter.h"
#include "base/result.h"

namespace aglet::hudi {

struct ValueRange {
  // Inclusive bounds of the values that are not null or NaN. Unknown if absent.
  std::shared_ptr<arrow::Scalar> min;
  std::shared_ptr<arrow::Scalar> max;
  bool may_have_nulls = true;
  bool may_have_values = true;

  // False only if no value in the range, once conformed to the filter's type, meets it.
  bool MayMatch(const ColumnFilter& filter) const;
};

// Filters for the least and greatest value of a column; none if it has a null, which no comparison would let through.
// Some of the batches may be null or empty, but not all.
Result<std::vector<ColumnFilter>> RangeOf(std::span<const RecordBatchPtr> all, const std::string& name);

}  // namespace aglet::hudi
