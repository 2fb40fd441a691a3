// The one encoding in which text is read.
#pragma once

#include <string_view>

#include "base/result.h"

namespace aglet::formats {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsUtf8(std::string_view text);
Status NotUtf8();

}  // namespace aglet::formats
