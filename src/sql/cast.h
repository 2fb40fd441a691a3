// Conversions with Flink's results: integers wrap, fractions of a second are cut, text is cut or padded to its length,
// a decimal is rounded half up and becomes NULL if it does not fit, and text that spells no value is an error.
// The two types must be ones that CanCast allows.
#pragma once

#include <absl/time/time.h>

#include <memory>

#include "sql/value.h"

namespace aglet::sql {

struct Call;
struct Vector;

Result<Value> CastValue(Value value, const SqlType& from, const SqlType& to, const absl::TimeZone& zone);

Result<std::shared_ptr<arrow::Array>> CastArray(const std::shared_ptr<arrow::Array>& array, const SqlType& from,
                                                const SqlType& to, const absl::TimeZone& zone);

// The call's first argument as the call's type.
Result<Vector> CastVector(const Call& call, const SqlType& from);

}  // namespace aglet::sql
