// The one encoding in which text is read.
#pragma once

#include <string_view>

#include "base/result.h"
#include "base/utf8.h"

namespace aglet::formats {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline Status NotUtf8() { return Status::Invalid("the text is not UTF-8; save it as UTF-8, or convert it with iconv"); }

}  // namespace aglet::formats
