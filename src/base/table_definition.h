#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "base/types.h"

namespace aglet {

// `name AS expression`. It is not stored.
struct ComputedColumn {
  int position = 0;  // among all of the table's columns
  std::string name;
  std::string expression;  // as SQL

  bool operator==(const ComputedColumn&) const = default;
};

// `name type METADATA FROM 'key'`: what a source knows about a row.
struct MetadataColumn {
  int position = 0;
  Column column;
  std::string key;
  bool is_virtual = false;

  bool operator==(const MetadataColumn&) const = default;
};

struct WatermarkDefinition {
  std::string column;
  std::string expression;  // as SQL

  bool operator==(const WatermarkDefinition&) const = default;
};

// What CREATE TABLE declared. Connectors get it with the references in its options already expanded.
struct TableDefinition {
  std::string name;             // without catalog and database
  std::vector<Column> columns;  // the stored ones
  std::vector<std::string> primary_key;
  std::vector<std::string> partition_keys;
  Options options;

  std::vector<ComputedColumn> computed;
  std::vector<MetadataColumn> metadata;
  std::optional<WatermarkDefinition> watermark;
  std::string comment;
  std::map<std::string, std::string> column_comments;

  // Defaults for `options` that the table's catalog gives to connectors. They may be secret, and are never shown,
  // stored or passed on by LIKE.
  Options inherited;

  bool operator==(const TableDefinition&) const = default;
};

}  // namespace aglet
