#include "connectors/jdbc/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/known_options.h"
#include "connectors/jdbc/declared_options.h"
#include "connectors/jdbc/url.h"
#include "connectors/mysql/connection.h"

namespace aglet::jdbc {
namespace {

// Those of Flink before 1.11, by how they start.
constexpr std::pair<std::string_view, std::string_view> kOldNames[] = {{"connector.type", "connector"},
                                                                       {"connector.table", "table-name"},
                                                                       {"connector.read.", "scan."},
                                                                       {"connector.write.", "sink."},
                                                                       {"connector.", ""}};

Options WithNewNames(const Options& options) {
  Options renamed;
  for (const auto& [key, value] : options.entries()) {
    if (key == "connector.property-version") continue;
    const auto* const old = std::ranges::find_if(kOldNames, [&](const auto& it) { return key.starts_with(it.first); });
    renamed.Set(old == std::end(kOldNames) ? key : std::string(old->second) + key.substr(old->first.size()), value);
  }
  return renamed;
}

// Connector/J's parameters keep their names, and MariaDB's own spellings become those.
Status AddTlsOptions(const Options& parameters, Options& cdc) {
  for (const auto& [name, value] : parameters.entries()) {
    for (const std::string_view known : {"useSSL", "requireSSL", "verifyServerCertificate"}) {
      if (!absl::EqualsIgnoreCase(name, known)) continue;
      const std::string word = absl::AsciiStrToLower(value);
      const bool on = word == "true" || word == "yes";
      if (!on && word != "false" && word != "no")
        return Status::Invalid(known, " in option 'url' must be true or false");
      cdc.Set(fmt::format("jdbc.properties.{}", known), on ? "true" : "false");
    }
    if (!absl::EqualsIgnoreCase(name, "sslMode")) continue;
    constexpr std::pair<std::string_view, std::string_view> kModes[] = {{"PREFERRED", "PREFERRED"},
                                                                        {"DISABLED", "disable"},
                                                                        {"REQUIRED", "trust"},
                                                                        {"VERIFY_CA", "verify-ca"},
                                                                        {"VERIFY_IDENTITY", "verify-full"}};
    const auto* const mode = std::ranges::find_if(kModes, [&](const auto& it) {
      return absl::EqualsIgnoreCase(value, it.first) || absl::EqualsIgnoreCase(value, it.second);
    });
    if (mode == std::end(kModes)) {
      return Status::Invalid("sslMode in option 'url' must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or ",
                             "VERIFY_IDENTITY");
    }
    cdc.Set("jdbc.properties.sslMode", std::string(mode->first));
  }
  return Status::OK();
}

Result<mysql::Settings> ParseMysql(const Options& options, const Runtime& runtime) {
  ARROW_ASSIGN_OR_RAISE(const std::string url_text, options.Require("url"));
  ARROW_ASSIGN_OR_RAISE(const Url url, ParseUrl(url_text));
  ARROW_ASSIGN_OR_RAISE(const std::string table, options.Require("table-name"));
  std::pair<std::string, std::string> names(url.database, table);
  if (url.database.empty()) names = absl::StrSplit(table, absl::MaxSplits('.', 1));
  if (names.second.empty()) return Status::Invalid("option 'url' names no database, or 'table-name' no table");
  if (!url.parameters.Find("user")) ARROW_RETURN_NOT_OK(options.Require("username"));

  Options cdc = {{"hostname", url.host},
                 {"port", fmt::to_string(url.port)},
                 {"username", options.GetString("username", url.parameters.GetString("user", ""))},
                 {"password", options.GetString("password", url.parameters.GetString("password", ""))},
                 {"database-name", "-"},
                 {"table-name", "-"},
                 {"scan.startup.mode", "snapshot"}};
  for (const auto& [key, value] : options.entries()) {
    if (key.starts_with("aglet.")) cdc.Set(key, value);
  }
  ARROW_RETURN_NOT_OK(AddTlsOptions(url.parameters, cdc));
  ARROW_ASSIGN_OR_RAISE(mysql::Settings settings, mysql::ParseSettings(cdc));
  std::tie(settings.database, settings.table) = names;
  ARROW_ASSIGN_OR_RAISE(const Duration timeout,
                        options.GetDuration("connection.max-retry-timeout", std::chrono::seconds(60)));
  settings.endpoint.timeout = std::clamp<Duration>(timeout, std::chrono::seconds(1), std::chrono::hours(24));
  // Once told the server's zone, Connector/J keeps the instant, which Flink then shows in its own zone.
  const std::string zone =
      url.parameters.GetString("connectionTimeZone", url.parameters.GetString("serverTimezone", "LOCAL"));
  if (!absl::EqualsIgnoreCase(zone, "LOCAL")) settings.time_zone = runtime.time_zone;
  return settings;
}

// As in Flink, the bounds also decide which rows are read.
Result<std::string> ParsePartition(const Options& options) {
  constexpr std::string_view kKeys[] = {"scan.partition.column", "scan.partition.num", "scan.partition.lower-bound",
                                        "scan.partition.upper-bound"};
  if (std::ranges::none_of(kKeys, [&](std::string_view key) { return options.Find(key).has_value(); })) return "";
  for (const std::string_view key : kKeys) ARROW_RETURN_NOT_OK(options.Require(key));
  ARROW_RETURN_NOT_OK(options.GetInt(kKeys[1], 1, 1));
  ARROW_ASSIGN_OR_RAISE(const int64_t lower, options.GetInt(kKeys[2], 0));
  ARROW_ASSIGN_OR_RAISE(const int64_t upper, options.GetInt(kKeys[3], 0));
  if (lower > upper) return Status::Invalid("option '", kKeys[2], "' is greater than '", kKeys[3], "'");
  return fmt::format("{} BETWEEN {} AND {}", mysql::QuoteName(*options.Find(kKeys[0])), lower, upper);
}

Result<std::optional<Duration>> FindDuration(const Options& options, std::string_view key) {
  if (!options.Find(key)) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const Duration duration, options.GetDuration(key, {}));
  return std::optional(duration);
}

Status ParsePartialCache(const Options& options, Lookup::Policy& policy) {
  policy.cached = true;
  if (options.Find("lookup.partial-cache.max-rows")) {
    ARROW_ASSIGN_OR_RAISE(policy.max_cached_rows, options.GetInt("lookup.partial-cache.max-rows", 0, 0));
  }
  ARROW_ASSIGN_OR_RAISE(policy.expiry_after_write, FindDuration(options, "lookup.partial-cache.expire-after-write"));
  ARROW_ASSIGN_OR_RAISE(policy.expiry_after_access, FindDuration(options, "lookup.partial-cache.expire-after-access"));
  // The first is how Flink's manual spells it.
  ARROW_ASSIGN_OR_RAISE(const bool missing, options.GetBool("lookup.partial-cache.caching-missing-key", true));
  ARROW_ASSIGN_OR_RAISE(policy.caches_missing_keys, options.GetBool("lookup.partial-cache.cache-missing-key", missing));
  if (policy.max_cached_rows || policy.expiry_after_write || policy.expiry_after_access) return Status::OK();
  return Status::Invalid("'lookup.cache' = 'PARTIAL' needs 'lookup.partial-cache.max-rows', ",
                         "'lookup.partial-cache.expire-after-write' or 'lookup.partial-cache.expire-after-access'");
}

Result<Lookup::Policy> ParseLookup(const Options& options) {
  Lookup::Policy policy;
  ARROW_ASSIGN_OR_RAISE(policy.max_retries, options.GetInt("lookup.max-retries", 3, 0, INT32_MAX));
  ARROW_ASSIGN_OR_RAISE(const int cache, options.GetChoice("lookup.cache", {"NONE", "PARTIAL"}));
  if (cache == 1) {
    ARROW_RETURN_NOT_OK(ParsePartialCache(options, policy));
    return policy;
  }
  if (options.Find("lookup.cache.ttl")) ARROW_RETURN_NOT_OK(options.Require("lookup.cache.max-rows"));
  ARROW_ASSIGN_OR_RAISE(policy.max_cached_rows, options.GetInt("lookup.cache.max-rows", -1));
  ARROW_ASSIGN_OR_RAISE(policy.expiry_after_write, options.GetDuration("lookup.cache.ttl", std::chrono::seconds(10)));
  ARROW_ASSIGN_OR_RAISE(policy.caches_missing_keys, options.GetBool("lookup.cache.caching-missing-key", true));
  policy.cached = policy.max_cached_rows > 0 && policy.expiry_after_write > Duration::zero();
  return policy;
}

}  // namespace

Result<Settings> ParseSettings(const Options& given, const Runtime& runtime) {
  const Options options = WithNewNames(given);
  ARROW_RETURN_NOT_OK(RejectUnknownOptions(options, OptionNames(DeclaredOptions())));
  Settings settings;
  ARROW_ASSIGN_OR_RAISE(settings.mysql, ParseMysql(options, runtime));
  ARROW_ASSIGN_OR_RAISE(settings.scan_condition, ParsePartition(options));
  ARROW_ASSIGN_OR_RAISE(settings.lookup, ParseLookup(options));
  return settings;
}

}  // namespace aglet::jdbc
