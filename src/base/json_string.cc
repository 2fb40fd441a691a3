#include "base/json_string.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

namespace aglet {
namespace {

void AppendEscape(std::string& out, char byte, bool lower_hex) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  if (const size_t known = kEscaped.find(byte); known != std::string_view::npos) {
    out.append({'\\', kLetters[known]});
  } else {
    const auto code = static_cast<uint8_t>(byte);
    out += lower_hex ? fmt::format("\\u{:04x}", code) : fmt::format("\\u{:04X}", code);
  }
}

void AppendQuoted(std::string& out, std::string_view text, bool lower_hex) {
  const auto is_special = [](char byte) { return static_cast<uint8_t>(byte) < ' ' || byte == '"' || byte == '\\'; };
  out += '"';
  while (true) {
    const size_t plain = std::ranges::find_if(text, is_special) - text.begin();
    out.append(text, 0, plain);
    if (plain == text.size()) break;
    AppendEscape(out, text[plain], lower_hex);
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

}  // namespace

void AppendJsonString(std::string& out, std::string_view text) { AppendQuoted(out, text, /*lower_hex=*/false); }

void AppendLowerHexJsonString(std::string& out, std::string_view text) { AppendQuoted(out, text, /*lower_hex=*/true); }

void AppendJsonEscape(std::string& out, char control) { AppendEscape(out, control, /*lower_hex=*/false); }

}  // namespace aglet
