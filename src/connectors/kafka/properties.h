// A table's properties.*, which are those of Kafka's Java client, as librdkafka's.
//
// Only the properties that are listed here reach librdkafka, some of whose own load libraries or run commands.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"
#include "storage/kerberos.h"

namespace aglet::kafka {

struct ClientSettings {
  // Reads no file, so that a script can be checked on another machine.
  static Result<ClientSettings> From(const Options& options);

  // Adds the contents of the trust and key stores that the options name.
  Status LoadStores(const Options& options);

  const std::string& servers() const { return properties.at("bootstrap.servers"); }

  std::map<std::string, std::string> properties;  // some are secret
  std::optional<KerberosLogin> keytab_login;      // else GSSAPI uses the ticket cache
};

// Whether the option is a property that has no effect.
bool IsIgnoredProperty(std::string_view option);

}  // namespace aglet::kafka
