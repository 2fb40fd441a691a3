#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

namespace aglet {

Status ParallelFor(int threads, size_t count, const std::function<Status(size_t)>& task) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  Status first_error;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      if (const Status status = task(index); !status.ok()) {
        next = count;
        const std::lock_guard lock(mutex);
        first_error &= status;
      }
    }
  };
  {
    std::vector<std::jthread> workers;
    for (size_t i = 1; i < std::min<size_t>(threads, count); ++i) workers.emplace_back(work);
    work();
  }
  return first_error;
}

}  // namespace aglet
