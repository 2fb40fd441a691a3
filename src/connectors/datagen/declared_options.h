#pragma once

#include <string_view>

#include "base/option_list.h"

namespace aglet::datagen {

// How the names of a column's options start.
inline constexpr std::string_view kAnyField = "fields.<c>.";

OptionLists DeclaredOptions();

}  // namespace aglet::datagen
