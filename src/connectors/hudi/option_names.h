// What Aglet does with each option of the Hudi connector.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"

namespace aglet::hudi {

// The options under their usual names. Hudi takes any key, so an unknown one only draws a warning, with the nearest
// real name. One that would change results and that Aglet does not implement is refused.
Result<Options> NormalizeOptions(const std::string& table, const Options& given);

struct OptionNote {
  std::string key;
  std::string message;
};
// The same, with a note in place of each warning, and one for each option that Aglet has no use for.
Result<Options> NormalizeOptions(const Options& given, std::vector<OptionNote>& notes);

// Whether Aglet acts on it.
bool IsImplementedOption(std::string_view key);
// Whether it is one of Hudi's, even if Aglet ignores or refuses it.
bool IsKnownOption(std::string_view key);
std::string_view UsualName(std::string_view key);

}  // namespace aglet::hudi
