#pragma once

#include <cstdint>
#include <string_view>

namespace aglet {

// Java's String.hashCode of UTF-8 text, which goes by UTF-16 units. Stored rows lie in buckets by it.
inline uint32_t JavaHash(std::string_view text) {
  uint32_t hash = 0;
  for (size_t i = 0; i < text.size();) {
    uint32_t code = static_cast<uint8_t>(text[i++]);
    if (code >= 0x80) {
      const int more = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : 1;
      code &= 0x3fU >> more;
      for (int n = 0; n < more && i < text.size(); ++n) code = code << 6 | (text[i++] & 0x3f);
      if (code >= 0x10000) {
        hash = 31 * hash + 0xd800 + ((code - 0x10000) >> 10);
        code = 0xdc00 + (code & 0x3ff);
      }
    }
    hash = 31 * hash + code;
  }
  return hash;
}

}  // namespace aglet
