#include "exec/settings.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

namespace aglet::exec {
namespace {

constexpr std::string_view kMemory = "aglet.memory";
constexpr std::string_view kThreads = "aglet.threads";
constexpr int64_t kLeastMemoryBytes = int64_t{16} << 20;
constexpr Duration kLongestInterval = std::chrono::days(365);

// "+08:00", "-8"
std::optional<int> ParseOffsetSeconds(std::string_view text) {
  const bool west = absl::ConsumePrefix(&text, "-");
  if (!west && !absl::ConsumePrefix(&text, "+")) return std::nullopt;
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(text, absl::MaxSplits(':', 1));
  uint32_t hours = 0;
  uint32_t minutes = 0;
  if (!absl::SimpleAtoi(parts.first, &hours) || hours > 18) return std::nullopt;
  if (!parts.second.empty() && (!absl::SimpleAtoi(parts.second, &minutes) || minutes > 59)) return std::nullopt;
  return (west ? -60 : 60) * static_cast<int>(hours * 60 + minutes);
}

Result<absl::TimeZone> ParseTimeZone(const std::string& name) {
  if (name == "default") return absl::LocalTimeZone();
  if (const auto offset = ParseOffsetSeconds(absl::StripPrefix(absl::StripPrefix(name, "GMT"), "UTC"))) {
    return absl::FixedTimeZone(*offset);
  }
  // Abseil would open any path.
  const bool plain = !name.starts_with('/') && name.find_first_of(".:") == std::string::npos;
  if (absl::TimeZone zone; plain && absl::LoadTimeZone(name, &zone)) return zone;
  return Status::Invalid("option 'table.local-time-zone' must be a zone such as Asia/Shanghai or GMT+08:00, not '",
                         name, "'");
}

Status RejectUnknownKeys(const Options& options) {
  constexpr std::string_view kOwnKeys[] = {kMemory, kThreads};
  for (const auto& [key, value] : options.entries()) {
    if (!key.starts_with("aglet.") || std::ranges::count(kOwnKeys, key) > 0) continue;
    return Status::Invalid("there is no setting '", key, "'; Aglet's own are '", kMemory, "' and '", kThreads, "'");
  }
  return Status::OK();
}

}  // namespace

Result<Settings> Settings::From(const Options& options) {
  ARROW_RETURN_NOT_OK(RejectUnknownKeys(options));
  Settings settings;
  Runtime& runtime = settings.runtime;
  ARROW_ASSIGN_OR_RAISE(runtime.threads, options.GetInt(kThreads, runtime.threads, 1, 1024));
  ARROW_ASSIGN_OR_RAISE(runtime.memory_bytes, options.GetBytes(kMemory, runtime.memory_bytes));
  if (runtime.memory_bytes < kLeastMemoryBytes || runtime.memory_bytes > int64_t{64} << 40) {
    return Status::Invalid("option '", kMemory, "' must be from 16mb to 64tb");
  }
  ARROW_ASSIGN_OR_RAISE(runtime.time_zone, ParseTimeZone(options.GetString("table.local-time-zone", "default")));

  ARROW_ASSIGN_OR_RAISE(const int mode,
                        options.GetChoice("execution.runtime-mode", {"streaming", "batch", "automatic"}));
  settings.batch_mode = mode == 1;
  ARROW_ASSIGN_OR_RAISE(const Duration interval, options.GetDuration("execution.checkpointing.interval", Duration(0)));
  if (interval.count() > 0) settings.commit_interval = std::min(interval, kLongestInterval);
  ARROW_ASSIGN_OR_RAISE(const int enforcer, options.GetChoice("table.exec.sink.not-null-enforcer", {"error", "drop"}));
  settings.drop_null_rows = enforcer == 1;
  ARROW_ASSIGN_OR_RAISE(settings.max_column_width,
                        options.GetInt("sql-client.display.max-column-width", settings.max_column_width, 4, 1'000'000));
  return settings;
}

}  // namespace aglet::exec
