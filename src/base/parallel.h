#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "base/result.h"

namespace aglet {

// Runs task(0) ... task(count - 1) on up to `threads` threads, the caller's among them, starting them in order.
// After a failure no further task starts; the first error is returned once the running ones have ended.
Status ParallelFor(int threads, size_t count, const std::function<Status(size_t)>& task);

// The same tasks, run for one batch after another. Those that have taken longest start first, so that the threads end
// together.
class RepeatedTasks {
 public:
  Status Run(int threads, size_t count, const std::function<Status(size_t)>& task);

 private:
  std::vector<std::pair<std::chrono::nanoseconds, size_t>> by_time_;
};

}  // namespace aglet
