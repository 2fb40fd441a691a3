// JSON as Jackson writes it.
#pragma once

#include <string>
#include <string_view>

namespace aglet::sql {

void AppendJsonString(std::string& out, std::string_view text);

}  // namespace aglet::sql
