#pragma once

#include <string_view>

#include "client/environment.h"

namespace aglet {

// As Session::Complete. A catalog that fails offers nothing.
Completion Complete(const Environment& environment, std::string_view text, size_t cursor);

}  // namespace aglet
