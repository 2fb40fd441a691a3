#pragma once

#include <string>
#include <string_view>

#include "base/options.h"
#include "base/result.h"

namespace aglet::jdbc {

struct Url {
  std::string host;
  int port = 3306;
  std::string database;  // may be empty
  Options parameters;    // with a user and password that come before the host as 'user' and 'password'
};

// Reads jdbc:mysql://user:password@host:port/database?name=value&..., and the same for MariaDB. No error repeats a
// part of it that could be a password.
Result<Url> ParseUrl(std::string_view text);

}  // namespace aglet::jdbc
