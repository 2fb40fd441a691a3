#pragma once

#include "base/option_list.h"

namespace aglet::exec {

// All that Settings::From reads.
OptionLists DeclaredSettings();

}  // namespace aglet::exec
