#include "catalog/metastore/hive_objects.h"

namespace aglet::metastore {
namespace {

// The ids of the fields that we use.
struct DatabaseField {
  enum : int16_t { kName = 1, kDescription = 2, kLocation = 3, kParameters = 4, kOwner = 6, kOwnerType = 7 };
};
struct ColumnField {
  enum : int16_t { kName = 1, kType = 2, kComment = 3 };
};
struct SerdeField {
  enum : int16_t { kLibrary = 2, kParameters = 3 };
};
struct StorageField {
  enum : int16_t { kColumns = 1, kLocation = 2, kInputFormat = 3, kOutputFormat = 4, kSerde = 7 };
};
struct TableField {
  enum : int16_t { kName = 1, kDatabase = 2, kOwner = 3, kStorage = 7, kKeys = 8, kParameters = 9, kType = 12 };
};
struct PartitionField {
  enum : int16_t { kValues = 1, kDatabase = 2, kTable = 3, kStorage = 6, kParameters = 7 };
};

constexpr int32_t kUserPrincipal = 1;

// Hive tells a missing text from an empty one, and fills in only the missing.
ThriftValue UnlessEmpty(const std::string& text) { return text.empty() ? ThriftValue() : ThriftValue::Text(text); }

ThriftValue ColumnsToThrift(const std::vector<Column>& columns) {
  std::vector<ThriftStruct> structs;
  structs.reserve(columns.size());
  for (const Column& column : columns) {
    structs.push_back({{ColumnField::kName, ThriftValue::Text(column.name)},
                       {ColumnField::kType, ThriftValue::Text(column.type)},
                       {ColumnField::kComment, UnlessEmpty(column.comment)}});
  }
  return ThriftValue::Structs(structs);
}

std::vector<Column> ColumnsFromThrift(const ThriftValue& list) {
  std::vector<Column> columns;
  for (const ThriftValue& item : list.AsList()) {
    ThriftStruct fields = item.AsStruct();
    columns.push_back({.name = fields[ColumnField::kName].AsText(),
                       .type = fields[ColumnField::kType].AsText(),
                       .comment = fields[ColumnField::kComment].AsText()});
  }
  return columns;
}

void Overlay(const StorageDescriptor& storage, ThriftValue& value) {
  ThriftStruct fields = value.AsStruct();
  ThriftStruct serde = fields[StorageField::kSerde].AsStruct();
  serde[SerdeField::kLibrary] = UnlessEmpty(storage.serde);
  serde[SerdeField::kParameters] = ThriftValue::TextMap(storage.serde_parameters);
  fields[StorageField::kSerde] = ThriftValue::Struct(serde);
  fields[StorageField::kColumns] = ColumnsToThrift(storage.columns);
  fields[StorageField::kLocation] = UnlessEmpty(storage.location);
  fields[StorageField::kInputFormat] = UnlessEmpty(storage.input_format);
  fields[StorageField::kOutputFormat] = UnlessEmpty(storage.output_format);
  value = ThriftValue::Struct(fields);
}

StorageDescriptor StorageFromThrift(const ThriftValue& value) {
  ThriftStruct fields = value.AsStruct();
  ThriftStruct serde = fields[StorageField::kSerde].AsStruct();
  return {.columns = ColumnsFromThrift(fields[StorageField::kColumns]),
          .location = fields[StorageField::kLocation].AsText(),
          .input_format = fields[StorageField::kInputFormat].AsText(),
          .output_format = fields[StorageField::kOutputFormat].AsText(),
          .serde = serde[SerdeField::kLibrary].AsText(),
          .serde_parameters = serde[SerdeField::kParameters].AsTextMap()};
}

}  // namespace

ThriftStruct ToThrift(const Database& database, const std::string& owner) {
  return {{DatabaseField::kName, ThriftValue::Text(database.name)},
          {DatabaseField::kDescription, UnlessEmpty(database.description)},
          {DatabaseField::kLocation, UnlessEmpty(database.location)},
          {DatabaseField::kParameters, ThriftValue::TextMap(database.parameters)},
          {DatabaseField::kOwner, ThriftValue::Text(owner)},
          {DatabaseField::kOwnerType, ThriftValue::Int32(kUserPrincipal)}};
}

ThriftStruct ToThrift(const Table& table) {
  ThriftStruct fields = ThriftValue::StructFromBytes(table.original.bytes).AsStruct();
  fields[TableField::kName] = ThriftValue::Text(table.name);
  fields[TableField::kDatabase] = ThriftValue::Text(table.database);
  fields[TableField::kOwner] = UnlessEmpty(table.owner);
  fields[TableField::kKeys] = ColumnsToThrift(table.partition_keys);
  fields[TableField::kParameters] = ThriftValue::TextMap(table.parameters);
  fields[TableField::kType] = UnlessEmpty(table.type);
  Overlay(table.storage, fields[TableField::kStorage]);
  return fields;
}

ThriftStruct ToThrift(const Partition& partition, const Table& table) {
  ThriftStruct fields = ThriftValue::StructFromBytes(partition.original.bytes).AsStruct();
  fields[PartitionField::kValues] = ThriftValue::Texts(partition.values);
  fields[PartitionField::kDatabase] = ThriftValue::Text(table.database);
  fields[PartitionField::kTable] = ThriftValue::Text(table.name);
  fields[PartitionField::kParameters] = ThriftValue::TextMap(partition.parameters);
  Overlay(partition.storage, fields[PartitionField::kStorage]);
  return fields;
}

Database DatabaseFromThrift(const ThriftValue& value) {
  ThriftStruct fields = value.AsStruct();
  return {.name = fields[DatabaseField::kName].AsText(),
          .description = fields[DatabaseField::kDescription].AsText(),
          .location = fields[DatabaseField::kLocation].AsText(),
          .parameters = fields[DatabaseField::kParameters].AsTextMap()};
}

Table TableFromThrift(const ThriftValue& value) {
  ThriftStruct fields = value.AsStruct();
  return {.database = fields[TableField::kDatabase].AsText(),
          .name = fields[TableField::kName].AsText(),
          .type = fields[TableField::kType].AsText(),
          .owner = fields[TableField::kOwner].AsText(),
          .storage = StorageFromThrift(fields[TableField::kStorage]),
          .partition_keys = ColumnsFromThrift(fields[TableField::kKeys]),
          .parameters = fields[TableField::kParameters].AsTextMap(),
          .original = {value.bytes()}};
}

Partition PartitionFromThrift(const ThriftValue& value) {
  ThriftStruct fields = value.AsStruct();
  return {.values = fields[PartitionField::kValues].AsTexts(),
          .storage = StorageFromThrift(fields[PartitionField::kStorage]),
          .parameters = fields[PartitionField::kParameters].AsTextMap(),
          .original = {value.bytes()}};
}

}  // namespace aglet::metastore
