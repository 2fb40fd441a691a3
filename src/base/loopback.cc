#include "base/loopback.h"

#include <absl/strings/match.h>

namespace aglet {

bool IsLoopback(std::string_view host) {
  const bool numeric = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return absl::EqualsIgnoreCase(host, "localhost") || host == "::1" || host == "[::1]" ||
         (numeric && host.starts_with("127."));
}

}  // namespace aglet
