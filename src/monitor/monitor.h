// The status page, its JSON, the metrics and the health check of one session or pipeline.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "client/status.h"
#include "monitor/http_server.h"
#include "monitor/trends.h"

namespace aglet::monitor {

// Serves until it is destroyed, on threads of its own.
class Monitor {
 public:
  using Observer = std::function<StatusSnapshot()>;

  // Calls `observe` every second and for each request, from various threads.
  static Result<std::unique_ptr<Monitor>> Start(const Address& address, Observer observe);

  std::string url() const { return "http://" + server_->address().ToString() + "/"; }

 private:
  explicit Monitor(Observer observe) : observe_(std::move(observe)) {}

  void Sample(const std::stop_token& stop);
  Reply Answer(const Request& request) const;

  const Observer observe_;
  const TimePoint started_ = SystemClock().Now();
  Trends trends_;
  std::unique_ptr<HttpServer> server_;
  std::jthread sampler_;
};

}  // namespace aglet::monitor
