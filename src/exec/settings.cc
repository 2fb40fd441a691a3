#include "exec/settings.h"

#include <algorithm>

#include "base/time_zone.h"
#include "exec/declared_settings.h"

namespace aglet::exec {
namespace {

constexpr std::string_view kMemory = "aglet.memory";
constexpr std::string_view kThreads = "aglet.threads";
constexpr int64_t kLeastMemoryBytes = int64_t{16} << 20;
constexpr Duration kLongestInterval = std::chrono::days(365);

Result<absl::TimeZone> ReadTimeZone(const Options& options) {
  const std::string name = options.GetString("table.local-time-zone", "default");
  if (name == "default") return absl::LocalTimeZone();
  if (const auto zone = ParseTimeZone(name)) return *zone;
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

// Aglet has only the first of the choices, and the others would change results.
Status RequireDefault(const Options& options, std::string_view key, std::initializer_list<std::string_view> choices) {
  ARROW_ASSIGN_OR_RAISE(const int choice, options.GetChoice(key, choices));
  return choice == 0 ? Status::OK()
                     : Status::NotImplemented("'", key, "' = '", *options.Find(key), "' is not supported");
}

}  // namespace

std::span<const std::string_view> SettingKeys() {
  static const std::vector<std::string_view> keys = OptionNames(DeclaredSettings());
  return keys;
}

Result<Settings> Settings::From(const Options& options) {
  ARROW_RETURN_NOT_OK(RejectUnknownKeys(options));
  Settings settings;
  Runtime& runtime = settings.runtime;
  ARROW_ASSIGN_OR_RAISE(runtime.threads, options.GetInt(kThreads, runtime.threads, 1, 1024));
  ARROW_ASSIGN_OR_RAISE(runtime.memory_bytes, options.GetBytes(kMemory, runtime.memory_bytes));
  if (runtime.memory_bytes < kLeastMemoryBytes || runtime.memory_bytes > int64_t{64} << 40) {
    return Status::Invalid("option '", kMemory, "' must be from 16mb to 64tb");
  }
  ARROW_ASSIGN_OR_RAISE(runtime.time_zone, ReadTimeZone(options));

  ARROW_ASSIGN_OR_RAISE(const int mode,
                        options.GetChoice("execution.runtime-mode", {"streaming", "batch", "automatic"}));
  settings.batch_mode = mode == 1;
  ARROW_ASSIGN_OR_RAISE(const Duration interval, options.GetDuration("execution.checkpointing.interval", Duration(0)));
  if (interval.count() > 0) settings.commit_interval = std::min(interval, kLongestInterval);
  ARROW_ASSIGN_OR_RAISE(const int enforcer, options.GetChoice("table.exec.sink.not-null-enforcer", {"error", "drop"}));
  settings.drop_null_rows = enforcer == 1;
  ARROW_ASSIGN_OR_RAISE(settings.state_ttl, options.GetDuration("table.exec.state.ttl", settings.state_ttl));
  ARROW_ASSIGN_OR_RAISE(settings.idle_timeout, options.GetDuration("table.exec.source.idle-timeout", {}));
  ARROW_ASSIGN_OR_RAISE(settings.duplicate_changes, options.GetBool("table.exec.source.cdc-events-duplicate", false));
  ARROW_ASSIGN_OR_RAISE(const int materialize,
                        options.GetChoice("table.exec.sink.upsert-materialize", {"auto", "none", "force"}));
  settings.upsert_materialize = static_cast<UpsertMaterialize>(materialize);
  ARROW_ASSIGN_OR_RAISE(settings.ignore_unclaimed_state,
                        options.GetBool("execution.savepoint.ignore-unclaimed-state", false));
  ARROW_ASSIGN_OR_RAISE(const int cast, options.GetChoice("table.exec.legacy-cast-behaviour", {"disabled", "enabled"}));
  settings.legacy_cast = cast == 1;
  ARROW_RETURN_NOT_OK(RequireDefault(options, "table.exec.sink.type-length-enforcer", {"ignore", "trim_pad", "error"}));
  ARROW_RETURN_NOT_OK(RequireDefault(options, "table.sql-dialect", {"default", "hive"}));
  for (const std::string_view key : {"sql-client.display.max-column-width", "table.display.max-column-width"}) {
    ARROW_ASSIGN_OR_RAISE(settings.max_column_width, options.GetInt(key, settings.max_column_width, 4, 1'000'000));
  }
  return settings;
}

}  // namespace aglet::exec
