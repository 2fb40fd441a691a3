#include "connectors/hudi/declared_fields.h"

#include <absl/strings/str_split.h>

#include "connectors/hudi/option_names.h"
#include "hudi/format/default_fields.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kKeyOption = "hoodie.datasource.write.recordkey.field";

}  // namespace

std::vector<std::string> FieldList(const Options& options, std::string_view key) {
  return absl::StrSplit(options.GetString(key, ""), absl::ByAnyChar(", \t"), absl::SkipEmpty());
}

std::vector<std::string> NamedKeyFields(const TableDefinition& table, const Options& options) {
  return table.primary_key.empty() ? FieldList(options, kKeyOption) : table.primary_key;
}

std::vector<std::string> NamedPartitionFields(const TableDefinition& table, const Options& options) {
  return table.partition_keys.empty() ? FieldList(options, "hoodie.datasource.write.partitionpath.field")
                                      : table.partition_keys;
}

std::vector<std::string> KeyColumns(const TableDefinition& table) {
  std::vector<std::string> key = NamedKeyFields(table, table.options);
  if (key.empty() && !table.options.Find(kKeyOption)) key.emplace_back(kImplicitKey);
  std::erase_if(key, [&](const std::string& name) { return !FindColumn(table.columns, name); });
  return key;
}

std::string OrderingColumn(const TableDefinition& table) {
  std::vector<OptionNote> unlogged;
  const Options options = NormalizeOptions(table.options, unlogged).ValueOr(table.options);
  const std::string field = options.GetString("write.precombine.field", kImplicitOrdering);
  return FindColumn(table.columns, field) ? field : "";
}

}  // namespace aglet::hudi
