#include "sql/query_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/expression_parser.h"
#include "sql/parser.h"

namespace aglet::sql {
namespace {

constexpr std::string_view kRefusedClauses[] = {
    "JOIN",      "INNER JOIN",      "LEFT JOIN",  "LEFT OUTER JOIN", "RIGHT JOIN",      "RIGHT OUTER JOIN",
    "FULL JOIN", "FULL OUTER JOIN", "CROSS JOIN", "NATURAL",         "FOR SYSTEM_TIME", "MATCH_RECOGNIZE",
    "GROUP BY",  "HAVING",          "WINDOW",     "UNION",           "INTERSECT",       "EXCEPT",
    "ORDER BY",  "OFFSET",          "FETCH"};

class QueryParser {
 public:
  explicit QueryParser(TokenReader& reader) : reader_(reader) {}

  ast::TableName ParseTableName() {
    const Span first = reader_.span();
    ast::TableName name;
    do {
      name.parts.push_back(reader_.TakeName("a table name").text);
    } while (reader_.Accept("."));
    name.span = reader_.Since(first);
    if (name.parts.size() > 3) reader_.Fail(name.span, "a table name has at most three parts: catalog.database.table");
    return name;
  }

  std::vector<ast::Name> ParseColumnNames() {
    std::vector<ast::Name> names;
    reader_.Expect("(");
    do {
      names.push_back(reader_.TakeName("a column name"));
      CheckColumnCount(names.size());
    } while (reader_.Accept(","));
    reader_.Expect(")");
    return names;
  }

  void CheckColumnCount(size_t count) {
    if (count > kMaxColumns) reader_.Fail(reader_.span(), fmt::format("there are more than {} columns", kMaxColumns));
  }

  void ParseOptions(Options& options) {
    reader_.Expect("(");
    if (reader_.Accept(")")) return;
    do {
      std::string key = reader_.TakeString("an option's key in single quotes");
      reader_.Expect("=");
      options.Set(std::move(key), reader_.TakeString("an option's value in single quotes"));
    } while (reader_.Accept(","));
    if (!reader_.Accept(")")) reader_.FailExpecting("\",\" or \")\"");
  }

  Options ParseHints() {
    Options options;
    if (!reader_.Accept("/*+")) return options;
    do {
      if (reader_.Accept("OPTIONS")) {
        ParseOptions(options);
      } else {
        reader_.FailExpecting("OPTIONS");
      }
    } while (reader_.Accept(","));
    reader_.Expect("*/");
    return options;
  }

  ast::Insert ParseInsert() {
    ast::Insert insert;
    insert.overwrite = reader_.Accept("OVERWRITE");
    if (!insert.overwrite && !reader_.Accept("INTO")) reader_.FailExpecting("INTO or OVERWRITE");
    reader_.Accept("TABLE");
    insert.target.name = ParseTableName();
    insert.target.hints = ParseHints();
    if (reader_.Accept("PARTITION (")) {
      do {
        ast::Name column = reader_.TakeName("a partition column");
        reader_.Expect("=");
        insert.partition.push_back({std::move(column), ParseExpression(reader_)});
      } while (reader_.Accept(","));
      reader_.Expect(")");
    }
    if (reader_.At("(") && !reader_.At("( SELECT") && !reader_.At("( VALUES") && !reader_.At("( (")) {
      insert.columns = ParseColumnNames();
    }
    insert.query = ParseQuery();
    return insert;
  }

  ast::Query ParseQuery() {
    const TokenReader::Nesting nesting(reader_);
    const Span first = reader_.span();
    ast::Query query;
    if (reader_.Accept("(")) {
      query = ParseQuery();
      reader_.Expect(")");
    } else if (reader_.Accept("SELECT")) {
      query.body = ParseSelect();
    } else if (reader_.Accept("VALUES")) {
      query.body = ParseValues();
    } else if (reader_.At("WITH")) {
      reader_.Refuse(first, "WITH");
    } else {
      reader_.FailExpecting("SELECT or VALUES");
    }
    if (reader_.Accept("LIMIT")) {
      query.limit = std::min(query.limit.value_or(INT64_MAX), reader_.TakeInteger("a number of rows", 0, INT64_MAX));
    }
    reader_.RefuseAny(kRefusedClauses);
    query.span = reader_.Since(first);
    return query;
  }

  ast::Values ParseValues() {
    ast::Values values;
    do {
      ast::Expression row{ast::Expression::Kind::kOperator, reader_.span(), "ROW"};
      const bool parenthesised = reader_.Accept("(") || reader_.Accept("ROW (");
      do {
        row.operands.push_back(ParseExpression(reader_));
        CheckColumnCount(row.operands.size());
      } while (parenthesised && reader_.Accept(","));
      if (parenthesised) reader_.Expect(")");
      row.span = reader_.Since(row.span);
      row.operands.shrink_to_fit();
      values.rows.push_back(std::move(row));
    } while (reader_.Accept(","));
    return values;
  }

  ast::Select ParseSelect() {
    ast::Select select;
    if (reader_.At("/*+")) reader_.Refuse(reader_.span(), "a hint after SELECT");
    if (reader_.At("DISTINCT")) reader_.Refuse(reader_.span(), "SELECT DISTINCT");
    reader_.Accept("ALL");
    do {
      ast::Expression expression = ParseExpression(reader_);
      const bool star = expression.kind == ast::Expression::Kind::kStar;
      select.items.push_back({std::move(expression), star ? std::nullopt : ParseAlias()});
      CheckColumnCount(select.items.size());
    } while (reader_.Accept(","));
    if (reader_.Accept("FROM")) select.from = ParseSource();
    if (reader_.Accept("WHERE")) select.where = ParseExpression(reader_);
    return select;
  }

  ast::TableReference ParseSource() {
    if (reader_.At("(")) reader_.Refuse(reader_.span(), "a subquery");
    if (reader_.At("TABLE (") || reader_.At("LATERAL") || reader_.At("UNNEST (")) {
      reader_.Refuse(reader_.span(), "a table function");
    }
    ast::TableReference source;
    source.name = ParseTableName();
    source.hints = ParseHints();
    source.alias = ParseAlias();
    if (reader_.At(",")) reader_.Refuse(reader_.span(), "JOIN");
    return source;
  }

  std::optional<ast::Name> ParseAlias() {
    if (reader_.Accept("AS")) return reader_.TakeName("an alias");
    if (!reader_.AtName()) return std::nullopt;
    // An alias is never followed by a name, so this word is more likely a misspelt keyword.
    const bool misspelt = reader_.kind() == TokenKind::kWord && NearestName(reader_.text(), kClauseKeywords);
    ast::Name alias = reader_.TakeName("an alias");
    if (misspelt && reader_.AtName()) {
      reader_.SkipTo(alias.span.begin);
      reader_.FailExpecting("a clause", kClauseKeywords);
    }
    return alias;
  }

 private:
  TokenReader& reader_;
};

}  // namespace

bool AtQuery(const TokenReader& reader) {
  return reader.At("SELECT") || reader.At("VALUES") || reader.At("WITH") || reader.At("(");
}
ast::Query ParseQuery(TokenReader& reader) { return QueryParser(reader).ParseQuery(); }
ast::Insert ParseInsert(TokenReader& reader) { return QueryParser(reader).ParseInsert(); }
std::shared_ptr<const ast::Window> ParseWindow(TokenReader& reader) {
  reader.Refuse(reader.span(), "OVER");
  return nullptr;
}
ast::TableName ParseTableName(TokenReader& reader) { return QueryParser(reader).ParseTableName(); }
std::vector<ast::Name> ParseColumnNames(TokenReader& reader) { return QueryParser(reader).ParseColumnNames(); }
void ParseOptions(TokenReader& reader, Options& options) { QueryParser(reader).ParseOptions(options); }
void CheckColumnCount(TokenReader& reader, size_t count) { QueryParser(reader).CheckColumnCount(count); }

}  // namespace aglet::sql
