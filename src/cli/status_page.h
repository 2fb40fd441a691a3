#pragma once

#include <memory>
#include <optional>

#include "monitor/monitor.h"

namespace aglet::cli {

// Starts what --http asks for, and says where. Null without an address. Call it once signals are being watched.
Result<std::unique_ptr<monitor::Monitor>> ServeStatus(const std::optional<monitor::Address>& address,
                                                      monitor::Monitor::Observer observe);

}  // namespace aglet::cli
