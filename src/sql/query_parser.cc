#include "sql/query_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/expression_parser.h"
#include "sql/parser.h"
#include "sql/query_grammar.h"

namespace aglet::sql {
namespace {

using SetKind = ast::SetOperation::Kind;

std::vector<ast::SortItem> ParseOrder(TokenReader& reader) {
  std::vector<ast::SortItem> items;
  if (!reader.Accept("ORDER")) return items;
  reader.Expect("BY");
  do {
    ast::SortItem& item = items.emplace_back(ParseExpression(reader));
    item.descending = !reader.Accept("ASC") && reader.Accept("DESC");
    if (reader.Accept("NULLS")) {
      item.nulls_first = reader.Accept("FIRST");
      if (!*item.nulls_first && !reader.Accept("LAST")) reader.FailExpecting("FIRST or LAST");
    }
    CheckColumnCount(reader, items.size());
  } while (reader.Accept(","));
  return items;
}

ast::Window::Bound ParseBound(TokenReader& reader) {
  using Kind = ast::Window::Bound::Kind;
  ast::Window::Bound bound;
  if (reader.Accept("CURRENT ROW")) return bound;
  if (!reader.Accept("UNBOUNDED")) bound.distance = ParseExpression(reader);
  bound.kind = reader.Accept("PRECEDING") ? Kind::kPreceding : Kind::kFollowing;
  if (bound.kind == Kind::kFollowing && !reader.Accept("FOLLOWING")) reader.FailExpecting("PRECEDING or FOLLOWING");
  return bound;
}

ast::Window ParseWindowBody(TokenReader& reader) {
  const Span first = reader.span();
  ast::Window window;
  reader.Expect("(");
  if (reader.AtName() && !reader.At("PARTITION") && !reader.At("ROWS") && !reader.At("RANGE")) {
    window.base = reader.TakeName("a window's name");
  }
  if (reader.Accept("PARTITION")) {
    reader.Expect("BY");
    do {
      window.partition.push_back(ParseExpression(reader));
      CheckColumnCount(reader, window.partition.size());
    } while (reader.Accept(","));
  }
  window.order = ParseOrder(reader);
  if (const bool by_rows = reader.Accept("ROWS"); by_rows || reader.Accept("RANGE")) {
    const bool between = reader.Accept("BETWEEN");
    window.frame = {by_rows, ParseBound(reader)};
    if (between) {
      reader.Expect("AND");
      window.frame->end = ParseBound(reader);
    }
  }
  if (reader.At("EXCLUDE")) reader.Refuse(reader.span(), "EXCLUDE");
  reader.Expect(")");
  window.span = reader.Since(first);
  return window;
}

ast::Values ParseValues(TokenReader& reader) {
  ast::Values values;
  do {
    ast::Expression row{ast::Expression::Kind::kOperator, reader.span(), "ROW"};
    const bool parenthesised = reader.Accept("(") || reader.Accept("ROW (");
    do {
      row.operands.push_back(ParseExpression(reader));
      CheckColumnCount(reader, row.operands.size());
    } while (parenthesised && reader.Accept(","));
    if (parenthesised) reader.Expect(")");
    row.span = reader.Since(row.span);
    row.operands.shrink_to_fit();
    values.rows.push_back(std::move(row));
  } while (reader.Accept(","));
  return values;
}

void ParseSelect(TokenReader& reader, ast::Select& select) {
  ParseHints(reader);
  select.distinct = !reader.Accept("ALL") && reader.Accept("DISTINCT");
  do {
    ast::SelectItem& item = select.items.emplace_back(ParseExpression(reader));
    if (item.expression.kind != ast::Expression::Kind::kStar) item.alias = ParseAlias(reader);
    CheckColumnCount(reader, select.items.size());
  } while (reader.Accept(","));
  if (reader.Accept("FROM")) select.from = ParseFrom(reader);
  if (reader.Accept("WHERE")) select.where = ParseExpression(reader);
  if (reader.Accept("GROUP")) {
    reader.Expect("BY");
    select.group_by = ParseGroupBy(reader);
  }
  if (reader.Accept("HAVING")) select.having = ParseExpression(reader);
  if (reader.Accept("WINDOW")) {
    do {
      ast::NamedWindow& named = select.windows.emplace_back(reader.TakeName("a window's name"));
      reader.Expect("AS");
      named.window = ParseWindowBody(reader);
      CheckColumnCount(reader, select.windows.size());
    } while (reader.Accept(","));
  }
  if (reader.Accept("QUALIFY")) select.qualify = ParseExpression(reader);
}

// A query that can take more clauses without changing the meaning of those that `query` has.
ast::Query Enclose(ast::Query query) {
  if (query.with.empty() && query.order.empty() && !query.limit && query.offset == 0) return query;
  const Span span = query.span;
  return {.body = ast::Subquery{std::make_shared<const ast::Query>(std::move(query))}, .span = span};
}

ast::Query ParseOperand(TokenReader& reader) {
  const Span first = reader.span();
  ast::Query query;
  if (reader.Accept("(")) {
    query = Enclose(ParseQuery(reader));
    reader.Expect(")");
  } else if (reader.Accept("SELECT")) {
    ParseSelect(reader, std::get<ast::Select>(query.body));
  } else if (reader.Accept("VALUES")) {
    query.body = ParseValues(reader);
  } else {
    reader.FailExpecting("SELECT or VALUES");
  }
  query.span = reader.Since(first);
  return query;
}

std::optional<SetKind> AcceptSetOperator(TokenReader& reader, bool only_intersect) {
  if (reader.Accept("INTERSECT")) return SetKind::kIntersect;
  if (only_intersect) return std::nullopt;
  if (reader.Accept("UNION")) return SetKind::kUnion;
  return reader.Accept("EXCEPT") ? std::optional(SetKind::kExcept) : std::nullopt;
}

// INTERSECT binds more tightly than UNION and EXCEPT.
void ParseSetOperations(TokenReader& reader, ast::Query& left, bool only_intersect) {
  TokenReader::Nesting nesting(reader);
  const Span first = left.span;
  while (const std::optional<SetKind> kind = AcceptSetOperator(reader, only_intersect)) {
    const bool all = !reader.Accept("DISTINCT") && reader.Accept("ALL");
    auto* chain = std::get_if<ast::SetOperation>(&left.body);
    // A chain of UNIONs is one node, so that a long one is not a deep one.
    if (chain == nullptr || chain->kind != SetKind::kUnion || kind != SetKind::kUnion || chain->all != all) {
      ast::SetOperation operation{*kind, all};
      operation.operands.push_back(std::exchange(left, {}));
      chain = &left.body.emplace<ast::SetOperation>(std::move(operation));
      nesting.Deepen();
    }
    chain->operands.push_back(ParseOperand(reader));
    if (kind != SetKind::kIntersect && reader.At("INTERSECT")) ParseSetOperations(reader, chain->operands.back(), true);
    left.span = reader.Since(first);
  }
}

void ParseLimit(TokenReader& reader, ast::Query& query) {
  const auto take_count = [&] { return reader.TakeInteger("a number of rows", 0, INT64_MAX); };
  const auto accept_rows = [&] { return reader.Accept("ROWS") || reader.Accept("ROW"); };
  if (reader.Accept("LIMIT") && !reader.Accept("ALL")) query.limit = take_count();
  if (reader.Accept("OFFSET")) {
    query.offset = take_count();
    accept_rows();
  }
  if (query.limit || !reader.Accept("FETCH")) return;
  if (!reader.Accept("FIRST") && !reader.Accept("NEXT")) reader.FailExpecting("FIRST or NEXT");
  query.limit = reader.kind() == TokenKind::kNumber ? take_count() : 1;
  if (!accept_rows()) reader.FailExpecting("ROWS");
  reader.Expect("ONLY");
}

std::vector<ast::NamedQuery> ParseWith(TokenReader& reader) {
  std::vector<ast::NamedQuery> items;
  if (!reader.Accept("WITH")) return items;
  if (reader.At("RECURSIVE") && !reader.At("RECURSIVE AS")) reader.Refuse(reader.span(), "WITH RECURSIVE");
  do {
    ast::NamedQuery& item = items.emplace_back(reader.TakeName("a name for the query"));
    if (reader.At("(")) item.columns = ParseColumnNames(reader);
    reader.Expect("AS (");
    item.query = std::make_shared<const ast::Query>(ParseQuery(reader));
    reader.Expect(")");
  } while (reader.Accept(","));
  return items;
}

}  // namespace

bool AtQuery(const TokenReader& reader) {
  return reader.At("SELECT") || reader.At("VALUES") || reader.At("WITH") || reader.At("(");
}

ast::Query ContinueQuery(TokenReader& reader, ast::Query first) {
  ast::Query query = Enclose(std::move(first));
  ParseSetOperations(reader, query, /*only_intersect=*/false);
  query.order = ParseOrder(reader);
  ParseLimit(reader, query);
  query.span = reader.Since(query.span);
  return query;
}

ast::Query ParseQuery(TokenReader& reader) {
  const TokenReader::Nesting nesting(reader);
  std::vector<ast::NamedQuery> with = ParseWith(reader);
  ast::Query query = ContinueQuery(reader, ParseOperand(reader));
  query.with = std::move(with);
  query.depth = reader.depth();
  return query;
}

ast::Insert ParseInsert(TokenReader& reader) {
  ast::Insert insert;
  insert.overwrite = reader.Accept("OVERWRITE");
  if (!insert.overwrite && !reader.Accept("INTO")) reader.FailExpecting("INTO or OVERWRITE");
  reader.Accept("TABLE");
  insert.target.name = ParseTableName(reader);
  insert.target.hints = ParseHints(reader);
  if (reader.Accept("PARTITION (")) {
    do {
      ast::Name column = reader.TakeName("a partition column");
      reader.Expect("=");
      insert.partition.push_back({std::move(column), ParseExpression(reader)});
    } while (reader.Accept(","));
    reader.Expect(")");
  }
  if (reader.At("(") && !reader.At("( SELECT") && !reader.At("( VALUES") && !reader.At("( WITH") && !reader.At("( (")) {
    insert.columns = ParseColumnNames(reader);
  }
  insert.query = ParseQuery(reader);
  return insert;
}

std::shared_ptr<const ast::Window> ParseWindow(TokenReader& reader) {
  if (reader.At("(")) return std::make_shared<const ast::Window>(ParseWindowBody(reader));
  const ast::Name name = reader.TakeName("a window");
  return std::make_shared<const ast::Window>(ast::Window{.base = name, .span = name.span});
}

ast::TableName ParseTableName(TokenReader& reader) {
  const Span first = reader.span();
  ast::TableName name;
  do {
    name.parts.push_back(reader.TakeName("a table name").text);
  } while (reader.Accept("."));
  name.span = reader.Since(first);
  if (name.parts.size() > 3) reader.Fail(name.span, "a table name has at most three parts: catalog.database.table");
  return name;
}

Options ParseHints(TokenReader& reader) {
  static constexpr std::string_view kOptions[] = {"OPTIONS"};
  Options options;
  if (!reader.Accept("/*+")) return options;
  do {
    if (reader.Accept("OPTIONS")) {
      ParseOptions(reader, options);
      continue;
    }
    if (NearestName(reader.text(), kOptions)) reader.FailExpecting("a hint", kOptions);
    reader.TakeName("a hint");
    if (!reader.Accept("(")) continue;
    while (!reader.At(")") && !reader.At("*/") && reader.kind() != TokenKind::kEnd &&
           reader.kind() != TokenKind::kError)
      reader.Take();
    reader.Expect(")");
  } while (reader.Accept(","));
  reader.Expect("*/");
  return options;
}

std::optional<ast::Name> ParseAlias(TokenReader& reader) {
  if (reader.Accept("AS")) return reader.TakeName("an alias");
  if (!reader.AtName() || reader.At("USING (") || reader.At("QUALIFY") || reader.At("TABLESAMPLE")) return std::nullopt;
  // An alias is never followed by a name, so this word is more likely a misspelt keyword.
  const bool misspelt = reader.kind() == TokenKind::kWord && NearestName(reader.text(), kClauseKeywords);
  ast::Name alias = reader.TakeName("an alias");
  if (misspelt && reader.AtName() && !reader.At("USING (") && !reader.At("QUALIFY")) {
    reader.SkipTo(alias.span.begin);
    reader.FailExpecting("a clause", kClauseKeywords);
  }
  return alias;
}

std::vector<ast::Name> ParseColumnNames(TokenReader& reader) {
  std::vector<ast::Name> names;
  reader.Expect("(");
  do {
    names.push_back(reader.TakeName("a column name"));
    CheckColumnCount(reader, names.size());
  } while (reader.Accept(","));
  reader.Expect(")");
  return names;
}

void ParseOptions(TokenReader& reader, Options& options) {
  reader.Expect("(");
  if (reader.Accept(")")) return;
  do {
    std::string key = reader.TakeString("an option's key in single quotes");
    reader.Expect("=");
    options.Set(std::move(key), reader.TakeString("an option's value in single quotes"));
  } while (reader.Accept(","));
  if (!reader.Accept(")")) reader.FailExpecting("\",\" or \")\"");
}

void CheckColumnCount(TokenReader& reader, size_t count) {
  if (count > kMaxColumns) reader.Fail(reader.span(), fmt::format("there are more than {} columns", kMaxColumns));
}

}  // namespace aglet::sql
