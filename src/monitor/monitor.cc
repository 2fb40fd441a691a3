#include "monitor/monitor.h"

#include <absl/strings/str_join.h>

#include <functional>
#include <utility>

#include "base/pause.h"
#include "monitor/documents.h"
#include "monitor/metrics.h"
#include "monitor/page_files.h"

namespace aglet::monitor {
namespace {

constexpr int kNotFound = 404;
constexpr int kUnavailable = 503;

Reply JsonReply(const Json& document) { return {JsonText(document) + "\n", "application/json"}; }

Reply HealthReply(const std::vector<std::string>& problems) {
  if (problems.empty()) return {"ok\n"};
  return {.body = absl::StrJoin(problems, "\n") + "\n", .status = kUnavailable};
}

Reply FileReply(std::string_view path) {
  const std::string_view content = PageFile(path == "/" ? "/index.html" : path);
  if (content.empty())
    return {.body = "There are /, /status.json, /history.json, /metrics and /healthz.\n", .status = kNotFound};
  return {std::string(content), path.ends_with(".js")    ? "text/javascript; charset=utf-8"
                                : path.ends_with(".css") ? "text/css; charset=utf-8"
                                : path.ends_with(".svg") ? "image/svg+xml"
                                                         : "text/html; charset=utf-8"};
}

}  // namespace

Result<std::unique_ptr<Monitor>> Monitor::Start(const Address& address, Observer observe) {
  std::unique_ptr<Monitor> monitor(new Monitor(std::move(observe)));
  Monitor& self = *monitor;
  ARROW_ASSIGN_OR_RAISE(self.server_, HttpServer::Start(address, std::bind_front(&Monitor::Answer, &self)));
  self.sampler_ = std::jthread(std::bind_front(&Monitor::Sample, &self));
  return monitor;
}

void Monitor::Sample(const std::stop_token& stop) {
  do {
    trends_.Add(observe_());
  } while (Pause(Trends::kInterval, stop));
}

Reply Monitor::Answer(const Request& request) const {
  const auto status = [&] { return StatusDocument(observe_(), trends_, started_); };
  if (request.path == "/healthz") return HealthReply(observe_().Problems());
  if (request.path == "/metrics") return {MetricsText(status()), "text/plain; version=0.0.4; charset=utf-8"};
  if (request.path == "/status.json") return JsonReply(status());
  if (request.path != "/history.json") return FileReply(request.path);
  const auto job = request.parameters.find("job");
  const auto history =
      HistoryDocument(observe_(), trends_, job == request.parameters.end() ? Trends::kAll : job->second);
  return history ? JsonReply(*history) : Reply{.body = "There is no such job.\n", .status = kNotFound};
}

}  // namespace aglet::monitor
