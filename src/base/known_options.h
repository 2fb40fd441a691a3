#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/option_list.h"
#include "base/options.h"

namespace aglet {

// Refuses the first option that is not 'connector', matches none of the names in `known` and starts with none of
// `known_prefixes`, suggesting the nearest known one.
Status RejectUnknownOptions(const Options& options, const std::vector<std::string_view>& known,
                            std::initializer_list<std::string_view> known_prefixes = {});

// "; did you mean '...'?", or nothing if none of the names is near.
std::string SuggestOption(std::string_view key, std::vector<std::string_view> known);

}  // namespace aglet
