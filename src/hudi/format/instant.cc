#include "hudi/format/instant.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>

#include "hudi/format/file_names.h"

namespace aglet::hudi {
namespace {

// In the order of the enums.
constexpr std::array<std::string_view, 11> kActionNames = {
    "commit", "deltacommit", "replacecommit", "compaction", "logcompaction", "clustering",
    "clean",  "rollback",    "savepoint",     "restore",    "indexing"};
constexpr std::array<std::string_view, 3> kStateNames = {"REQUESTED", "INFLIGHT", "COMPLETED"};

absl::TimeZone ZoneOf(const TableConfig& config) {
  return config.utc_timeline ? absl::UTCTimeZone() : absl::LocalTimeZone();
}

std::string Format(absl::Time time, absl::TimeZone zone) {
  std::string text = absl::FormatTime("%E4Y%m%d%H%M%E3S", time, zone);
  std::erase(text, '.');
  return text;
}

Result<absl::Time> Parse(std::string_view time, absl::TimeZone zone) {
  constexpr size_t kSecondsDigits = 14;
  constexpr size_t kMillisDigits = 17;
  if (time.size() >= kSecondsDigits && IsDigits(time)) {
    // Java reads a time without milliseconds as the last of its second, and ignores the suffixes of its services.
    const std::string_view millis = time.size() < kMillisDigits ? "999" : time.substr(kSecondsDigits, 3);
    absl::Time parsed;
    const std::string text = absl::StrCat(time.substr(0, kSecondsDigits), ".", millis);
    if (absl::ParseTime("%E4Y%m%d%H%M%E*S", text, zone, &parsed, nullptr)) return parsed;
  }
  return Status::Invalid("'", time, "' is not an instant time (yyyyMMddHHmmssSSS)");
}

}  // namespace

std::string_view ActionName(Action action) { return kActionNames.at(static_cast<size_t>(action)); }

std::optional<Action> ParseAction(std::string_view name) {
  const auto* found = std::ranges::find(kActionNames, name);
  if (found == kActionNames.end()) return std::nullopt;
  return static_cast<Action>(found - kActionNames.begin());
}

std::string_view StateName(State state) { return kStateNames.at(static_cast<size_t>(state)); }

Action StoredAction(const TableConfig& config, Action action, State state) {
  const bool completed = state == State::kCompleted;
  if (action == Action::kClustering && (completed || !config.has_timeline_v2())) return Action::kReplaceCommit;
  if (action == Action::kCompaction && completed) return Action::kCommit;
  if (action == Action::kLogCompaction && completed) return Action::kDeltaCommit;
  return action;
}

std::string InstantFileName(const TableConfig& config, const Instant& instant) {
  const std::string_view action = ActionName(StoredAction(config, instant.action, instant.state));
  if (instant.state == State::kRequested) return absl::StrCat(instant.time, ".", action, ".requested");
  if (instant.state == State::kInflight) {
    if (instant.action == Action::kCommit) return instant.time + ".inflight";
    return absl::StrCat(instant.time, ".", action, ".inflight");
  }
  if (config.has_timeline_v2()) return absl::StrCat(instant.time, "_", instant.completion_time, ".", action);
  return absl::StrCat(instant.time, ".", action);
}

std::optional<Instant> ParseInstantFileName(std::string_view name) {
  Instant instant{.state = State::kCompleted};
  if (absl::ConsumeSuffix(&name, ".requested")) {
    instant.state = State::kRequested;
  } else if (absl::ConsumeSuffix(&name, ".inflight")) {
    instant.state = State::kInflight;
  }
  const size_t dot = name.find('.');
  if (dot != std::string_view::npos) {
    const std::optional<Action> action = ParseAction(name.substr(dot + 1));
    if (!action) return std::nullopt;
    instant.action = *action;
  } else if (instant.state != State::kInflight) {
    return std::nullopt;
  }
  std::string_view time = name.substr(0, dot);
  if (const size_t split = time.find('_'); split != std::string_view::npos && instant.completed()) {
    instant.completion_time = time.substr(split + 1);
    if (!IsDigits(instant.completion_time)) return std::nullopt;
    time = time.substr(0, split);
  }
  if (!IsDigits(time)) return std::nullopt;
  instant.time = time;
  return instant;
}

std::string FormatInstantTime(const TableConfig& config, TimePoint time) {
  return Format(absl::FromUnixMillis(time.time_since_epoch().count()), ZoneOf(config));
}

Result<TimePoint> ParseInstantTime(const TableConfig& config, std::string_view time) {
  ARROW_ASSIGN_OR_RAISE(const absl::Time parsed, Parse(time, ZoneOf(config)));
  return TimePoint(Duration(absl::ToUnixMillis(parsed)));
}

Result<std::string> InstantTimeAfter(std::string_view time) {
  ARROW_ASSIGN_OR_RAISE(const absl::Time parsed, Parse(time, absl::UTCTimeZone()));
  return Format(parsed + absl::Milliseconds(1), absl::UTCTimeZone());
}

}  // namespace aglet::hudi
