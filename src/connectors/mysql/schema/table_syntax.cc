#include "connectors/mysql/schema/table_syntax.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "connectors/mysql/schema/type_change.h"

namespace aglet::mysql {
namespace {

constexpr size_t kMostClauses = size_t{3} * 4096;  // MySQL's most columns: each dropped, added and given a default

Status NotUnderstood(const Token& token) {
  constexpr size_t kShownBytes = 64;
  return Status::Invalid("altered in a way that Aglet does not know, near '", token.text.substr(0, kShownBytes), "'");
}

// A clause that adds, drops, renames or redefines a column.
struct ColumnChange {
  enum Kind { kAdd, kDrop, kRename, kRedefine } kind;
  std::string old_name;
  ColumnSyntax syntax;
  bool conditional = false;  // MariaDB's IF [NOT] EXISTS
};

// MySQL reads all the clauses before it applies any, and not in their order.
class Alterations {
 public:
  Alterations(Scanner& scanner, const AlterContext& context) : scanner_(scanner), context_(context) {}

  Status TakeClauses() {
    while (!scanner_.done()) {
      if (!scanner_.Skip({","})) ARROW_RETURN_NOT_OK(TakeClause());
    }
    return Status::OK();
  }

  // Columns and indexes, up to and with the closing parenthesis.
  Status TakeList(bool conditional) {
    do {
      ARROW_RETURN_NOT_OK(TakeAddition(conditional));
    } while (scanner_.Skip({","}));
    return scanner_.Skip({")"}) ? Status::OK() : NotUnderstood(scanner_.next());
  }

  Status Apply(Shape& shape) {
    if (changes_.size() + defaulted_.size() > kMostClauses) return Status::Invalid("given too many columns");
    if (collation_ == "default" || converted_to_ == "default") return NotUnderstood({"DEFAULT"});
    if (!converted_to_.empty()) shape.collation = converted_to_;
    if (!collation_.empty()) shape.collation = collation_;
    const Shape old = shape;
    for (ColumnChange& change : changes_) Complete(change, old);
    ARROW_RETURN_NOT_OK(ReplaceColumns(old, shape));
    ARROW_RETURN_NOT_OK(PlaceColumns(old, shape));
    for (const std::string& name : defaulted_) {
      if (LayoutColumn* column = shape.Find(name); column != nullptr && column->origin.empty()) column->filled = true;
    }
    for (LayoutColumn& column : shape.columns) {
      if (!converted_to_.empty() && HoldsText(column)) Convert(column);
      if (drops_key_) column.in_key = false;
    }
    for (const std::string& name : new_key_) {
      LayoutColumn* column = shape.Find(name);
      if (column == nullptr) return NotUnderstood({name});
      column->in_key = true;
      column->nullable = false;
    }
    shape.rekeyed = shape.rekeyed || drops_key_ || !new_key_.empty();
    shape.drops_duplicates = shape.drops_duplicates || (adds_unique_key_ && context_.ignores_duplicates);
    return Status::OK();
  }

  AlterEffects effects;

 private:
  void SkipToEnd() {
    while (!scanner_.done()) scanner_.Take();
  }

  Status TakeClause() {
    if (scanner_.Skip({"ADD"})) {
      scanner_.Skip({"COLUMN"});
      const bool conditional = scanner_.SkipPhrase({"IF", "NOT", "EXISTS"});
      return scanner_.Skip({"("}) ? TakeList(conditional) : TakeAddition(conditional);
    }
    if (scanner_.SkipPhrase({"DROP", "PARTITION"}) || scanner_.Skip({"TRUNCATE"})) {
      effects.drops_partition = true;
      SkipToEnd();
      return Status::OK();
    }
    if (scanner_.Skip({"DROP"})) return TakeDrop();
    if (scanner_.Skip({"RENAME"})) return TakeRename();
    if (scanner_.next().IsAny({"MODIFY", "CHANGE"})) return TakeRedefinition();
    if (scanner_.Skip({"ALTER"})) {
      scanner_.Skip({"COLUMN"});
      std::string name = scanner_.Take().text;
      if (scanner_.SkipPhrase({"SET", "DEFAULT"})) defaulted_.push_back(std::move(name));
      scanner_.SkipClause();
      return Status::OK();
    }
    if (scanner_.SkipPhrase({"CONVERT", "TO"})) {
      while (TakeCollation(scanner_, converted_to_)) continue;
      return Status::OK();
    }
    if (scanner_.next().IsAny({"EXCHANGE", "CONVERT", "DISCARD", "IMPORT"})) {
      return Status::Invalid("altered by ", absl::AsciiStrToUpper(scanner_.next().text),
                             ", which moves rows without logging them");
    }
    // These come last, have commas of their own, and leave the rows alone.
    if (scanner_.Skip({"REORGANIZE", "REBUILD", "ANALYZE", "OPTIMIZE", "CHECK", "REPAIR", "COALESCE", "REMOVE",
                       "PARTITION", "ORDER", "UPGRADE"})) {
      SkipToEnd();
      return Status::OK();
    }
    return TakeOption();
  }

  Status TakeOption() {
    scanner_.Skip({"DEFAULT"});
    if (TakeCollation(scanner_, collation_)) return Status::OK();
    if (scanner_.Skip({"FORCE", "SECONDARY_LOAD", "SECONDARY_UNLOAD", "DATA", "INDEX"})) return Status::OK();
    const Token name = scanner_.Take();
    const bool known = name.IsAny({"ENGINE",
                                   "ALGORITHM",
                                   "LOCK",
                                   "COMMENT",
                                   "AUTO_INCREMENT",
                                   "ROW_FORMAT",
                                   "KEY_BLOCK_SIZE",
                                   "AUTOEXTEND_SIZE",
                                   "COMPRESSION",
                                   "ENCRYPTION",
                                   "STATS_PERSISTENT",
                                   "STATS_AUTO_RECALC",
                                   "STATS_SAMPLE_PAGES",
                                   "TABLESPACE",
                                   "STORAGE",
                                   "AVG_ROW_LENGTH",
                                   "MAX_ROWS",
                                   "MIN_ROWS",
                                   "PACK_KEYS",
                                   "CHECKSUM",
                                   "DELAY_KEY_WRITE",
                                   "DIRECTORY",
                                   "ENABLE",
                                   "DISABLE",
                                   "START"}) ||
                       (name.IsAny({"WITH", "WITHOUT"}) && scanner_.next().Is("VALIDATION"));
    if (!scanner_.Skip({"="}) && !known) return NotUnderstood(name);
    const Token value = scanner_.Take();
    if (name.Is("ENGINE") && !absl::EqualsIgnoreCase(value.text, "InnoDB")) {
      return Status::Invalid("given another engine than InnoDB");
    }
    return Status::OK();
  }

  Status TakeAddition(bool conditional) {
    const Words kinds = {"PRIMARY", "UNIQUE", "FOREIGN", "CHECK"};
    if (scanner_.Skip({"CONSTRAINT"})) {
      scanner_.SkipPhrase({"IF", "NOT", "EXISTS"});
      if (!scanner_.next().IsAny(kinds)) scanner_.Take();
    }
    if (scanner_.SkipPhrase({"SYSTEM", "VERSIONING"})) return NotUnderstood({"SYSTEM VERSIONING"});
    if (scanner_.Skip({"PARTITION"})) {
      SkipToEnd();
    } else if (scanner_.Skip({"PRIMARY"})) {
      TakeKey();
    } else if (scanner_.next().IsAny(kinds) || scanner_.Skip({"INDEX", "KEY", "FULLTEXT", "SPATIAL"}) ||
               scanner_.SkipPhrase({"PERIOD", "FOR"}) || scanner_.SkipPhrase({"VECTOR", "INDEX"})) {
      adds_unique_key_ = adds_unique_key_ || scanner_.next().Is("UNIQUE");
      scanner_.SkipClause();
    } else {
      changes_.push_back({ColumnChange::kAdd, "", TakeColumn(scanner_, context_.dialect), conditional});
    }
    return Status::OK();
  }

  void TakeKey() {
    while (!scanner_.AtClauseEnd() && !scanner_.Skip({"("})) scanner_.Take();
    bool starts_part = true;
    for (const Token& token : scanner_.TakeGroup()) {
      if (starts_part) new_key_.push_back(token.text);
      starts_part = token.Is(",");
    }
    scanner_.SkipClause();
  }

  Status TakeDrop() {
    if (scanner_.SkipPhrase({"SYSTEM", "VERSIONING"})) return NotUnderstood({"SYSTEM VERSIONING"});
    const bool is_key = scanner_.Skip({"PRIMARY"});
    if (is_key || scanner_.Skip({"INDEX", "KEY", "FOREIGN", "CHECK", "CONSTRAINT"}) ||
        scanner_.SkipPhrase({"PERIOD", "FOR"})) {
      drops_key_ = drops_key_ || is_key || absl::EqualsIgnoreCase(scanner_.next().text, "PRIMARY");
      scanner_.SkipClause();
      return Status::OK();
    }
    scanner_.Skip({"COLUMN"});
    const bool conditional = scanner_.SkipPhrase({"IF", "EXISTS"});
    changes_.push_back({ColumnChange::kDrop, scanner_.Take().text, {}, conditional});
    scanner_.Skip({"RESTRICT", "CASCADE"});
    return Status::OK();
  }

  Status TakeRename() {
    if (scanner_.Skip({"INDEX", "KEY"})) {
      scanner_.SkipClause();
    } else if (scanner_.Skip({"COLUMN"})) {
      ColumnChange change{.kind = ColumnChange::kRename, .conditional = scanner_.SkipPhrase({"IF", "EXISTS"})};
      change.old_name = scanner_.Take().text;
      scanner_.Skip({"TO"});
      change.syntax.column.name = scanner_.Take().text;
      changes_.push_back(std::move(change));
    } else {
      scanner_.Skip({"TO", "AS", "="});
      effects.new_name = TakeTableName(scanner_, context_.database_in_use);
    }
    return Status::OK();
  }

  Status TakeRedefinition() {
    const bool keeps_name = scanner_.Take().Is("MODIFY");
    scanner_.Skip({"COLUMN"});
    ColumnChange change{.kind = ColumnChange::kRedefine, .conditional = scanner_.SkipPhrase({"IF", "EXISTS"})};
    change.old_name = scanner_.Take().text;
    change.syntax = TakeColumn(scanner_, context_.dialect, keeps_name ? std::optional(change.old_name) : std::nullopt);
    changes_.push_back(std::move(change));
    return Status::OK();
  }

  // Makes the clause's column what it will be in the table.
  void Complete(ColumnChange& change, const Shape& old) {
    LayoutColumn& column = change.syntax.column;
    const LayoutColumn* before = old.Find(change.old_name);
    if (change.kind == ColumnChange::kRename && before != nullptr) {
      std::string name = std::move(column.name);
      column = *before;
      column.name = std::move(name);
      column.filled = column.filled || context_.copied_by_tool;
    }
    if (change.kind == ColumnChange::kRename || change.kind == ColumnChange::kDrop) return;
    if (HoldsText(column)) SetCollation(column, column.collation.empty() ? old.collation : column.collation);
    if (column.in_key) new_key_.push_back(column.name);
    // Unless explicit_defaults_for_timestamp is on, such a column is NOT NULL and starts at the current time.
    const bool may_fill_nulls = column.type.starts_with("timestamp") && !change.syntax.says_null;
    if (before == nullptr) {
      column.filled = !column.nullable || change.syntax.has_default || change.syntax.generated || may_fill_nulls;
      adds_unique_key_ = adds_unique_key_ || (change.syntax.unique && column.filled && !column.auto_increment);
      return;
    }
    adds_unique_key_ = adds_unique_key_ || change.syntax.unique;
    column.origin = before->origin;
    column.in_key = before->in_key;
    column.nullable = column.nullable && !column.in_key;
    column.filled = before->filled || change.syntax.generated || (may_fill_nulls && before->nullable) ||
                    (column.origin.empty() && (change.syntax.has_default || !column.nullable));
  }

  Status ReplaceColumns(const Shape& old, Shape& shape) {
    std::vector<bool> dropped(old.columns.size());
    for (const ColumnChange& change : changes_) {
      if (change.kind == ColumnChange::kAdd) continue;
      const LayoutColumn* before = old.Find(change.old_name);
      if (before == nullptr && !change.conditional) return NotUnderstood({change.old_name});
      if (before == nullptr) continue;
      const size_t index = before - old.columns.data();
      if (change.kind == ColumnChange::kDrop) {
        dropped[index] = true;
      } else {
        shape.columns[index] = change.syntax.column;
      }
    }
    for (size_t i = dropped.size(); i-- > 0;) {
      if (dropped[i]) shape.columns.erase(shape.columns.begin() + static_cast<ptrdiff_t>(i));
    }
    return Status::OK();
  }

  // Columns are added and moved in turn.
  Status PlaceColumns(const Shape& old, Shape& shape) const {
    std::vector<LayoutColumn>& columns = shape.columns;
    for (const auto& [kind, old_name, syntax, conditional] : changes_) {
      const std::string& name = syntax.column.name;
      if (kind == ColumnChange::kAdd) {
        if (conditional && (old.Find(name) != nullptr || shape.Find(name) != nullptr)) continue;
        if (name.empty() || shape.Find(name) != nullptr) return NotUnderstood({name});
        columns.push_back(syntax.column);
      }
      if (!syntax.after || (kind != ColumnChange::kAdd && old.Find(old_name) == nullptr)) continue;
      const LayoutColumn* placed = shape.Find(name);
      if (placed == nullptr) return NotUnderstood({name});
      columns.erase(columns.begin() + (placed - columns.data()));
      const LayoutColumn* before = shape.Find(*syntax.after);
      if (before == nullptr && !syntax.after->empty()) return NotUnderstood({*syntax.after});
      columns.insert(columns.begin() + (before == nullptr ? 0 : before - columns.data() + 1), syntax.column);
    }
    return Status::OK();
  }

  // A TEXT type grows so as to hold as many characters as before.
  void Convert(LayoutColumn& column) const {
    const std::string_view from = CharsetOf(column.collation);
    const std::string_view to = CharsetOf(converted_to_);
    if (from != to && to.starts_with("utf8") && from != "utf8mb4" && column.type.ends_with("text")) {
      column.type = column.type == "tinytext" ? "text" : column.type == "text" ? "mediumtext" : "longtext";
    }
    SetCollation(column, converted_to_);
  }

  Scanner& scanner_;
  const AlterContext& context_;
  std::vector<ColumnChange> changes_;
  std::vector<std::string> defaulted_;
  std::vector<std::string> new_key_;
  std::string collation_;
  std::string converted_to_;
  bool drops_key_ = false;
  bool adds_unique_key_ = false;
};

}  // namespace

TableName TakeTableName(Scanner& scanner, std::string_view database_in_use) {
  const auto take = [&] {
    Token token = scanner.Take();
    return token.quote == '\'' ? std::string() : std::move(token.text);
  };
  TableName name{std::string(database_in_use), take()};
  if (scanner.Skip({"."})) name.database = std::exchange(name.table, take());
  return name;
}

Result<Shape> TakeTableBody(Scanner& scanner, const Dialect& dialect, std::string_view database_collation) {
  if (!scanner.Skip({"("})) return NotUnderstood(scanner.next());
  const AlterContext context{.dialect = dialect};
  Alterations alterations(scanner, context);
  ARROW_RETURN_NOT_OK(alterations.TakeList(/*conditional=*/false));
  ARROW_RETURN_NOT_OK(alterations.TakeClauses());
  Shape shape{.collation = std::string(database_collation)};
  ARROW_RETURN_NOT_OK(alterations.Apply(shape));
  shape.rekeyed = false;
  return shape;
}

Result<AlterEffects> TakeAlterations(Scanner& scanner, const AlterContext& context, Shape& shape) {
  Alterations alterations(scanner, context);
  ARROW_RETURN_NOT_OK(alterations.TakeClauses());
  ARROW_RETURN_NOT_OK(alterations.Apply(shape));
  return alterations.effects;
}

}  // namespace aglet::mysql
