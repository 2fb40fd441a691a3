#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

#include "base/chance.h"
#include "base/team.h"

namespace aglet {
namespace {

// One of the orders that threads could give: each group of tasks starts together, and they end in any order.
Status InRandomOrder(size_t threads, size_t count, const std::function<Status(size_t)>& task) {
  Status first_error;
  for (size_t begin = 0; begin < count && first_error.ok(); begin += threads) {
    std::vector<size_t> started(std::min(threads, count - begin));
    std::iota(started.begin(), started.end(), begin);
    for (; !started.empty(); started.pop_back()) {
      if (threads > 1) std::swap(started[RandomBits() % started.size()], started.back());
      first_error &= task(started.back());
    }
  }
  return first_error;
}

}  // namespace

Status ParallelFor(int threads, size_t count, const std::function<Status(size_t)>& task) {
  threads = std::max(threads, 1);
  // Simulated processes share one thread, so they can join no team.
  if (IsChanceSimulated()) return InRandomOrder(threads, count, task);
  const size_t worker_count = std::clamp<size_t>(count, 1, threads);
  Team team(threads, worker_count);
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  Status first_error;
  const auto work = [&] {
    const Team::Worker worker(team);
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
    for (size_t i = 1; i < worker_count; ++i) workers.emplace_back(work);
    work();
  }
  return first_error;
}

Status RepeatedTasks::Run(int threads, size_t count, const std::function<Status(size_t)>& task) {
  if (threads <= 1) return ParallelFor(1, count, task);
  if (by_time_.size() != count) by_time_.clear();
  while (by_time_.size() < count) by_time_.emplace_back(0, by_time_.size());
  std::ranges::sort(by_time_, std::greater{});
  return ParallelFor(threads, count, [&](size_t place) {
    auto& [time, index] = by_time_[place];
    const auto began = std::chrono::steady_clock::now();
    Status status = task(index);
    time += std::chrono::steady_clock::now() - began;
    return status;
  });
}

}  // namespace aglet
