#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>
#include <string_view>

namespace aglet {

// As Java and MySQL spell zones: "Asia/Shanghai", "UTC", "GMT+08:00", "-03:30".
std::optional<absl::TimeZone> ParseTimeZone(std::string_view name);

// By which another machine may find this process's zone.
std::optional<std::string> LocalZoneName();
// Tells zones apart by their offsets in the past decades, on which machines agree whatever rules they have for later.
std::string FingerprintOf(const absl::TimeZone& zone);

}  // namespace aglet
