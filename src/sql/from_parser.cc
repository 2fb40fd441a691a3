// The grammar of FROM.
#include <absl/strings/ascii.h>

#include <utility>

#include "sql/expression_parser.h"
#include "sql/query_grammar.h"

namespace aglet::sql {
namespace {

using JoinKind = ast::Join::Kind;

constexpr std::string_view kRefusedSuffixes[] = {"MATCH_RECOGNIZE", "TABLESAMPLE"};
constexpr std::string_view kWindowFunctions[] = {"TUMBLE", "HOP", "CUMULATE", "SESSION"};

ast::Source ParseTable(TokenReader& reader) {
  ast::TableName name = ParseTableName(reader);
  const Span span = name.span;
  return {.body = ast::TableReference{std::move(name), ParseHints(reader)}, .span = span};
}

// After "(": a query, or joined tables. Which it is may only show after a first query in parentheses of its own.
ast::Source ParseParenthesised(TokenReader& reader) {
  ast::Source source{.span = reader.span()};
  if (AtQuery(reader) && !reader.At("(")) {
    source.body = ast::Subquery{std::make_shared<const ast::Query>(ParseQuery(reader))};
  } else {
    source = ParseFrom(reader);
    auto* first = std::get_if<ast::Subquery>(&source.body);
    if (first != nullptr && !source.alias && !reader.At(")")) {
      first->query = std::make_shared<const ast::Query>(ContinueQuery(reader, {.body = *first, .span = source.span}));
    }
  }
  reader.Expect(")");
  return source;
}

std::string AcceptArgumentName(TokenReader& reader) {
  const std::string_view following = reader.script().TextOf(reader.Following().span);
  if (!reader.AtName() || !following.starts_with('=')) return "";
  const std::string name = reader.TakeName("an argument's name").text;
  if (!reader.Accept("= >")) reader.Expect("=>");
  return absl::AsciiStrToUpper(name);
}

void ParseWindowData(TokenReader& reader, ast::WindowTable& window) {
  if (!reader.Accept("TABLE") && !reader.At("(")) reader.FailExpecting("TABLE and a table's name");
  window.data.push_back(reader.Accept("(") ? ParseParenthesised(reader) : ParseTable(reader));
  if (window.function != "SESSION" || !reader.Accept("PARTITION BY")) return;
  window.partition = reader.At("(") ? ParseColumnNames(reader) : std::vector{reader.TakeName("a column name")};
}

// After "TABLE (".
ast::WindowTable ParseTableFunction(TokenReader& reader) {
  const ast::Name name = reader.TakeName("a table function");
  ast::WindowTable window{absl::AsciiStrToUpper(name.text)};
  if (std::ranges::count(kWindowFunctions, window.function) == 0) {
    reader.Refuse(name.span, "the table function " + window.function);
  }
  reader.Expect("(");
  int position = 0;
  do {
    std::string argument = AcceptArgumentName(reader);
    if (window.data.empty() && (argument.empty() ? position == 0 : argument == "DATA")) {
      ParseWindowData(reader, window);
    } else if (argument.empty() ? position == 1 : argument == "TIMECOL") {
      reader.Expect("DESCRIPTOR (");
      window.time = reader.TakeName("the time column");
      reader.Expect(")");
    } else {
      window.arguments.push_back({std::move(argument), ParseExpression(reader)});
    }
    ++position;
  } while (reader.Accept(","));
  if (window.data.empty() || window.time.text.empty()) {
    reader.Fail(name.span, window.function + " needs a TABLE and the DESCRIPTOR of its time column");
  }
  reader.Expect(") )");
  return window;
}

ast::Source ParseSource(TokenReader& reader) {
  const TokenReader::Nesting nesting(reader);
  const Span first = reader.span();
  const bool lateral =
      (reader.At("LATERAL (") || reader.At("LATERAL TABLE") || reader.At("LATERAL UNNEST")) && reader.Accept("LATERAL");
  ast::Source source;
  if (reader.Accept("(")) {
    source = ParseParenthesised(reader);
    if (auto* subquery = std::get_if<ast::Subquery>(&source.body)) subquery->lateral = lateral;
  } else if (reader.Accept("UNNEST (")) {
    source.body = ast::Unnest{ParseExpression(reader)};
    if (reader.At(",")) reader.Refuse(reader.span(), "UNNEST of several collections");
    reader.Expect(")");
    if (reader.At("WITH ORDINALITY")) reader.Refuse(reader.span(), "WITH ORDINALITY");
  } else if (reader.Accept("TABLE (")) {
    source.body = ParseTableFunction(reader);
  } else {
    source = ParseTable(reader);
  }
  source.span = reader.Since(first);
  if (reader.Accept("FOR")) {
    reader.Expect("SYSTEM_TIME AS OF");
    source.as_of = ParseExpression(reader);
  }
  if (std::optional<ast::Name> alias = ParseAlias(reader)) {
    source.alias = std::move(alias);
    if (reader.At("(")) source.column_aliases = ParseColumnNames(reader);
  }
  if (reader.At("LATERAL VIEW") || (source.alias && reader.At("VIEW"))) {
    reader.Fail(reader.span(), "LATERAL VIEW is not Flink SQL; use CROSS JOIN UNNEST(...)");
  }
  reader.RefuseAny(kRefusedSuffixes);
  return source;
}

std::optional<JoinKind> AcceptJoin(TokenReader& reader) {
  if (reader.Accept("JOIN")) return JoinKind::kInner;
  static constexpr std::pair<std::string_view, JoinKind> kKinds[] = {
      {"INNER", JoinKind::kInner}, {"LEFT", JoinKind::kLeft}, {"RIGHT", JoinKind::kRight}, {"FULL", JoinKind::kFull}};
  for (const auto& [word, kind] : kKinds) {
    if (!reader.Accept(word)) continue;
    if (kind != JoinKind::kInner) reader.Accept("OUTER");
    reader.Expect("JOIN");
    return kind;
  }
  return std::nullopt;
}

}  // namespace

// As in Flink, a comma binds like a join, from left to right.
ast::Source ParseFrom(TokenReader& reader) {
  TokenReader::Nesting nesting(reader);
  const Span first = reader.span();
  ast::Source left = ParseSource(reader);
  while (true) {
    ast::Join join{.natural = reader.Accept("NATURAL")};
    const bool cross = !join.natural && (reader.Accept(",") || reader.Accept("CROSS JOIN"));
    const std::optional<JoinKind> kind = cross ? JoinKind::kInner : AcceptJoin(reader);
    if (!kind && join.natural) reader.Expect("JOIN");
    if (!kind) return left;
    nesting.Deepen();
    join.kind = *kind;
    join.sides.push_back(std::move(left));
    join.sides.push_back(ParseSource(reader));
    if (!cross && !join.natural) {
      if (reader.Accept("ON")) {
        join.condition = ParseExpression(reader);
      } else if (reader.Accept("USING")) {
        join.common = ParseColumnNames(reader);
      } else {
        reader.FailExpecting("ON or USING");
      }
    }
    left = {.body = std::move(join), .span = reader.Since(first)};
  }
}

}  // namespace aglet::sql
