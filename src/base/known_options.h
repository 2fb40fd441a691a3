#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "base/options.h"

namespace aglet {

// Refuses the first option that is not 'connector', is not among `known` and starts with none of `known_prefixes`,
// suggesting the nearest known one.
Status RejectUnknownOptions(const Options& options, std::span<const std::string_view> known,
                            std::initializer_list<std::string_view> known_prefixes = {});

}  // namespace aglet
