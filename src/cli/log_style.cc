#include "cli/log_style.h"

#include <absl/strings/ascii.h>
#include <absl/time/clock.h>
#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "cli/json_line.h"

namespace aglet::cli {

std::string LogStyle::Format(const LogEntry& entry) const {
  if (entry.level < least_level) return "";
  constexpr std::array kLabels = {"INFO", "NOTICE", "WARNING", "ERROR"};
  const char* label = kLabels[static_cast<int>(entry.level)];
  if (!json) return fmt::format("[{}] {}\n", label, entry.message);
  nlohmann::ordered_json line = {{"time", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone())},
                                 {"level", absl::AsciiStrToLower(label)},
                                 {"message", entry.message}};
  for (const LogField& field : entry.fields) std::visit([&](auto value) { line[field.name] = value; }, field.value);
  return JsonLine(line);
}

LogStyle& TheLogStyle() {
  static LogStyle style;
  return style;
}

}  // namespace aglet::cli
