#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "base/result.h"

namespace aglet {

// Runs task(0) ... task(count - 1) on up to `threads` threads, the caller's among them, starting them in order.
// After a failure no further task starts; the first error is returned once the running ones have ended.
Status ParallelFor(int threads, size_t count, const std::function<Status(size_t)>& task);
// With only `at_once` tasks running, which divide the threads among them (see Team).
Status ParallelFor(int threads, int64_t at_once, size_t count, const std::function<Status(size_t)>& task);

// The same for tasks that take about a millisecond and wait for no other. They run on threads that the process keeps,
// since starting one would be a good part of that.
Status ComputeInParallel(int threads, size_t count, const std::function<Status(size_t)>& task);
// The process keeps one for each core, or as many as a call has asked for. This asks for several callers together.
void KeepThreads(int threads);

// Such tasks, run for one batch after another. Those that have taken longest start first, so that the threads end
// together.
class RepeatedTasks {
 public:
  Status Run(int threads, size_t count, const std::function<Status(size_t)>& task);

 private:
  std::vector<std::pair<std::chrono::nanoseconds, size_t>> by_time_;
};

}  // namespace aglet
