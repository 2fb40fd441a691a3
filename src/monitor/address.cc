#include "monitor/address.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cstdint>

namespace aglet::monitor {

std::string_view HostOf(std::string_view authority) {
  if (authority.starts_with('[')) return authority.substr(1, authority.find(']') - 1);
  return authority.substr(0, authority.find(':'));
}

Result<Address> Address::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const bool has_host = colon != std::string_view::npos && colon > 0;
  Address address;
  if (has_host) address.host = HostOf(text);
  const bool has_port = absl::SimpleAtoi(text.substr(colon + 1), &address.port);
  if (!has_port || address.port < 0 || address.port > UINT16_MAX || (has_host && address.ToString() != text) ||
      address.host.empty()) {
    return Status::Invalid("expected PORT or HOST:PORT, such as 8080, 0.0.0.0:8080 or [::1]:8080");
  }
  return address;
}

std::string Address::ToString() const {
  return absl::StrContains(host, ':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace aglet::monitor
