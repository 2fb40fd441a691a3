#pragma once

#include <string>
#include <string_view>

namespace aglet::hudi {

// Where, within a table, the INSERT with that position keeps its operators' state.
std::string StateFolderOf(std::string_view position_name);

}  // namespace aglet::hudi
