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

inline constexpr std::string_view kReadOptimizedSuffix = "_ro";
inline constexpr std::string_view kRealTimeSuffix = "_rt";

// Refuses what a metastore would not take as the name of a database or table.
Status CheckName(std::string_view name);

// A storage's location with its scheme. A metastore would take a bare path to be on its own default file system.
std::string LocationUri(std::string_view location);
// Whether both name one folder, however each is spelled.
bool SameLocation(std::string_view a, std::string_view b);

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
