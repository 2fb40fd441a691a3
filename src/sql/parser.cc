// From a script to its statements: where each ends, and which belong to a statement set.
#include "sql/parser.h"

#include <absl/strings/match.h>

#include <utility>

#include "sql/query_parser.h"
#include "sql/statement_parser.h"

namespace aglet::sql {
namespace {

class ScriptParser {
 public:
  explicit ScriptParser(const Script& script) : script_(script) {}

  ParsedScript Parse(size_t max_failures) && {
    for (size_t offset = 0; parsed_.failures.size() < max_failures;) {
      TokenReader reader(script_);
      reader.SkipTo(offset);
      while (reader.Accept(";")) {
      }
      if (reader.kind() == TokenKind::kEnd) break;
      const Span first = reader.span();
      ParseOne(reader);
      offset = reader.status().ok() ? reader.Since(first).end : StatementEnd(first.begin);
      if (!reader.status().ok())
        parsed_.failures.push_back({{first.begin, static_cast<uint32_t>(offset)}, reader.status()});
    }
    if (set_) {
      parsed_.failures.push_back({set_begin_, script_.Invalid(set_begin_, "this statement set has no END")});
      CloseSet(set_begin_);
    }
    return std::move(parsed_);
  }

 private:
  void ParseOne(TokenReader& reader) {
    const Span first = reader.span();
    if (set_) return ParseInSet(reader);
    explains_set_ =
        reader.Accept("EXPLAIN STATEMENT SET BEGIN") || reader.Accept("EXPLAIN EXECUTE STATEMENT SET BEGIN");
    if (explains_set_ || reader.Accept("EXECUTE STATEMENT SET BEGIN") || reader.Accept("BEGIN STATEMENT SET")) {
      set_.emplace();
      set_begin_ = reader.Since(first);
      return;
    }
    ast::Statement::Body body = ParseStatement(reader);
    ExpectEnd(reader);
    if (reader.status().ok()) parsed_.statements.push_back({std::move(body), reader.Since(first)});
  }

  void ParseInSet(TokenReader& reader) {
    const Span first = reader.span();
    if (reader.Accept("END")) {
      CloseSet(reader.Since(set_begin_));
      return ExpectEnd(reader);
    }
    if (!reader.Accept("INSERT")) return reader.FailExpecting("INSERT or END in a statement set");
    ast::Insert insert = ParseInsert(reader);
    ExpectEnd(reader);
    if (reader.status().ok()) set_->members.push_back({std::move(insert), reader.Since(first)});
  }

  void CloseSet(Span span) {
    ast::Statement& statement = parsed_.statements.emplace_back(ast::Statement{.span = span});
    if (explains_set_) {
      statement.body = ast::Explain{*std::move(set_)};
    } else {
      statement.body = *std::move(set_);
    }
    set_.reset();
  }

  static void ExpectEnd(TokenReader& reader) {
    if (!AtStatementEnd(reader)) reader.FailExpecting("\";\"", kClauseKeywords);
  }

  size_t StatementEnd(size_t offset) const {
    while (true) {
      const Token token = ScanToken(script_.text(), offset);
      const std::string_view text = script_.TextOf(token.span);
      if (token.kind == TokenKind::kEnd) return script_.text().size();
      if (text == ";" || text == "；") return token.span.end;
      offset = token.span.end;
    }
  }

  const Script& script_;
  ParsedScript parsed_;
  std::optional<ast::StatementSet> set_;  // that is open
  Span set_begin_;
  bool explains_set_ = false;
};

}  // namespace

ParsedScript ParseLeniently(const Script& script, size_t max_failures) {
  if (script.text().size() <= kMaxScriptBytes) return ScriptParser(script).Parse(max_failures);
  return {.failures = {{{}, Status::Invalid("the script is larger than ", kMaxScriptBytes >> 20, " MiB")}}};
}

Result<std::vector<ast::Statement>> Parse(const Script& script) {
  ParsedScript parsed = ParseLeniently(script, 1);
  if (!parsed.failures.empty()) return parsed.failures[0].status;
  return std::move(parsed.statements);
}

bool EndsStatement(std::string_view text) {
  const Script script(text);
  // The bare value of a SET is not made of tokens: the // of a URL begins no comment there.
  if (const TokenReader reader(script); reader.At("SET") || reader.At("ADD JAR")) {
    if (const auto statements = Parse(script); statements.ok())
      return script.TextOf(ScanToken(script.text(), statements->back().span.end).span) == ";";
  }
  bool in_set = false;
  std::string_view previous;
  for (Token token = ScanToken(script.text(), 0); token.kind != TokenKind::kEnd;
       token = ScanToken(script.text(), token.span.end)) {
    if (token.problem.ends_with("is never closed")) return false;
    const std::string_view word = script.TextOf(token.span);
    if (absl::EqualsIgnoreCase(previous, "STATEMENT") && absl::EqualsIgnoreCase(word, "SET")) in_set = true;
    if (previous == ";" && absl::EqualsIgnoreCase(word, "END")) in_set = false;
    previous = word;
  }
  return !in_set && (previous == ";" || previous == "；");
}

std::optional<std::string> NameCreatedAt(const Script& script, Span statement) {
  TokenReader reader(script);
  reader.SkipTo(statement.begin);
  if (!reader.Accept("CREATE")) return std::nullopt;
  for (const std::string_view phrase : {"OR REPLACE", "TEMPORARY", "SYSTEM"}) reader.Accept(phrase);
  reader.Take();  // the kind of object
  reader.Accept("IF NOT EXISTS");
  ast::TableName name = ParseTableName(reader);
  return reader.status().ok() ? std::optional(std::move(name.parts.back())) : std::nullopt;
}

}  // namespace aglet::sql
