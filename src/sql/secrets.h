// Keeps passwords and keys out of whatever is shown or stored. A secret becomes the same few stars whatever its length.
#pragma once

#include <string>
#include <string_view>

namespace aglet::sql {

// The part [begin, end) of a script that may be malformed, on one line. When in doubt, it masks.
std::string MaskedExcerpt(std::string_view text, size_t begin, size_t end);

// An option's value as it may be shown. A reference such as ${env:NAME} is no secret.
std::string MaskOption(std::string_view key, std::string_view value);

// Well-formed SQL, with MaskOption applied to each key = 'value'.
std::string MaskAssignments(std::string_view text);

}  // namespace aglet::sql
