#include "sql/text_parser.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <unicode/unistr.h>

#include <algorithm>

namespace aglet::sql {
namespace {

constexpr std::string_view kPrefixes[] = {"U&'", "N'", "_UTF8'", "_UTF-8'", "_UTF16'", "_UTF-16'", "_UTF-16LE'"};

std::optional<std::string> Unescape(std::string_view text) {
  icu::UnicodeString units;
  while (true) {
    const std::string_view plain = text.substr(0, text.find('\\'));
    units += icu::UnicodeString::fromUTF8(plain);
    text.remove_prefix(plain.size());
    if (!absl::ConsumePrefix(&text, "\\")) break;
    uint32_t unit = '\\';
    if (!absl::ConsumePrefix(&text, "\\")) {
      const std::string_view digits = text.substr(0, 4);
      if (std::ranges::count_if(digits, absl::ascii_isxdigit) != 4 || !absl::SimpleHexAtoi(digits, &unit))
        return std::nullopt;
      text.remove_prefix(4);
    }
    units += static_cast<char16_t>(unit);
  }
  std::string unescaped;
  return units.toUTF8String(unescaped);
}

}  // namespace

std::string TakeText(TokenReader& reader) {
  uint32_t end = reader.span().end;
  std::string text = reader.TakeString("text");
  while (reader.kind() == TokenKind::kString &&
         absl::StrContains(reader.script().TextOf({end, reader.span().begin}), '\n')) {
    end = reader.span().end;
    text += Unquote(reader.Take());
  }
  return text;
}

std::optional<std::string> AcceptPrefixedText(TokenReader& reader) {
  if (reader.text().size() > 1 && !reader.text().starts_with('_')) return std::nullopt;
  const Span first = reader.span();
  const std::string_view rest = reader.script().text().substr(first.begin);
  const auto* prefix =
      std::ranges::find_if(kPrefixes, [&](std::string_view it) { return absl::StartsWithIgnoreCase(rest, it); });
  if (prefix == std::end(kPrefixes)) return std::nullopt;
  reader.SkipTo(first.begin + prefix->size() - 1);
  std::optional<std::string> text = TakeText(reader);
  if (prefix == kPrefixes) text = Unescape(*text);
  if (!text)
    reader.Fail(reader.Since(first), "here a backslash must be followed by four hexadecimal digits or another");
  return text.value_or("");
}

}  // namespace aglet::sql
