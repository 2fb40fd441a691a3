#include "connectors/mysql/statement.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

namespace aglet::mysql {
namespace {

using Words = std::initializer_list<std::string_view>;

struct Token {
  std::string text;
  char quote = 0;

  bool Is(std::string_view word) const { return quote == 0 && absl::EqualsIgnoreCase(text, word); }
  bool IsAny(Words words) const {
    return std::ranges::any_of(words, [&](std::string_view word) { return Is(word); });
  }
};

bool IsWordByte(char byte) { return absl::ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80) != 0; }

// Reads tokens only as far as it is asked to, since a statement can be huge.
class Scanner {
 public:
  explicit Scanner(std::string_view sql) : rest_(sql) { Take(); }

  bool done() const { return done_; }
  const Token& next() const { return next_; }

  Token Take() {
    SkipSpace();
    done_ = rest_.empty();
    return std::exchange(next_, done_ ? Token{} : Read());
  }
  bool Skip(Words words) {
    const bool found = next_.IsAny(words);
    if (found) Take();
    return found;
  }
  void SkipAll(Words words) {
    while (Skip(words)) continue;
  }

 private:
  void SkipPast(std::string_view end) {
    rest_.remove_prefix(std::min(rest_.find(end), rest_.size() - end.size()) + end.size());
  }

  void SkipSpace() {
    while (!(rest_ = absl::StripLeadingAsciiWhitespace(rest_)).empty()) {
      if (rest_.starts_with("/*!")) {  // code for servers from some version on
        rest_.remove_prefix(std::min(rest_.find_first_not_of("0123456789", 3), rest_.size()));
      } else if (rest_.starts_with("/*") || rest_.starts_with("*/")) {
        SkipPast("*/");
      } else if (rest_[0] == '#' || (rest_.starts_with("--") && (rest_.size() == 2 || absl::ascii_isspace(rest_[2])))) {
        SkipPast("\n");
      } else {
        return;
      }
    }
  }

  Token Read() {
    Token token;
    size_t end = 1;
    if (absl::StrContains("`'\"", rest_[0])) {
      token.quote = rest_[0];
      for (; end < rest_.size(); ++end) {
        const bool closes = rest_[end] == token.quote;
        if (closes || (rest_[end] == '\\' && token.quote != '`')) ++end;
        if (end == rest_.size() || (closes && rest_[end] != token.quote)) break;
        token.text += rest_[end];
      }
    } else {
      if (IsWordByte(rest_[0])) end = std::ranges::find_if_not(rest_, IsWordByte) - rest_.begin();
      token.text = rest_.substr(0, end);
    }
    rest_.remove_prefix(end);
    return token;
  }

  std::string_view rest_;
  Token next_;
  bool done_ = false;
};

struct Subject {
  const Table& table;
  std::string_view database_in_use;

  // Takes a name, with its database if it has one.
  bool IsNext(Scanner& scanner) const {
    Token name = scanner.Take();
    const std::string database =
        scanner.Skip({"."}) ? std::exchange(name, scanner.Take()).text : std::string(database_in_use);
    return name.quote != '\'' && table.SameName(name.text, table.settings.table) &&
           table.SameName(database, table.settings.database);
  }

  bool IsNamedLater(Scanner& scanner) const {
    while (!scanner.done()) {
      if (IsNext(scanner)) return true;
    }
    return false;
  }
};

Effect ClassifyAlter(Scanner& scanner, const Subject& subject) {
  scanner.SkipAll({"ONLINE", "IGNORE"});
  if (!scanner.Skip({"TABLE"})) return Effect::kNone;
  if (subject.IsNext(scanner)) return Effect::kAlter;
  while (!scanner.done() && !scanner.next().Is("EXCHANGE")) scanner.Take();
  const bool swaps_rows = scanner.Skip({"EXCHANGE"}) && scanner.Skip({"PARTITION"}) && subject.IsNamedLater(scanner);
  return swaps_rows ? Effect::kRename : Effect::kNone;
}

Effect ClassifyDrop(Scanner& scanner, const Subject& subject) {
  const bool is_database = scanner.Skip({"DATABASE", "SCHEMA"});
  if (!is_database && !scanner.Skip({"TABLE", "TABLES"})) return Effect::kNone;
  scanner.SkipAll({"IF", "EXISTS"});
  const bool ours = is_database ? subject.table.SameName(scanner.next().text, subject.table.settings.database)
                                : subject.IsNamedLater(scanner);
  return ours ? Effect::kDrop : Effect::kNone;
}

// One clause of an ALTER TABLE that adds, drops, renames or redefines a column.
struct ColumnChange {
  std::string old_name;              // empty for a new column
  std::string new_name;              // empty for a dropped one
  std::optional<std::string> after;  // empty for FIRST
};

// Takes the rest of a clause or definition and the comma after it. Gives its tokens outside parentheses.
std::vector<Token> TakeClause(Scanner& scanner) {
  std::vector<Token> tokens;
  for (int depth = 0; !scanner.done() && (depth > 0 || !(scanner.next().Is(")") || scanner.Skip({","})));) {
    Token token = scanner.Take();
    depth += (token.Is("(") ? 1 : 0) - (token.Is(")") ? 1 : 0);
    if (depth == 0) tokens.push_back(std::move(token));
  }
  return tokens;
}

bool TakeColumnChange(Scanner& scanner, ColumnChange change, std::vector<ColumnChange>& changes) {
  const std::vector<Token> tokens = TakeClause(scanner);
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].Is("KEY") && (i == 0 || !tokens[i - 1].Is("UNIQUE"))) return false;  // a new primary key
    if (tokens[i].Is("FIRST") && !change.after) change.after = "";
    if (tokens[i].Is("AFTER") && i + 1 < tokens.size()) change.after = tokens[++i].text;
  }
  changes.push_back(std::move(change));
  return true;
}

bool TakeHarmless(Scanner& scanner) {
  return std::ranges::none_of(TakeClause(scanner), [](const Token& token) {
    return token.IsAny({"PRIMARY", "MyISAM", "MEMORY", "BLACKHOLE", "ARCHIVE", "CSV"});
  });
}

bool TakeAddition(Scanner& scanner, std::vector<ColumnChange>& changes) {
  if (scanner.next().IsAny({"INDEX", "KEY", "UNIQUE", "FULLTEXT", "SPATIAL", "FOREIGN", "CHECK", "CONSTRAINT",
                            "PRIMARY", "PARTITION"})) {
    return TakeHarmless(scanner);
  }
  return TakeColumnChange(scanner, {.new_name = scanner.Take().text}, changes);
}

// False if the clause cannot be followed.
bool TakeAlteration(Scanner& scanner, std::vector<ColumnChange>& changes) {
  const Token verb = scanner.Take();
  const bool says_column = scanner.Skip({"COLUMN"});
  if (verb.Is("ADD")) {
    if (!scanner.Skip({"("})) return TakeAddition(scanner, changes);
    while (!scanner.Skip({")"})) {
      if (scanner.done() || !TakeAddition(scanner, changes)) return false;
    }
    return TakeHarmless(scanner);
  }
  if (verb.IsAny({"DROP", "RENAME"}) && scanner.Skip({"INDEX", "KEY", "FOREIGN", "CHECK", "CONSTRAINT"})) {
    return TakeHarmless(scanner);
  }
  if (verb.IsAny({"DROP", "MODIFY", "CHANGE"}) || (verb.Is("RENAME") && says_column)) {
    if (scanner.next().IsAny({"PRIMARY", "PARTITION"})) return false;
    ColumnChange change{.old_name = scanner.Take().text};
    scanner.Skip({"TO"});
    if (!verb.Is("DROP")) change.new_name = verb.Is("MODIFY") ? change.old_name : scanner.Take().text;
    return TakeColumnChange(scanner, std::move(change), changes);
  }
  if (verb.IsAny({"REORGANIZE", "REBUILD", "ANALYZE", "OPTIMIZE", "COALESCE", "REMOVE", "PARTITION", "ORDER"})) {
    while (!scanner.done()) scanner.Take();  // these come last, and have commas of their own
    return true;
  }
  if (verb.Is("ENGINE")) {
    scanner.Skip({"="});
    return absl::EqualsIgnoreCase(scanner.Take().text, "InnoDB") && TakeHarmless(scanner);
  }
  return verb.IsAny({"ALTER",
                     "ALGORITHM",
                     "LOCK",
                     "FORCE",
                     "COMMENT",
                     "AUTO_INCREMENT",
                     "ROW_FORMAT",
                     "DEFAULT",
                     "CHARACTER",
                     "CHARSET",
                     "COLLATE",
                     "KEY_BLOCK_SIZE",
                     "STATS_PERSISTENT",
                     "STATS_AUTO_RECALC",
                     "STATS_SAMPLE_PAGES",
                     "ENABLE",
                     "DISABLE",
                     "COMPRESSION",
                     "ENCRYPTION",
                     "TABLESPACE"}) &&
         TakeHarmless(scanner);
}

template <typename Columns>
auto FindNamed(Columns& columns, std::string_view name) {
  return std::ranges::find_if(columns, [&](const auto& column) { return absl::EqualsIgnoreCase(column.name, name); });
}

// As MySQL does it: first the old columns are dropped or replaced, and then columns are added and moved in turn.
std::optional<std::vector<LayoutColumn>> Apply(std::span<const ColumnChange> changes,
                                               std::span<const LayoutColumn> layout, const Table& table) {
  std::vector<LayoutColumn> columns(layout.begin(), layout.end());
  for (const ColumnChange& change : changes) {
    if (change.old_name.empty()) continue;
    const auto old = FindNamed(layout, change.old_name);
    if (old == layout.end() || FindNamed(table.columns, change.old_name) != table.columns.end()) return std::nullopt;
    columns[old - layout.begin()] = {.name = change.new_name};
  }
  std::erase_if(columns, [](const LayoutColumn& column) { return column.name.empty(); });
  for (const ColumnChange& change : changes) {
    if (change.old_name.empty()) columns.push_back({.name = change.new_name});
    if (!change.after) continue;
    std::erase(columns, LayoutColumn{.name = change.new_name});
    const auto before = FindNamed(columns, *change.after);
    if (!change.after->empty() && before == columns.end()) return std::nullopt;
    columns.insert(change.after->empty() ? columns.begin() : before + 1, {.name = change.new_name});
  }
  return columns;
}

}  // namespace

Effect ClassifyStatement(std::string_view sql, std::string_view database, const Table& table) {
  if (sql == "BEGIN") return Effect::kBegin;
  const Subject subject{table, database};
  const auto when = [](bool ours, Effect effect) { return ours ? effect : Effect::kNone; };
  Scanner scanner(sql);
  const Token verb = scanner.Take();
  if (verb.Is("COMMIT")) return Effect::kCommit;
  if (verb.Is("ROLLBACK")) return scanner.done() ? Effect::kRollback : Effect::kRollbackToSavepoint;
  if (verb.Is("XA")) {
    if (scanner.Skip({"START"})) return Effect::kXaStart;
    return scanner.Skip({"COMMIT"}) ? Effect::kXaCommit : when(scanner.Skip({"ROLLBACK"}), Effect::kXaRollback);
  }
  if (verb.IsAny({"INSERT", "REPLACE"})) {
    scanner.SkipAll({"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO"});
    return when(subject.IsNext(scanner), Effect::kWrite);
  }
  if (verb.IsAny({"UPDATE", "DELETE", "LOAD", "WITH"})) return when(subject.IsNamedLater(scanner), Effect::kWrite);
  if (verb.Is("TRUNCATE")) {
    scanner.Skip({"TABLE"});
    return when(subject.IsNext(scanner), Effect::kTruncate);
  }
  if (verb.Is("RENAME"))
    return when(scanner.Skip({"TABLE", "TABLES"}) && subject.IsNamedLater(scanner), Effect::kRename);
  if (verb.Is("DROP")) return ClassifyDrop(scanner, subject);
  return verb.Is("ALTER") ? ClassifyAlter(scanner, subject) : Effect::kNone;
}

std::optional<std::vector<LayoutColumn>> FollowAlter(std::string_view sql, std::span<const LayoutColumn> layout,
                                                     const Table& table) {
  Scanner scanner(sql);
  scanner.SkipAll({"ALTER", "ONLINE", "IGNORE", "TABLE"});
  Subject{table}.IsNext(scanner);
  std::vector<ColumnChange> changes;
  while (!scanner.done()) {
    if (!TakeAlteration(scanner, changes)) return std::nullopt;
  }
  return Apply(changes, layout, table);
}

}  // namespace aglet::mysql
