// The text of a script, and messages that point into it without giving away its secrets.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace aglet::sql {

// A range of bytes in a script.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
};

// A view: the text must outlive it.
class Script {
 public:
  // Drops a byte order mark.
  explicit Script(std::string_view text);

  std::string_view text() const { return text_; }
  std::string_view TextOf(Span span) const { return text_.substr(span.begin, span.end - span.begin); }
  int LineOf(Span span) const;

  // The start of the span's text, fit to be shown: short, on one line and with secrets masked.
  std::string Show(Span span) const;

  // `status` with the line and column before its message, and the line itself, masked and underlined, after it.
  Status Locate(Span span, const Status& status) const;
  Status Invalid(Span span, std::string_view message) const;
  // Refuses valid Flink SQL by the name of the construct.
  Status Unsupported(Span span, std::string_view construct) const;

 private:
  std::string_view text_;
};

// Where the line ends that has the offset `at`.
size_t LineEnd(std::string_view text, size_t at);

}  // namespace aglet::sql
