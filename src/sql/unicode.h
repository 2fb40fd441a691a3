// UTF-8 text measured in characters and in terminal columns.
#pragma once

#include <cstddef>
#include <string_view>

namespace aglet::sql {

inline bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

struct Character {
  char32_t code = 0;
  int bytes = 1;
  bool valid = true;
};

// The first character of `text`, which is not empty. A malformed one is one byte long.
Character FirstCharacter(std::string_view text);

size_t CountCharacters(std::string_view text);
std::string_view FirstCharacters(std::string_view text, size_t count);

// Wide East Asian characters and emoji take two columns.
int DisplayWidth(std::string_view text);
// The longest prefix that takes no more than `width` columns.
std::string_view FirstColumns(std::string_view text, int width);

}  // namespace aglet::sql
