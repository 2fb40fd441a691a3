#include "connectors/mysql/schema/follow.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <mariadb/mysql.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "base/ascii.h"
#include "base/log.h"
#include "connectors/mysql/column_builder.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/schema/describe.h"
#include "connectors/mysql/schema/history.h"
#include "connectors/mysql/schema/type_change.h"
#include "connectors/mysql/transcoder.h"

namespace aglet::mysql {
namespace {

using Kind = Outcome::Kind;

bool Has(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& it) { return absl::EqualsIgnoreCase(it, name); });
}

Status Stop(SchemaStop reason, const Table& table, std::string_view what) {
  return StopFor(reason, fmt::format("{} was {}. {}", table.Name(), what, kWayOn));
}

// For a change after which reading could go on, but the rows given before would be out of date.
Status Outdate(SchemaStop reason, const Table& table, std::string_view what) {
  if (!table.policy.partial) return Stop(reason, table, what);
  Log(LogLevel::kWarning, fmt::format("{} was {}; the rows written before stay as they are", table.Name(), what));
  return Status::OK();
}

void FeedByName(const Table& table, Shape& shape) {
  for (LayoutColumn& column : shape.columns) column.feeds.clear();
  for (const MysqlColumn& read : table.columns) {
    if (LayoutColumn* column = shape.Find(read.name)) column->feeds = read.name;
  }
}

bool IsKey(const Table& table, size_t column) {
  return std::ranges::count(table.key, column) > 0 || std::ranges::count(table.identity, column) > 0;
}

std::set<std::string> KeyOf(const Shape& shape, std::string LayoutColumn::* name) {
  std::set<std::string> key;
  for (const LayoutColumn& column : shape.columns) {
    if (column.in_key) key.insert(absl::AsciiStrToLower(column.*name));
  }
  return key;
}

// Decides which column of `after` the declared one is read from now.
Status Succeed(const Table& table, size_t index, const Layout& before, bool strict, Layout& after) {
  const std::string& declared = table.columns[index].name;
  const LayoutColumn* old = before.FindFeeding(declared);
  const auto descendant = std::ranges::find_if(after.columns, [&](const LayoutColumn& column) {
    return old != nullptr && absl::EqualsIgnoreCase(column.origin, old->name);
  });
  LayoutColumn* heir = descendant == after.columns.end() ? nullptr : &*descendant;
  LayoutColumn* namesake = after.Find(declared);
  const auto outdate = [&](std::string_view how) {
    return Outdate(SchemaStop::kRowsChanged, table, fmt::format("altered so that column `{}` {}", declared, how));
  };

  if (namesake != nullptr && namesake != heir) {
    if (old != nullptr || Has(before.retired, declared) || !namesake->origin.empty()) {
      ARROW_RETURN_NOT_OK(outdate("is another column than before"));
    } else if (namesake->filled) {
      ARROW_RETURN_NOT_OK(outdate("was added with a value in every row, which the binlog does not show"));
    }
    namesake->feeds = declared;
    return Status::OK();
  }
  if (old == nullptr) return Status::OK();
  if (heir != namesake || heir == nullptr) {
    if (IsKey(table, index) || (heir != nullptr && !heir->feeds.empty())) {
      return Stop(SchemaStop::kRowsChanged, table, fmt::format("altered so that column `{}` is gone", declared));
    }
  }
  if (heir == nullptr) {
    after.retired.push_back(declared);
    if (!Has(table.policy.copied, declared) || !table.declared_types[index].nullable) {
      return outdate("is gone, on which the result depends");
    }
    Log(LogLevel::kWarning, fmt::format("column `{}` of {} was dropped; it is NULL in the rows that change from now on",
                                        declared, table.Name()));
    return Status::OK();
  }
  const bool is_text =
      index < table.declared_types.size() && arrow::is_string(table.declared_types[index].ToArrow()->id());
  if (heir->filled || !KeepsValues(*old, *heir, strict) || (is_text && !KeepsSpelling(*old, *heir))) {
    ARROW_RETURN_NOT_OK(outdate(fmt::format("may hold other values (it was {}, and is {}{})", old->type, heir->type,
                                            old->nullable && !heir->nullable ? " NOT NULL" : "")));
  }
  if (namesake == nullptr && !absl::EqualsIgnoreCase(heir->name, old->name)) {
    Log(LogLevel::kNotice,
        fmt::format("column `{}` of {} is now called `{}`, and is still read", declared, table.Name(), heir->name));
  }
  heir->feeds = declared;
  return Status::OK();
}

Status JudgeAlteration(const Table& table, const Layout& before, bool strict, Layout& after) {
  if (after.rekeyed && KeyOf(before, &LayoutColumn::name) != KeyOf(after, &LayoutColumn::origin)) {
    return Stop(SchemaStop::kRowsChanged, table, "altered so that it has another primary key");
  }
  if (after.drops_duplicates) {
    ARROW_RETURN_NOT_OK(Outdate(SchemaStop::kRowsChanged, table,
                                "altered so that rows which break a new unique key are dropped without being logged"));
  }
  for (LayoutColumn& column : after.columns) column.feeds.clear();
  for (size_t i = 0; i < table.columns.size(); ++i) ARROW_RETURN_NOT_OK(Succeed(table, i, before, strict, after));
  return Status::OK();
}

void ForgetOrigins(Shape& shape) {
  shape.rekeyed = shape.drops_duplicates = false;
  for (LayoutColumn& column : shape.columns) {
    column.origin.clear();
    column.filled = false;
  }
}

bool SameColumns(const Shape& a, const Shape& b) {
  return std::ranges::equal(a.columns, b.columns, [](const LayoutColumn& x, const LayoutColumn& y) {
    return x.name == y.name && SameType(x, y);
  });
}

Result<Shape> Describe(const Table& table, Connection& connection) {
  return DescribeShape(table.settings.endpoint, table.settings.database, table.settings.table, connection);
}

Status CheckPlan(const Table& table, const Shape& now) {
  if (!table.policy.pipeline || now.Fingerprint() == table.policy.planned_for) return Status::OK();
  return StopFor(SchemaStop::kStalePlan, table.Name() + " was altered");
}

// Only the server can tell whether a pipeline's plan is older than the statement or already allows for it.
Status CheckPlanWithServer(const Table& table) {
  if (!table.policy.pipeline) return Status::OK();
  static std::mutex one_connection;  // a migration alters hundreds of tables at once
  const std::lock_guard lock(one_connection);
  ARROW_ASSIGN_OR_RAISE(const auto connection, table.Connect());
  const Result<Shape> now = Describe(table, *connection);
  return now.status().IsIOError() ? now.status() : CheckPlan(table, now.ValueOr(Shape()));
}

// A statement is logged in its client's character set.
Outcome Apply(LoggedStatement statement, const Table& table, const Layout& layout) {
  const Subject subject{table.settings.database, table.settings.table, table.names_ignore_case, table.mariadb,
                        table.database_collation};
  const MARIADB_CHARSET_INFO* charset = IsAscii(statement.sql) ? nullptr : mariadb_get_charset_by_nr(statement.charset);
  const auto transcoder = charset != nullptr ? Transcoder::Make(charset->csname).ValueOr(nullptr) : nullptr;
  if (transcoder) statement.sql = transcoder->ToUtf8(statement.sql).value_or(statement.sql);
  return ApplyStatement(statement, subject, layout);
}

}  // namespace

Result<Layout> DescribeLayout(const Table& table, Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(Layout layout, DescribeWithShadows(table.settings, connection));
  ARROW_RETURN_NOT_OK(CheckPlan(table, layout));
  FeedByName(table, layout);
  return layout;
}

Status AdoptLayout(const Table& table, Layout& stored, bool loading) {
  if (stored.collation.empty()) {  // Aglet 0.2 stored less, and let no column change that it read
    ARROW_ASSIGN_OR_RAISE(const auto connection, table.Connect());
    ARROW_ASSIGN_OR_RAISE(const Layout now, DescribeLayout(table, *connection));
    stored.collation = now.collation;
    for (LayoutColumn& column : stored.columns) {
      const LayoutColumn* today = now.Find(column.name);
      if (today == nullptr) continue;
      if (column.type.empty() || SameType(column, *today)) column = *today;
      column.in_key = today->in_key;
      column.auto_increment = today->auto_increment;
    }
    FeedByName(table, stored);
  }
  for (LayoutColumn& column : stored.columns) {
    const auto is_fed = [&](const MysqlColumn& read) { return absl::EqualsIgnoreCase(read.name, column.feeds); };
    if (column.feeds.empty() || std::ranges::any_of(table.columns, is_fed)) continue;
    if (!Has(stored.retired, column.feeds)) stored.retired.push_back(column.feeds);
    column.feeds.clear();
  }
  for (const MysqlColumn& read : table.columns) {
    if (stored.FindFeeding(read.name) != nullptr) continue;
    LayoutColumn* column = stored.Find(read.name);
    if (column == nullptr) {
      if (table.described.Find(read.name) == nullptr && !Has(stored.retired, read.name)) return table.unbound;
      continue;
    }
    if (!column->feeds.empty()) {
      return Status::Invalid("column `", read.name, "` of ", table.Name(), " is also declared by its former name, `",
                             column->feeds, "`; declare it once");
    }
    const std::string what = fmt::format("read without its column `{}` so far", read.name);
    if (table.policy.pipeline) {
      ARROW_RETURN_NOT_OK(Outdate(SchemaStop::kRowsChanged, table, what));
    } else {
      Log(LogLevel::kWarning, fmt::format("{} was {}, so only the rows that change get it. To fill it in the others, "
                                          "run `aglet verify --repair`",
                                          table.Name(), what));
    }
    column->feeds = read.name;
  }
  for (const int key : loading ? table.key : std::vector<int>()) {
    const LayoutColumn* column = stored.FindFeeding(table.columns[key].name);
    const MysqlColumn& now = table.columns[key];
    const bool same_order = column != nullptr && column->collation == now.collation &&
                            (now.family == Family::kInteger || SameType(*column, *table.described.Find(now.name)) ||
                             now.family == Family::kText);
    if (!same_order) return Stop(SchemaStop::kRowsChanged, table, "given another key since its first load began");
  }
  return BindLayout(table, stored).status();
}

Result<bool> FollowStatement(const LoggedStatement& statement, const Table& table, Described described,
                             Layout& layout) {
  Outcome outcome = Apply(statement, table, layout);
  if (!outcome.layout) return false;
  if (outcome.kind == Kind::kWritten) return Stop(SchemaStop::kRowsChanged, table, outcome.what);
  Layout& after = *outcome.layout;
  const bool assumed = described != Described::kBefore && !layout.seen_created;
  const bool nothing_given = described == Described::kLater;
  if (nothing_given && (outcome.kind == Kind::kCreated || !assumed)) {
    const bool unknown = outcome.kind == Kind::kRowsChanged || (outcome.kind == Kind::kGone && !after.absent);
    if (unknown) return Stop(SchemaStop::kRowsChanged, table, outcome.what);
    if (assumed) after.shadows.clear();
    after.seen_created = true;
    FeedByName(table, after);
  } else if (nothing_given) {
    return false;
  } else if (outcome.kind == Kind::kTruncated) {
    ARROW_RETURN_NOT_OK(Outdate(SchemaStop::kTruncated, table, outcome.what));
    return false;
  } else if (outcome.kind == Kind::kAltered) {
    if (assumed && !SameColumns(layout, after)) {
      return Stop(SchemaStop::kRowsChanged, table, "altered here, so its earlier rows may have had other columns");
    }
    ARROW_RETURN_NOT_OK(JudgeAlteration(table, layout, outcome.strict, after));
  } else if (outcome.kind != Kind::kUnchanged) {
    return Stop(outcome.kind == Kind::kGone ? SchemaStop::kGone : SchemaStop::kRowsChanged, table, outcome.what);
  }
  ForgetOrigins(after);
  const bool changed = after.columns != layout.columns;
  if (changed) {
    ARROW_RETURN_NOT_OK(BindLayout(table, after));
    ARROW_RETURN_NOT_OK(CheckPlanWithServer(table));
  }
  if (after.absent && !layout.absent && !nothing_given) {
    Log(LogLevel::kWarning, table.Name() + " is gone; waiting for its altered copy to take its place");
  }
  layout = std::move(after);
  return changed;
}

Result<Table> BindLayout(const Table& table, const Layout& layout) {
  Table bound = table;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const LayoutColumn* column = layout.FindFeeding(table.columns[i].name);
    if (column == nullptr) {
      if (IsKey(table, i)) return Stop(SchemaStop::kRowsChanged, table, "altered so that it has another key");
      bound.columns[i].name.clear();
      continue;
    }
    bound.columns[i] = ToMysqlColumn(*column);
    if (i >= table.declared_types.size()) continue;
    const Status fits = ColumnBuilder::Make(bound.columns[i], table.declared_types[i], table.zone).status();
    if (!fits.ok()) return Stop(SchemaStop::kRowsChanged, table, "altered, and at this point " + fits.message());
  }
  return bound;
}

Result<Table> BindRenamed(const Table& table, const Layout& caught_up) {
  Layout now;
  now.columns = table.described.columns;
  for (const LayoutColumn& column : caught_up.columns) {
    if (column.feeds.empty()) continue;
    LayoutColumn* today = now.Find(column.name);
    if (today == nullptr) {
      return absl::EqualsIgnoreCase(column.name, column.feeds) ? table.unbound
                                                               : Conflict(table.Name() + " was altered");
    }
    today->feeds = column.feeds;
  }
  return BindLayout(table, now);
}

Result<Layout> CheckColumns(const Table& table, Connection& connection) {
  Layout layout;
  ARROW_ASSIGN_OR_RAISE(static_cast<Shape&>(layout), Describe(table, connection));
  ARROW_RETURN_NOT_OK(CheckPlan(table, layout));
  for (const MysqlColumn& read : table.columns) {
    const LayoutColumn* now = layout.Find(read.name);
    if (read.name.empty() || (now != nullptr && now->type == read.type && now->collation == read.collation)) continue;
    const std::string message = fmt::format("column `{}` of {} was altered during the load", read.name, table.Name());
    return table.policy.restarts && !table.bounded() ? Conflict(message) : Status::Invalid(message, "; run it again");
  }
  FeedByName(table, layout);
  return layout;
}

}  // namespace aglet::mysql
