// Values as Java's Hudi prints them.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "base/result.h"

namespace aglet::hudi {

// Whether ToJavaText takes the type: any but bytes and nested ones.
bool HasJavaText(const arrow::DataType& type);

// The toString() of what Avro holds: 1.0E7 for a double, 1.50 or 1E-7 for a decimal, 2020-01-02 for a date, and the
// stored number for a time or timestamp. Nulls stay null, and text is shared.
Result<std::shared_ptr<arrow::StringArray>> ToJavaText(const std::shared_ptr<arrow::Array>& values);

}  // namespace aglet::hudi
