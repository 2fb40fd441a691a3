#include "catalog/metastore/hive_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <utility>

#include "catalog/metastore/metastore.h"
#include "storage/http.h"
#include "storage/truststore.h"

namespace aglet::metastore {
namespace {

constexpr int kDefaultPort = 9083;
constexpr Duration kConnectTimeout = std::chrono::seconds(5);
constexpr Duration kLoginTimeout = std::chrono::seconds(10);
constexpr Duration kDefaultCallTimeout = std::chrono::minutes(10);

// Since Hive 3 each property has a second name, without "hive.". This is the one in use.
std::string Key(const Options& hive, std::string_view name) {
  const std::string plain = absl::StrCat("metastore.", name);
  return hive.Find(plain) && !hive.Find("hive." + plain) ? plain : "hive." + plain;
}

// Hive's times are in seconds unless they have a unit.
Result<Duration> GetTime(const Options& hive, const std::string& key, Duration fallback) {
  const std::string text = hive.GetString(key, "");
  if (text.empty()) return fallback;
  return Options{{key, absl::ascii_isdigit(text.back()) ? text + "s" : text}}.GetDuration(key, fallback);
}

Result<std::vector<HiveAddress>> ParseUris(std::string_view uris, std::string_view setting) {
  std::vector<HiveAddress> addresses;
  for (std::string_view uri : absl::StrSplit(uris, ',', absl::SkipWhitespace())) {
    uri = absl::StripAsciiWhitespace(uri);
    if (absl::StartsWithIgnoreCase(uri, "thrift://")) uri.remove_prefix(std::string_view("thrift://").size());
    const auto endpoint = HttpEndpoint::Parse(uri, "http");
    if (!endpoint.ok() || absl::StrContains(uri, "://")) {
      return Status::Invalid(setting, " must list addresses like thrift://host:9083, separated by commas");
    }
    addresses.push_back({.host = std::string(absl::StripSuffix(absl::StripPrefix(endpoint->host, "["), "]")),
                         .port = endpoint->port.empty() ? kDefaultPort : std::stoi(endpoint->port)});
  }
  if (addresses.empty()) return Status::Invalid("no Hive Metastore is named: set ", setting);
  return addresses;
}

// Ignoring one of these would talk to the wrong server or catalog, or fail without a clue.
Status RefuseUnsupported(const Options& hive) {
  for (const auto& [name, supported] : {std::pair<std::string_view, std::string_view>{"service.discovery.mode", ""},
                                        {"client.transport.mode", "binary"},
                                        {"client.thrift.transport.mode", "binary"},
                                        {"catalog.default", "hive"}}) {
    const std::string key = Key(hive, name);
    if (const auto value = hive.Find(key); value && !absl::EqualsIgnoreCase(*value, supported)) {
      return Status::NotImplemented(key, "=", *value, " in hive-site.xml is not supported");
    }
  }
  const std::string key = Key(hive, "client.auth.mode");
  if (absl::EqualsIgnoreCase(hive.GetString(key, ""), "PLAIN")) {
    return Status::NotImplemented(key, "=PLAIN in hive-site.xml is not supported");
  }
  return Status::OK();
}

Result<SaslSettings> ReadSasl(const Options& hive) {
  const std::string principal_key = Key(hive, "kerberos.principal");
  SaslSettings sasl{
      .login = KerberosLogin::From(hive),
      .service = hive.GetString(Key(hive, "client.kerberos.principal"), hive.GetString(principal_key, "")),
      .least_protection = Protection::kPrivacy};
  if (sasl.service.empty()) {
    return Status::Invalid(Key(hive, "sasl.enabled"), " is true, so hive-site.xml must also set ", principal_key,
                           ", as in hive/_HOST@EXAMPLE.COM");
  }
  const std::string key = "hadoop.rpc.protection";
  const std::string levels = hive.GetString(key, "authentication");
  for (const std::string_view level : absl::StrSplit(levels, ',', absl::SkipWhitespace())) {
    const Options one{{key, std::string(absl::StripAsciiWhitespace(level))}};
    ARROW_ASSIGN_OR_RAISE(const int choice, one.GetChoice(key, {"authentication", "integrity", "privacy"}));
    sasl.least_protection = std::min(sasl.least_protection, static_cast<Protection>(1 << choice));
  }
  return sasl;
}

}  // namespace

std::string HiveAddress::Uri() const {
  return absl::StrCat("thrift://", absl::StrContains(host, ':') ? "[" + host + "]" : host, ":", port);
}

std::string HiveUris(const Options& hive) {
  return hive.GetString(kUrisProperty, hive.GetString("metastore.thrift.uris", ""));
}

Result<HiveSettings> HiveSettings::From(const Options& hive, std::string_view uris_setting) {
  ARROW_RETURN_NOT_OK(RefuseUnsupported(hive));
  HiveSettings settings{.uris_setting = std::string(uris_setting)};
  ARROW_ASSIGN_OR_RAISE(settings.addresses, ParseUris(HiveUris(hive), uris_setting));
  ARROW_ASSIGN_OR_RAISE(settings.framed, hive.GetBool(Key(hive, "thrift.framed.transport.enabled"), false));
  ARROW_ASSIGN_OR_RAISE(settings.compact, hive.GetBool(Key(hive, "thrift.compact.protocol.enabled"), false));
  ARROW_ASSIGN_OR_RAISE(settings.sends_user, hive.GetBool(Key(hive, "execute.setugi"), true));

  ARROW_ASSIGN_OR_RAISE(settings.call_timeout, GetTime(hive, Key(hive, "client.socket.timeout"), kDefaultCallTimeout));
  const Duration longest = settings.call_timeout == Duration::zero() ? Duration::max() : settings.call_timeout;
  settings.connect_timeout = std::min(kConnectTimeout, longest);
  settings.login_timeout = std::min(kLoginTimeout, longest);

  ARROW_ASSIGN_OR_RAISE(settings.tls, hive.GetBool(Key(hive, "use.SSL"), false));
  const std::string truststore_key = Key(hive, "truststore.path");
  if (const auto path = hive.Find(truststore_key); path && settings.tls) {
    const std::string password_key = Key(hive, "truststore.password");
    const std::string password = hive.GetString(password_key, "");
    ARROW_ASSIGN_OR_RAISE(settings.trusted_certificates,
                          Annotate(ReadTruststore(*path, password, password_key), truststore_key));
  }

  ARROW_ASSIGN_OR_RAISE(const bool sasl, hive.GetBool(Key(hive, "sasl.enabled"), false));
  if (sasl) {
    ARROW_ASSIGN_OR_RAISE(settings.sasl, ReadSasl(hive));
  }
  return settings;
}

}  // namespace aglet::metastore
