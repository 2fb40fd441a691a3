#include "catalog/metastore/dlf_objects.h"

#include <algorithm>
#include <utility>

#include "catalog/metastore/dlf_client.h"

namespace aglet::metastore {
namespace {

using nlohmann::json;

json ObjectOrEmpty(json value) { return value.is_object() ? std::move(value) : json::object(); }

json FromOriginal(const Original& original) {
  return ObjectOrEmpty(json::parse(original.bytes, nullptr, /*allow_exceptions=*/false));
}

void SetUnlessEmpty(json& object, const char* name, const std::string& text) {
  if (text.empty()) {
    object.erase(name);
  } else {
    object[name] = text;
  }
}

// DLF's columns have parameters of their own, which stay with the column of the same name.
void Overlay(const std::vector<Column>& columns, json& list) {
  std::map<std::string, json> before;
  for (json& column : list) before[TextMember(column, "Name")] = column;
  list = json::array();
  for (const Column& column : columns) {
    json object = ObjectOrEmpty(before[column.name]);
    object["Name"] = column.name;
    object["Type"] = column.type;
    SetUnlessEmpty(object, "Comment", column.comment);
    list.push_back(std::move(object));
  }
}

void Overlay(const StorageDescriptor& storage, json& object) {
  // Alibaba's own clients always send these.
  json merged{{"Compressed", false}, {"NumBuckets", 0}, {"SortCols", json::array()}, {"StoredAsSubDirectories", false}};
  merged.update(ObjectOrEmpty(std::move(object)));
  object = std::move(merged);
  Overlay(storage.columns, object["Cols"]);
  SetUnlessEmpty(object, "Location", storage.location);
  SetUnlessEmpty(object, "InputFormat", storage.input_format);
  SetUnlessEmpty(object, "OutputFormat", storage.output_format);
  json serde = ObjectOrEmpty(object["SerDeInfo"]);
  SetUnlessEmpty(serde, "SerializationLib", storage.serde);
  serde["Parameters"] = storage.serde_parameters;
  object["SerDeInfo"] = std::move(serde);
}

Parameters ParametersFromDlf(const json& owner) {
  Parameters parameters;
  const json& object = Member(owner, "Parameters");
  if (!object.is_object()) return parameters;
  for (const auto& [key, value] : object.items()) {
    if (value.is_string()) parameters[key] = value.get<std::string>();
  }
  return parameters;
}

std::vector<Column> ColumnsFromDlf(const json& list) {
  std::vector<Column> columns;
  for (const json& column : list) {
    columns.push_back({.name = TextMember(column, "Name"),
                       .type = TextMember(column, "Type"),
                       .comment = TextMember(column, "Comment")});
  }
  return columns;
}

StorageDescriptor StorageFromDlf(const json& object) {
  const json& serde = Member(object, "SerDeInfo");
  return {.columns = ColumnsFromDlf(Member(object, "Cols")),
          .location = TextMember(object, "Location"),
          .input_format = TextMember(object, "InputFormat"),
          .output_format = TextMember(object, "OutputFormat"),
          .serde = TextMember(serde, "SerializationLib"),
          .serde_parameters = ParametersFromDlf(serde)};
}

}  // namespace

json ToDlf(const Database& database, const std::string& owner) {
  json object{{"Name", database.name},
              {"LocationUri", database.location},
              {"OwnerName", owner},
              {"OwnerType", "USER"},
              {"Parameters", database.parameters}};
  SetUnlessEmpty(object, "Description", database.description);
  return object;
}

json ToDlf(const Table& table) {
  json object = FromOriginal(table.original);
  for (const char* read_only : {"TableId", "TableVersion", "UpdateTime"}) object.erase(read_only);
  object["DatabaseName"] = table.database;
  object["TableName"] = table.name;
  object["Parameters"] = table.parameters;
  SetUnlessEmpty(object, "TableType", table.type);
  SetUnlessEmpty(object, "Owner", table.owner);
  Overlay(table.partition_keys, object["PartitionKeys"]);
  Overlay(table.storage, object["Sd"]);
  return object;
}

json ToDlf(const Partition& partition, const Table& table) {
  json object = FromOriginal(partition.original);
  object["DatabaseName"] = table.database;
  object["TableName"] = table.name;
  object["Values"] = partition.values;
  object["Parameters"] = partition.parameters;
  Overlay(partition.storage, object["Sd"]);
  return object;
}

Database DatabaseFromDlf(const json& object) {
  return {.name = TextMember(object, "Name"),
          .description = TextMember(object, "Description"),
          .location = TextMember(object, "LocationUri"),
          .parameters = ParametersFromDlf(object)};
}

Table TableFromDlf(const json& object) {
  return {.database = TextMember(object, "DatabaseName"),
          .name = TextMember(object, "TableName"),
          .type = TextMember(object, "TableType"),
          .owner = TextMember(object, "Owner"),
          .storage = StorageFromDlf(Member(object, "Sd")),
          .partition_keys = ColumnsFromDlf(Member(object, "PartitionKeys")),
          .parameters = ParametersFromDlf(object),
          .original = {object.dump()}};
}

Partition PartitionFromDlf(const json& object) {
  return {.values = TextsFromDlf(Member(object, "Values")),
          .storage = StorageFromDlf(Member(object, "Sd")),
          .parameters = ParametersFromDlf(object),
          .original = {object.dump()}};
}

std::vector<std::string> TextsFromDlf(const json& list) {
  std::vector<std::string> texts;
  for (const json& item : list) texts.push_back(item.is_string() ? item.get<std::string>() : "");
  return texts;
}

}  // namespace aglet::metastore
