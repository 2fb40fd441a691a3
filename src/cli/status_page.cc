#include "cli/status_page.h"

#include <utility>

#include "base/log.h"

namespace aglet::cli {

Result<std::unique_ptr<monitor::Monitor>> ServeStatus(const std::optional<monitor::Address>& address,
                                                      monitor::Monitor::Observer observe) {
  if (!address) return nullptr;
  ARROW_ASSIGN_OR_RAISE(auto monitor, Annotate(monitor::Monitor::Start(*address, std::move(observe)), "--http"));
  Log(LogLevel::kNotice, "the status page is at " + monitor->url());
  return monitor;
}

}  // namespace aglet::cli
