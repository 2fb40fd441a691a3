// What .hoodie/hoodie.properties says about a table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/properties.h"
#include "storage/storage.h"

namespace aglet::hudi {

enum class TableType { kCopyOnWrite, kMergeOnRead };

// How two records of one key combine. Ties go to the newer, and without an ordering field all records tie.
enum class MergeMode {
  // The newer record wins.
  kCommitTime,
  // The larger ordering value wins.
  kEventTime,
  // The larger ordering value wins within a batch and between logs, but any change beats the base file's row. This is
  // OverwriteWithLatestAvroPayload with an ordering field in versions 5 and 6, as the 0.x releases that write those
  // versions merge it. Hudi 1.x reads the same table as kCommitTime.
  kOverwriteWithLatest,
  // As kOverwriteWithLatest, but where the winner of a change against a stored row holds a column's default (null),
  // the stored value stays.
  kOverwriteNonDefaults,
  // As kEventTime, but the winner's nulls are filled from the loser.
  kPartialUpdate,
};

struct TableConfig {
  std::string name;
  std::string database;  // may be empty
  TableType type = TableType::kCopyOnWrite;
  int version = 6;
  std::vector<std::string> record_key_fields;
  std::vector<std::string> partition_fields;  // bare names, without the ":SIMPLE" of custom key generators
  std::string key_generator_class;            // also when the file gives only a type; empty if it gives neither
  bool hive_style_partitioning = false;
  bool url_encode_partitions = false;
  std::vector<std::string> ordering_fields;
  // Resolved from the payload class (versions 5 to 8) or the merge mode and partial update mode (version 9).
  MergeMode merge_mode = MergeMode::kCommitTime;
  // Hudi 0.x records none for copy-on-write tables, leaving it to each writer: the mode is then kEventTime if there is
  // an ordering field, as Flink and Hudi 1.x assume. When storing, a class that does not mean `merge_mode` (or none)
  // gives way to the usual one that does.
  std::string payload_class;
  std::string create_schema;  // Avro JSON without meta columns; may be empty
  bool populate_meta_fields = true;
  bool utc_timeline = false;  // else instant times are in the local zone
  bool cdc_enabled = false;
  bool has_metadata_table = false;  // read only: see DisableMetadataTable
  // Read only. On HDFS, before version 8, Java appends its blocks to a slice's latest log, whoever made it and whether
  // or not that has been committed. So a log's name does not tell whose blocks it holds, and it is never deleted alone.
  bool logs_are_shared = false;
  // Every key of the file. When storing, the fields above override theirs and the others are kept.
  Properties properties;

  // For hudi/format alone. From version 8 on, the timeline has its own folder, completion times in its names, Avro
  // commit metadata and an LSM history, and log files are named after the instant that wrote them.
  bool has_timeline_v2() const { return version >= 8; }
};

// What a payload class means in a table with an ordering field. NotImplemented for a custom class.
Result<MergeMode> MergeModeOfPayload(std::string_view payload_class);

// KeyError if there is no table. NotImplemented, by name, for an unknown version, a custom payload or merger, a base
// format other than Parquet, and a bootstrapped table.
Result<TableConfig> LoadTableConfig(Storage& storage);

// Makes the table and returns its config as it will load. AlreadyExists if there is one.
Result<TableConfig> CreateTable(Storage& storage, const TableConfig& config);

// Stores a loaded and changed config atomically. Call under the table lock.
Status UpdateTableConfig(Storage& storage, const TableConfig& config);

// Switches off and deletes Hudi's metadata table, which would hide our commits from its readers. Returns whether there
// was one; if not, it costs one small read and one listing. Call under the table lock.
Result<bool> DisableMetadataTable(Storage& storage);

}  // namespace aglet::hudi
