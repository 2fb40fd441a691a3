#include "sql/sql_text.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "sql/secrets.h"
#include "sql/table_binder.h"

namespace aglet::sql {
namespace {

std::string NameList(const std::vector<std::string>& names) {
  return absl::StrJoin(names, ", ", [](std::string* out, const std::string& name) { *out += QuoteName(name); });
}

std::string Opening(std::string_view kind, const TablePath& path, bool temporary) {
  return fmt::format("CREATE {}{} {}.{}.{}", temporary ? "TEMPORARY " : "", kind, QuoteName(path.catalog),
                     QuoteName(path.database), QuoteName(path.name));
}

std::string CommentText(std::string_view comment) { return comment.empty() ? "" : " COMMENT " + QuoteString(comment); }

std::string ColumnText(const TableDefinition& table, const ColumnPlace& place) {
  if (place.kind == ColumnPlace::Kind::kStored) return FullTypeText(table.columns[place.index].type);
  if (place.kind == ColumnPlace::Kind::kComputed) return "AS " + table.computed[place.index].expression;
  const MetadataColumn& metadata = table.metadata[place.index];
  return FullTypeText(metadata.column.type) + " " + MetadataText(metadata);
}

std::string TableText(std::string_view opening, const TableDefinition& table) {
  std::vector<std::string> elements;
  for (const ColumnPlace& place : DeclaredColumns(table)) {
    const auto comment = table.column_comments.find(place.name);
    elements.push_back(QuoteName(place.name) + " " + ColumnText(table, place) +
                       (comment == table.column_comments.end() ? "" : CommentText(comment->second)));
  }
  if (const auto& watermark = table.watermark)
    elements.push_back(fmt::format("WATERMARK FOR {} AS {}", QuoteName(watermark->column), watermark->expression));
  if (!table.primary_key.empty()) elements.push_back("PRIMARY KEY (" + NameList(table.primary_key) + ") NOT ENFORCED");
  std::string text =
      fmt::format("{} (\n  {}\n){}", opening, absl::StrJoin(elements, ",\n  "), CommentText(table.comment));
  if (!table.partition_keys.empty()) text += " PARTITIONED BY (" + NameList(table.partition_keys) + ")";
  std::vector<std::string> options;
  for (const auto& [key, value] : table.options.entries())
    options.push_back(QuoteString(key) + " = " + QuoteString(MaskOption(key, value)));
  return options.empty() ? text : fmt::format("{} WITH (\n  {}\n)", text, absl::StrJoin(options, ",\n  "));
}

}  // namespace

std::string QuoteName(std::string_view name) { return "`" + absl::StrReplaceAll(name, {{"`", "``"}}) + "`"; }
std::string QuoteString(std::string_view text) { return "'" + absl::StrReplaceAll(text, {{"'", "''"}}) + "'"; }

std::string TypeText(const SqlType& type) {
  std::string text = type.ToString();
  if (type.children.empty()) return text;
  std::vector<std::string> items;
  items.reserve(type.children.size());
  for (const Column& child : type.children)
    items.push_back((type.kind == TypeKind::kRow ? QuoteName(child.name) + " " : "") + FullTypeText(child.type));
  if (type.kind == TypeKind::kMultiset) items.resize(1);
  return fmt::format("{}<{}>", text.substr(0, text.find('<')), absl::StrJoin(items, ", "));
}

std::string FullTypeText(const SqlType& type) { return TypeText(type) + (type.nullable ? "" : " NOT NULL"); }

std::string MetadataText(const MetadataColumn& column) {
  return fmt::format("METADATA{}{}", column.key == column.column.name ? "" : " FROM " + QuoteString(column.key),
                     column.is_virtual ? " VIRTUAL" : "");
}

std::string CreateText(const TablePath& path, const TableDefinition& table, bool temporary) {
  return TableText(Opening("TABLE", path, temporary), table);
}

std::string CreateText(const TableDefinition& table) {
  return TableText("CREATE TABLE " + QuoteName(table.name), table);
}

std::string CreateText(const TablePath& path, const ViewDefinition& view, bool temporary) {
  std::vector<std::string> names;
  names.reserve(view.columns.size());
  for (const Column& column : view.columns) names.push_back(column.name);
  return fmt::format("{}({}){} AS\n{}", Opening("VIEW", path, temporary), NameList(names), CommentText(view.comment),
                     MaskAssignments(view.query));
}

}  // namespace aglet::sql
