#include "python/activity.h"

#include <mutex>
#include <vector>

namespace aglet::python {
namespace {

std::mutex mutex;
std::vector<std::weak_ptr<Activity>> activities;

}  // namespace

void Track(const std::shared_ptr<Activity>& activity) {
  const std::lock_guard lock(mutex);
  std::erase_if(activities, [](const auto& known) { return known.expired(); });
  activities.push_back(activity);
}

bool StopActivities() {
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
