#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace aglet::monitor {

// Where to listen.
struct Address {
  // PORT, HOST:PORT or [IPV6]:PORT. Without a host it is loopback.
  static Result<Address> Parse(std::string_view text);

  // As in a URL.
  std::string ToString() const;

  std::string host = "127.0.0.1";  // without brackets
  int port = 0;                    // 0 for any that is free
};

// The host in a Host header, without its brackets or port.
std::string_view HostOf(std::string_view authority);

}  // namespace aglet::monitor
