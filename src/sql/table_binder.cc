#include "sql/table_binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/overlay.h"
#include "sql/expression_binder.h"
#include "sql/query_parser.h"

namespace aglet::sql {
namespace {

constexpr int kMaxViewDepth = 64;

TablePlace Qualify(const BindContext& context, const ast::TableName& name) {
  const size_t parts = name.parts.size();
  const Catalogs& catalogs = context.catalogs;
  const std::string& catalog = context.view ? context.view->definition.catalog : catalogs.current_catalog;
  const std::string& database = context.view ? context.view->definition.database : catalogs.current_database;
  return {.catalog_name = parts == 3 ? name.parts[0] : catalog,
          .database = parts >= 2 ? name.parts[parts - 2] : database,
          .table = name.parts.back()};
}

Result<BoundTable> BindView(const BindContext& context, Span span, TablePlace place, const ViewDefinition& definition) {
  int depth = 1;
  for (const BoundView* outer = context.view; outer != nullptr; outer = outer->outer, ++depth) {
    if (outer->path == place.path()) return context.script.Invalid(span, "the view `" + place.table + "` reads itself");
  }
  if (depth > kMaxViewDepth)
    return context.script.Invalid(span, fmt::format("views are nested more than {} deep", kMaxViewDepth));
  auto view = std::make_shared<BoundView>(BoundView{.path = place.path(), .definition = definition});
  view->script = Script(view->definition.query);
  view->outer = context.view;
  TokenReader reader(view->script);
  view->query = ParseQuery(reader);
  ARROW_RETURN_NOT_OK(reader.status());
  return BoundTable{std::move(place), {.name = definition.name, .columns = definition.columns}, std::move(view)};
}

BoundTable Complete(const Catalogs& catalogs, TablePlace place, TableDefinition table, const Options& hints) {
  table.options = Overlay(table.options, hints);
  table.inherited = Overlay(catalogs.connection_keys, table.inherited);
  return {std::move(place), std::move(table)};
}

Status NoSuchTable(const BindContext& context, Span span, const TablePlace& place) {
  const auto list = [&](const TablePlace& database) {
    return ListTablesAndViews(context.catalogs, database).ValueOr({});
  };
  const std::vector<std::string> tables = list(place);
  std::string hint = Suggestion(place.table, std::vector<std::string_view>(tables.begin(), tables.end()));
  // Sources are often left behind in the default catalog by a USE CATALOG.
  if (const auto first = context.catalogs.by_name.find(kDefaultCatalog);
      first != context.catalogs.by_name.end() &&
      std::ranges::count(list({first->second.catalog.get(), kDefaultCatalog, kDefaultDatabase}), place.table) > 0) {
    hint = fmt::format("; did you mean {}.{}.`{}`?", kDefaultCatalog, kDefaultDatabase, place.table);
  }
  const bool by_default = place.catalog_name == kDefaultCatalog && place.database == kDefaultDatabase;
  const std::string where = by_default ? "" : fmt::format(" in `{}`.`{}`", place.catalog_name, place.database);
  return context.script.Invalid(span, fmt::format("there is no table `{}`{}{}", place.table, where, hint));
}

}  // namespace

Result<const Catalogs::Entry*> BindCatalog(const BindContext& context, const std::string& name, Span span) {
  const auto& by_name = context.catalogs.by_name;
  if (const auto found = by_name.find(name); found != by_name.end()) return &found->second;
  const auto keys = std::views::keys(by_name);
  const std::vector<std::string_view> names(keys.begin(), keys.end());
  return context.script.Invalid(span, fmt::format("there is no catalog `{}`{}", name, Suggestion(name, names)));
}

Result<TablePlace> BindPlace(const BindContext& context, const ast::TableName& name, bool temporary) {
  TablePlace place = Qualify(context, name);
  if (temporary) return place;
  ARROW_ASSIGN_OR_RAISE(const Catalogs::Entry* entry, BindCatalog(context, place.catalog_name, name.span));
  place.catalog = entry->catalog.get();
  return place;
}

Result<BoundTable> BindTable(const BindContext& context, const ast::TableName& name, const Options& hints) {
  const Catalogs& catalogs = context.catalogs;
  TablePlace place = Qualify(context, name);
  const TablePath path = place.path();
  if (const auto found = catalogs.temporary_tables.find(path); found != catalogs.temporary_tables.end())
    return Complete(catalogs, std::move(place), found->second, hints);
  const bool temporary = catalogs.temporary_views.contains(path);
  ARROW_ASSIGN_OR_RAISE(place, BindPlace(context, name, temporary));
  if (temporary || catalogs.views.contains(path)) {
    if (!hints.entries().empty())
      return context.script.Invalid(name.span, "`" + path.name + "` is a view, and only a table takes OPTIONS");
    return BindView(context, name.span, std::move(place),
                    (temporary ? catalogs.temporary_views : catalogs.views).at(path));
  }
  auto found = place.catalog->FindTable(place.database, place.table);
  ARROW_RETURN_NOT_OK(context.script.Locate(name.span, found.status()));
  if (!*found) return NoSuchTable(context, name.span, place);
  return Complete(catalogs, std::move(place), **std::move(found), hints);
}

Result<BoundTable> BindTable(const BindContext& context, const ast::TableReference& reference) {
  return BindTable(context, reference.name, reference.hints);
}

BindContext InsideView(const BindContext& context, const BoundView& view) {
  return {.script = view.script, .catalogs = context.catalogs, .settings = context.settings, .view = &view};
}

Result<std::vector<int>> PickViewColumns(const BoundView& view, std::span<const Column> query_columns) {
  std::vector<int> picked;
  for (const std::string& name : view.definition.query_columns) {
    const auto index = FindColumn(query_columns, name);
    if (!index) return Status::Invalid("the view `", view.path.name, "` has lost its column `", name, "`");
    picked.push_back(*index);
  }
  return picked;
}

Result<std::vector<std::string>> ListTablesAndViews(const Catalogs& catalogs, const TablePlace& database) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> tables, database.catalog->ListTables(database.database));
  std::set<std::string> names(tables.begin(), tables.end());
  const auto add = [&](const auto& objects) {
    for (const TablePath& path : std::views::keys(objects)) {
      if (path.catalog == database.catalog_name && path.database == database.database) names.insert(path.name);
    }
  };
  add(catalogs.temporary_tables);
  add(catalogs.temporary_views);
  add(catalogs.views);
  return std::vector(names.begin(), names.end());
}

std::vector<ColumnPlace> DeclaredColumns(const TableDefinition& table) {
  using Kind = ColumnPlace::Kind;
  std::multimap<int, ColumnPlace> placed;
  for (int i = 0; i < std::ssize(table.computed); ++i)
    placed.emplace(table.computed[i].position, ColumnPlace{Kind::kComputed, i, table.computed[i].name});
  for (int i = 0; i < std::ssize(table.metadata); ++i)
    placed.emplace(table.metadata[i].position, ColumnPlace{Kind::kMetadata, i, table.metadata[i].column.name});
  std::vector<ColumnPlace> columns;
  int stored = 0;
  const auto fill_up_to = [&](int position) {
    for (; stored < std::ssize(table.columns) && std::ssize(columns) < position; ++stored)
      columns.push_back({Kind::kStored, stored, table.columns[stored].name});
  };
  for (auto& [position, column] : placed) {
    fill_up_to(position);
    columns.push_back(std::move(column));
  }
  fill_up_to(INT32_MAX);
  return columns;
}

}  // namespace aglet::sql
