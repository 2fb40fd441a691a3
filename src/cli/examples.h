#pragma once

#include <string_view>

namespace aglet::cli {

// What ends the --help of a subcommand, or of "aglet" itself.
std::string_view ExamplesOf(std::string_view command);

}  // namespace aglet::cli
