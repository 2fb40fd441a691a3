#include "sql/secrets.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "sql/lexer.h"
#include "sql/sql_text.h"

namespace aglet::sql {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr size_t kNone = std::string_view::npos;
constexpr size_t kAddressBytes = 512;
constexpr size_t kSecretBytes = 1 << 16;  // how far back the key of a secret is looked for

size_t Skip(std::string_view text, std::string_view letters, size_t at) {
  return std::min(text.find_first_not_of(letters, at), text.size());
}

bool IsKeyLetter(char letter) { return absl::ascii_isalnum(letter) || letter == '.' || letter == '-' || letter == '_'; }

// Where the value ends that starts at `at`. Only a quoted one that is followed as a value should be is trusted to end
// at its quote. Any other takes the rest of its last line.
size_t ValueEnd(std::string_view text, size_t at) {
  if (at == text.size() || text[at] != '\'') return LineEnd(text, at);
  size_t close = text.find('\'', at + 1);
  while (close != kNone && text.substr(close).starts_with("''")) close = text.find('\'', close + 2);
  if (close == kNone) return text.size();
  const size_t next = Skip(text, kSpace, close + 1);
  const size_t after = Skip(text, kSpace, next + 1);
  const auto pair = fmt::format("{}{}", text.substr(next, 1), text.substr(after, 1));
  return pair == ",'" || pair == ");" ? close + 1 : LineEnd(text, close);
}

// `text` with stars for whatever may be a secret. It reads the raw text, not tokens, because the scripts that get
// messages are those whose quotes do not pair up.
std::string MaskSecrets(std::string_view text) {
  std::string masked(text);
  const auto mask = [&](size_t begin, size_t end) {
    std::replace_if(masked.begin() + begin, masked.begin() + end, [](char letter) { return letter != '\n'; }, '\0');
  };
  for (size_t at = 0; at < text.size();) {
    const size_t key_begin = std::find_if(text.begin() + at, text.end(), IsKeyLetter) - text.begin();
    at = std::find_if_not(text.begin() + key_begin, text.end(), IsKeyLetter) - text.begin();
    if (!IsSecretKey(text.substr(key_begin, at - key_begin))) continue;
    // A bare word such as the column in `token STRING` is not a key.
    const size_t next = Skip(text, kSpace, at);
    const bool quoted = key_begin > 0 && (text[key_begin - 1] == '\'' || text[key_begin - 1] == '"');
    const bool dotted = text.substr(key_begin, at - key_begin).find('.') != kNone;
    const bool assigned =
        next < text.size() && (std::string_view("='\":").find(text[next]) != kNone || !absl::ascii_isascii(text[next]));
    if (!quoted && !dotted && !assigned) continue;
    const size_t letter = std::find_if(text.begin() + at, text.end(), absl::ascii_isalnum) - text.begin();
    if (const size_t equals = text.substr(0, letter).find('=', at); equals != kNone) {
      const size_t value = Skip(text, kSpace, equals + 1);
      mask(value, ValueEnd(text, value));
    } else {
      mask(std::min(at + 1, letter), LineEnd(text, letter));
    }
  }
  for (size_t at = text.find("://"); at != kNone; at = text.find("://", at + 1)) {  // scheme://user:password@host
    std::string_view address = text.substr(at, kAddressBytes);
    address = address.substr(0, std::min(address.find("',"), address.find("')")));
    if (const size_t end = address.rfind('@'); end != kNone) mask(at + 3, at + end);
  }
  return masked;
}

}  // namespace

std::string MaskedExcerpt(std::string_view text, size_t begin, size_t end) {
  const size_t from = begin - std::min(begin, kSecretBytes);
  const std::string masked = MaskSecrets(text.substr(from, end - from + kSecretBytes));
  std::string excerpt;
  for (size_t at = begin - from; at < end - from; ++at) {
    if (masked[at] != '\0') {
      excerpt += absl::ascii_iscntrl(masked[at]) ? ' ' : masked[at];
    } else if (at == begin - from || masked[at - 1] != '\0') {
      excerpt += "******";
    }
  }
  return excerpt;
}

std::string MaskOption(std::string_view key, std::string_view value) {
  if (!HoldsSecret(key, value)) return std::string(value);
  return IsSecretKey(key) || MaskSecrets(value) == value ? "******" : MaskedExcerpt(value, 0, value.size());
}

std::string MaskAssignments(std::string_view text) {
  std::string masked;
  std::string_view key;
  std::string_view previous;
  size_t copied = 0;
  for (Token token = ScanToken(text, 0); token.kind != TokenKind::kEnd; token = ScanToken(text, token.span.end)) {
    const std::string_view spelling = text.substr(token.span.begin, token.span.end - token.span.begin);
    if (token.kind == TokenKind::kString) {
      const std::string value = Unquote(spelling);
      const std::string shown = previous == "=" ? MaskOption(key, value) : MaskOption("", value);
      masked.append(text.substr(copied, token.span.begin - copied)).append(QuoteString(shown));
      copied = token.span.end;
    }
    key = std::exchange(previous, spelling);
  }
  return masked.append(text.substr(copied));
}

}  // namespace aglet::sql
