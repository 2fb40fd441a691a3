#include "sql/script.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>

#include "sql/unicode.h"

namespace aglet::sql {
namespace {

constexpr std::string_view kSecretWords[] = {"pass",        "pwd",          "secret",    "token",      "credential",
                                             "jaas",        "access.key",   "accesskey", "access-key", "access_key",
                                             "account.key", "keystore.key", "private",   "user-info"};
constexpr std::string_view kSpace = " \t\r\n";
constexpr size_t kNone = std::string_view::npos;
constexpr size_t kContextBytes = 60;  // of a long line, either side of the offending text
constexpr size_t kShownBytes = 40;    // of the offending text
constexpr size_t kAddressBytes = 512;
constexpr size_t kSecretBytes = 1 << 16;  // how far back the key of a secret is looked for

size_t Skip(std::string_view text, std::string_view letters, size_t at) {
  return std::min(text.find_first_not_of(letters, at), text.size());
}

size_t LineEnd(std::string_view text, size_t at) { return std::min(text.find_first_of("\r\n", at), text.size()); }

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
  const std::string lower = absl::AsciiStrToLower(text);
  for (const std::string_view word : kSecretWords) {
    for (size_t at = lower.find(word); at != kNone; at = lower.find(word, at)) {
      size_t key_begin = at;
      while (key_begin > 0 && IsKeyLetter(text[key_begin - 1])) --key_begin;
      while (at < text.size() && IsKeyLetter(text[at])) ++at;
      // A bare word such as the column in `token STRING` is not a key.
      const size_t next = Skip(text, kSpace, at);
      const bool quoted = key_begin > 0 && (text[key_begin - 1] == '\'' || text[key_begin - 1] == '"');
      const bool dotted = text.substr(key_begin, at - key_begin).find('.') != kNone;
      const bool assigned = next < text.size() &&
                            (std::string_view("='\":").find(text[next]) != kNone || !absl::ascii_isascii(text[next]));
      if (!quoted && !dotted && !assigned) continue;
      const size_t letter = std::find_if(text.begin() + at, text.end(), absl::ascii_isalnum) - text.begin();
      if (const size_t equals = text.substr(0, letter).find('=', at); equals != kNone) {
        const size_t value = Skip(text, kSpace, equals + 1);
        mask(value, ValueEnd(text, value));
      } else {
        mask(std::min(at + 1, letter), LineEnd(text, letter));
      }
    }
  }
  for (size_t at = text.find("://"); at != kNone; at = text.find("://", at + 1)) {  // scheme://user:password@host
    std::string_view address = text.substr(at, kAddressBytes);
    address = address.substr(0, std::min(address.find("',"), address.find("')")));
    if (const size_t end = address.rfind('@'); end != kNone) mask(at + 3, at + end);
  }
  return masked;
}

// The masked text of [begin, end). A secret becomes the same few stars whatever its length.
std::string Excerpt(std::string_view text, size_t begin, size_t end) {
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

size_t CharacterStart(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && IsContinuationByte(text[at])) --at;
  return at;
}

}  // namespace

Script::Script(std::string_view text) : text_(text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text) {}

int Script::LineOf(Span span) const {
  return 1 + static_cast<int>(std::ranges::count(text_.substr(0, span.begin), '\n'));
}

std::string Script::Show(Span span) const {
  const size_t limit = std::min(LineEnd(text_, span.begin), CharacterStart(text_, span.begin + kShownBytes));
  const size_t end = std::clamp<size_t>(limit, span.begin, span.end);
  return Excerpt(text_, span.begin, end) + (end < span.end ? "..." : "");
}

Status Script::Locate(Span span, const Status& status) const {
  if (status.ok()) return status;
  const size_t line_begin = text_.substr(0, span.begin).rfind('\n') + 1;  // npos + 1 is 0
  const size_t line_end = LineEnd(text_, span.begin);
  const size_t begin =
      std::max(line_begin, CharacterStart(text_, span.begin - std::min<size_t>(span.begin, kContextBytes)));
  const size_t end = std::clamp<size_t>(CharacterStart(text_, span.begin + kContextBytes), span.begin, line_end);
  const std::string lead = begin > line_begin ? "..." : "";
  const int indent = DisplayWidth(lead + Excerpt(text_, begin, span.begin));
  const int width = DisplayWidth(Excerpt(text_, span.begin, std::min<size_t>(span.end, end)));
  return status.WithMessage(fmt::format("line {}, column {}: {}\n  {}{}{}\n  {}{}", LineOf(span),
                                        1 + CountCharacters(text_.substr(line_begin, span.begin - line_begin)),
                                        status.message(), lead, Excerpt(text_, begin, end), end < line_end ? "..." : "",
                                        std::string(indent, ' '), std::string(std::max(width, 1), '^')));
}

Status Script::Invalid(Span span, std::string_view message) const { return Locate(span, Status::Invalid(message)); }

Status Script::Unsupported(Span span, std::string_view construct) const {
  return Locate(span, Status::NotImplemented(construct, " is not supported yet"));
}

std::string MaskOption(std::string_view key, std::string_view value) {
  const bool secret =
      std::ranges::any_of(kSecretWords, [&](std::string_view word) { return absl::StrContainsIgnoreCase(key, word); });
  return secret ? "******" : Excerpt(value, 0, value.size());
}

}  // namespace aglet::sql
