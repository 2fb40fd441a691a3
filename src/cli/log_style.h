#pragma once

#include <string>

#include "base/log.h"

namespace aglet::cli {

// What --log-level and --log-format say.
struct LogStyle {
  // The entry's line, or nothing if its level is too low.
  std::string Format(const LogEntry& entry) const;

  LogLevel least_level = LogLevel::kInfo;
  bool json = false;
};

// That of the process. It is set before any other thread starts.
LogStyle& TheLogStyle();

}  // namespace aglet::cli
