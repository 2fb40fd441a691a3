// The 'hive_sync.*' options: under which names a table is made known to Hive and Spark.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/options.h"
#include "base/result.h"
#include "catalog/metastore/metastore.h"

namespace aglet::hive {

struct SyncSettings {
  // The entries that a merge-on-read table gets: t, t_ro and t_rt, or only t as one of the two views.
  enum class Strategy { kAll, kReadOptimized, kRealTime };

  bool enabled = false;
  bool ignore_errors = false;
  std::string database;
  std::string table;
  bool create_database = true;
  Strategy strategy = Strategy::kAll;
  bool skip_ro_suffix = false;
  bool plain_name = true;  // whether kAll includes t
  bool managed = false;
  bool incremental = true;

  std::vector<std::string> partition_fields;  // if empty, the table's own
  bool timestamps = true;                     // else Hive shows them as numbers
  bool meta_columns = true;
  bool avro_comments = false;
  bool spark_properties = true;
  std::string spark_version;
  int64_t spark_part_bytes = 4000;
  metastore::Parameters table_properties;
  metastore::Parameters serde_properties;
};

// `options` have their usual names and no references. `table` is the name to use if they give none.
Result<SyncSettings> ParseSyncSettings(const Options& options, const std::string& table);

}  // namespace aglet::hive
