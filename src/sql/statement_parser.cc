#include "sql/statement_parser.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/expression_parser.h"
#include "sql/query_parser.h"

namespace aglet::sql {
namespace {

using ShowKind = ast::Show::Kind;

constexpr std::string_view kStatementKeywords[] = {"SET",    "RESET",    "CREATE",  "DROP",   "ALTER",  "USE",
                                                   "SHOW",   "DESCRIBE", "EXPLAIN", "INSERT", "SELECT", "VALUES",
                                                   "UPDATE", "DELETE",   "HELP",    "QUIT",   "EXIT",   "TRUNCATE"};
constexpr std::string_view kRefusedStatements[] = {"CALL",
                                                   "ANALYZE TABLE",
                                                   "COMPILE PLAN",
                                                   "COMPILE AND EXECUTE PLAN",
                                                   "EXECUTE PLAN",
                                                   "REPLACE TABLE",
                                                   "MERGE INTO",
                                                   "UPSERT INTO",
                                                   "SHOW PROCEDURES",
                                                   "SHOW CREATE CATALOG",
                                                   "DESCRIBE CATALOG",
                                                   "DESCRIBE DATABASE",
                                                   "DESCRIBE FUNCTION"};

struct Listing {
  std::string_view phrase;
  ShowKind kind;
  std::optional<ast::ObjectKind> within;  // what may follow FROM or IN
};

constexpr Listing kListings[] = {{"CATALOGS", ShowKind::kCatalogs},
                                 {"CURRENT CATALOG", ShowKind::kCurrentCatalog},
                                 {"CURRENT DATABASE", ShowKind::kCurrentDatabase},
                                 {"DATABASES", ShowKind::kDatabases, ast::ObjectKind::kCatalog},
                                 {"TABLES", ShowKind::kTables, ast::ObjectKind::kDatabase},
                                 {"VIEWS", ShowKind::kViews, ast::ObjectKind::kDatabase},
                                 {"COLUMNS", ShowKind::kColumns, ast::ObjectKind::kTable},
                                 {"PARTITIONS", ShowKind::kPartitions},
                                 {"CREATE TABLE", ShowKind::kCreateTable},
                                 {"CREATE VIEW", ShowKind::kCreateView},
                                 {"FUNCTIONS", ShowKind::kFunctions, ast::ObjectKind::kDatabase},
                                 {"USER FUNCTIONS", ShowKind::kUserFunctions, ast::ObjectKind::kDatabase},
                                 {"MODULES", ShowKind::kModules},
                                 {"FULL MODULES", ShowKind::kFullModules},
                                 {"JARS", ShowKind::kJars},
                                 {"JOBS", ShowKind::kJobs}};

// Quoted, or bare up to white space, a semicolon or one of `stops`.
std::string ParseSettingText(TokenReader& reader, std::string_view what, std::string_view stops) {
  const bool bare = reader.kind() != TokenKind::kString && !AtStatementEnd(reader) && !reader.At("=") &&
                    (reader.kind() != TokenKind::kError ||
                     (absl::ascii_isascii(reader.text()[0]) && reader.text() != "'" && reader.text() != "\""));
  if (!bare) return reader.TakeString(what);
  const std::string_view rest = reader.script().text().substr(reader.span().begin);
  size_t length = std::min(rest.find_first_of(fmt::format(" \t\r\n;{}", stops)), rest.size());
  length = std::min(length, rest.substr(0, length).find("；"));  // left for the lexer to explain
  reader.SkipTo(reader.span().begin + length);
  return std::string(rest.substr(0, length));
}

ast::Statement::Body ParseSet(TokenReader& reader) {
  if (AtStatementEnd(reader)) return ast::Show{ShowKind::kSettings};
  std::string key = ParseSettingText(reader, "a key", "=");
  reader.Expect("=");
  return ast::Set{std::move(key), ParseSettingText(reader, "a value", "")};
}

std::vector<ast::PartitionText> ParsePartitionTexts(TokenReader& reader) {
  std::vector<ast::PartitionText> partition;
  do {
    ast::Name column = reader.TakeName("a partition column");
    reader.Expect("=");
    std::string value = reader.kind() == TokenKind::kNumber ? std::string(reader.Take()) : reader.TakeString("a value");
    partition.push_back({std::move(column), std::move(value)});
  } while (reader.Accept(","));
  reader.Expect(")");
  return partition;
}

ast::Show ParseShow(TokenReader& reader) {
  const auto* listing = std::ranges::find_if(kListings, [&](const Listing& it) { return reader.Accept(it.phrase); });
  if (listing == std::end(kListings)) {
    std::vector<std::string_view> phrases;
    for (const Listing& known : kListings) phrases.push_back(known.phrase);
    reader.FailExpecting("what to show, such as TABLES", phrases);
    return {};
  }
  ast::Show show{listing->kind};
  if (show.kind == ShowKind::kPartitions || show.kind == ShowKind::kCreateTable || show.kind == ShowKind::kCreateView) {
    show.subject = ParseTableName(reader);
    if (show.kind == ShowKind::kPartitions && reader.Accept("PARTITION ("))
      show.partition = ParsePartitionTexts(reader);
    return show;
  }
  if (listing->within && (reader.Accept("FROM") || reader.Accept("IN"))) {
    show.subject = ParseObjectName(reader, *listing->within);
  } else if (show.kind == ShowKind::kColumns) {
    reader.Expect("FROM");
  }
  if (!listing->within && show.kind != ShowKind::kCatalogs) return show;
  const bool negated = reader.Accept("NOT");
  const bool ignores_case = reader.Accept("ILIKE");
  if (ignores_case || reader.Accept("LIKE")) {
    show.pattern = {reader.TakeString("a pattern in single quotes"), negated, ignores_case};
  } else if (negated) {
    reader.Expect("LIKE");
  }
  return show;
}

ast::Modify ParseModify(TokenReader& reader, bool update) {
  ast::Modify modify{ParseTableName(reader)};
  if (reader.Accept("/*+")) {
    reader.Expect("OPTIONS");
    ParseOptions(reader, modify.hints);
    reader.Expect("*/");
  }
  if (reader.Accept("AS") || reader.AtName()) modify.alias = reader.TakeName("an alias");
  if (update) {
    reader.Expect("SET");
    do {
      ast::Name column = reader.TakeName("a column name");
      if (column.text == (modify.alias ? modify.alias->text : modify.table.parts.back()) && reader.Accept("."))
        column = reader.TakeName("a column name");
      reader.Expect("=");
      modify.assignments.push_back({std::move(column), ParseExpression(reader)});
      CheckColumnCount(reader, modify.assignments.size());
    } while (reader.Accept(","));
  }
  if (reader.Accept("WHERE")) modify.where = ParseExpression(reader);
  return modify;
}

// Aglet has one kind of plan to show, whatever detail is asked for.
ast::Explain ParseExplain(TokenReader& reader) {
  constexpr std::string_view kDetails[] = {"PLAN FOR", "ESTIMATED_COST", "CHANGELOG_MODE", "JSON_EXECUTION_PLAN",
                                           "PLAN_ADVICE"};
  while (std::ranges::any_of(kDetails, [&](std::string_view detail) { return reader.Accept(detail); }))
    reader.Accept(",");
  if (reader.Accept("INSERT")) return {ParseInsert(reader)};
  if (reader.Accept("UPDATE")) return {ParseModify(reader, true)};
  if (reader.Accept("DELETE FROM")) return {ParseModify(reader, false)};
  return {ParseQuery(reader)};
}

// A module's functions are Java. While Flink's own come first, a script that calls none of the others loses nothing.
ast::WithoutEffect ParseModules(TokenReader& reader) {
  const Span first = reader.span();
  const bool unload = reader.Accept("UNLOAD MODULE");
  const bool use = !unload && reader.Accept("USE MODULES");
  if (!unload && !use) reader.Expect("LOAD MODULE");
  const bool core = absl::EqualsIgnoreCase(reader.TakeName("a module's name").text, "core");
  while (use && reader.Accept(",")) reader.TakeName("a module's name");
  if (Options ignored; reader.Accept("WITH")) ParseOptions(reader, ignored);
  if (unload ? core : use && !core) reader.Refuse(reader.Since(first), "putting another module's functions first");
  return {"Aglet has only the functions of Flink's core module"};
}

ast::StopJob ParseStopJob(TokenReader& reader) {
  ast::StopJob stop{reader.kind() == TokenKind::kNumber ? std::string(reader.Take()) : reader.TakeString("a job's id")};
  // A job always commits its position and state as it stops.
  reader.Accept("WITH SAVEPOINT");
  reader.Accept("WITH DRAIN");
  return stop;
}

}  // namespace

ast::Statement::Body ParseStatement(TokenReader& reader) {
  reader.RefuseAny(kRefusedStatements);
  if (reader.Accept("INSERT") || reader.Accept("EXECUTE INSERT")) return ParseInsert(reader);
  if (reader.Accept("SET")) return ParseSet(reader);
  if (reader.Accept("RESET"))
    return AtStatementEnd(reader) ? ast::Reset{} : ast::Reset{ParseSettingText(reader, "a key", "")};
  if (reader.Accept("CREATE")) return ParseCreate(reader);
  if (reader.Accept("DROP")) return ParseDrop(reader);
  if (reader.Accept("ALTER")) return ParseAlter(reader);
  if (reader.At("USE MODULES") || reader.At("LOAD") || reader.At("UNLOAD MODULE")) return ParseModules(reader);
  if (reader.Accept("USE")) {
    const auto kind = reader.Accept("CATALOG") ? ast::ObjectKind::kCatalog : ast::ObjectKind::kDatabase;
    return ast::Use{kind, ParseObjectName(reader, kind)};
  }
  if (reader.Accept("SHOW")) return ParseShow(reader);
  if (reader.Accept("DESCRIBE") || reader.Accept("DESC")) {
    reader.Accept("EXTENDED");
    return ast::Show{ShowKind::kColumns, ParseTableName(reader)};
  }
  if (reader.Accept("EXPLAIN")) return ParseExplain(reader);
  if (reader.Accept("UPDATE")) return ParseModify(reader, true);
  if (reader.Accept("DELETE")) {
    reader.Expect("FROM");
    return ParseModify(reader, false);
  }
  if (reader.Accept("TRUNCATE")) {
    reader.Expect("TABLE");
    return ast::Truncate{ParseTableName(reader)};
  }
  if (reader.Accept("ADD JAR") || reader.Accept("REMOVE JAR")) {
    ParseSettingText(reader, "a path", "");
    return ast::WithoutEffect{"Aglet loads no jars; its connectors and catalogs are built in"};
  }
  if (reader.Accept("STOP JOB")) return ParseStopJob(reader);
  if (reader.Accept("HELP")) return ast::Help{};
  if (reader.Accept("QUIT") || reader.Accept("EXIT")) return ast::Quit{};
  reader.Accept("EXECUTE");
  if (!AtQuery(reader)) reader.FailExpecting("a statement", kStatementKeywords);
  return ParseQuery(reader);
}

}  // namespace aglet::sql
