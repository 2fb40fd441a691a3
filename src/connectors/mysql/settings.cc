#include "connectors/mysql/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/known_options.h"
#include "base/time_zone.h"
#include "connectors/mysql/declared_options.h"

namespace aglet::mysql {
namespace {

Status CheckNames(const Options& options) {
  ARROW_RETURN_NOT_OK(RejectUnknownOptions(options, OptionNames(DeclaredOptions())));
  ARROW_ASSIGN_OR_RAISE(const bool append_only, options.GetBool("scan.read-changelog-as-append-only.enabled", false));
  if (append_only)
    return Status::NotImplemented("option 'scan.read-changelog-as-append-only.enabled' is not supported");
  return Status::OK();
}

// Connector/J's options, old and new.
Result<TlsMode> ParseTlsMode(const Options& options) {
  if (options.Find("jdbc.properties.sslMode")) {
    ARROW_ASSIGN_OR_RAISE(const int mode,
                          options.GetChoice("jdbc.properties.sslMode",
                                            {"PREFERRED", "DISABLED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"}));
    return static_cast<TlsMode>(mode);
  }
  ARROW_ASSIGN_OR_RAISE(const bool use, options.GetBool("jdbc.properties.useSSL", true));
  ARROW_ASSIGN_OR_RAISE(const bool require, options.GetBool("jdbc.properties.requireSSL", false));
  ARROW_ASSIGN_OR_RAISE(const bool verify, options.GetBool("jdbc.properties.verifyServerCertificate",
                                                           options.Find("aglet.ssl.ca").has_value()));
  if (!use) return TlsMode::kDisabled;
  if (verify) return TlsMode::kVerifyAuthority;
  return require ? TlsMode::kRequired : TlsMode::kPreferred;
}

Result<std::string> ParseFile(const Options& options, std::string_view key, std::string_view otherwise = "") {
  std::string path = options.GetString(key, otherwise);
  if (path.empty() || access(path.c_str(), R_OK) == 0) return path;
  return Status::Invalid("option '", key, "' must name a PEM file that can be read: ", std::strerror(errno));
}

Status ParseTls(const Options& options, Endpoint& endpoint) {
  ARROW_ASSIGN_OR_RAISE(endpoint.tls, ParseTlsMode(options));
  ARROW_ASSIGN_OR_RAISE(endpoint.authority_file, ParseFile(options, "aglet.ssl.ca"));
  ARROW_ASSIGN_OR_RAISE(endpoint.certificate_file, ParseFile(options, "aglet.ssl.cert"));
  ARROW_ASSIGN_OR_RAISE(endpoint.key_file, ParseFile(options, "aglet.ssl.key", endpoint.certificate_file));
  endpoint.key_password = options.GetString("aglet.ssl.key-password", "");
  if (!endpoint.authority_file.empty() && endpoint.tls < TlsMode::kVerifyAuthority) {
    return Status::Invalid("option 'aglet.ssl.ca' needs 'jdbc.properties.sslMode' = 'VERIFY_CA' or 'VERIFY_IDENTITY'");
  }
  return endpoint.key_file.empty() ? Status::OK() : options.Require("aglet.ssl.cert").status();
}

Result<Endpoint> ParseEndpoint(const Options& options) {
  Endpoint endpoint;
  ARROW_ASSIGN_OR_RAISE(endpoint.host, options.Require("hostname"));
  if (endpoint.host.empty()) return Status::Invalid("option 'hostname' is empty");
  ARROW_ASSIGN_OR_RAISE(endpoint.port, options.GetInt("port", 3306, 1, 65535));
  ARROW_ASSIGN_OR_RAISE(endpoint.user, options.Require("username"));
  ARROW_ASSIGN_OR_RAISE(endpoint.password, options.Require("password"));
  ARROW_RETURN_NOT_OK(ParseTls(options, endpoint));
  ARROW_ASSIGN_OR_RAISE(endpoint.timeout, options.GetDuration("connect.timeout", std::chrono::seconds(30)));
  endpoint.timeout = std::clamp<Duration>(endpoint.timeout, std::chrono::seconds(1), std::chrono::hours(24));
  return endpoint;
}

// One id serves all connections, since each tells the server a replica UUID of its own.
Result<uint32_t> ParseServerId(const Options& options) {
  const std::string text = options.GetString("server-id", "5400");
  const std::pair<std::string_view, std::string_view> range = absl::StrSplit(text, absl::MaxSplits('-', 1));
  uint32_t first = 0;
  uint32_t last = UINT32_MAX;
  const bool is_range = range.first.size() < text.size();
  if (!absl::SimpleAtoi(range.first, &first) || (is_range && !absl::SimpleAtoi(range.second, &last)) || first == 0 ||
      last < first) {
    return Status::Invalid("option 'server-id' must be a positive number or a range such as 5400-5408, not '", text,
                           "'");
  }
  return first;
}

Status ParseSpecificOffset(const Options& options, Settings& settings) {
  const auto key = [](std::string_view name) { return fmt::format("scan.startup.specific-offset.{}", name); };
  ARROW_ASSIGN_OR_RAISE(settings.skip_events, options.GetInt(key("skip-events"), 0, 0, UINT32_MAX));
  ARROW_ASSIGN_OR_RAISE(settings.skip_rows, options.GetInt(key("skip-rows"), 0, 0, UINT32_MAX));
  // What is to be skipped is counted from a position in a file.
  if (const auto gtids = options.Find(key("gtid-set")); gtids && settings.skip_events == 0 && settings.skip_rows == 0) {
    settings.start_gtids = GtidSet::Parse(*gtids);
    if (settings.start_gtids) return Status::OK();
    return Status::Invalid("option '", key("gtid-set"), "' must be GTIDs such as ",
                           "24da167e-0c0c-11e8-8442-00059a3c7b00:1-19 or 0-1-19, not '", *gtids, "'");
  }
  ARROW_ASSIGN_OR_RAISE(settings.start_position.file, options.Require(key("file")));
  ARROW_RETURN_NOT_OK(options.Require(key("pos")));
  return options.GetInt(key("pos"), 0, kFirstEventOffset, UINT32_MAX).Value(&settings.start_position.offset);
}

Status ParseStartup(const Options& options, Settings& settings) {
  ARROW_ASSIGN_OR_RAISE(
      const int mode, options.GetChoice("scan.startup.mode", {"initial", "snapshot", "earliest-offset", "latest-offset",
                                                              "specific-offset", "timestamp"}));
  settings.startup = static_cast<Startup>(mode);
  if (settings.startup == Startup::kSpecificOffset) return ParseSpecificOffset(options, settings);
  if (settings.startup != Startup::kTimestamp) return Status::OK();
  ARROW_RETURN_NOT_OK(options.Require("scan.startup.timestamp-millis"));
  ARROW_ASSIGN_OR_RAISE(const int64_t millis,
                        options.GetInt("scan.startup.timestamp-millis", 0, 0, int64_t{UINT32_MAX} * 1000));
  settings.start_seconds = static_cast<uint32_t>(millis / 1000);  // the binlog's times are no finer
  return Status::OK();
}

}  // namespace

bool IsIgnoredOption(std::string_view key) { return IgnoresOption(DeclaredOptions(), key); }

std::string Endpoint::Address() const { return fmt::format("{}:{}", host, port); }

std::string Endpoint::Place() const {
  const std::string name = absl::AsciiStrToLower(host);
  return name == "localhost" ? "127.0.0.1" : name;
}

Result<Settings> ParseSettings(const Options& options) {
  Settings settings;
  ARROW_RETURN_NOT_OK(CheckNames(options));
  ARROW_RETURN_NOT_OK(ParseStartup(options, settings));
  ARROW_ASSIGN_OR_RAISE(settings.endpoint, ParseEndpoint(options));
  ARROW_ASSIGN_OR_RAISE(settings.database, options.Require("database-name"));
  ARROW_ASSIGN_OR_RAISE(settings.table, options.Require("table-name"));
  ARROW_ASSIGN_OR_RAISE(settings.server_id, ParseServerId(options));
  ARROW_ASSIGN_OR_RAISE(settings.follows_failover, options.GetBool("aglet.failover.enabled", true));
  if (const auto zone = options.Find("server-time-zone")) {
    settings.time_zone = ParseTimeZone(*zone);
    if (!settings.time_zone) {
      return Status::Invalid("option 'server-time-zone' must be a zone such as Asia/Shanghai or +08:00, not '", *zone,
                             "'");
    }
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t chunk_rows, options.GetInt("aglet.snapshot.chunk-rows", 0, 1, INT32_MAX));
  if (chunk_rows > 0) settings.chunk_rows = chunk_rows;
  return settings;
}

}  // namespace aglet::mysql
