#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string_view>

namespace aglet {

// As Java and MySQL spell zones: "Asia/Shanghai", "UTC", "GMT+08:00", "-03:30".
std::optional<absl::TimeZone> ParseTimeZone(std::string_view name);

}  // namespace aglet
