#pragma once

#include <string_view>

namespace aglet {

// Whether a host can only be this machine: "localhost", or an address such as 127.0.0.1, ::1 or [::1].
bool IsLoopback(std::string_view host);

}  // namespace aglet
