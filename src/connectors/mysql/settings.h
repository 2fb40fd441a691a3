// The options of a 'mysql-cdc' table.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/options.h"
#include "base/result.h"
#include "connectors/mysql/binlog/point.h"

namespace aglet::mysql {

enum class TlsMode {
  kPreferred,  // when the server offers it; on loopback, only when the server insists
  kDisabled,
  kRequired,
  kVerifyAuthority,  // and the certificate must come from one that is trusted
  kVerifyIdentity,   // and be for this host
};

struct Endpoint {
  std::string host;
  int port = 0;
  std::string user;
  std::string password;
  TlsMode tls = TlsMode::kPreferred;
  std::string authority_file;    // trusted in place of the system's authorities, if given
  std::string certificate_file;  // with which to log in, if any
  std::string key_file;
  std::string key_password;
  Duration timeout{};  // for connecting, for a binlog without heartbeats, and for getting a lost server back

  bool operator==(const Endpoint&) const = default;
  std::string Address() const;
  // The host, spelt in one way.
  std::string Place() const;
};

enum class Startup { kInitial, kSnapshot, kEarliestOffset, kLatestOffset, kSpecificOffset, kTimestamp };

struct Settings {
  Endpoint endpoint;
  std::string database;
  std::string table;
  uint32_t server_id = 0;
  std::optional<absl::TimeZone> time_zone;
  Startup startup = Startup::kInitial;
  // For kSpecificOffset: GTIDs, or else a position, with what to skip of the transaction there.
  std::optional<GtidSet> start_gtids;
  BinlogPosition start_position;
  uint32_t skip_events = 0;
  uint32_t skip_rows = 0;
  uint32_t start_seconds = 0;  // for kTimestamp
  bool follows_failover = true;
  std::optional<int64_t> chunk_rows;  // none: as many as take about half a second

  std::string Name() const { return database + "." + table; }
};

Result<Settings> ParseSettings(const Options& options);

// Whether the option is accepted without effect.
bool IsIgnoredOption(std::string_view key);

}  // namespace aglet::mysql
