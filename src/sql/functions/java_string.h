// UTF-8 text as a Java String, in which a character beyond U+FFFF is two units.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "sql/characters.h"

namespace aglet::sql {

inline int64_t CountUnits(std::string_view text) {
  return static_cast<int64_t>(CountCharacters(text)) +
         std::ranges::count_if(text, [](uint8_t byte) { return byte >= 0xF0; });
}

// Half of a character becomes "?".
inline void AppendFirstUnits(std::string_view text, int64_t count, std::string& out) {
  if (count >= std::ssize(text)) {
    out += text;
    return;
  }
  while (count > 0 && !text.empty()) {
    const std::string_view character = TakeCharacter(text);
    count -= character.size() == 4 ? 2 : 1;
    out += count < 0 ? "?" : character;
  }
}

}  // namespace aglet::sql
