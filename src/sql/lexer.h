// Flink SQL's tokens. Names are case-sensitive and quoted with backticks; '' escapes a quote, and a backslash is
// itself.
#pragma once

#include <string>
#include <string_view>

#include "sql/script.h"

namespace aglet::sql {

enum class TokenKind {
  kEnd,
  kWord,  // a keyword or a bare name
  kQuotedName,
  kString,
  kBytes,  // X'00FF'
  kNumber,
  kSymbol,  // also "/*+" and "*/" around a hint
  kError,
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  Span span;
  std::string_view problem;  // of kError
};

// The first token at or after `offset`, past white space and comments.
Token ScanToken(std::string_view text, size_t offset);

// What a kString or kQuotedName token stands for.
std::string Unquote(std::string_view token);

}  // namespace aglet::sql
