// Strings as JSON text.
#pragma once

#include <string>
#include <string_view>

namespace aglet {

// In quotes, as Jackson and so Flink write it: \t and its like where JSON has them, else \u001F.
void AppendJsonString(std::string& out, std::string_view text);
// The same with \u001f, as MySQL writes it.
void AppendLowerHexJsonString(std::string& out, std::string_view text);

// What AppendJsonString writes for one control character.
void AppendJsonEscape(std::string& out, char control);

}  // namespace aglet
