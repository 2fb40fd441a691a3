#pragma once

#include <cstdint>
#include <memory>

#include "exec/stateless.h"

namespace aglet::exec {

// A timestamp's value in milliseconds, rounded down.
int64_t ToMillis(int64_t ticks, const SqlType& type);

// Passes rows on, and raises the watermark when it advances. A row without an event time is an error.
Result<std::unique_ptr<Transform>> MakeWatermarker(const sql::Watermark& watermark, const absl::TimeZone& context);

}  // namespace aglet::exec
