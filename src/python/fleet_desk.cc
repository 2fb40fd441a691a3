#include "python/fleet_desk.h"

#include <utility>

namespace aglet::python {

FleetDesk::Answer FleetDesk::Ask(Request request) {
  std::unique_lock lock(mutex_);
  request_ = std::move(request);
  changed_.notify_all();
  if (changed_.wait(lock, closing(), [&] { return answer_.has_value(); })) return *std::exchange(answer_, std::nullopt);
  return Status::Cancelled("interrupted before the end; nothing was committed");
}

std::optional<FleetDesk::Request> FleetDesk::Take(Duration longest) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, closing(), longest, [&] { return request_.has_value(); });
  return stop_.stop_requested() ? std::nullopt : std::exchange(request_, std::nullopt);
}

void FleetDesk::Give(Answer answer) {
  const std::lock_guard lock(mutex_);
  answer_ = std::move(answer);
  changed_.notify_all();
}

}  // namespace aglet::python
