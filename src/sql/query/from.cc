// The items of FROM.
#include <fmt/format.h>

#include <set>
#include <utility>

#include "sql/query/clauses.h"
#include "sql/query/row_names.h"
#include "sql/query/time_windows.h"
#include "sql/table_binder.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

Status Rename(const Script& script, std::span<Field> fields, std::span<const ast::Name> names) {
  if (names.empty()) return Status::OK();
  if (names.size() != fields.size()) {
    return script.Invalid({names.front().span.begin, names.back().span.end},
                          fmt::format("this names {} columns, but there are {}", names.size(), fields.size()));
  }
  std::set<std::string_view> taken;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto& [text, span] = names[i];
    if (!taken.insert(text).second) return script.Invalid(span, "`" + text + "` is named twice");
    fields[i].column.name = text;
  }
  return Status::OK();
}

void Qualify(std::span<Field> fields, const std::vector<std::string>& qualifier) {
  for (Field& field : fields) field.qualifier = qualifier;
}

Status ApplyAlias(const Script& script, const ast::Source& source, std::span<Field> fields) {
  if (source.alias) Qualify(fields, {source.alias->text});
  return Rename(script, fields, source.column_aliases);
}

// Nothing if no WITH around the query gives that name.
Result<std::optional<Relation>> BindNamedQuery(const QueryContext& context, const std::string& name) {
  for (const WithScope* scope = context.with; scope != nullptr; scope = scope->parent) {
    for (size_t i = scope->items.size(); i-- > 0;) {
      const ast::NamedQuery& item = scope->items[i];
      if (item.name.text != name) continue;
      const WithScope earlier{scope->items.first(i), scope->parent, scope->outer};
      QueryContext inside = context;
      inside.with = &earlier;
      if (scope->outer != context.outer) inside.outer = nullptr;
      ARROW_ASSIGN_OR_RAISE(Relation relation, BindRelation(inside, *item.query));
      ARROW_RETURN_NOT_OK(Rename(context.script(), relation.fields, item.columns));
      Qualify(relation.fields, {name});
      return relation;
    }
  }
  return std::nullopt;
}

Result<Relation> BindView(const QueryContext& context, const BoundTable& table) {
  const BindContext bind = InsideView(context.bind, *table.view);
  const QueryContext inside{.bind = bind, .allowance = context.allowance, .depth = context.depth};
  ARROW_ASSIGN_OR_RAISE(Relation query, BindRelation(inside, table.view->query));
  std::vector<Column> columns;
  columns.reserve(query.fields.size());
  for (const Field& field : query.fields) columns.push_back(field.column);
  ARROW_ASSIGN_OR_RAISE(const std::vector<int> shown, PickViewColumns(*table.view, columns));
  Relation view{PickColumns(std::move(query.plan), shown)};
  for (size_t i = 0; i < shown.size(); ++i) {
    view.fields.push_back({{table.definition.columns[i].name, columns[shown[i]].type}, query.fields[shown[i]].time});
  }
  return view;
}

Result<Relation> BindReference(const QueryContext& context, const ast::TableReference& reference) {
  if (reference.name.parts.size() == 1) {
    ARROW_ASSIGN_OR_RAISE(std::optional<Relation> named, BindNamedQuery(context, reference.name.parts[0]));
    if (named) return *std::move(named);
  }
  ARROW_ASSIGN_OR_RAISE(BoundTable table, BindTable(context.bind, reference));
  Result<Relation> relation = table.view ? BindView(context, table) : ScanTable(context, std::move(table.definition));
  if (!relation.ok()) {
    // Of views within views, only the outermost is named in the script.
    if (context.bind.view != nullptr) return relation;
    return context.script().Locate(reference.name.span,
                                   Annotate(relation.status(), fmt::format("in `{}`", table.place.table)));
  }
  Qualify(relation->fields, {table.place.catalog_name, table.place.database, table.place.table});
  return relation;
}

Result<Relation> BindBody(const QueryContext& context, const ast::Source& source) {
  if (const auto* table = std::get_if<ast::TableReference>(&source.body)) return BindReference(context, *table);
  if (const auto* subquery = std::get_if<ast::Subquery>(&source.body)) return BindRelation(context, *subquery->query);
  if (const auto* join = std::get_if<ast::Join>(&source.body)) return BindJoin(context, *join, source.span);
  if (const auto* window = std::get_if<ast::WindowTable>(&source.body)) {
    return BindWindowTable(context, *window, source.span);
  }
  return BindUnnest(context, {OneRow()}, source, /*outer=*/false);
}

std::vector<Column> ItemColumns(const SqlType& collection) {
  const SqlType& item = collection.children[0].type;
  if (collection.kind == TypeKind::kMap) return {{"KEY", item}, {"VALUE", collection.children[1].type}};
  if (item.kind != TypeKind::kRow) return {{UnnamedColumn(0), item}};
  std::vector<Column> columns = item.children;
  for (Column& column : columns) column.type.nullable |= item.nullable;
  return columns;
}

}  // namespace

Result<Relation> BindSource(const QueryContext& context, const ast::Source& source) {
  --context.allowance.sources;
  ARROW_ASSIGN_OR_RAISE(const QueryContext inside, context.Deeper(source.span));
  ARROW_ASSIGN_OR_RAISE(Relation relation, BindBody(inside, source));
  ARROW_RETURN_NOT_OK(context.Spend(std::ssize(relation.fields), source.span));
  ARROW_RETURN_NOT_OK(ApplyAlias(context.script(), source, relation.fields));
  return relation;
}

Result<Relation> BindUnnest(const QueryContext& context, Relation left, const ast::Source& source, bool outer) {
  const ast::Expression& syntax = std::get<ast::Unnest>(source.body).collection;
  ARROW_ASSIGN_OR_RAISE(Expression collection, RowNames(context, left.fields, "UNNEST").Bind(syntax));
  if (collection.type.kind != TypeKind::kArray && !IsMap(collection.type)) {
    return context.script().Invalid(
        syntax.span, "UNNEST takes an ARRAY, MAP or MULTISET, but this is " + collection.type.ToString());
  }
  std::vector<Column> items = ItemColumns(collection.type);
  // One column goes by the alias of its table.
  if (items.size() == 1 && source.alias && collection.type.children[0].type.kind != TypeKind::kRow) {
    items[0].name = source.alias->text;
  }
  ExtraColumns extra(left.fields.size());
  const Unnest unnest{extra.Add(std::move(collection)), outer};
  std::vector<int> kept = FirstIndices(left.fields.size());
  for (int i = 0; i < std::ssize(items); ++i) {
    items[i].type.nullable |= outer;
    kept.push_back(extra.width() + i);
    left.fields.push_back({items[i]});
  }
  left.plan = PickColumns(Above(std::move(extra).AppendTo(std::move(left.plan)), unnest, items), kept);
  ARROW_RETURN_NOT_OK(ApplyAlias(context.script(), source, std::span(left.fields).last(items.size())));
  return left;
}

}  // namespace aglet::sql
