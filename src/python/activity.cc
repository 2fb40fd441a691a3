#include "python/activity.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "base/log.h"

namespace aglet::python {
namespace {

std::mutex mutex;
std::vector<std::weak_ptr<Activity>> activities;
std::atomic<std::thread::id> exiting_thread;

}  // namespace

void Track(const std::shared_ptr<Activity>& activity) {
  const std::lock_guard lock(mutex);
  std::erase_if(activities, [](const auto& known) { return known.expired(); });
  activities.push_back(activity);
}

bool IsLeftBehind() { return exiting_thread != std::thread::id() && exiting_thread != std::this_thread::get_id(); }

bool StopActivities() {
  exiting_thread = std::this_thread::get_id();
  std::vector<std::shared_ptr<Activity>> ours;
  {
    const std::lock_guard lock(mutex);
    for (const auto& known : activities) ours.push_back(known.lock());
  }
  std::erase_if(ours, [](const auto& activity) { return !activity || activity->inherited(); });
  for (const auto& activity : ours) activity->Stop();
  if (!std::ranges::all_of(ours, &Activity::ended)) return false;
  for (const auto& activity : ours) {
    if (const Status status = activity->Conclude(); !status.ok()) Log(LogLevel::kError, status.message());
  }
  return true;
}

}  // namespace aglet::python
