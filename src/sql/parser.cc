#include "sql/parser.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/expression_parser.h"
#include "sql/token_reader.h"

namespace aglet::sql {
namespace {

constexpr std::string_view kStatementKeywords[] = {"SET", "RESET", "CREATE", "DROP", "INSERT", "SELECT", "VALUES"};
constexpr std::string_view kClauseKeywords[] = {"FROM", "WHERE", "LIMIT", "WITH", "PARTITIONED"};
constexpr std::string_view kRefusedStatements[] = {"CREATE CATALOG",
                                                   "CREATE DATABASE",
                                                   "CREATE VIEW",
                                                   "CREATE TEMPORARY VIEW",
                                                   "CREATE FUNCTION",
                                                   "CREATE TEMPORARY FUNCTION",
                                                   "CREATE TEMPORARY SYSTEM FUNCTION",
                                                   "CREATE OR REPLACE",
                                                   "DROP CATALOG",
                                                   "DROP DATABASE",
                                                   "DROP VIEW",
                                                   "DROP TEMPORARY VIEW",
                                                   "DROP FUNCTION",
                                                   "ALTER",
                                                   "USE",
                                                   "SHOW",
                                                   "DESCRIBE",
                                                   "DESC",
                                                   "EXPLAIN",
                                                   "UPDATE",
                                                   "DELETE",
                                                   "TRUNCATE",
                                                   "CALL",
                                                   "ADD JAR",
                                                   "REMOVE JAR",
                                                   "LOAD MODULE",
                                                   "UNLOAD MODULE",
                                                   "ANALYZE",
                                                   "STOP JOB",
                                                   "BEGIN STATEMENT SET",
                                                   "EXECUTE STATEMENT SET"};
constexpr std::string_view kRefusedClauses[] = {
    "JOIN",      "INNER JOIN",      "LEFT JOIN",  "LEFT OUTER JOIN", "RIGHT JOIN",      "RIGHT OUTER JOIN",
    "FULL JOIN", "FULL OUTER JOIN", "CROSS JOIN", "NATURAL",         "FOR SYSTEM_TIME", "MATCH_RECOGNIZE",
    "GROUP BY",  "HAVING",          "WINDOW",     "UNION",           "INTERSECT",       "EXCEPT",
    "ORDER BY",  "OFFSET",          "FETCH"};
constexpr std::string_view kRefusedTableElements[] = {"WATERMARK FOR", "UNIQUE"};

class StatementParser {
 public:
  explicit StatementParser(const Script& script) : reader_(script) {}

  Result<std::vector<ast::Statement>> ParseScript() {
    std::vector<ast::Statement> statements;
    while (reader_.kind() != TokenKind::kEnd) {
      if (reader_.Accept(";")) continue;
      const Span first = reader_.span();
      auto body = ParseStatement();
      statements.push_back({std::move(body), reader_.Since(first)});
      if (!AtStatementEnd()) reader_.FailExpecting("\";\"", kClauseKeywords);
    }
    ARROW_RETURN_NOT_OK(reader_.status());
    return statements;
  }

 private:
  bool AtStatementEnd() const { return reader_.kind() == TokenKind::kEnd || reader_.At(";"); }

  decltype(ast::Statement::body) ParseStatement() {
    reader_.RefuseAny(kRefusedStatements);
    if (reader_.Accept("SET")) {
      if (AtStatementEnd()) return ast::ShowSettings{};
      std::string key = ParseSettingText("a key", "=");
      reader_.Expect("=");
      return ast::Set{std::move(key), ParseSettingText("a value", "")};
    }
    if (reader_.Accept("RESET")) return AtStatementEnd() ? ast::Reset{} : ast::Reset{ParseSettingText("a key", "")};
    if (reader_.Accept("CREATE")) return ParseCreateTable();
    if (reader_.Accept("DROP")) return ParseDropTable();
    if (reader_.Accept("INSERT") || reader_.Accept("EXECUTE INSERT")) return ParseInsert();
    if (!AtQuery()) reader_.FailExpecting("a statement", kStatementKeywords);
    return ParseQuery();
  }

  // Quoted, or bare up to white space, a semicolon or one of `stops`.
  std::string ParseSettingText(std::string_view what, std::string_view stops) {
    const bool bare = reader_.kind() != TokenKind::kString && !AtStatementEnd() && !reader_.At("=") &&
                      (reader_.kind() != TokenKind::kError ||
                       (absl::ascii_isascii(reader_.text()[0]) && reader_.text() != "'" && reader_.text() != "\""));
    if (!bare) return reader_.TakeString(what);
    const std::string_view rest = reader_.script().text().substr(reader_.span().begin);
    size_t length = std::min(rest.find_first_of(fmt::format(" \t\r\n;{}", stops)), rest.size());
    length = std::min(length, rest.substr(0, length).find("；"));  // left for the lexer to explain
    reader_.SkipTo(reader_.span().begin + length);
    return std::string(rest.substr(0, length));
  }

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

  ast::CreateTable ParseCreateTable() {
    ast::CreateTable table;
    table.temporary = reader_.Accept("TEMPORARY");
    reader_.Expect("TABLE");
    table.if_not_exists = reader_.Accept("IF NOT EXISTS");
    table.name = ParseTableName();
    const Span after_name = reader_.span();
    if (reader_.Accept("(")) {
      do {
        ParseTableElement(table);
        CheckColumnCount(table.columns.size());
      } while (reader_.Accept(","));
      if (!reader_.Accept(")")) reader_.FailExpecting("\",\" or \")\"");
    }
    if (reader_.Accept("COMMENT")) reader_.TakeString("a comment");
    if (reader_.Accept("PARTITIONED")) {
      reader_.Expect("BY");
      table.partition_keys = ParseColumnNames();
    }
    if (reader_.Accept("WITH")) ParseOptions(table.options);
    if (reader_.At("LIKE")) reader_.Refuse(reader_.span(), "CREATE TABLE ... LIKE");
    if (reader_.At("AS")) reader_.Refuse(reader_.span(), "CREATE TABLE ... AS");
    if (table.columns.empty()) reader_.Fail(after_name, "expected the table's columns in parentheses");
    return table;
  }

  void ParseTableElement(ast::CreateTable& table) {
    reader_.RefuseAny(kRefusedTableElements);
    if (AcceptPrimaryKey(table)) {
      table.primary_key = ParseColumnNames();
      reader_.Accept("NOT ENFORCED");
      return;
    }
    const ast::Name name = reader_.TakeName("a column name");
    if (reader_.At("AS")) reader_.Refuse(name.span, "a computed column");
    SqlType type = ParseType(reader_);
    if (reader_.At("METADATA")) reader_.Refuse(name.span, "a METADATA column");
    while (true) {
      if (AcceptPrimaryKey(table)) {
        table.primary_key = {name};
        reader_.Accept("NOT ENFORCED");
      } else if (reader_.Accept("COMMENT")) {
        reader_.TakeString("a comment");
      } else if (reader_.Accept("NOT NULL")) {
        type.nullable = false;
      } else {
        break;
      }
    }
    table.columns.push_back({name, std::move(type)});
  }

  bool AcceptPrimaryKey(const ast::CreateTable& table) {
    const Span first = reader_.span();
    if (reader_.Accept("CONSTRAINT")) {
      reader_.TakeName("the constraint's name");
    } else if (!reader_.At("PRIMARY")) {
      return false;
    }
    reader_.Expect("PRIMARY KEY");
    if (!table.primary_key.empty()) reader_.Fail(reader_.Since(first), "the table already has a primary key");
    return true;
  }

  ast::DropTable ParseDropTable() {
    ast::DropTable drop;
    drop.temporary = reader_.Accept("TEMPORARY");
    reader_.Expect("TABLE");
    drop.if_exists = reader_.Accept("IF EXISTS");
    drop.name = ParseTableName();
    return drop;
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

  bool AtQuery() const { return reader_.At("SELECT") || reader_.At("VALUES") || reader_.At("WITH") || reader_.At("("); }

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
      reader_.FailExpecting("SELECT or VALUES", kStatementKeywords);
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

  TokenReader reader_;
};

}  // namespace

Result<std::vector<ast::Statement>> Parse(const Script& script) {
  if (script.text().size() > kMaxScriptBytes)
    return Status::Invalid("the script is larger than ", kMaxScriptBytes >> 20, " MiB");
  return StatementParser(script).ParseScript();
}

}  // namespace aglet::sql
