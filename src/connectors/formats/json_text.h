// JSON written out again as text.
#pragma once

#include <string>
#include <string_view>

#include "connectors/formats/json_tokens.h"

namespace aglet::formats {

// Without spaces, and with strings escaped in one way. `depth` counts the containers around the value.
Status AppendCompact(ondemand::value& value, std::string& out, int depth = 0);

// Flink lets control characters stand in strings, and simdjson does not.
std::string EscapeControls(std::string_view json);

}  // namespace aglet::formats
