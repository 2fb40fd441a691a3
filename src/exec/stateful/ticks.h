// Timestamps as numbers, in the unit of their Arrow type.
#pragma once

#include <arrow/array/array_base.h>

#include <cstdint>
#include <vector>

#include "base/value_text.h"

namespace aglet::exec {

// Stands for NULL: before all times, with room to add to it.
constexpr int64_t kNullTicks = INT64_MIN / 2;

inline std::vector<int64_t> TicksOf(const arrow::Array& times) {
  const auto* values = times.data()->GetValues<int64_t>(1);
  std::vector<int64_t> ticks(values, values + times.length());
  if (times.null_count() == 0) return ticks;
  for (int64_t row = 0; row < times.length(); ++row) {
    if (times.IsNull(row)) ticks[row] = kNullTicks;
  }
  return ticks;
}

// Rounded down.
inline int64_t ToMillis(int64_t ticks, const SqlType& type) {
  const int64_t per_milli = TicksPerSecond(type) / 1000;
  return ticks / per_milli - (ticks % per_milli < 0 ? 1 : 0);
}

}  // namespace aglet::exec
