#include "connectors/mysql/schema/history.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <utility>

#include "connectors/mysql/schema/table_syntax.h"

namespace aglet::mysql {
namespace {

using Kind = Outcome::Kind;

constexpr size_t kLongestName = 64;

// gh-ost shortens the table's name to make room for its suffix.
bool IsGhostName(std::string_view name, std::string_view table, std::string_view suffix) {
  return name == "_" + std::string(table.substr(0, kLongestName - 1 - suffix.size())) + std::string(suffix);
}

// Percona's tool adds underscores until the name is free, and cuts off its end.
bool IsPerconaName(std::string_view name, std::string_view table, std::string_view suffix) {
  for (size_t i = 0; i < name.size() && name[i] == '_'; ++i) {
    const std::string full = std::string(i + 1, '_') + std::string(table) + std::string(suffix);
    if (name == std::string_view(full).substr(0, kLongestName) && name != table) return true;
  }
  return false;
}

class Interpreter {
 public:
  Interpreter(const LoggedStatement& statement, const Subject& subject, const Layout& layout)
      : scanner_(statement.sql, statement.sql_mode),
        database_in_use_(statement.database),
        dialect_{subject.mariadb, statement.sql_mode},
        subject_(subject),
        before_(layout) {}

  Outcome Run() && {
    if (scanner_.SkipPhrase({"SET", "STATEMENT"})) {  // MariaDB's settings for one statement
      while (!scanner_.done() && !scanner_.Take().Is("FOR")) continue;
    }
    const Token verb = scanner_.Take();
    if (verb.IsAny({"INSERT", "REPLACE"})) {
      scanner_.SkipAll({"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO"});
      if (IsTable(TakeName())) Written();
    } else if (verb.IsAny({"UPDATE", "DELETE", "LOAD", "WITH"})) {
      if (NamesTableLater()) Written();
    } else if (verb.Is("TRUNCATE")) {
      Truncate();
    } else if (verb.Is("CREATE")) {
      Create();
    } else if (verb.Is("ALTER")) {
      Alter();
    } else if (verb.Is("RENAME")) {
      RenameAll();
    } else if (verb.Is("DROP")) {
      Drop();
    }
    if (outcome_.layout && layout().absent && std::ranges::none_of(layout().shadows, &Shadow::mirrored)) {
      Report(Kind::kGone, gone_);
    }
    return std::move(outcome_);
  }

 private:
  // The statement may concern us, so from here on there is a copy to change.
  Layout& layout() { return outcome_.layout ? *outcome_.layout : outcome_.layout.emplace(before_); }

  // The gravest event of a statement is its outcome.
  void Report(Kind kind, std::string what = "") {
    layout();
    if (kind <= outcome_.kind) return;
    outcome_.kind = kind;
    outcome_.what = std::move(what);
  }

  std::string Folded(std::string_view name) const {
    return subject_.names_ignore_case ? absl::AsciiStrToLower(name) : std::string(name);
  }
  bool Same(std::string_view a, std::string_view b) const {
    return a == b || (subject_.names_ignore_case && absl::EqualsIgnoreCase(a, b));
  }
  bool IsTable(const TableName& name) const {
    return Same(name.table, subject_.table) && Same(name.database, subject_.database);
  }
  bool MayBeShadow(const TableName& name) const {
    return name.table.starts_with('_') && Same(name.database, subject_.database) &&
           IsShadowName(Folded(name.table), Folded(subject_.table));
  }
  TableName TakeName() { return TakeTableName(scanner_, database_in_use_); }

  Shadow* FindShadow(const TableName& name) {
    if (!MayBeShadow(name)) return nullptr;
    const auto found = std::ranges::find_if(layout().shadows, [&](auto& it) { return Same(it.name, name.table); });
    return found == layout().shadows.end() ? nullptr : &*found;
  }

  void ForgetShadow(const TableName& name) {
    if (MayBeShadow(name)) std::erase_if(layout().shadows, [&](auto& it) { return Same(it.name, name.table); });
  }

  bool NamesTableLater() {
    while (!scanner_.done()) {
      if (IsTable(TakeName())) return true;
    }
    return false;
  }

  void SkipWait() {
    if (scanner_.Skip({"WAIT"})) scanner_.Take();
    scanner_.Skip({"NOWAIT"});
  }

  void Written() {
    Report(Kind::kWritten,
           "changed by a statement that is logged without its rows; binlog_format must be ROW in every session");
  }

  void Truncate() {
    scanner_.Skip({"TABLE"});
    if (IsTable(TakeName())) Report(Kind::kTruncated, "truncated");
  }

  void Create() {
    const bool replaces = scanner_.SkipPhrase({"OR", "REPLACE"});
    if (scanner_.Skip({"TABLE"})) return CreateTable(replaces);
    if (scanner_.Skip({"DATABASE", "SCHEMA"})) {
      if (replaces) DropDatabase();
      return;
    }
    if (before_.shadows.empty()) return;
    if (scanner_.SkipPhrase({"UNIQUE", "INDEX"})) {
      while (!scanner_.done() && !scanner_.Take().Is("ON")) continue;
      if (Shadow* shadow = FindShadow(TakeName())) shadow->shape.drops_duplicates = true;
      return;
    }
    // Percona's tool keeps the shadow in step by triggers.
    while (!scanner_.done() && !scanner_.Take().Is("TRIGGER")) continue;
    while (!scanner_.done()) {
      if (Shadow* shadow = FindShadow(TakeName())) shadow->mirrored = true;
    }
  }

  void CreateTable(bool replaces) {
    // MySQL logs this form even if it did nothing.
    const bool conditional = scanner_.SkipPhrase({"IF", "NOT", "EXISTS"});
    const TableName name = TakeName();
    const bool is_table = IsTable(name);
    if (!is_table && !MayBeShadow(name)) return;
    if (conditional && (is_table ? !before_.absent : FindShadow(name) != nullptr)) return;
    Result<Shape> shape = TakeNewShape();
    if (is_table) {
      if (replaces || !shape.ok()) return Report(Kind::kGone, "created anew");
      static_cast<Shape&>(layout()) = *std::move(shape);
      layout().absent = false;
      return Report(Kind::kCreated, "created anew");
    }
    ForgetShadow(name);
    if (!shape.ok()) return;
    TraceByName(*shape, before_);
    const bool is_ghost = IsGhostName(Folded(name.table), Folded(subject_.table), "_gho");
    layout().shadows.push_back({name.table, *std::move(shape), is_ghost});
  }

  Result<Shape> TakeNewShape() {
    if (!scanner_.Skip({"LIKE"}) && !scanner_.SkipPhrase({"(", "LIKE"})) {
      return TakeTableBody(scanner_, dialect_, subject_.database_collation);
    }
    if (!IsTable(TakeName())) return Status::Invalid("made like a table that is not followed");
    return static_cast<const Shape&>(before_);
  }

  void Alter() {
    scanner_.Skip({"ONLINE"});
    const bool ignores = scanner_.Skip({"IGNORE"});
    if (!scanner_.Skip({"TABLE"})) return;
    scanner_.SkipPhrase({"IF", "EXISTS"});
    const TableName name = TakeName();
    SkipWait();
    Shadow* shadow = FindShadow(name);
    if (shadow == nullptr && !IsTable(name)) return AlterOther(name);

    Shape& shape = shadow != nullptr ? shadow->shape : layout();
    if (shadow == nullptr) TraceByName(shape, before_);
    const AlterContext context{dialect_, database_in_use_, ignores || shadow != nullptr, shadow != nullptr};
    const Result<AlterEffects> effects = TakeAlterations(scanner_, context, shape);
    if (!effects.ok() && shadow != nullptr) return ForgetShadow(name);
    if (!effects.ok()) return Report(Kind::kRowsChanged, effects.status().message());
    if (effects->drops_partition && shadow == nullptr) {
      return Report(Kind::kTruncated, "cut short by DROP PARTITION or TRUNCATE PARTITION");
    }
    if (shadow == nullptr) {
      outcome_.strict = !ignores && (dialect_.sql_mode & kStrictTables) != 0;
      Report(Kind::kAltered);
    }
    const std::optional<TableName>& new_name = effects->new_name;
    if (new_name && !(shadow == nullptr && IsTable(*new_name))) Rename(name, *new_name);
  }

  // Another table may take our name, or trade rows with ours.
  void AlterOther(const TableName& name) {
    while (!scanner_.done()) {
      const Token word = scanner_.Take();
      if (word.Is("TABLE") && IsTable(TakeName())) Report(Kind::kGone, "swapped with a partition");
      if (!word.Is("RENAME") || scanner_.Skip({"COLUMN", "INDEX", "KEY"})) continue;
      scanner_.Skip({"TO", "AS", "="});
      Rename(name, TakeName());
    }
  }

  void RenameAll() {
    if (!scanner_.Skip({"TABLE", "TABLES"})) return;
    scanner_.SkipPhrase({"IF", "EXISTS"});
    do {
      const TableName from = TakeName();
      SkipWait();
      scanner_.Skip({"TO"});
      Rename(from, TakeName());
    } while (scanner_.Skip({","}));
  }

  void Rename(const TableName& from, const TableName& to) {
    if (IsTable(from)) {
      gone_ = "renamed";
      layout().absent = true;
    }
    if (IsTable(to)) {
      const Shadow* shadow = FindShadow(from);
      layout().absent = false;
      if (shadow == nullptr || !shadow->mirrored) return Report(Kind::kGone, "swapped with another table");
      static_cast<Shape&>(layout()) = shadow->shape;
      Report(Kind::kAltered);
    }
    ForgetShadow(from);
  }

  void Drop() {
    if (scanner_.Skip({"DATABASE", "SCHEMA"})) return DropDatabase();
    if (!scanner_.Skip({"TABLE", "TABLES"})) return;
    scanner_.SkipPhrase({"IF", "EXISTS"});
    do {
      const TableName name = TakeName();
      if (IsTable(name)) layout().absent = true;
      ForgetShadow(name);
    } while (scanner_.Skip({","}));
  }

  void DropDatabase() {
    scanner_.SkipPhrase({"IF", "EXISTS"});
    if (!Same(scanner_.next().text, subject_.database)) return;
    layout().absent = true;
    layout().shadows.clear();
  }

  Scanner scanner_;
  std::string_view database_in_use_;
  Dialect dialect_;
  const Subject& subject_;
  const Layout& before_;
  Outcome outcome_;
  std::string gone_ = "dropped";
};

}  // namespace

Outcome ApplyStatement(const LoggedStatement& statement, const Subject& subject, const Layout& layout) {
  return Interpreter(statement, subject, layout).Run();
}

bool IsShadowName(std::string_view name, std::string_view table) {
  return IsGhostName(name, table, "_gho") || IsPerconaName(name, table, "_new");
}

bool IsToolTableName(std::string_view name, std::string_view table) {
  constexpr size_t kDatedSuffix = std::string_view("_20240131235959_del").size();
  const std::string_view dated = name.substr(name.size() - std::min(name.size(), kDatedSuffix));
  const bool has_date = dated.size() == kDatedSuffix && dated.ends_with("_del") && absl::ascii_isdigit(dated[1]);
  return IsShadowName(name, table) || IsPerconaName(name, table, "_old") || IsGhostName(name, table, "_ghc") ||
         IsGhostName(name, table, "_ghk") || IsGhostName(name, table, has_date ? dated : "_del");
}

void TraceByName(Shape& shadow, const Shape& table) {
  for (LayoutColumn& column : shadow.columns) {
    column.filled = table.Find(column.name) == nullptr;
    column.origin = column.filled ? "" : column.name;
    column.feeds.clear();
  }
}

}  // namespace aglet::mysql
