#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/fleet.h"

namespace aglet::python {

// Where a native thread leaves tasks for a Python thread, and waits for their results. Safe from any thread.
class FleetDesk {
 public:
  struct Request {
    std::string title;
    std::string job;
    std::vector<std::string> tasks;
  };
  using Answer = Result<std::vector<std::string>>;

  // For one thread at a time.
  Answer Ask(Request request);

  // None if there is none in time, or the desk is closed.
  std::optional<Request> Take(Duration longest);
  void Give(Answer answer);

  // Whoever waits or asks later is Cancelled.
  void Close() { stop_.request_stop(); }
  std::stop_token closing() const { return stop_.get_token(); }

 private:
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Request> request_;
  std::optional<Answer> answer_;
};

// What Python knows as a Fleet.
struct FleetReference {
  std::shared_ptr<FleetDesk> desk;
  std::shared_ptr<const Fleet> fleet;
};

}  // namespace aglet::python
