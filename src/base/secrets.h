// Which options must not be shown or stored.
#pragma once

#include <string_view>

namespace aglet {

// Whether an option of this name holds a password, a key or a token.
bool IsSecretKey(std::string_view key);

// Whether the text gives a secret away: by its key, or inside its value as in "user:password@host" or ";password=x".
// A value that only refers to one, as ${env:NAME} does, gives nothing away.
bool HoldsSecret(std::string_view key, std::string_view value);

}  // namespace aglet
