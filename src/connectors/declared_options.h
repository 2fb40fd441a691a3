// The options of CREATE CATALOG, and of the print connector.
#pragma once

#include <string_view>
#include <vector>

#include "base/option_list.h"

namespace aglet {

OptionLists DeclaredCatalogOptions();
// Those of every catalog, and those of the 'type' hudi or dlf.
std::vector<std::string_view> CatalogOptionNames(std::string_view type);
bool IsDlfCatalogOption(std::string_view key);

OptionLists DeclaredPrintOptions();

}  // namespace aglet
