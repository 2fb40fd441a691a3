// The options that say how to reach a store or a cluster. SET, a catalog and a table may each give them.
#pragma once

#include <string>
#include <string_view>

#include "base/options.h"

namespace aglet {

bool IsAccessOption(std::string_view key);

// Those among `general`, overlaid by those among `specific`.
Options AccessOptions(const Options& general, const Options& specific = {});

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);

}  // namespace aglet
