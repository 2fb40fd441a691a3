#pragma once

#include <atomic>
#include <functional>

#include "base/clock.h"
#include "base/result.h"
#include "storage/http.h"

namespace aglet {

// What a client has learnt about its server, which sets how long it waits for it. Thread-safe.
class ServerContact {
 public:
  // One attempt.
  Result<HttpResponse> Send(HttpRequest request);

  // Calls `attempt` until it succeeds, fails without setting `transient`, or patience runs out.
  Result<HttpResponse> Retry(const std::function<Result<HttpResponse>(bool& transient)>& attempt);

  // How far the server's clock is ahead of ours, to a second or so.
  Duration clock_offset() const { return clock_offset_; }

 private:
  // False again once it has been given up, so that tidying up after the failure does not wait as long again.
  std::atomic<bool> has_served_ = false;
  std::atomic<bool> warned_ = false;  // of the present outage
  std::atomic<Duration> clock_offset_{};
};

}  // namespace aglet
