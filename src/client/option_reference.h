#pragma once

#include <string>

namespace aglet {

// The declared options as a page of Markdown, which is docs/options.md.
std::string OptionReference();

}  // namespace aglet
