#include "connectors/hudi/catalog/catalog_entry.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/secrets.h"
#include "catalog/hive/names.h"
#include "connectors/hudi/option_names.h"
#include "storage/access_options.h"

namespace aglet::hudi {
namespace {

constexpr auto kRecordKey = "hoodie.datasource.write.recordkey.field";
constexpr auto kComment = "comment";

Options Choose(const Options& options, bool secret) {
  Options chosen;
  for (const auto& [key, value] : options.entries()) {
    if (HoldsSecret(key, value) == secret) chosen.Set(key, value);
  }
  return chosen;
}

std::vector<std::string> KeysOf(const Options& options) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : options.entries()) keys.push_back(key);
  return keys;
}

const char* TypeName(const Table& table) { return table.merge_on_read() ? "MERGE_ON_READ" : "COPY_ON_WRITE"; }

bool HasAll(std::span<const Column> columns, std::span<const std::string> names) {
  return std::ranges::all_of(names, [&](const std::string& name) { return FindColumn(columns, name).has_value(); });
}

// Whether Hudi stores a column of the declared type as the other.
bool IsStoredAs(const Column& declared, const SqlType& stored) {
  const Result<TableSchemaPtr> schema = TableSchema::FromColumns({&declared, 1}, false);
  return declared.type.ToArrow()->Equals(stored.ToArrow()) ||
         (schema.ok() && (*schema)->columns()[0].type.ToArrow()->Equals(stored.ToArrow()));
}

void MergeColumns(const TableSchema& schema, std::vector<Column>& columns) {
  for (const Column& stored : schema.columns()) {
    const std::optional<int> index = FindColumn(columns, stored.name);
    if (!index) {
      columns.push_back(stored);
    } else if (Column& declared = columns[*index]; !IsStoredAs(declared, stored.type)) {
      // The wider of the two, or the table's if someone has changed it beyond that.
      const TableSchemaPtr both = schema.Evolve({&declared, 1}).ValueOr(nullptr);
      const bool nullable = declared.type.nullable;
      declared.type = both ? both->columns()[*FindColumn(both->columns(), stored.name)].type : stored.type;
      declared.type.nullable = nullable;
    }
  }
}

// Flink takes from the options what Spark and Aglet take from the table.
void AddTableSettings(const TableConfig& config, Options& options) {
  const auto add = [&](const char* key, const std::string& value) {
    if (!options.Find(key)) options.Set(key, value);
  };
  if (!config.ordering_fields.empty()) add("precombine.field", absl::StrJoin(config.ordering_fields, ","));
  if (config.partition_fields.empty()) return;
  if (config.hive_style_partitioning) add("hoodie.datasource.write.hive_style_partitioning", "true");
  if (config.url_encode_partitions) add("hoodie.datasource.write.partitionpath.urlencode", "true");
}

}  // namespace

Options PublicOptions(const Options& options) { return Choose(options, false); }
Options SecretOptions(const Options& options) { return Choose(options, true); }

void WriteEntry(const TableDefinition& definition, const Table& table, Properties& properties) {
  const Options options = PublicOptions(definition.options);
  for (const auto& [key, value] : options.entries()) properties[key] = value;
  properties["connector"] = "hudi";
  properties["path"] = hive::LocationUri(table.storage().location());
  properties["table.type"] = TypeName(table);
  if (!definition.comment.empty()) properties[kComment] = definition.comment;
  // The two modes of Hudi's catalog look for the key under different names.
  if (const std::string key = absl::StrJoin(definition.primary_key, ","); !key.empty()) {
    properties.emplace(kRecordKey, key);
    properties["pk.columns"] = key;
    properties.emplace("pk.constraint.name", "PK_" + absl::StrJoin(definition.primary_key, "_"));
  }
  if (!definition.partition_keys.empty())
    properties["partition.columns"] = absl::StrJoin(definition.partition_keys, ",");
  WriteDefinition({definition, KeysOf(options), KeysOf(SecretOptions(definition.options))}, properties);
}

TableDefinition ReadEntryOptions(const CatalogEntry& entry, const std::optional<StoredDefinition>& stored) {
  TableDefinition definition = stored ? stored->table : TableDefinition();
  const bool by_flink_sql = entry.properties.contains("connector");
  for (const auto& [key, value] : entry.properties) {
    const bool declared = stored && std::ranges::count(stored->option_keys, key) > 0;
    if (!declared && (IsAccessOption(key) || HoldsSecret(key, value))) {
      // Hudi copies its whole Hive configuration there.
      definition.inherited.Set(key, value);
    } else if (declared || (key != kRecordKey && (by_flink_sql ? IsKnownOption(key) : IsImplementedOption(key)))) {
      definition.options.Set(key, value);
    }
  }
  definition.options.Set("connector", "hudi");
  definition.options.Set("path", entry.location);
  definition.comment = GetProperty(entry.properties, kComment);
  return definition;
}

Status ReadFromTable(const CatalogEntry& entry, const Table& table, TableDefinition& definition) {
  const TableConfig& config = table.config();
  const bool declared = !definition.columns.empty();
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr schema, table.Schema());
  if (!schema && !declared) return Status::Invalid(table.storage().location(), " has neither rows nor a schema yet");
  if (schema) MergeColumns(*schema, definition.columns);
  definition.options.Set("table.type", TypeName(table));
  if (entry.read_optimized && table.merge_on_read()) {
    definition.inherited.Set("hoodie.datasource.query.type", "read_optimized");
  }
  if (config.record_key_fields.empty()) definition.inherited.Set("hoodie.datasource.write.operation", "insert");
  if (declared) return Status::OK();

  if (!entry.properties.contains("connector")) AddTableSettings(config, definition.options);
  if (HasAll(definition.columns, config.partition_fields)) definition.partition_keys = config.partition_fields;
  if (HasAll(definition.columns, config.record_key_fields)) definition.primary_key = config.record_key_fields;
  for (const std::string& name : definition.primary_key) {
    definition.columns[*FindColumn(definition.columns, name)].type.nullable = false;
  }
  return Status::OK();
}

Result<bool> AgreesWithForeign(const TableDefinition& declared, const TableDefinition& found) {
  const auto same_column = [](const Column& a, const Column& b) { return a.name == b.name && IsStoredAs(a, b.type); };
  // Those engines keep none of these, so the table by name would lack them.
  if (!declared.computed.empty() || !declared.metadata.empty() || declared.watermark) return false;
  if (!std::ranges::equal(declared.columns, found.columns, same_column)) return false;
  ARROW_ASSIGN_OR_RAISE(const Options wanted, NormalizeOptions(declared.name, PublicOptions(declared.options)));
  ARROW_ASSIGN_OR_RAISE(Options given, NormalizeOptions(found.name, found.options));
  given.Set(kRecordKey, absl::StrJoin(found.primary_key, ","));
  const bool partitioned_by_option = wanted.Find("hoodie.datasource.write.partitionpath.field").has_value();
  if (!declared.primary_key.empty() && declared.primary_key != found.primary_key) return false;
  if (declared.partition_keys != found.partition_keys && !partitioned_by_option) return false;
  return std::ranges::all_of(wanted.entries(), [&](const auto& option) {
    const auto& [key, value] = option;
    return key == "path" || IsAccessOption(key) || absl::EqualsIgnoreCase(given.GetString(key, ""), value);
  });
}

}  // namespace aglet::hudi
