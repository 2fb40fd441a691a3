#include "connectors/mysql/schema/scanner.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <utility>

namespace aglet::mysql {
namespace {

bool IsWordByte(char byte) { return absl::ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80) != 0; }

void AppendEscaped(char letter, std::string& text) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kMeanings("\0\b\n\r\t\x1A", kLetters.size());
  if (letter == '%' || letter == '_') text += '\\';
  const size_t index = kLetters.find(letter);
  text += index == std::string_view::npos ? letter : kMeanings[index];
}

}  // namespace

bool Token::Is(std::string_view word) const { return quote == 0 && absl::EqualsIgnoreCase(text, word); }

bool Token::IsAny(Words words) const {
  return std::ranges::any_of(words, [&](std::string_view word) { return Is(word); });
}

Scanner::Scanner(std::string_view sql, uint64_t sql_mode)
    : rest_(sql), backslash_escapes_((sql_mode & kNoBackslashEscapes) == 0) {
  Take();
}

Token Scanner::Take() {
  SkipSpace();
  done_ = rest_.empty();
  return std::exchange(next_, done_ ? Token{} : Read());
}

bool Scanner::Skip(Words words) {
  const bool found = next_.IsAny(words);
  if (found) Take();
  return found;
}

void Scanner::SkipAll(Words words) {
  while (Skip(words)) continue;
}

bool Scanner::SkipPhrase(Words words) {
  if (!next_.Is(*words.begin())) return false;
  Scanner ahead = *this;
  if (!std::ranges::all_of(words, [&](std::string_view word) { return ahead.Skip({word}); })) return false;
  *this = std::move(ahead);
  return true;
}

std::vector<Token> Scanner::TakeGroup() {
  std::vector<Token> tokens;
  for (int64_t depth = 1; depth > 0 && !done_;) {
    Token token = Take();
    if (token.Is("(")) {
      ++depth;
    } else if (token.Is(")")) {
      --depth;
    } else if (depth == 1) {
      tokens.push_back(std::move(token));
    }
  }
  return tokens;
}

void Scanner::SkipClause() {
  while (!AtClauseEnd()) {
    if (Take().Is("(")) TakeGroup();
  }
}

void Scanner::SkipPast(std::string_view end) {
  const size_t found = rest_.find(end);
  rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
}

// A comment that starts with ! or M! holds code. A server that was too old to run it has logged it without the mark.
void Scanner::SkipSpace() {
  while (!(rest_ = absl::StripLeadingAsciiWhitespace(rest_)).empty()) {
    if (rest_.starts_with("/*!") || rest_.starts_with("/*M!")) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of("0123456789", rest_.find('!') + 1), rest_.size()));
      in_code_comment_ = true;
    } else if (rest_.starts_with("/*")) {
      rest_.remove_prefix(2);
      SkipPast("*/");
    } else if (in_code_comment_ && rest_.starts_with("*/")) {
      rest_.remove_prefix(2);
      in_code_comment_ = false;
    } else if (rest_[0] == '#' || (rest_.starts_with("--") && (rest_.size() == 2 || absl::ascii_isspace(rest_[2])))) {
      SkipPast("\n");
    } else if (rest_[0] == ';') {
      rest_.remove_prefix(1);
    } else {
      return;
    }
  }
}

Token Scanner::Read() {
  Token token;
  size_t end = 1;
  if (absl::StrContains("`'\"", rest_[0])) {
    token.quote = rest_[0];
    while (end < rest_.size()) {
      const char byte = rest_[end++];
      const bool has_next = end < rest_.size();
      if (byte == '\\' && backslash_escapes_ && token.quote != '`' && has_next) {
        AppendEscaped(rest_[end++], token.text);
        continue;
      }
      if (byte == token.quote && !(has_next && rest_[end] == byte)) break;
      if (byte == token.quote) ++end;
      token.text += byte;
    }
  } else {
    if (IsWordByte(rest_[0])) end = std::ranges::find_if_not(rest_, IsWordByte) - rest_.begin();
    token.text = rest_.substr(0, end);
  }
  rest_.remove_prefix(end);
  return token;
}

}  // namespace aglet::mysql
