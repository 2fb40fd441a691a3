// How a metastore spells names and places.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace aglet::hive {

inline constexpr std::string_view kReadOptimizedSuffix = "_ro";
inline constexpr std::string_view kRealTimeSuffix = "_rt";

// Refuses what a metastore would not take as the name of a database or table.
Status CheckName(std::string_view name);

// A storage's location with its scheme. A metastore would take a bare path to be on its own default file system.
std::string LocationUri(std::string_view location);
// Whether both name one folder, however each is spelled.
bool SameLocation(std::string_view a, std::string_view b);

}  // namespace aglet::hive
