// What SQL's functions need of UTF-8 text, which may be malformed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/utf8.h"
#include "sql/unicode.h"

namespace aglet::sql {

// The offset after the first `count` characters, or the end.
inline size_t SkipCharacters(std::string_view text, int64_t count) {
  size_t at = 0;
  for (; count > 0 && at < text.size(); --count) {
    for (++at; at < text.size() && IsContinuationByte(text[at]);) ++at;
  }
  return at;
}

// The offset of the last `count` characters, or npos if there are fewer.
inline size_t SkipBack(std::string_view text, int64_t count) {
  size_t at = text.size();
  for (; count > 0 && at > 0; --count) {
    for (--at; at > 0 && IsContinuationByte(text[at]);) --at;
  }
  return count > 0 ? std::string_view::npos : at;
}

// Takes the first character off text that is not empty.
inline std::string_view TakeCharacter(std::string_view& text) {
  const std::string_view first = text.substr(0, SkipCharacters(text, 1));
  text.remove_prefix(first.size());
  return first;
}

// From `start` on, puts U+FFFD for each byte that is no part of a character.
inline void ReplaceMalformed(size_t start, std::string& text) {
  if (IsUtf8(std::string_view(text).substr(start))) return;
  const std::string bytes = text.substr(start);
  text.resize(start);
  for (std::string_view rest = bytes; !rest.empty();) {
    const Character character = FirstCharacter(rest);
    text += character.valid ? rest.substr(0, character.bytes) : "\uFFFD";
    rest.remove_prefix(character.bytes);
  }
}

}  // namespace aglet::sql
