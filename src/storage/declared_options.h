#pragma once

#include "base/option_list.h"

namespace aglet {

OptionLists DeclaredAccessOptions();

}  // namespace aglet
