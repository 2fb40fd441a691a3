#include "sql/unicode.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace aglet::sql {
namespace {

constexpr std::pair<char32_t, char32_t> kWideRanges[] = {
    {0x1100, 0x115F},   {0x2E80, 0x303E},   {0x3041, 0xA4CF},   {0xA960, 0xA97F},  {0xAC00, 0xD7A3},
    {0xF900, 0xFAFF},   {0xFE10, 0xFE19},   {0xFE30, 0xFE6F},   {0xFF01, 0xFF60},  {0xFFE0, 0xFFE6},
    {0x1F300, 0x1F64F}, {0x1F680, 0x1F6FF}, {0x1F900, 0x1FAFF}, {0x20000, 0x3FFFD}};

int Width(char32_t code) {
  if (code < kWideRanges[0].first) return 1;
  return std::ranges::any_of(kWideRanges, [&](auto range) { return code >= range.first && code <= range.second; }) ? 2
                                                                                                                   : 1;
}

}  // namespace

Character FirstCharacter(std::string_view text) {
  constexpr Character kMalformed{.code = 0xFFFD, .valid = false};
  constexpr char32_t kLeastCode[] = {0, 0, 0x80, 0x800, 0x10000};  // by length; anything less is overlong
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {.code = lead};
  const int bytes = std::countl_one(lead);
  if (bytes < 2 || bytes > 4 || std::cmp_less(text.size(), bytes)) return kMalformed;
  char32_t code = lead & (0x7F >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!IsContinuationByte(byte)) return kMalformed;
    code = code << 6 | (byte & 0x3F);
  }
  if (code < kLeastCode[bytes] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return kMalformed;
  return {.code = code, .bytes = bytes};
}

size_t CountCharacters(std::string_view text) { return text.size() - std::ranges::count_if(text, IsContinuationByte); }

std::string_view FirstCharacters(std::string_view text, size_t count) {
  size_t end = 0;
  for (; end < text.size() && count > 0; --count) end += FirstCharacter(text.substr(end)).bytes;
  return text.substr(0, end);
}

int DisplayWidth(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; })) return static_cast<int>(text.size());
  int width = 0;
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    width += Width(character.code);
    text.remove_prefix(character.bytes);
  }
  return width;
}

std::string_view FirstColumns(std::string_view text, int width) {
  size_t end = 0;
  while (end < text.size()) {
    const Character character = FirstCharacter(text.substr(end));
    width -= Width(character.code);
    if (width < 0) break;
    end += character.bytes;
  }
  return text.substr(0, end);
}

}  // namespace aglet::sql
