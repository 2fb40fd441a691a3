#pragma once

#include "base/option_list.h"

namespace aglet::kafka {

// Only the first list is upsert-kafka's too.
OptionLists DeclaredOptions();

}  // namespace aglet::kafka
