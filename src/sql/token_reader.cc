#include "sql/token_reader.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/options.h"

namespace aglet::sql {
namespace {

// Flink reserves hundreds of words. Only those that the grammar could mistake for a name or an alias are reserved here.
constexpr std::string_view kReservedWords[] = {"AND",     "AS",       "BETWEEN", "CASE",      "CREATE",
                                               "CROSS",   "DISTINCT", "EXCEPT",  "FALSE",     "FETCH",
                                               "FOR",     "FROM",     "FULL",    "GROUP",     "HAVING",
                                               "IN",      "INNER",    "INSERT",  "INTERSECT", "IS",
                                               "JOIN",    "LEFT",     "LIKE",    "LIMIT",     "MATCH_RECOGNIZE",
                                               "NATURAL", "NOT",      "NULL",    "OFFSET",    "ON",
                                               "OR",      "ORDER",    "RIGHT",   "SELECT",    "SET",
                                               "TRUE",    "UNION",    "VALUES",  "WHERE",     "WINDOW",
                                               "WITH"};

}  // namespace

void TokenReader::Nesting::Deepen() {
  if (++reader_.depth_ > kMaxDepth)
    reader_.Fail(reader_.span(), fmt::format("this is nested more than {} deep", kMaxDepth));
}

bool TokenReader::At(std::string_view phrase) const {
  for (Token token = token_;; token = ScanToken(script_.text(), token.span.end)) {
    const std::string_view text = script_.TextOf(token.span);
    if (token.kind != TokenKind::kWord && token.kind != TokenKind::kSymbol) return false;
    if (!absl::StartsWithIgnoreCase(phrase, text)) return false;
    if (phrase.size() == text.size()) return true;
    if (phrase[text.size()] != ' ') return false;
    phrase.remove_prefix(text.size() + 1);
  }
}

bool TokenReader::Accept(std::string_view phrase) {
  if (!At(phrase)) return false;
  for (auto tokens = std::ranges::count(phrase, ' ') + 1; tokens > 0; --tokens) Take();
  return true;
}

void TokenReader::Expect(std::string_view phrase) {
  if (Accept(phrase)) return;
  for (const std::string_view part : absl::StrSplit(phrase, ' ')) {
    if (Accept(part)) continue;
    const bool keyword = absl::ascii_isalpha(part[0]);
    FailExpecting(keyword ? std::string(part) : fmt::format("\"{}\"", part));
  }
}

std::string_view TokenReader::Take() {
  const std::string_view taken = text();
  SkipTo(token_.span.end);
  return taken;
}

void TokenReader::SkipTo(size_t offset) {
  if (!status_.ok()) return;
  taken_end_ = offset;
  token_ = ScanToken(script_.text(), offset);
}

bool TokenReader::AtName() const {
  if (kind() != TokenKind::kWord) return kind() == TokenKind::kQuotedName;
  return std::ranges::none_of(kReservedWords,
                              [&](std::string_view word) { return absl::EqualsIgnoreCase(word, text()); });
}

ast::Name TokenReader::TakeName(std::string_view what) {
  const Token token = token_;
  if (!AtName()) {
    FailExpecting(token.kind == TokenKind::kWord ? fmt::format("{} (a keyword needs `backticks` to be one)", what)
                                                 : what);
    return {};
  }
  if (text() == "``") Fail(token.span, "a name cannot be empty");
  return {token.kind == TokenKind::kQuotedName && status_.ok() ? Unquote(Take()) : std::string(Take()), token.span};
}

std::string TokenReader::TakeString(std::string_view what) {
  if (kind() == TokenKind::kString) return Unquote(Take());
  FailExpecting(what);
  return {};
}

int64_t TokenReader::TakeInteger(std::string_view what, int64_t min, int64_t max) {
  int64_t value = 0;
  if (kind() != TokenKind::kNumber || !absl::SimpleAtoi(text(), &value) || value < min || value > max) {
    FailExpecting(max == INT64_MAX ? std::string(what) : fmt::format("{} from {} to {}", what, min, max));
    return min;
  }
  Take();
  return value;
}

void TokenReader::Fail(Span span, std::string_view message) {
  if (status_.ok()) Stop(script_.Invalid(span, message));
}

void TokenReader::FailExpecting(std::string_view what, std::span<const std::string_view> keywords) {
  if (!status_.ok()) return;
  if (kind() == TokenKind::kError) return Fail(span(), token_.problem);
  const std::string found = kind() == TokenKind::kEnd ? "the end of the script" : '"' + script_.Show(span()) + '"';
  const auto nearest = kind() == TokenKind::kWord ? NearestName(text(), keywords) : std::nullopt;
  Fail(span(),
       fmt::format("expected {}, found {}{}", what, found, nearest ? fmt::format("; did you mean {}?", *nearest) : ""));
}

void TokenReader::Refuse(Span span, std::string_view construct) {
  if (status_.ok()) Stop(script_.Unsupported(span, construct));
}

void TokenReader::RefuseAny(std::span<const std::string_view> phrases) {
  for (const std::string_view phrase : phrases) {
    if (const Span first = span(); Accept(phrase)) return Refuse(Since(first), phrase);
  }
}

void TokenReader::Stop(Status status) {
  status_ = std::move(status);
  token_ = {};
}

}  // namespace aglet::sql
