// Text literals that are more than one token.
#pragma once

#include <optional>
#include <string>

#include "sql/token_reader.h"

namespace aglet::sql {

// At a quoted text, which may go on in another on a later line.
std::string TakeText(TokenReader& reader);

// At a word: N'a', _UTF-16'a', or U&'\0061', in which a backslash starts four hexadecimal digits.
std::optional<std::string> AcceptPrefixedText(TokenReader& reader);

}  // namespace aglet::sql
