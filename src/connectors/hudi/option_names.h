// Every option of the Hudi connector, and what Aglet does with it.
#pragma once

#include "base/options.h"

namespace aglet::hudi {

// The options under their usual names. Hudi takes any key, so an unknown one only draws a warning, with the nearest
// real name. One that would change results and that Aglet does not implement is refused.
Result<Options> NormalizeOptions(const std::string& table, const Options& given);

}  // namespace aglet::hudi
