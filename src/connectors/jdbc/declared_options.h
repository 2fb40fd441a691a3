#pragma once

#include "base/option_list.h"

namespace aglet::jdbc {

OptionLists DeclaredOptions();

}  // namespace aglet::jdbc
