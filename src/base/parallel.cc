#include "base/parallel.h"

#include <absl/functional/function_ref.h>
#include <arrow/util/thread_pool.h>

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

#include "base/chance.h"
#include "base/crew.h"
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

// A helper may come late, when all is over.
class Tasks {
 public:
  Tasks(int threads, size_t workers, size_t count, const std::function<Status(size_t)>& task)
      : team_(threads, workers), count_(count), task_(task) {}

  void Work() {
    const Team::Worker worker(team_);
    std::unique_lock lock(mutex_);
    while (next_ < count_ && first_error_.ok()) {
      const size_t index = next_++;
      ++running_;
      lock.unlock();
      const Status status = task_(index);
      lock.lock();
      first_error_ &= status;
      --running_;
    }
    if (running_ == 0) over_.notify_all();
  }

  Status WorkToTheEnd() {
    Work();
    std::unique_lock lock(mutex_);
    over_.wait(lock, [&] { return running_ == 0; });
    return first_error_;
  }

 private:
  Team team_;
  const size_t count_;
  const std::function<Status(size_t)>& task_;
  std::mutex mutex_;
  std::condition_variable over_;
  size_t next_ = 0;
  size_t running_ = 0;
  Status first_error_;
};

Status RunTasks(int threads, int64_t at_once, size_t count, const std::function<Status(size_t)>& task,
                absl::FunctionRef<void(std::function<void()>)> start_helper) {
  at_once = std::max<int64_t>(at_once, 1);
  // Simulated processes share one thread, so they can join no team.
  if (IsChanceSimulated()) return InRandomOrder(at_once, count, task);
  const size_t workers = std::clamp<size_t>(count, 1, at_once);
  const auto tasks = std::make_shared<Tasks>(std::max<int>(threads, at_once), workers, count, task);
  for (size_t i = 1; i < workers; ++i) start_helper([tasks] { tasks->Work(); });
  return tasks->WorkToTheEnd();
}

}  // namespace

Status ParallelFor(int threads, size_t count, const std::function<Status(size_t)>& task) {
  return ParallelFor(threads, threads, count, task);
}

Status ParallelFor(int threads, int64_t at_once, size_t count, const std::function<Status(size_t)>& task) {
  std::vector<std::jthread> helpers;
  return RunTasks(threads, at_once, count, task,
                  [&](std::function<void()> work) { helpers.emplace_back(std::move(work)); });
}

Status ComputeInParallel(int threads, size_t count, const std::function<Status(size_t)>& task) {
  Crew::Offer offer;
  return RunTasks(threads, threads, count, task, [&](std::function<void()> work) {
    if (offer.Add(work)) return;
    KeepThreads(threads);
    // Without a helper, the caller does its tasks too.
    std::ignore = arrow::internal::GetCpuThreadPool()->Spawn(std::move(work));
  });
}

void KeepThreads(int threads) {
  arrow::internal::ThreadPool& pool = *arrow::internal::GetCpuThreadPool();
  if (pool.GetCapacity() < threads) std::ignore = pool.SetCapacity(threads);
}

Status RepeatedTasks::Run(int threads, size_t count, const std::function<Status(size_t)>& task) {
  if (threads <= 1) return ParallelFor(1, count, task);
  if (by_time_.size() != count) by_time_.clear();
  while (by_time_.size() < count) by_time_.emplace_back(0, by_time_.size());
  std::ranges::sort(by_time_, std::greater{});
  return ComputeInParallel(threads, count, [&](size_t place) {
    auto& [time, index] = by_time_[place];
    const auto began = std::chrono::steady_clock::now();
    Status status = task(index);
    time += std::chrono::steady_clock::now() - began;
    return status;
  });
}

}  // namespace aglet
