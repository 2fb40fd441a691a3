#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string_view>

namespace aglet {

// A zone of the system's database, such as "Asia/Shanghai". Never a file by its path, which Abseil would open.
inline std::optional<absl::TimeZone> LoadNamedZone(std::string_view name) {
  if (name.empty() || name.starts_with('/') || name.find_first_of(".:") != std::string_view::npos) return std::nullopt;
  absl::TimeZone zone;
  return absl::LoadTimeZone(name, &zone) ? std::optional(zone) : std::nullopt;
}

}  // namespace aglet
