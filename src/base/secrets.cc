#include "base/secrets.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace aglet {
namespace {

constexpr std::string_view kSecretWords[] = {"pass",        "pwd",          "secret",    "token",      "credential",
                                             "jaas",        "access.key",   "accesskey", "access-key", "access_key",
                                             "account.key", "keystore.key", "private",   "user-info"};

bool IsReference(std::string_view value) {
  return (value.starts_with("${env:") || value.starts_with("${file:")) && value.find('}') == value.size() - 1;
}

bool HasPasswordInUrl(std::string_view value) {
  const size_t slashes = value.find("://");
  if (slashes == std::string_view::npos) return false;
  // The password itself may hold a "/".
  const std::string_view rest = value.substr(slashes + 3);
  const size_t at = rest.find('@');
  return at != std::string_view::npos && rest.find(':') < std::min(at, rest.find('/'));
}

}  // namespace

bool IsSecretKey(std::string_view key) {
  return std::ranges::any_of(kSecretWords,
                             [&](std::string_view word) { return absl::StrContainsIgnoreCase(key, word); });
}

bool HoldsSecret(std::string_view key, std::string_view value) {
  if (IsReference(value)) return false;
  if (IsSecretKey(key) || HasPasswordInUrl(value)) return true;
  for (const std::string_view part : absl::StrSplit(value, absl::ByAnyChar(";&?,/\n"))) {
    const size_t equals = part.find('=');
    if (equals != std::string_view::npos && IsSecretKey(part.substr(0, equals)) &&
        !IsReference(part.substr(equals + 1))) {
      return true;
    }
  }
  return false;
}

}  // namespace aglet
