// The syntax of java.util.Properties files: ISO 8859-1 text with \uXXXX escapes. Keys and values here are UTF-8.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/result.h"

namespace aglet::hudi {

using Properties = std::map<std::string, std::string, std::less<>>;

Result<Properties> ParseProperties(std::string_view text);
std::string FormatProperties(const Properties& properties);

// `fallback` if the key is absent or empty.
std::string GetProperty(const Properties& properties, std::string_view key, std::string_view fallback = {});

}  // namespace aglet::hudi
