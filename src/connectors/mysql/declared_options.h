#pragma once

#include "base/option_list.h"

namespace aglet::mysql {

OptionLists DeclaredOptions();

}  // namespace aglet::mysql
