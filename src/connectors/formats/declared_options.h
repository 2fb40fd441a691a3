#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/option_list.h"

namespace aglet::formats {

OptionLists DeclaredOptions();

// The keys that a format accepts, with `prefix`, such as "value.json.", in place of its name.
std::vector<std::string> OptionKeys(std::string_view format, std::string_view prefix);

}  // namespace aglet::formats
