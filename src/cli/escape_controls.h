#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace aglet::cli {

constexpr auto kIsControl = [](char letter) { return static_cast<unsigned char>(letter) < ' '; };

// Users' data must neither break a line nor steer a terminal.
inline std::string EscapeControls(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (!kIsControl(letter)) {
      escaped += letter;
    } else {
      escaped += letter == '\n'   ? "\\n"
                 : letter == '\t' ? "\\t"
                 : letter == '\r' ? "\\r"
                                  : fmt::format("\\x{:02x}", letter);
    }
  }
  return escaped;
}

}  // namespace aglet::cli
