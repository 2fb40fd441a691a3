#pragma once

#include <cstdint>
#include <string_view>

namespace aglet {

inline bool IsAscii(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80;
}

}  // namespace aglet
