#pragma once

#include <memory>

#include "exec/stateless.h"

namespace aglet::exec {

// Passes rows on, and raises the watermark when it advances. A row without an event time is an error.
Result<std::unique_ptr<Transform>> MakeWatermarker(const sql::Watermark& watermark, const absl::TimeZone& context);

}  // namespace aglet::exec
