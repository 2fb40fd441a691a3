#include "pipeline/transform.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "sql/lexer.h"
#include "sql/parser.h"

namespace aglet::pipeline {
namespace {

using sql::TokenKind;

struct Piece {
  TokenKind kind;
  std::string_view text;
  bool spaced;  // something came before it that is not a token

  bool Is(std::string_view word) const { return absl::EqualsIgnoreCase(text, word); }
  bool IsName() const { return kind == TokenKind::kWord || kind == TokenKind::kQuotedName; }
  std::string Name() const { return kind == TokenKind::kWord ? std::string(text) : sql::Unquote(text); }
};

using Pieces = std::vector<Piece>;

// The parts between the commas that are outside brackets.
Result<std::vector<Pieces>> Tokenize(std::string_view text) {
  std::vector<Pieces> parts(1);
  int depth = 0;
  for (size_t offset = 0;;) {
    const size_t star = text.find_first_not_of(" \t\r\n", offset);
    if (star != std::string_view::npos && text.substr(star).starts_with("\\*")) offset = star + 1;  // for YAML's sake
    const sql::Token token = sql::ScanToken(text, offset);
    if (token.kind == TokenKind::kEnd) break;
    if (token.kind == TokenKind::kError) return Status::Invalid(token.problem);
    const Piece piece{token.kind, text.substr(token.span.begin, token.span.end - token.span.begin),
                      token.span.begin > offset};
    offset = token.span.end;
    depth += piece.Is("(") || piece.Is("[") ? 1 : piece.Is(")") || piece.Is("]") ? -1 : 0;
    if (depth < 0) break;
    if (piece.Is(";") || piece.Is("SELECT") || piece.Is("OVER")) {
      return Status::Invalid("it is computed from one row, and cannot hold ", piece.text);
    }
    if (piece.Is(",") && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back().push_back(piece);
    }
  }
  if (depth != 0) return Status::Invalid("its brackets do not match");
  for (const Pieces& part : parts) {
    if (part.empty()) return Status::Invalid("an expression is missing");
    const auto count = [&](std::string_view word) {
      return std::ranges::count_if(part, [&](const Piece& piece) { return piece.Is(word); });
    };
    if (count("LIKE") > count("ESCAPE")) {
      return Status::Invalid("in Flink CDC, LIKE takes a regular expression, unlike in SQL. Say which is meant: ",
                             "REGEXP(x, 'a.*'), or x LIKE 'a%' ESCAPE '!'");
    }
  }
  return parts;
}

std::string Join(std::span<const Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) text += fmt::format("{}{}", piece.spaced && !text.empty() ? " " : "", piece.text);
  return text;
}

// In parentheses, nothing but an expression parses.
Status CheckExpression(std::span<const Piece> pieces) {
  const std::string text = fmt::format("SELECT ({})", Join(pieces));
  return sql::Parse(sql::Script(text)).status();
}

Result<Transform::Item> ParseItem(std::span<const Piece> pieces) {
  if (pieces.size() == 1 && pieces[0].Is("*")) return Transform::Item{};
  if (pieces.size() == 1 && pieces[0].IsName()) return Transform::Item{pieces[0].Name()};
  if (CheckExpression(pieces).ok()) return Status::Invalid("`", Join(pieces), "` needs a name: add AS name");
  if (pieces.size() < 2 || !pieces.back().IsName()) return CheckExpression(pieces);
  const auto expression = pieces.first(pieces.size() - (pieces[pieces.size() - 2].Is("AS") ? 2 : 1));
  ARROW_RETURN_NOT_OK(CheckExpression(expression));
  return Transform::Item{pieces.back().Name(), Join(expression)};
}

void AddWords(const Pieces& pieces, std::set<std::string>& words) {
  for (const Piece& piece : pieces) {
    if (piece.IsName()) words.insert(piece.Name());
  }
}

}  // namespace

Status Transform::SetProjection(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(const auto parts, Tokenize(text));
  projection.clear();
  for (const Pieces& part : parts) {
    ARROW_ASSIGN_OR_RAISE(projection.emplace_back(), ParseItem(part));
    AddWords(part, words);
  }
  return Status::OK();
}

Status Transform::SetFilter(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(const auto parts, Tokenize(text));
  if (parts.size() > 1) return Status::Invalid("it must be one condition; join several with AND or OR");
  ARROW_RETURN_NOT_OK(CheckExpression(parts[0]));
  filter = Join(parts[0]);
  AddWords(parts[0], words);
  return Status::OK();
}

std::string Transform::Identity() const {
  const auto append = [](std::string* out, const Item& item) {
    *out += item.name.empty() ? "*" : item.expression.empty() ? item.name : item.expression + " AS " + item.name;
  };
  return absl::StrJoin(projection, ", ", append) + (filter.empty() ? "" : " WHERE " + filter);
}

}  // namespace aglet::pipeline
