#include "client/definitions.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/overlay.h"
#include "catalog/rehearsal_catalog.h"
#include "connectors/catalog_registry.h"
#include "sql/definition_binder.h"
#include "sql/expression_binder.h"

namespace aglet {
namespace {

namespace ast = sql::ast;
using ast::ObjectKind;

std::string_view NounOf(ObjectKind kind) {
  constexpr std::string_view kNouns[] = {"catalog", "database", "table", "view"};
  return kNouns[static_cast<int>(kind)];
}

// The object that a statement names, and the ways in which the statement can end.
class Subject {
 public:
  Subject(const StatementContext& context, ObjectKind kind, const ast::TableName& name)
      : context_(context), noun_(NounOf(kind)), name_(name.parts.back()), span_(name.span) {}

  Status Locate(const Status& status) const { return context_.script.Locate(span_, status); }
  template <typename T>
  Result<T> Locate(Result<T> result) const {
    return result.ok() ? std::move(result) : Locate(result.status());
  }

  Status Invalid(std::string_view predicate) const { return Locate(Status::Invalid("`", name_, "` ", predicate)); }
  Status Done(std::string_view verb) const { return context_.Done(fmt::format("{} {} `{}`.", verb, noun_, name_)); }

  Status Exists(bool same, bool if_not_exists, std::string_view advice = "DROP it first") const {
    if (!same && !if_not_exists) {
      return Locate(
          Status::AlreadyExists("the ", noun_, " `", name_, "` already exists with another definition; ", advice));
    }
    return context_.Notice(fmt::format("the {} `{}` already exists with {} definition, which is kept", noun_, name_,
                                       same ? "the same" : "another"));
  }

  Status Missing(bool if_exists) const {
    if (if_exists) return context_.Done(fmt::format("There is no {} `{}`.", noun_, name_));
    return Locate(Status::KeyError("the ", noun_, " `", name_, "` does not exist"));
  }

  Status Dropped(const Status& status, bool if_exists) const {
    if (status.IsKeyError() && if_exists) return Missing(true);
    return status.ok() ? Done("Dropped") : Locate(status);
  }

 private:
  const StatementContext& context_;
  std::string_view noun_;
  std::string name_;
  sql::Span span_;
};

bool IsTemporary(const Catalogs& catalogs, const TablePath& path) {
  return catalogs.temporary_tables.contains(path) || catalogs.temporary_views.contains(path);
}

Status DropCatalog(const StatementContext& context, const ast::Drop& drop, const Subject& subject) {
  Catalogs& catalogs = context.environment.catalogs;
  const std::string& name = drop.name.parts[0];
  if (name == catalogs.current_catalog) return subject.Invalid("is in use; USE another catalog first");
  if (catalogs.by_name.erase(name) == 0) return subject.Missing(drop.if_exists);
  std::erase_if(catalogs.views, [&](const auto& view) { return view.first.catalog == name; });
  return subject.Done("Dropped");
}

Status DropDatabase(const StatementContext& context, const ast::Drop& drop, const Subject& subject) {
  auto& views = context.environment.catalogs.views;
  ARROW_ASSIGN_OR_RAISE(const sql::TablePlace place, BindDatabase(context, drop.name));
  const auto is_inside = [&](const auto& view) {
    return view.first.catalog == place.catalog_name && view.first.database == place.database;
  };
  if (!drop.cascade && std::ranges::any_of(views, is_inside)) return subject.Invalid("is not empty: it holds views");
  const Status dropped = place.catalog->DropDatabase(place.database, drop.cascade);
  if (dropped.ok()) std::erase_if(views, is_inside);
  return subject.Dropped(dropped, drop.if_exists);
}

Status DropTableOrView(const StatementContext& context, const ast::Drop& drop, const Subject& subject) {
  Catalogs& catalogs = context.environment.catalogs;
  const bool view = drop.kind == ObjectKind::kView;
  ARROW_ASSIGN_OR_RAISE(const sql::TablePlace place, sql::BindPlace(context.binding(), drop.name, drop.temporary));
  const TablePath path = place.path();
  if (drop.temporary) {
    const size_t dropped = view ? catalogs.temporary_views.erase(path) : catalogs.temporary_tables.erase(path);
    return dropped == 1 ? subject.Done("Dropped") : subject.Missing(drop.if_exists);
  }
  if (catalogs.temporary_tables.contains(path)) return subject.Invalid("is temporary; use DROP TEMPORARY TABLE");
  if (catalogs.temporary_views.contains(path)) return subject.Invalid("is temporary; use DROP TEMPORARY VIEW");
  if (view) return catalogs.views.erase(path) == 1 ? subject.Done("Dropped") : subject.Missing(drop.if_exists);
  if (catalogs.views.contains(path) && !drop.if_exists) return subject.Invalid("is a view; use DROP VIEW");
  return subject.Dropped(place.catalog->DropTable(place.database, place.table), drop.if_exists);
}

Status CheckNewName(const StatementContext& context, const ast::TableName& name, const sql::TablePlace& old) {
  ARROW_ASSIGN_OR_RAISE(const sql::TablePlace place, sql::BindPlace(context.binding(), name, false));
  const Subject subject(context, ObjectKind::kTable, name);
  if (name.parts.size() > 1 && (place.catalog != old.catalog || place.database != old.database))
    return subject.Invalid("is in another database, and RENAME cannot move to one");
  ARROW_ASSIGN_OR_RAISE(const auto table, subject.Locate(old.catalog->FindTable(old.database, place.table)));
  if (table || context.environment.catalogs.views.contains({old.catalog_name, old.database, place.table}))
    return subject.Invalid("already exists");
  return Status::OK();
}

}  // namespace

Result<sql::TablePlace> BindDatabase(const StatementContext& context, const ast::TableName& name) {
  ast::TableName table = name;
  table.parts.emplace_back();
  return sql::BindPlace(context.binding(), table, false);
}

Status Run(const StatementContext& context, const ast::CreateCatalog& create) {
  Catalogs& catalogs = context.environment.catalogs;
  const std::string& name = create.name.text;
  const Subject subject(context, ObjectKind::kCatalog, {{name}, create.name.span});
  if (const auto found = catalogs.by_name.find(name); found != catalogs.by_name.end())
    return subject.Exists(found->second.options == create.options, create.if_not_exists);
  const Options options = Overlay(catalogs.connection_keys, create.options);
  const bool in_memory = options.Find("type") == "generic_in_memory";
  Result<std::unique_ptr<Catalog>> opened = subject.Locate(OpenCatalog(in_memory ? create.options : options));
  if (context.environment.rehearsal) {
    // A catalog that is refused gets a stand-in, so that the statements that use it can still be checked.
    std::shared_ptr<Catalog> base = opened.ok() ? std::move(*opened) : MakeMemoryCatalog("default");
    catalogs.by_name[name] = {MakeRehearsalCatalog(std::move(base), !in_memory), in_memory, create.options};
    return opened.status();
  }
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<Catalog> catalog, std::move(opened));
  // A server that cannot be reached is reported here, before any rows are read.
  ARROW_RETURN_NOT_OK(subject.Locate(catalog->FindDatabase(catalog->default_database())));
  catalogs.by_name[name] = {std::move(catalog), in_memory, create.options};
  return subject.Done("Created");
}

Status Run(const StatementContext& context, const ast::CreateDatabase& create) {
  const Subject subject(context, ObjectKind::kDatabase, create.name);
  ARROW_ASSIGN_OR_RAISE(const sql::TablePlace place, BindDatabase(context, create.name));
  const Status created = place.catalog->CreateDatabase({place.database, create.comment, create.options});
  if (!created.IsAlreadyExists()) return created.ok() ? subject.Done("Created") : subject.Locate(created);
  ARROW_ASSIGN_OR_RAISE(const auto existing, subject.Locate(place.catalog->FindDatabase(place.database)));
  // A catalog may add options of its own, or keep none.
  const bool same = existing && std::ranges::all_of(create.options.entries(), [&](const auto& option) {
                      return existing->options.GetString(option.first, option.second) == option.second;
                    });
  return subject.Exists(same, create.if_not_exists, "say IF NOT EXISTS to use it as it is");
}

Status Run(const StatementContext& context, const ast::CreateTable& create) {
  Catalogs& catalogs = context.environment.catalogs;
  const Subject subject(context, ObjectKind::kTable, create.name);
  ARROW_ASSIGN_OR_RAISE(const sql::TablePlace place, sql::BindPlace(context.binding(), create.name, create.temporary));
  ARROW_ASSIGN_OR_RAISE(TableDefinition table, sql::BindDefinition(context.binding(), create));
  if ((create.temporary ? catalogs.temporary_views : catalogs.views).contains(place.path()))
    return create.if_not_exists ? subject.Exists(false, true) : subject.Invalid("already exists as a view");
  if (create.temporary) {
    const auto [found, created] = catalogs.temporary_tables.emplace(place.path(), table);
    return created ? subject.Done("Created") : subject.Exists(found->second == table, create.if_not_exists);
  }
  const bool in_memory = catalogs.by_name.at(place.catalog_name).in_memory;
  if (!in_memory) table.inherited = catalogs.connection_keys;
  const Status created = place.catalog->CreateTable(place.database, table);
  if (!created.IsAlreadyExists()) return created.ok() ? subject.Done("Created") : subject.Locate(created);
  ARROW_ASSIGN_OR_RAISE(const bool same, subject.Locate(place.catalog->Holds(place.database, table)));
  // Dropping a table of a stored catalog deletes its data.
  return subject.Exists(same, create.if_not_exists, in_memory ? "DROP it first" : "ALTER it, or say IF NOT EXISTS");
}

Status Run(const StatementContext& context, const ast::CreateView& create) {
  using Mode = ast::CreateView::Mode;
  Catalogs& catalogs = context.environment.catalogs;
  const Subject subject(context, ObjectKind::kView, create.name);
  ARROW_ASSIGN_OR_RAISE(const sql::TablePlace place, sql::BindPlace(context.binding(), create.name, create.temporary));
  auto& views = create.temporary ? catalogs.temporary_views : catalogs.views;
  if (create.mode == Mode::kAlter && !views.contains(place.path())) return subject.Missing(false);
  bool taken = catalogs.temporary_tables.contains(place.path());
  if (!create.temporary) {
    if (!catalogs.by_name.at(place.catalog_name).in_memory) {
      return subject.Locate(
          Status::NotImplemented("the catalog `", place.catalog_name, "` keeps no views; use CREATE TEMPORARY VIEW"));
    }
    ARROW_ASSIGN_OR_RAISE(const auto table, subject.Locate(place.catalog->FindTable(place.database, place.table)));
    taken = table.has_value();
  }
  const bool if_not_exists = create.mode == Mode::kIfNotExists;
  if (taken) return if_not_exists ? subject.Exists(false, true) : subject.Invalid("already exists as a table");
  ARROW_ASSIGN_OR_RAISE(const ViewDefinition view, sql::BindViewDefinition(context.binding(), create));
  const auto [found, created] = views.emplace(place.path(), view);
  if (created) return subject.Done("Created");
  if (create.mode == Mode::kCreate || if_not_exists) return subject.Exists(found->second == view, if_not_exists);
  found->second = view;
  return subject.Done("Replaced");
}

Status Run(const StatementContext& context, const ast::Drop& drop) {
  const Subject subject(context, drop.kind, drop.name);
  if (drop.kind == ObjectKind::kCatalog) return DropCatalog(context, drop, subject);
  if (drop.kind == ObjectKind::kDatabase) return DropDatabase(context, drop, subject);
  return DropTableOrView(context, drop, subject);
}

Status Run(const StatementContext& context, const ast::Alter& alter) {
  Catalogs& catalogs = context.environment.catalogs;
  const Subject subject(context, alter.kind, alter.name);
  ARROW_ASSIGN_OR_RAISE(const sql::TablePlace place, sql::BindPlace(context.binding(), alter.name, false));
  if (IsTemporary(catalogs, place.path())) return subject.Invalid("is temporary, and cannot be altered");
  if (alter.kind == ObjectKind::kView) {
    if (!catalogs.views.contains(place.path())) return subject.Missing(alter.if_exists);
    ARROW_RETURN_NOT_OK(CheckNewName(context, *alter.new_name, place));
    auto view = catalogs.views.extract(place.path());
    view.key().name = view.mapped().name = alter.new_name->parts.back();
    catalogs.views.insert(std::move(view));
    return subject.Done("Renamed");
  }
  if (catalogs.views.contains(place.path())) return subject.Invalid("is a view; use ALTER VIEW");
  ARROW_ASSIGN_OR_RAISE(const auto table, subject.Locate(place.catalog->FindTable(place.database, place.table)));
  if (!table) return subject.Missing(alter.if_exists);
  if (alter.new_name) ARROW_RETURN_NOT_OK(CheckNewName(context, *alter.new_name, place));
  if (!alter.added.primary_key.empty() && !catalogs.by_name.at(place.catalog_name).in_memory)
    return context.script.Unsupported(alter.name.span, "adding a primary key to a stored table");
  ARROW_ASSIGN_OR_RAISE(const TableDefinition altered, sql::BindAlteration(context.binding(), alter, *table));
  ARROW_RETURN_NOT_OK(subject.Locate(place.catalog->AlterTable(place.database, place.table, altered)));
  return subject.Done(alter.new_name ? "Renamed" : "Altered");
}

Status Run(const StatementContext& context, const ast::Use& use) {
  Catalogs& catalogs = context.environment.catalogs;
  const Subject subject(context, use.kind, use.name);
  if (use.kind == ObjectKind::kCatalog) {
    ARROW_ASSIGN_OR_RAISE(const auto* entry, sql::BindCatalog(context.binding(), use.name.parts[0], use.name.span));
    // As in Flink, naming the current catalog keeps the current database.
    if (std::exchange(catalogs.current_catalog, use.name.parts[0]) != use.name.parts[0])
      catalogs.current_database = entry->catalog->default_database();
    return subject.Done("Using");
  }
  ARROW_ASSIGN_OR_RAISE(const sql::TablePlace place, BindDatabase(context, use.name));
  ARROW_ASSIGN_OR_RAISE(const auto database, subject.Locate(place.catalog->FindDatabase(place.database)));
  if (!database) {
    if (use.name.parts.size() == 1 && catalogs.by_name.contains(place.database))
      return subject.Invalid("is a catalog; use USE CATALOG");
    const std::vector<std::string> names = place.catalog->ListDatabases().ValueOr({});
    return context.script.Invalid(
        use.name.span,
        fmt::format("there is no database `{}` in `{}`{}", place.database, place.catalog_name,
                    sql::Suggestion(place.database, std::vector<std::string_view>(names.begin(), names.end()))));
  }
  catalogs.current_catalog = place.catalog_name;
  catalogs.current_database = place.database;
  return subject.Done("Using");
}

}  // namespace aglet
