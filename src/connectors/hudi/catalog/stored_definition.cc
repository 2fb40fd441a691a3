#include "connectors/hudi/catalog/stored_definition.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

namespace aglet::hudi {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr std::string_view kPartPrefix = "aglet.definition.";
constexpr size_t kPartBytes = 4000;  // the most that an old metastore takes in a value
constexpr int kDeepestType = 256;

constexpr std::pair<TypeKind, std::string_view> kKindNames[] = {{TypeKind::kNull, "NULL"},
                                                                {TypeKind::kBoolean, "BOOLEAN"},
                                                                {TypeKind::kTinyInt, "TINYINT"},
                                                                {TypeKind::kSmallInt, "SMALLINT"},
                                                                {TypeKind::kInt, "INT"},
                                                                {TypeKind::kBigInt, "BIGINT"},
                                                                {TypeKind::kFloat, "FLOAT"},
                                                                {TypeKind::kDouble, "DOUBLE"},
                                                                {TypeKind::kDecimal, "DECIMAL"},
                                                                {TypeKind::kChar, "CHAR"},
                                                                {TypeKind::kVarchar, "VARCHAR"},
                                                                {TypeKind::kBinary, "BINARY"},
                                                                {TypeKind::kVarbinary, "VARBINARY"},
                                                                {TypeKind::kDate, "DATE"},
                                                                {TypeKind::kTime, "TIME"},
                                                                {TypeKind::kTimestamp, "TIMESTAMP"},
                                                                {TypeKind::kTimestampLtz, "TIMESTAMP_LTZ"},
                                                                {TypeKind::kMonths, "MONTHS"},
                                                                {TypeKind::kMillis, "MILLIS"},
                                                                {TypeKind::kArray, "ARRAY"},
                                                                {TypeKind::kMap, "MAP"},
                                                                {TypeKind::kMultiset, "MULTISET"},
                                                                {TypeKind::kRow, "ROW"}};
static_assert(std::size(kKindNames) == static_cast<size_t>(TypeKind::kRow) + 1, "every kind needs a name");

Json ToJson(const Column& column) {
  const SqlType& type = column.type;
  Json json = {{"name", column.name}};
  for (const auto& [kind, name] : kKindNames) {
    if (kind == type.kind) json["type"] = name;
  }
  if (type.precision != 0) json["precision"] = type.precision;
  if (type.scale != 0) json["scale"] = type.scale;
  if (!type.nullable) json["nullable"] = false;
  for (const Column& child : type.children) json["children"].push_back(ToJson(child));
  return json;
}

// These throw on what Aglet did not write.
Column ColumnFromJson(const Json& json, int depth = 0) {
  const std::string name = json.at("type");
  const auto* kind = std::ranges::find_if(kKindNames, [&](const auto& known) { return known.second == name; });
  if (kind == std::end(kKindNames) || depth > kDeepestType) throw std::invalid_argument("type");
  SqlType type{kind->first, json.value("precision", 0), json.value("scale", 0), json.value("nullable", true)};
  if (json.contains("children")) {
    for (const Json& child : json["children"]) type.children.push_back(ColumnFromJson(child, depth + 1));
  }
  const bool is_map = type.kind == TypeKind::kMap || type.kind == TypeKind::kMultiset;
  const size_t children = is_map ? 2 : type.kind == TypeKind::kArray ? 1 : 0;
  const bool bad_decimal = type.kind == TypeKind::kDecimal &&
                           (type.precision < 1 || type.precision > 38 || type.scale < 0 || type.scale > type.precision);
  if ((type.kind != TypeKind::kRow && type.children.size() != children) || bad_decimal)
    throw std::invalid_argument("type");
  return {json.at("name"), std::move(type)};
}

StoredDefinition DefinitionFromJson(const Json& json) {
  StoredDefinition stored;
  TableDefinition& table = stored.table;
  int position = 0;
  for (const Json& item : json.at("columns")) {
    if (item.contains("expression")) {
      table.computed.push_back({position, item.at("name"), item["expression"]});
    } else if (item.contains("metadata")) {
      table.metadata.push_back({position, ColumnFromJson(item), item["metadata"], item.at("virtual")});
    } else {
      table.columns.push_back(ColumnFromJson(item));
    }
    if (item.contains("comment")) table.column_comments[item["name"]] = item["comment"];
    ++position;
  }
  json.at("primary_key").get_to(table.primary_key);
  json.at("partition_keys").get_to(table.partition_keys);
  for (const auto* names : {&table.primary_key, &table.partition_keys}) {
    const auto is_column = [&](const std::string& name) { return FindColumn(table.columns, name).has_value(); };
    if (!std::ranges::all_of(*names, is_column)) throw std::invalid_argument("key");
  }
  if (json.contains("watermark"))
    table.watermark = {json["watermark"].at("column"), json["watermark"].at("expression")};
  json.at("options").get_to(stored.option_keys);
  json.at("withheld").get_to(stored.withheld_keys);
  return stored;
}

// Of all three kinds, in the order declared.
Json ColumnsToJson(const TableDefinition& table) {
  Json columns = Json::array();
  auto stored = table.columns.begin();
  const int count = static_cast<int>(table.columns.size() + table.computed.size() + table.metadata.size());
  for (int position = 0; position < count; ++position) {
    Json item;
    const auto computed = std::ranges::find(table.computed, position, &ComputedColumn::position);
    const auto metadata = std::ranges::find(table.metadata, position, &MetadataColumn::position);
    if (computed != table.computed.end()) {
      item = {{"name", computed->name}, {"expression", computed->expression}};
    } else if (metadata != table.metadata.end()) {
      item = ToJson(metadata->column);
      item.update({{"metadata", metadata->key}, {"virtual", metadata->is_virtual}});
    } else {
      item = ToJson(*stored++);
    }
    const auto comment = table.column_comments.find(item["name"]);
    if (comment != table.column_comments.end()) item["comment"] = comment->second;
    columns.push_back(std::move(item));
  }
  return columns;
}

}  // namespace

void WriteDefinition(const StoredDefinition& definition, Properties& properties) {
  const TableDefinition& table = definition.table;
  Json json = {{"version", kVersion},
               {"columns", ColumnsToJson(table)},
               {"primary_key", table.primary_key},
               {"partition_keys", table.partition_keys},
               {"options", definition.option_keys},
               {"withheld", definition.withheld_keys}};
  if (table.watermark) {
    json["watermark"] = {{"column", table.watermark->column}, {"expression", table.watermark->expression}};
  }
  // In ASCII, which can be cut anywhere, and survives a metastore whose database is in Latin-1.
  const std::string text = json.dump(-1, ' ', true, Json::error_handler_t::replace);
  std::erase_if(properties, [](const auto& property) { return property.first.starts_with(kPartPrefix); });
  for (size_t part = 0; part * kPartBytes < text.size(); ++part) {
    properties[absl::StrCat(kPartPrefix, part)] = text.substr(part * kPartBytes, kPartBytes);
  }
}

Result<std::optional<StoredDefinition>> ReadDefinition(const Properties& properties) {
  std::string text;
  for (int part = 0; properties.contains(absl::StrCat(kPartPrefix, part)); ++part) {
    text += properties.at(absl::StrCat(kPartPrefix, part));
  }
  if (text.empty()) return std::nullopt;
  try {
    const Json json = Json::parse(text);
    if (json.at("version") == kVersion) return DefinitionFromJson(json);
    return Status::NotImplemented("its definition was stored by a newer Aglet");
  } catch (const std::exception&) {
    return Status::IOError("its properties ", kPartPrefix, "* are damaged");
  }
}

}  // namespace aglet::hudi
