#pragma once

#include <string_view>

namespace aglet {

bool IsUtf8(std::string_view text);

}  // namespace aglet
