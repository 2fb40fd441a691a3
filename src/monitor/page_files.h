// The files in page/, which the build puts into the program.
#pragma once

#include <string_view>

namespace aglet::monitor {

// By a path such as "/page.css". Empty if there is none.
std::string_view PageFile(std::string_view path);

}  // namespace aglet::monitor
