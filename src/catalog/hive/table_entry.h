// A Hudi table as a metastore entry that Hive and Spark can query.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/hive/sync_settings.h"
#include "catalog/metastore/metastore.h"
#include "hudi/read/table.h"

namespace aglet::hive {

// A new entry that is yet to be described. Dropping a managed one deletes its folder.
metastore::Table NewEntry(std::string database, std::string name, bool managed);

bool IsHudiEntry(const metastore::Table& entry);
bool IsReadOptimized(const metastore::Table& entry);
// Whether dropping the entry is meant to delete its folder.
bool OwnsFolder(const metastore::Table& entry);

struct EntryContent {
  const hudi::Table& table;
  const hudi::TableSchema& schema;
  bool read_optimized = false;
  std::map<std::string, std::string> column_comments;  // other columns keep the entry's
};

// Sets the entry's location, formats, columns and Spark's properties, and leaves what is right already as it is
// spelled. An entry that has columns keeps its partition keys.
Status Describe(const EntryContent& content, const SyncSettings& settings, metastore::Table& entry);

}  // namespace aglet::hive
