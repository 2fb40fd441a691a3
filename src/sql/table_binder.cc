#include "sql/table_binder.h"

#include <fmt/format.h>

#include <algorithm>

#include "sql/expression_binder.h"

namespace aglet::sql {
namespace {

bool MayBeTemporary(const TablePlace& place) {
  return place.catalog_name == kDefaultCatalog && place.database == kDefaultDatabase;
}

Result<std::vector<std::string>> BindKey(const Script& script, const std::vector<ast::Name>& names,
                                         const std::vector<Column>& columns) {
  std::vector<std::string> key;
  for (const ast::Name& name : names) {
    ARROW_RETURN_NOT_OK(ResolveColumn(script, name, columns));
    if (std::ranges::count(key, name.text) > 0) return script.Invalid(name.span, "`" + name.text + "` is named twice");
    key.push_back(name.text);
  }
  return key;
}

}  // namespace

Result<TablePlace> BindPlace(const BindContext& context, const ast::TableName& name, bool temporary) {
  const Catalogs& catalogs = context.catalogs;
  const size_t parts = name.parts.size();
  TablePlace place{.catalog_name = parts == 3 ? name.parts[0] : catalogs.current_catalog,
                   .database = parts >= 2 ? name.parts[parts - 2] : catalogs.current_database,
                   .table = name.parts.back()};
  const auto found = catalogs.by_name.find(place.catalog_name);
  if (found == catalogs.by_name.end()) {
    std::vector<std::string_view> names;
    names.reserve(catalogs.by_name.size());
    for (const auto& [known, catalog] : catalogs.by_name) names.push_back(known);
    return context.script.Invalid(name.span, fmt::format("there is no catalog `{}`{}", place.catalog_name,
                                                         Suggestion(place.catalog_name, names)));
  }
  place.catalog = temporary ? catalogs.temporary.get() : found->second.get();
  return place;
}

Result<BoundTable> BindTable(const BindContext& context, const ast::TableReference& reference) {
  const Span span = reference.name.span;
  ARROW_ASSIGN_OR_RAISE(TablePlace place, BindPlace(context, reference.name, false));
  std::vector<Catalog*> catalogs = {place.catalog};
  if (MayBeTemporary(place)) catalogs.insert(catalogs.begin(), context.catalogs.temporary.get());
  for (Catalog* catalog : catalogs) {
    auto found = catalog->FindTable(place.database, place.table);
    ARROW_RETURN_NOT_OK(context.script.Locate(span, found.status()));
    if (!*found) continue;
    TableDefinition table = **std::move(found);
    for (const auto& [key, value] : reference.hints.entries()) table.options.Set(key, value);
    place.catalog = catalog;
    return BoundTable{std::move(place), std::move(table)};
  }
  std::vector<std::string> tables;
  for (Catalog* catalog : catalogs) {
    ARROW_ASSIGN_OR_RAISE(const auto listed, catalog->ListTables(place.database));
    tables.insert(tables.end(), listed.begin(), listed.end());
  }
  const std::vector<std::string_view> names(tables.begin(), tables.end());
  return context.script.Invalid(span,
                                fmt::format("there is no table `{}`{}", place.table, Suggestion(place.table, names)));
}

Result<TableDefinition> BindDefinition(const BindContext& context, const ast::CreateTable& create) {
  TableDefinition table{.name = create.name.parts.back(), .options = create.options};
  for (const auto& [name, type] : create.columns) {
    if (FindColumn(table.columns, name.text)) {
      return context.script.Invalid(name.span, "the column `" + name.text + "` is declared twice");
    }
    table.columns.push_back({name.text, type});
  }
  ARROW_ASSIGN_OR_RAISE(table.primary_key, BindKey(context.script, create.primary_key, table.columns));
  ARROW_ASSIGN_OR_RAISE(table.partition_keys, BindKey(context.script, create.partition_keys, table.columns));
  for (const std::string& name : table.primary_key)
    table.columns[*FindColumn(table.columns, name)].type.nullable = false;
  return table;
}

}  // namespace aglet::sql
