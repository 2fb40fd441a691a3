#include "sql/script.h"

#include <fmt/format.h>

#include <algorithm>

#include "sql/secrets.h"
#include "sql/unicode.h"

namespace aglet::sql {
namespace {

constexpr size_t kContextBytes = 60;  // of a long line, either side of the offending text
constexpr size_t kShownBytes = 40;    // of the offending text

size_t CharacterStart(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && IsContinuationByte(text[at])) --at;
  return at;
}

}  // namespace

size_t LineEnd(std::string_view text, size_t at) { return std::min(text.find_first_of("\r\n", at), text.size()); }

Script::Script(std::string_view text) : text_(text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text) {}

int Script::LineOf(Span span) const {
  return 1 + static_cast<int>(std::ranges::count(text_.substr(0, span.begin), '\n'));
}

std::string Script::Show(Span span) const {
  const size_t limit = std::min(LineEnd(text_, span.begin), CharacterStart(text_, span.begin + kShownBytes));
  const size_t end = std::clamp<size_t>(limit, span.begin, span.end);
  return MaskedExcerpt(text_, span.begin, end) + (end < span.end ? "..." : "");
}

Status Script::Locate(Span span, const Status& status) const {
  if (status.ok()) return status;
  const size_t line_begin = text_.substr(0, span.begin).rfind('\n') + 1;  // npos + 1 is 0
  const size_t line_end = LineEnd(text_, span.begin);
  const size_t begin =
      std::max(line_begin, CharacterStart(text_, span.begin - std::min<size_t>(span.begin, kContextBytes)));
  const size_t end = std::clamp<size_t>(CharacterStart(text_, span.begin + kContextBytes), span.begin, line_end);
  const std::string lead = begin > line_begin ? "..." : "";
  const int indent = DisplayWidth(lead + MaskedExcerpt(text_, begin, span.begin));
  const int width = DisplayWidth(MaskedExcerpt(text_, span.begin, std::min<size_t>(span.end, end)));
  return status.WithMessage(fmt::format("line {}, column {}: {}\n  {}{}{}\n  {}{}", LineOf(span),
                                        1 + CountCharacters(text_.substr(line_begin, span.begin - line_begin)),
                                        status.message(), lead, MaskedExcerpt(text_, begin, end),
                                        end < line_end ? "..." : "", std::string(indent, ' '),
                                        std::string(std::max(width, 1), '^')));
}

Status Script::Invalid(Span span, std::string_view message) const { return Locate(span, Status::Invalid(message)); }

Status Script::Unsupported(Span span, std::string_view construct) const {
  return Locate(span, Status::NotImplemented(construct, " is not supported yet"));
}

}  // namespace aglet::sql
