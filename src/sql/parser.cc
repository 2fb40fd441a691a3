#include "sql/parser.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/expression_parser.h"
#include "sql/query_parser.h"

namespace aglet::sql {
namespace {

constexpr std::string_view kStatementKeywords[] = {"SET", "RESET", "CREATE", "DROP", "INSERT", "SELECT", "VALUES"};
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
    if (reader_.Accept("INSERT") || reader_.Accept("EXECUTE INSERT")) return ParseInsert(reader_);
    if (!AtQuery(reader_)) reader_.FailExpecting("a statement", kStatementKeywords);
    return ParseQuery(reader_);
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

  ast::CreateTable ParseCreateTable() {
    ast::CreateTable table;
    table.temporary = reader_.Accept("TEMPORARY");
    reader_.Expect("TABLE");
    table.if_not_exists = reader_.Accept("IF NOT EXISTS");
    table.name = ParseTableName(reader_);
    const Span after_name = reader_.span();
    if (reader_.Accept("(")) {
      do {
        ParseTableElement(table);
        CheckColumnCount(reader_, table.columns.size());
      } while (reader_.Accept(","));
      if (!reader_.Accept(")")) reader_.FailExpecting("\",\" or \")\"");
    }
    if (reader_.Accept("COMMENT")) reader_.TakeString("a comment");
    if (reader_.Accept("PARTITIONED")) {
      reader_.Expect("BY");
      table.partition_keys = ParseColumnNames(reader_);
    }
    if (reader_.Accept("WITH")) ParseOptions(reader_, table.options);
    if (reader_.At("LIKE")) reader_.Refuse(reader_.span(), "CREATE TABLE ... LIKE");
    if (reader_.At("AS")) reader_.Refuse(reader_.span(), "CREATE TABLE ... AS");
    if (table.columns.empty()) reader_.Fail(after_name, "expected the table's columns in parentheses");
    return table;
  }

  void ParseTableElement(ast::CreateTable& table) {
    reader_.RefuseAny(kRefusedTableElements);
    if (AcceptPrimaryKey(table)) {
      table.primary_key = ParseColumnNames(reader_);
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
    drop.name = ParseTableName(reader_);
    return drop;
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
