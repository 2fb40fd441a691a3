#pragma once

#include <memory>

#include "base/split_source.h"
#include "exec/stateless.h"

namespace aglet::exec {

// Passes rows on, and raises the watermark when it advances. A row without an event time is an error. Input that has
// had no row for `idle_timeout`, unless that is zero, no longer holds time back.
//
// With a `source`, which must outlive it, the rows come straight from that, and the watermark is the least of its
// splits'. The column that numbers those is asked for, and taken off again.
Result<std::unique_ptr<Transform>> MakeWatermarker(const sql::Expression& watermark, const absl::TimeZone& zone,
                                                   Duration idle_timeout, SplitSource* source = nullptr);

}  // namespace aglet::exec
