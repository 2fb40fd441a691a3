#include "sql/lexer.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/utf8.h"
#include "sql/unicode.h"

namespace aglet::sql {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kLongSymbols[] = {"/*+", "*/", "<>", "!=", "<=", ">=", "||", "=>"};
constexpr std::string_view kShortSymbols = "(),;.=<>+-*/%[]";
constexpr std::string_view kNotUtf8 = "the script is not valid UTF-8; save it in that encoding";

// What an input method or a word processor puts in place of SQL's punctuation.
struct Lookalike {
  std::u32string_view codes;
  std::string_view problem;
};
constexpr Lookalike kLookalikes[] = {
    {U"‘’“”＇＂", "this is a full-width or curly quote; type ' instead"},
    {U"，、", "this is a full-width comma; type , instead"},
    {U"；", "this is a full-width semicolon; type ; instead"},
    {U"（）", "this is a full-width parenthesis; type ( or ) instead"},
    {U"＝。．：｀＊＜＞", "this is full-width punctuation; type its ASCII form instead"},
};

// Pasted scripts hold no-break, ideographic and zero-width spaces, which nobody can see to remove.
bool IsSpace(char32_t code) {
  return code < 0x80 ? absl::ascii_isspace(code) : code == 0xA0 || code == 0x3000 || code == 0x200B || code == 0xFEFF;
}

const Lookalike* FindLookalike(char32_t code) {
  const auto* found =
      std::ranges::find_if(kLookalikes, [&](const Lookalike& it) { return it.codes.find(code) != kNone; });
  return found == std::end(kLookalikes) ? nullptr : found;
}

bool IsWordCharacter(Character character) {
  const char32_t code = character.code;
  if (code < 0x80) return absl::ascii_isalnum(code) || code == '_' || code == '$';
  return character.valid && !IsSpace(code) && FindLookalike(code) == nullptr;
}

Token Make(TokenKind kind, size_t begin, size_t end, std::string_view problem = {}) {
  return {kind, {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)}, problem};
}

Token ScanQuoted(std::string_view text, size_t begin, size_t open, TokenKind kind) {
  const char quote = text[open];
  size_t close = text.find(quote, open + 1);
  while (close != kNone && close + 1 < text.size() && text[close + 1] == quote) close = text.find(quote, close + 2);
  if (close == kNone) return Make(TokenKind::kError, open, open + 1, "this quote is never closed");
  if (!IsUtf8(text.substr(open, close - open))) return Make(TokenKind::kError, open, open + 1, kNotUtf8);
  return Make(kind, begin, close + 1);
}

Token ScanNumber(std::string_view text, size_t begin) {
  const auto digits_from = [&](size_t at) {
    while (at < text.size() && absl::ascii_isdigit(text[at])) ++at;
    return at;
  };
  const auto is_one_of = [&](size_t at, std::string_view letters) {
    return at < text.size() && letters.find(text[at]) != kNone;
  };
  size_t end = digits_from(begin);
  if (is_one_of(end, ".")) end = digits_from(end + 1);
  if (is_one_of(end, "eE")) {
    const size_t exponent = end + (is_one_of(end + 1, "+-") ? 2 : 1);
    if (digits_from(exponent) > exponent) end = digits_from(exponent);
  }
  // Else 0x1F would be read as 0 with the alias x1F.
  if (end < text.size() && absl::ascii_isalpha(text[end])) {
    return Make(TokenKind::kError, begin, end + 1,
                "a number runs into a word; a name that starts with a digit needs backticks");
  }
  return Make(TokenKind::kNumber, begin, end);
}

Token ScanAt(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest[0] == '\'') return ScanQuoted(text, at, at, TokenKind::kString);
  if (rest[0] == '`') return ScanQuoted(text, at, at, TokenKind::kQuotedName);
  if (rest.starts_with("x'") || rest.starts_with("X'")) return ScanQuoted(text, at, at + 1, TokenKind::kBytes);
  if (absl::ascii_isdigit(rest[rest[0] == '.' && rest.size() > 1 ? 1 : 0])) return ScanNumber(text, at);
  for (const std::string_view symbol : kLongSymbols) {
    if (rest.starts_with(symbol)) return Make(TokenKind::kSymbol, at, at + symbol.size());
  }
  if (kShortSymbols.find(rest[0]) != kNone) return Make(TokenKind::kSymbol, at, at + 1);

  size_t end = at;
  while (end < text.size()) {
    const Character character = FirstCharacter(text.substr(end));
    if (!IsWordCharacter(character)) break;
    end += character.bytes;
  }
  if (end > at) return Make(TokenKind::kWord, at, end);

  const Character character = FirstCharacter(rest);
  std::string_view problem = character.valid ? "this character has no meaning in SQL" : kNotUtf8;
  if (const Lookalike* lookalike = FindLookalike(character.code)) problem = lookalike->problem;
  if (character.code == '"')
    problem = "double quotes are not Flink SQL; text takes 'single quotes' and names take `backticks`";
  return Make(TokenKind::kError, at, at + character.bytes, problem);
}

}  // namespace

Token ScanToken(std::string_view text, size_t offset) {
  for (size_t at = offset; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (const Character character = FirstCharacter(rest); IsSpace(character.code)) {
      at += character.bytes;
    } else if (rest.starts_with("--") || rest.starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (rest.starts_with("/*") && !rest.starts_with("/*+")) {
      const size_t close = text.find("*/", at + 2);
      if (close == kNone) return Make(TokenKind::kError, at, at + 2, "this comment is never closed");
      at = close + 2;
    } else {
      return ScanAt(text, at);
    }
  }
  return Make(TokenKind::kEnd, offset, offset);
}

std::string Unquote(std::string_view token) {
  std::string text;
  text.reserve(token.size() - 2);
  for (size_t at = 1; at + 1 < token.size(); ++at) {
    text += token[at];
    if (token[at] == token[0]) ++at;
  }
  return text;
}

}  // namespace aglet::sql
