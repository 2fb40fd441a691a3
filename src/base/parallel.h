#pragma once

#include <cstddef>
#include <functional>

#include "base/result.h"

namespace aglet {

// Runs task(0) ... task(count - 1) on up to `threads` threads, the caller's among them, starting them in order.
// After a failure no further task starts; the first error is returned once the running ones have ended.
Status ParallelFor(int threads, size_t count, const std::function<Status(size_t)>& task);

}  // namespace aglet
