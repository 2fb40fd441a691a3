#include "hudi/format/properties.h"

#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include <charconv>
#include <cstdint>

namespace aglet::hudi {
namespace {

constexpr std::string_view kBlanks = " \t\f";
constexpr std::string_view kLineEnds = "\r\n";
// Each control character, and the letter that stands for it after a backslash.
constexpr std::string_view kControls = "\t\n\r\f";
constexpr std::string_view kControlLetters = "tnrf";

bool StartsWithAny(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text.front()) != std::string_view::npos;
}

void SkipAny(std::string_view& text, std::string_view characters) {
  while (StartsWithAny(text, characters)) text.remove_prefix(1);
}

// Takes a key or value from the front of `text`, up to the end of its line or an unescaped one of `stops`.
Result<std::string> TakeText(std::string_view& text, std::string_view stops) {
  std::u16string units;
  const auto take = [&] {
    const char c = text.front();
    text.remove_prefix(1);
    return c;
  };
  while (!text.empty() && !StartsWithAny(text, kLineEnds) && !StartsWithAny(text, stops)) {
    char c = take();
    if (c != '\\') {
      units += static_cast<uint8_t>(c);
      continue;
    }
    if (text.empty()) break;
    c = take();
    if (c == '\r' || c == '\n') {
      if (c == '\r' && text.starts_with('\n')) take();
      SkipAny(text, kBlanks);
    } else if (c == 'u') {
      uint16_t unit = 0;
      const std::string_view hex = text.substr(0, 4);
      if (hex.size() < 4 || std::from_chars(hex.begin(), hex.end(), unit, 16).ptr != hex.end()) {
        return Status::IOError("malformed \\u escape");
      }
      text.remove_prefix(4);
      units += static_cast<char16_t>(unit);
    } else {
      const size_t control = kControlLetters.find(c);
      units += static_cast<uint8_t>(control == std::string_view::npos ? c : kControls[control]);
    }
  }
  return arrow::util::UTF16StringToUTF8(units);
}

void AppendEscaped(std::string& out, std::string_view text, bool is_key) {
  // Bytes that are not UTF-8 pass as ISO 8859-1.
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const std::u16string units = arrow::util::UTF8StringToUTF16(text).ValueOr(std::u16string(bytes, bytes + text.size()));
  for (size_t i = 0; i < units.size(); ++i) {
    if (units[i] < ' ' || units[i] > '~') {
      out += fmt::format("\\u{:04X}", static_cast<int>(units[i]));
      continue;
    }
    const auto c = static_cast<char>(units[i]);
    if (StartsWithAny({&c, 1}, "\\=:#!") || (c == ' ' && (is_key || i == 0))) out += '\\';
    out += c;
  }
}

}  // namespace

Result<Properties> ParseProperties(std::string_view text) {
  Properties properties;
  for (SkipAny(text, " \t\f\r\n"); !text.empty(); SkipAny(text, " \t\f\r\n")) {
    if (StartsWithAny(text, "#!")) {
      text.remove_prefix(std::min(text.find_first_of(kLineEnds), text.size()));
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const std::string key, TakeText(text, " \t\f=:"));
    SkipAny(text, kBlanks);
    if (StartsWithAny(text, "=:")) text.remove_prefix(1);
    SkipAny(text, kBlanks);
    ARROW_ASSIGN_OR_RAISE(properties[key], TakeText(text, ""));
  }
  return properties;
}

std::string FormatProperties(const Properties& properties) {
  std::string out;
  for (const auto& [key, value] : properties) {
    AppendEscaped(out, key, /*is_key=*/true);
    out += '=';
    AppendEscaped(out, value, /*is_key=*/false);
    out += '\n';
  }
  return out;
}

std::string GetProperty(const Properties& properties, std::string_view key, std::string_view fallback) {
  const auto found = properties.find(key);
  return std::string(found == properties.end() || found->second.empty() ? fallback : found->second);
}

}  // namespace aglet::hudi
