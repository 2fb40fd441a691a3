#include "client/completion.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "client/listings.h"
#include "sql/query_parser.h"
#include "sql/sql_text.h"
#include "sql/table_binder.h"

namespace aglet {
namespace {

using sql::TokenKind;

constexpr std::string_view kFirstWords =
    "ALTER BEGIN CREATE DELETE DESCRIBE DROP END EXECUTE EXIT EXPLAIN HELP INSERT QUIT RESET SELECT SET SHOW STOP "
    "TRUNCATE UPDATE USE VALUES WITH";
constexpr std::string_view kShowWords =
    "CATALOGS COLUMNS CREATE CURRENT DATABASES FUNCTIONS JOBS PARTITIONS TABLES VIEWS";
constexpr std::string_view kKeywords =
    "ADD ALL AND ARRAY AS BETWEEN BIGINT BINARY BOOLEAN BY BYTES CASCADE CASE CAST CATALOG CHAR COMMENT CONSTRAINTS "
    "CROSS DATABASE DATE DECIMAL DESC DESCRIPTOR DISTINCT DOUBLE ELSE END ENFORCED EXCEPT EXCLUDING EXISTS FALSE FLOAT "
    "FOR FROM FULL GROUP HAVING IF IN INCLUDING INNER INSERT INT INTERSECT INTERVAL INTO IS JOB JOIN KEY LEFT LIKE "
    "LIMIT MAP METADATA NOT NULL ON OPTIONS OR ORDER OUTER OVER OVERWRITE OVERWRITING PARTITION PARTITIONED PRIMARY "
    "RENAME RESET RIGHT ROW SELECT SET SMALLINT STATEMENT STRING SYSTEM_TIME TABLE TEMPORARY THEN TIME TIMESTAMP "
    "TIMESTAMP_LTZ TINYINT TRUE UNION UNNEST VALUES VARCHAR VIEW VIRTUAL WATERMARK WHEN WHERE WITH";
constexpr std::string_view kBeforeTable[] = {"FROM",     "JOIN", "INTO", "OVERWRITE", "TABLE",
                                             "DESCRIBE", "DESC", "VIEW", "UPDATE",    "PARTITIONS"};

bool IsName(const sql::Token& token) { return token.kind == TokenKind::kWord || token.kind == TokenKind::kQuotedName; }

class Completer {
 public:
  Completer(const Environment& environment, std::string_view text)
      : script_(text), catalogs_(environment.catalogs), context_{script_, catalogs_} {}

  Completion Complete(size_t cursor) && {
    if (!ReadUpTo(cursor)) return {};
    if (!qualifiers_.empty()) {
      OfferMembers();
    } else if (previous_.empty() || previous_ == ";") {
      OfferWords(absl::StrSplit(kFirstWords, ' '));
    } else if (previous_ == "SHOW") {
      OfferWords(absl::StrSplit(kShowWords, ' '));
    } else if (previous_ == "CATALOG") {
      OfferNames(std::views::keys(catalogs_.by_name));
    } else if (previous_ == "USE" || previous_ == "DATABASE" || FollowsTableKeyword()) {
      if (previous_ == "USE") OfferWords({"CATALOG"});
      if (FollowsTableKeyword()) OfferTables(catalogs_.current_catalog, catalogs_.current_database);
      // Tables alone, where any fits: they are what is wanted most often.
      if (found_.empty()) OfferNames(catalogs_.current().ListDatabases().ValueOr({}));
      if (found_.empty() || previous_ == "USE") OfferNames(std::views::keys(catalogs_.by_name));
    } else {
      OfferColumns("");
      OfferWords(absl::StrSplit(kKeywords, ' '));
      OfferWords(FunctionNames());
    }
    return {typed_bytes_, {found_.begin(), found_.end()}};
  }

 private:
  bool FollowsTableKeyword() const { return std::ranges::count(kBeforeTable, previous_) > 0; }

  std::string NameOf(const sql::Token& token) const {
    const std::string_view text = script_.TextOf(token.span);
    return token.kind == TokenKind::kQuotedName ? sql::Unquote(text) : std::string(text);
  }

  // Finds the word at the cursor, its qualifiers and the token before them. False inside a string.
  bool ReadUpTo(size_t cursor) {
    const std::string_view before = script_.text().substr(0, cursor);
    std::vector<sql::Token> tokens;
    for (sql::Token token = sql::ScanToken(before, 0); token.kind != TokenKind::kEnd;
         token = sql::ScanToken(before, token.span.end)) {
      if (token.kind == TokenKind::kError) {
        if (script_.TextOf(token.span) != "`") return false;
        quoted_ = true;
        prefix_ = before.substr(token.span.end);
        typed_bytes_ = prefix_.size() + 1;
        break;
      }
      tokens.push_back(token);
    }
    if (!quoted_ && !tokens.empty() && tokens.back().kind == TokenKind::kWord && tokens.back().span.end == cursor) {
      prefix_ = NameOf(tokens.back());
      typed_bytes_ = prefix_.size();
      tokens.pop_back();
    }
    while (tokens.size() >= 2 && script_.TextOf(tokens.back().span) == "." && IsName(tokens.end()[-2])) {
      qualifiers_.insert(qualifiers_.begin(), NameOf(tokens.end()[-2]));
      tokens.resize(tokens.size() - 2);
    }
    if (!tokens.empty()) previous_ = absl::AsciiStrToUpper(script_.TextOf(tokens.back().span));
    return true;
  }

  // In the letter case in which they were begun.
  void OfferWords(const std::vector<std::string_view>& words) {
    const bool lower = !prefix_.empty() && absl::ascii_islower(prefix_.back());
    for (const std::string_view word : words) {
      if (!quoted_ && absl::StartsWithIgnoreCase(word, prefix_))
        found_.insert(lower ? absl::AsciiStrToLower(word) : std::string(word));
    }
  }

  void OfferName(const std::string& name) {
    if (!name.starts_with(prefix_)) return;
    const sql::Script alone(name);
    const sql::TokenReader reader(alone);
    const bool bare = !quoted_ && reader.kind() == TokenKind::kWord && reader.AtName() && reader.text() == name;
    found_.insert(bare ? name : sql::QuoteName(name));
  }

  template <typename Names>
  void OfferNames(const Names& names) {
    for (const std::string& name : names) OfferName(name);
  }

  void OfferTables(const std::string& catalog, const std::string& database) {
    const auto entry = catalogs_.by_name.find(catalog);
    if (entry == catalogs_.by_name.end()) return;
    OfferNames(sql::ListTablesAndViews(catalogs_, {entry->second.catalog.get(), catalog, database}).ValueOr({}));
  }

  // Of the tables that the statement names anywhere, or only of the one with this name or alias.
  void OfferColumns(const std::string& qualifier) {
    for (sql::TokenReader reader(script_); reader.kind() != TokenKind::kEnd;) {
      const std::string word = absl::AsciiStrToUpper(reader.Take());
      if (word != "," && std::ranges::count(kBeforeTable, word) == 0) continue;
      sql::TokenReader ahead = reader;
      const sql::ast::TableName name = sql::ParseTableName(ahead);
      if (!ahead.status().ok()) continue;
      ahead.Accept("AS");
      const std::string alias = ahead.AtName() ? ahead.TakeName("an alias").text : "";
      if (qualifier.empty() ? word == "," : qualifier != alias && qualifier != name.parts.back()) continue;
      if (const auto table = sql::BindTable(context_, name); table.ok()) {
        for (const sql::ColumnPlace& column : sql::DeclaredColumns(table->definition)) OfferName(column.name);
      }
    }
  }

  void OfferMembers() {
    if (!FollowsTableKeyword()) OfferColumns(qualifiers_.back());
    if (!found_.empty() || qualifiers_.size() > 2) return;
    if (qualifiers_.size() == 2) return OfferTables(qualifiers_[0], qualifiers_[1]);
    OfferTables(catalogs_.current_catalog, qualifiers_[0]);
    if (const auto entry = catalogs_.by_name.find(qualifiers_[0]); entry != catalogs_.by_name.end())
      OfferNames(entry->second.catalog->ListDatabases().ValueOr({}));
  }

  const sql::Script script_;
  const Catalogs& catalogs_;
  const sql::BindContext context_;
  std::string previous_;  // in capitals
  std::vector<std::string> qualifiers_;
  std::string prefix_;
  bool quoted_ = false;  // the word began with a backtick
  size_t typed_bytes_ = 0;
  std::set<std::string> found_;
};

}  // namespace

Completion Complete(const Environment& environment, std::string_view text, size_t cursor) {
  return Completer(environment, text).Complete(cursor);
}

}  // namespace aglet
