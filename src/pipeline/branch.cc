#include "pipeline/branch.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "client/compile.h"
#include "connectors/mysql/schema/describe.h"
#include "pipeline/column_types.h"
#include "sql/sql_text.h"
#include "sql/type_rules.h"

namespace aglet::pipeline {
namespace {

using Item = Transform::Item;
using sql::QuoteName;

// An item takes the place of an earlier column of the same name, and * leaves those alone that are there.
std::vector<Item> SpellOut(const Transform& transform, const mysql::Shape& shape) {
  std::vector<Item> items;
  const auto find = [&](const std::string& name) { return std::ranges::find(items, name, &Item::name); };
  for (const Item& item : transform.projection) {
    if (!item.name.empty()) {
      const auto earlier = find(item.name);
      (earlier != items.end() ? *earlier : items.emplace_back()) = item;
      continue;
    }
    for (const mysql::LayoutColumn& column : shape.columns) {
      if (find(column.name) == items.end()) items.push_back({column.name});
    }
  }
  return items;
}

std::string ItemText(const Item& item) {
  return item.expression.empty() ? QuoteName(item.name) : item.expression + " AS " + QuoteName(item.name);
}

// A column that the target already stores more widely is declared so: the binlog may still hold such values.
Result<SqlType> DeclaredType(const Definition& definition, const mysql::LayoutColumn& column, const Column* stored) {
  ARROW_ASSIGN_OR_RAISE(SqlType type, mysql::NaturalType(mysql::ToMysqlColumn(column)));
  type = definition.booleans && column.type == "tinyint(1)" ? SqlType{TypeKind::kBoolean} : Roomiest(type);
  if (stored == nullptr) return type;
  const std::optional<SqlType> covering = Covering(stored->type, type);
  if (covering && StoredAlike(*covering, stored->type)) return *covering;
  if (definition.rules.changes_types) return type;
  SqlType kept = Roomiest(stored->type);
  if (sql::IsTimestamp(kept) && sql::IsTimestamp(type)) kept.kind = type.kind;
  return kept;
}

void DeclareMetadata(const Definition& definition, const Target::Input& input, TableDefinition& source) {
  int position = static_cast<int>(source.columns.size());
  const auto is_used = [&](const std::string& name) {
    const bool offered = name.starts_with("__") || std::ranges::count(definition.metadata, name) > 0;
    return offered && input.transform->words.contains(name) && !FindColumn(source.columns, name);
  };
  const auto constant = [](const std::string& text) {
    return fmt::format("CAST({} AS STRING)", sql::QuoteString(text));
  };
  for (const char* name : {"__namespace_name__", "__schema_name__", "database_name"}) {
    if (is_used(name)) source.computed.push_back({position++, name, constant(input.id.database)});
  }
  for (const char* name : {"__table_name__", "table_name"}) {
    if (is_used(name)) source.computed.push_back({position++, name, constant(input.id.table)});
  }
  for (const char* name : {"__data_event_type__", "row_kind"}) {
    if (is_used(name))
      source.metadata.push_back({position++, {name, {TypeKind::kVarchar, SqlType::kUnlimited}}, "row_kind", true});
  }
  if (is_used("op_ts")) {
    source.metadata.push_back({position++, {"__op_time__", {TypeKind::kTimestampLtz, 3}}, "op_ts", true});
    source.computed.push_back(
        {position++, "op_ts", "CAST(TIMESTAMPDIFF(SECOND, TO_TIMESTAMP_LTZ(0, 3), `__op_time__`) AS BIGINT) * 1000"});
  }
}

Status DeclareSource(const Definition& definition, const Target::Input& input, const mysql::Shape& shape,
                     const std::vector<Column>& stored, Branch& branch) {
  TableDefinition& source = branch.source;
  source = {.name = "mysql:" + input.id.Name(), .options = definition.source};
  source.options.Set("connector", "mysql-cdc");
  source.options.Set("database-name", input.id.database);
  source.options.Set("table-name", input.id.table);
  for (const mysql::LayoutColumn& column : shape.columns) {
    const auto item = std::ranges::find(branch.items, column.name, &Item::name);
    const bool is_copied = item != branch.items.end() && item->expression.empty();
    if (!is_copied && !column.in_key && !input.transform->words.contains(column.name)) continue;
    ARROW_ASSIGN_OR_RAISE(SqlType type,
                          DeclaredType(definition, column, is_copied ? FindAnyCase(stored, column.name) : nullptr));
    source.columns.push_back({column.name, std::move(type)});
    if (column.in_key) source.primary_key.push_back(column.name);
  }
  if (source.primary_key.empty() && input.transform->primary_key.empty()) {
    return Status::Invalid(input.id.Name(), " has no primary key, nor a unique key on NOT NULL columns, so its rows ",
                           "cannot be told apart. Add one, or leave it out by tables.exclude");
  }
  DeclareMetadata(definition, input, source);
  return Status::OK();
}

// The binder knows the expressions' types.
Result<std::vector<Column>> BindItems(const Definition& definition, const Branch& branch) {
  const Transform& transform = *branch.transform;
  std::vector<Column> outputs;
  for (const Item& item : branch.items) {
    const std::optional<int> index = FindColumn(branch.source.columns, item.name);
    if (index && item.expression.empty()) outputs.push_back(branch.source.columns[*index]);
  }
  if (outputs.size() == branch.items.size() && transform.filter.empty()) return outputs;
  const std::string script = CreateText(branch.source) + branch.Select({});
  ARROW_ASSIGN_OR_RAISE(const exec::JobSpec query, CompileScript(script, definition.settings));
  if (query.plan.query.Find<sql::Aggregate>() != nullptr) return Status::Invalid("it cannot have aggregate functions");
  outputs = query.plan.query.columns;
  for (Column& column : outputs) column.type = Roomiest(column.type);
  return outputs;
}

}  // namespace

Result<Branch> Branch::Make(const Definition& definition, const Target::Input& input, const mysql::Shape& shape,
                            const std::vector<Column>& stored) {
  const Transform& transform = *input.transform;
  Branch branch{.transform = &transform, .items = SpellOut(transform, shape)};
  if (!stored.empty() && !definition.rules.adds_columns) {
    std::erase_if(branch.items, [&](const Item& item) { return FindAnyCase(stored, item.name) == nullptr; });
  }
  ARROW_RETURN_NOT_OK(DeclareSource(definition, input, shape, stored, branch));
  const std::string context = fmt::format("the transform of {} at {}", input.id.Name(), transform.place);
  ARROW_ASSIGN_OR_RAISE(branch.outputs, Annotate(BindItems(definition, branch), context));
  branch.key = transform.primary_key.empty() ? branch.source.primary_key : transform.primary_key;
  for (const auto* names : {&std::as_const(branch.key), &transform.partition_keys}) {
    for (const std::string& name : *names) {
      if (FindAnyCase(branch.outputs, name) != nullptr) continue;
      return Status::Invalid(transform.place.empty() ? input.id.Name() : context, " gives no column `", name,
                             "`, which the ", names == &branch.key ? "primary" : "partition", " key needs");
    }
  }
  return branch;
}

// With no `columns`, it gives the items as they are.
std::string Branch::Select(const std::vector<Column>& columns) const {
  std::vector<std::string> results;
  for (const Column& column : columns) {
    const Column* own = FindAnyCase(outputs, column.name);
    const std::string value = own != nullptr ? QuoteName(own->name) : "NULL";
    const bool as_it_is = own != nullptr && own->name == column.name && own->type == sql::Nullable(column.type);
    results.push_back(
        as_it_is ? value
                 : fmt::format("CAST({} AS {}) AS {}", value, sql::TypeText(column.type), QuoteName(column.name)));
  }
  std::vector<std::string> inner;
  for (const Item& item : items) {
    inner.push_back(ItemText(item));
    if (columns.empty()) results.push_back(QuoteName(item.name));
  }
  // The filter sees the projection's columns, and behind them the table's.
  const auto pass_on = [&](const std::string& name) {
    const bool hidden = std::ranges::count(items, name, &Item::name) > 0;
    if (!hidden && !transform->filter.empty() && transform->words.contains(name)) inner.push_back(QuoteName(name));
  };
  for (const Column& column : source.columns) pass_on(column.name);
  for (const ComputedColumn& column : source.computed) pass_on(column.name);
  for (const MetadataColumn& column : source.metadata) pass_on(column.column.name);

  std::string from = QuoteName(source.name);
  if (std::ranges::any_of(items, [](const Item& item) { return !item.expression.empty(); })) {
    from = fmt::format("(\n  SELECT {}\n  FROM {})", absl::StrJoin(inner, ",\n    "), from);
  }
  return fmt::format("SELECT {}\nFROM {}{}", absl::StrJoin(results, ", "), from,
                     transform->filter.empty() ? "" : "\nWHERE " + transform->filter);
}

const Column* FindAnyCase(const std::vector<Column>& columns, std::string_view name) {
  const auto found =
      std::ranges::find_if(columns, [&](const Column& column) { return absl::EqualsIgnoreCase(column.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

std::string CreateText(const TableDefinition& table) {
  return sql::CreateText({"default_catalog", "default_database", table.name}, table, /*temporary=*/true) + ";\n";
}

}  // namespace aglet::pipeline
