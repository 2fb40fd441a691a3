#include "connectors/kafka/properties.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "storage/truststore.h"

namespace aglet::kafka {
namespace {

constexpr std::string_view kPrefix = "properties.";

struct Passed {
  std::string_view name;
  std::string_view renamed = {};
};

// The last rows have only librdkafka's spelling, mostly for those who have its files and no Java stores.
constexpr Passed kPassed[] = {{"bootstrap.servers"},
                              {"check.crcs"},
                              {"client.dns.lookup"},
                              {"client.id"},
                              {"client.rack"},
                              // Never joined. Without it, librdkafka crashes when a group's coordinator has moved.
                              {"group.id"},
                              {"isolation.level"},
                              {"reconnect.backoff.max.ms"},
                              {"reconnect.backoff.ms"},
                              {"request.timeout.ms", "socket.timeout.ms"},
                              {"sasl.kerberos.service.name"},
                              {"socket.connection.setup.timeout.ms"},
                              {"ssl.key.password"},
                              {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
                              {"ssl.keystore.key", "ssl.key.pem"},
                              {"ssl.truststore.certificates", "ssl.ca.pem"},
                              {"receive.message.max.bytes"},
                              {"sasl.username"},
                              {"sasl.password"},
                              {"ssl.ca.location"},
                              {"ssl.certificate.location"},
                              {"ssl.key.location"}};

constexpr std::string_view kInterpreted[] = {"auto.offset.reset",
                                             "sasl.jaas.config",
                                             "sasl.mechanism",
                                             "security.protocol",
                                             "ssl.endpoint.identification.algorithm",
                                             "ssl.keystore.location",
                                             "ssl.keystore.password",
                                             "ssl.keystore.type",
                                             "ssl.truststore.location",
                                             "ssl.truststore.password",
                                             "ssl.truststore.type"};

// These name code to load or run. Going on without it would not be what the script asks for.
constexpr std::string_view kRefused[] = {"config.providers",
                                         "interceptor.classes",
                                         "plugin.library.paths",
                                         "sasl.client.callback.handler.class",
                                         "sasl.kerberos.kinit.cmd",
                                         "sasl.login.callback.handler.class",
                                         "sasl.login.class",
                                         "security.providers",
                                         "ssl.engine.factory.class",
                                         "ssl.engine.location",
                                         "ssl.providers"};

std::string OptionOf(std::string_view property) { return std::string(kPrefix).append(property); }

// Java takes any white space between the lines of PEM, and OpenSSL only line breaks.
std::string WithLineBreaks(std::string_view pem) {
  std::string lines;
  bool is_label = false;
  for (const std::string_view part : absl::StrSplit(pem, "-----")) {
    if (is_label) absl::StrAppend(&lines, "-----", part, "-----\n");
    if (!std::exchange(is_label, !is_label)) {
      for (const auto line : absl::StrSplit(part, absl::ByAsciiWhitespace(), absl::SkipEmpty()))
        absl::StrAppend(&lines, line, "\n");
    }
  }
  return lines;
}

// Takes a word, a quoted string or one of = and ;. None at the end, or inside a string that is not closed.
std::optional<std::string> TakeToken(std::string_view& text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  if (text.empty()) return std::nullopt;
  const char quote = text[0];
  if (quote != '"' && quote != '\'') {
    const size_t size = std::clamp<size_t>(text.find_first_of(" \t\r\n=;"), 1, text.size());
    return std::string(std::exchange(text, text.substr(size)).substr(0, size));
  }
  std::string token;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == quote) {
      text.remove_prefix(i + 1);
      return token;
    }
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    token += text[i];
  }
  return std::nullopt;
}

// <login module> <flag> name=value ... ;
// The module is not looked at: the mechanism says as much, and Flink's connector has it under other names.
Result<Options> ParseJaas(std::string_view text) {
  const auto malformed = [] {
    return Status::Invalid("option 'properties.sasl.jaas.config' must be like: ",
                           R"(PlainLoginModule required username="..." password="...";)");
  };
  if (!TakeToken(text) || !TakeToken(text)) return malformed();
  Options entries;
  for (auto name = TakeToken(text); name && name != ";"; name = TakeToken(text)) {
    const std::optional<std::string> value = TakeToken(text) == "=" ? TakeToken(text) : std::nullopt;
    if (!value) return malformed();
    entries.Set(*name, *value);
  }
  return absl::StripAsciiWhitespace(text).empty() ? Result<Options>(entries) : malformed();
}

Status ReadSasl(const Options& options, ClientSettings& settings) {
  constexpr const char* kMechanisms[] = {"GSSAPI", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
  ARROW_ASSIGN_OR_RAISE(
      const int mechanism,
      options.GetChoice("properties.sasl.mechanism", {kMechanisms[0], kMechanisms[1], kMechanisms[2], kMechanisms[3]}));
  auto& properties = settings.properties;
  properties["sasl.mechanism"] = kMechanisms[mechanism];
  Options jaas;
  if (const auto text = options.Find("properties.sasl.jaas.config")) {
    ARROW_ASSIGN_OR_RAISE(jaas, ParseJaas(*text));
  }
  const auto take = [&](std::string_view entry, const char* property) {
    if (const auto value = jaas.Find(entry)) properties[property] = *value;
  };
  take("username", "sasl.username");
  take("password", "sasl.password");
  take("serviceName", "sasl.kerberos.service.name");
  if (mechanism > 0) {
    if (properties.contains("sasl.username") && properties.contains("sasl.password")) return Status::OK();
    return Status::Invalid(kMechanisms[mechanism], " needs a username and a password in 'properties.sasl.jaas.config'");
  }
  if (properties.contains("sasl.password")) {
    return Status::Invalid("a password needs 'properties.sasl.mechanism', which is GSSAPI unless it is set");
  }
  properties["sasl.kerberos.min.time.before.relogin"] = "0";  // or librdkafka would run kinit in a shell
  if (const auto keytab = jaas.Find("keyTab")) settings.keytab_login = {*keytab, jaas.GetString("principal", "")};
  return Status::OK();
}

}  // namespace

Result<ClientSettings> ClientSettings::From(const Options& options) {
  for (const std::string_view name : kRefused) {
    if (options.GetString(OptionOf(name), "").empty()) continue;
    return Status::NotImplemented("option '", OptionOf(name), "' is not supported: Aglet loads and runs no other code");
  }
  if (options.GetString("properties.bootstrap.servers", "").empty()) {
    return Status::Invalid("the option 'properties.bootstrap.servers' is required");
  }
  ClientSettings settings{{{"client.id", "aglet"},
                           {"check.crcs", "true"},
                           {"isolation.level", "read_committed"},
                           {"receive.message.max.bytes", "270000000"},
                           {"reconnect.backoff.ms", "50"},
                           {"reconnect.backoff.max.ms", "1000"},
                           {"socket.connection.setup.timeout.ms", "10000"}}};
  for (const auto& [name, renamed] : kPassed) {
    const auto value = options.Find(OptionOf(name));
    if (!value) continue;
    settings.properties[std::string(renamed.empty() ? name : renamed)] =
        renamed.ends_with(".pem") ? WithLineBreaks(*value) : *value;
  }
  if (const auto check = options.Find("properties.ssl.endpoint.identification.algorithm")) {
    settings.properties["ssl.endpoint.identification.algorithm"] = check->empty() ? "none" : *check;
  }
  constexpr const char* kProtocols[] = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"};
  ARROW_ASSIGN_OR_RAISE(
      const int protocol,
      options.GetChoice("properties.security.protocol", {kProtocols[0], kProtocols[1], kProtocols[2], kProtocols[3]}));
  settings.properties["security.protocol"] = kProtocols[protocol];
  if (absl::StartsWith(kProtocols[protocol], "SASL")) ARROW_RETURN_NOT_OK(ReadSasl(options, settings));
  return settings;
}

Status ClientSettings::LoadStores(const Options& options) {
  if (!properties.at("security.protocol").ends_with("SSL")) return Status::OK();
  constexpr std::string_view kTruststore = "properties.ssl.truststore.location";
  if (const auto path = options.Find(kTruststore)) {
    constexpr std::string_view kPassword = "properties.ssl.truststore.password";
    ARROW_ASSIGN_OR_RAISE(const auto certificates,
                          Annotate(ReadTruststore(*path, options.GetString(kPassword, ""), kPassword), kTruststore));
    properties["ssl.ca.pem"] = CertificatesAsPem(certificates);
  }
  constexpr std::string_view kKeystore = "properties.ssl.keystore.location";
  if (const auto path = options.Find(kKeystore)) {
    const std::string password = options.GetString("properties.ssl.keystore.password", "");
    const std::string key_password = options.GetString("properties.ssl.key.password", password);
    ARROW_ASSIGN_OR_RAISE(Identity identity, Annotate(ReadKeystore(*path, password, key_password), kKeystore));
    properties["ssl.certificate.pem"] = CertificatesAsPem(identity.chain);
    properties["ssl.key.pem"] = std::move(identity.key_pem);
  }
  // Without one, OpenSSL would ask the terminal for the password of an encrypted key.
  properties.try_emplace("ssl.key.password", "none");
  return Status::OK();
}

bool IsIgnoredProperty(std::string_view option) {
  return absl::ConsumePrefix(&option, kPrefix) && std::ranges::count(kPassed, option, &Passed::name) == 0 &&
         std::ranges::count(kInterpreted, option) == 0 && std::ranges::count(kRefused, option) == 0;
}

}  // namespace aglet::kafka
