// The columns that Hudi takes for the record key and the ordering field, if a table has them and names no others.
#pragma once

#include <string_view>

namespace aglet::hudi {

constexpr std::string_view kImplicitKey = "uuid";
constexpr std::string_view kImplicitOrdering = "ts";

}  // namespace aglet::hudi
