#include "python/activity.h"

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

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
  std::unique_lock lock(mutex);
  const std::vector<std::weak_ptr<Activity>> all = activities;
  lock.unlock();
  bool ended = true;
  for (const auto& known : all) {
    const std::shared_ptr<Activity> activity = known.lock();
    if (!activity || activity->inherited()) continue;
    activity->Stop();
    ended = ended && activity->ended();
  }
  return ended;
}

}  // namespace aglet::python
