// The options of a 'mysql-cdc' table.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/options.h"
#include "base/result.h"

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
};

enum class Startup { kInitial, kSnapshot, kEarliestOffset, kLatestOffset, kSpecificOffset };

struct Settings {
  Endpoint endpoint;
  std::string database;
  std::string table;
  uint32_t server_id = 0;
  std::optional<absl::TimeZone> time_zone;
  Startup startup = Startup::kInitial;
  std::string start_file;  // for kSpecificOffset
  uint32_t start_offset = 0;
  std::optional<int64_t> chunk_rows;  // none: as many as take about half a second
};

Result<Settings> ParseSettings(const Options& options);

// Whether the option is accepted without effect.
bool IsIgnoredOption(std::string_view key);

}  // namespace aglet::mysql
