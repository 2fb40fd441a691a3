// Which changes of a column's definition leave its values as they are.
#pragma once

#include <string_view>

#include "connectors/mysql/schema/layout.h"

namespace aglet::mysql {

// "utf8mb3" for "utf8_bin".
std::string_view CharsetOf(std::string_view collation);

// Whether both have the same type and character set, however those are spelled.
bool SameType(const LayoutColumn& a, const LayoutColumn& b);

// False unless every value is certain to survive. A `strict` session would have failed rather than clamp a number,
// replace a character or fill a NULL, but even that one rounds.
bool KeepsValues(const LayoutColumn& from, const LayoutColumn& to, bool strict);

// Whether a value that is kept also has the same text.
bool KeepsSpelling(const LayoutColumn& from, const LayoutColumn& to);

}  // namespace aglet::mysql
