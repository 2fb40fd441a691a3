#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hudi/format/base_file.h"
#include "hudi/format/bucket_index.h"
#include "hudi/format/keys.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

enum class Operation { kUpsert, kInsert, kBulkInsert };

struct FileOptions {
  Codec codec = Codec::kSnappy;
  int64_t max_file_bytes = int64_t{120} << 20;
  std::optional<int64_t> small_file_bytes;  // new keys join a file group below this size
};

// What a script says about the table that it writes. Whatever it leaves out is the table's own, or else Flink's
// default.
struct TableDeclaration {
  std::string name;
  std::vector<Column> columns;
  std::vector<std::string> key_fields;
  std::vector<std::string> partition_fields;
  std::optional<TableType> type;
  std::optional<int> version;
  std::optional<std::vector<std::string>> ordering_fields;
  std::optional<MergeMode> merge_mode;
  std::string payload_class;
  bool changelog = false;
  bool utc_timeline = false;
  bool replaces_schema = false;  // the write replaces every row, so the stored columns need not be kept
  KeyOptions keys;               // the generator and its settings; the fields are above

  Operation operation = Operation::kUpsert;
  bool global_index = true;
  bool bucket_index = false;
  std::optional<int> bucket_count;
  std::vector<std::string> bucket_fields;

  // The key under which the input is one source's changes in their true order, if it is.
  std::vector<std::string> ordered_key;
};

// A declaration reconciled with its table: how rows are to be written.
struct WritePlan {
  TableSchemaPtr schema;
  KeyGenerator keys;
  std::optional<BucketIndex> buckets;
  bool global_index = true;  // a key is in one partition at most
  // The table mirrors a source, so a change that its ordering field would discard is an error.
  bool mirrors = false;
};

}  // namespace aglet::hudi
