#pragma once

#include "base/option_list.h"

namespace aglet::hudi {

OptionLists DeclaredOptions();

}  // namespace aglet::hudi
