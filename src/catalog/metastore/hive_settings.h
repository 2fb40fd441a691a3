// How to reach a Hive Metastore, as hive-site.xml says.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/options.h"
#include "base/result.h"
#include "storage/kerberos.h"

namespace aglet::metastore {

struct HiveAddress {
  std::string host;
  int port = 0;

  std::string Uri() const;
};

// SASL's qualities of protection, as the bits that stand for them on the wire.
enum class Protection { kAuthentication = 1, kIntegrity = 2, kPrivacy = 4 };

struct SaslSettings {
  KerberosLogin login;
  std::string service;  // the server's principal
  Protection least_protection = Protection::kAuthentication;
};

struct HiveSettings {
  std::vector<HiveAddress> addresses;  // at least one
  std::string uris_setting;            // for messages
  bool framed = false;
  bool compact = false;
  bool sends_user = true;  // without Kerberos
  Duration connect_timeout{};
  Duration login_timeout{};
  Duration call_timeout{};  // zero for none
  bool tls = false;
  std::vector<std::string> trusted_certificates;  // in DER; if there are none, the system's are used
  std::optional<SaslSettings> sasl;

  static Result<HiveSettings> From(const Options& hive, std::string_view uris_setting);
};

// Empty if there are none.
std::string HiveUris(const Options& hive);

}  // namespace aglet::metastore
