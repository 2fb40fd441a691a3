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
  kVerified,  // and the certificate must be one that the system trusts, for this host
};

struct Endpoint {
  std::string host;
  int port = 0;
  std::string user;
  std::string password;
  TlsMode tls = TlsMode::kPreferred;
  Duration timeout{};  // for connecting, for a binlog without heartbeats, and for getting a lost server back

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
