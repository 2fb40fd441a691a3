#pragma once

#include <span>
#include <string>

#include "base/options.h"

namespace aglet {

// Refuses the first option that is neither 'connector' nor among `known`, suggesting the nearest that is.
Status RejectUnknownOptions(const Options& options, std::span<const std::string> known);

}  // namespace aglet
