#pragma once

#include "base/option_list.h"

namespace aglet::files {

OptionLists DeclaredOptions();

}  // namespace aglet::files
