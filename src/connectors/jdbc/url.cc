#include "connectors/jdbc/url.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <utility>

namespace aglet::jdbc {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

Status Malformed() {
  return Status::Invalid("option 'url' must look like jdbc:mysql://host:3306/database?name=value&name=value");
}

Status SeveralHosts() { return Status::NotImplemented("option 'url' must name one host, without load balancing"); }

bool HasOnly(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char it) { return absl::ascii_isalnum(it) || absl::StrContains(others, it); });
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  for (std::string byte; !text.empty();) {
    const bool escaped = text[0] == '%' && text.size() >= 3 && absl::HexStringToBytes(text.substr(1, 2), &byte);
    decoded += escaped ? byte[0] : text[0];
    text.remove_prefix(escaped ? 3 : 1);
  }
  return decoded;
}

Status ParseAuthority(std::string_view text, Url& url) {
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    const Pair login = absl::StrSplit(text.substr(0, at), absl::MaxSplits(':', 1));
    url.parameters.Set("user", PercentDecode(login.first));
    url.parameters.Set("password", PercentDecode(login.second));
    text.remove_prefix(at + 1);
  }
  if (absl::StrContains(text, ',')) return SeveralHosts();
  const bool bracketed = absl::ConsumePrefix(&text, "[");
  auto [host, port] = Pair(absl::StrSplit(text, absl::MaxSplits(bracketed ? ']' : ':', 1)));
  if (bracketed && !port.empty() && !absl::ConsumePrefix(&port, ":")) return Malformed();
  if (!HasOnly(host, bracketed ? ":." : "._-")) return Malformed();
  if (!port.empty() && (!absl::SimpleAtoi(port, &url.port) || url.port < 1 || url.port > 65535)) return Malformed();
  url.host = host.empty() ? "localhost" : host;
  return Status::OK();
}

}  // namespace

Result<Url> ParseUrl(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (!absl::StartsWithIgnoreCase(text, "jdbc:")) return Malformed();
  auto [product, rest] = Pair(absl::StrSplit(text.substr(5), absl::MaxSplits(':', 1)));
  if (product.empty() || rest.empty() || !HasOnly(product, "+-")) return Malformed();
  if (!absl::EqualsIgnoreCase(product, "mysql") && !absl::EqualsIgnoreCase(product, "mariadb")) {
    return Status::NotImplemented("the connector 'jdbc' reads MySQL and MariaDB, and not ", product);
  }
  if (!absl::ConsumePrefix(&rest, "//")) return absl::StrContains(rest, "://") ? SeveralHosts() : Malformed();

  const auto [location, query] = Pair(absl::StrSplit(rest, absl::MaxSplits('?', 1)));
  const auto [authority, database] = Pair(absl::StrSplit(location, absl::MaxSplits('/', 1)));
  // With one of these, it may really be a part of a password.
  if (database.find_first_of("/@;&=") != std::string_view::npos) return Malformed();
  Url url{.database = PercentDecode(database)};
  ARROW_RETURN_NOT_OK(ParseAuthority(authority, url));
  for (const std::string_view parameter : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const auto [name, value] = Pair(absl::StrSplit(parameter, absl::MaxSplits('=', 1)));
    if (!HasOnly(absl::StripAsciiWhitespace(name), "._-;")) return Malformed();
    url.parameters.Set(std::string(absl::StripPrefix(absl::StripAsciiWhitespace(name), "amp;")), PercentDecode(value));
  }
  return url;
}

}  // namespace aglet::jdbc
