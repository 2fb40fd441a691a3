// Record keys and partition paths, spelled as Hudi's key generators spell them on their Avro path.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/column_filter.h"
#include "base/result.h"
#include "hudi/format/stored_rows.h"

namespace aglet::hudi {

struct KeyOptions {
  std::vector<std::string> key_fields;        // none: an append-only table, whose keys are all "__empty__"
  std::vector<std::string> partition_fields;  // the Custom generator's end in ":SIMPLE" or ":TIMESTAMP"
  // A Java class, or a name from hoodie.table.keygenerator.type. Empty: Simple, Complex or Nonpartitioned, by the
  // number of fields.
  std::string generator;
  bool hive_style = false;
  bool url_encode = false;
  std::string default_partition = "__HIVE_DEFAULT_PARTITION__";
  // The timestamp generator's settings, by their full names ("hoodie.keygen.timebased.*", or the older
  // "hoodie.deltastreamer.keygen.timebased.*"); others are ignored. Flink records none, so where they are absent they
  // are what Flink derives from the column's type and `partition_format`.
  std::map<std::string, std::string> properties;
  std::string partition_format;  // write.partition.format
  int table_version = 6;
};

// `options` for a new table: with the generator that Flink would choose, unless one is named, and with the
// `properties` that the table should record.
Result<KeyOptions> ChooseKeyGenerator(KeyOptions options, const TableSchema& schema);

struct PartitionPaths {
  std::vector<std::string> paths;  // distinct
  std::vector<int32_t> indices;    // into `paths`, for each row; empty when there is only one

  const std::string& Of(size_t row) const { return paths[indices.empty() ? 0 : indices[row]]; }
};

class PartitionField;

// Cheap to copy. Its const methods are thread-safe.
class KeyGenerator {
 public:
  // Refuses a custom Java class by name.
  static Result<KeyGenerator> Make(const KeyOptions& options, const TableSchema& schema);

  // The Complex generator with one key field writes "id:1" or "1", depending on the Hudi release. If this holds and
  // the table has rows, call SettleKeys with any stored key before making keys.
  bool keys_are_ambiguous() const { return ambiguous_; }
  void SettleKeys(std::string_view stored_key);

  // `data` has at least the key or partition columns, in the schema's types; they are found by name.
  // A key that is null or empty is an error naming the column.
  Result<StringArrayPtr> RecordKeys(const arrow::RecordBatch& data) const;
  // A value that would lead out of the table's folder, or into a hidden one, is an error.
  Result<PartitionPaths> Partitions(const arrow::RecordBatch& data) const;

  // False only if no row in the partition, or in any partition below that folder, can meet all the filters.
  // Text values may hold "/", so more can be ruled out when `path` is known to be a whole partition's.
  bool PartitionMayMatch(std::string_view path, std::span<const ColumnFilter> filters, bool is_whole = false) const;

 private:
  KeyGenerator() = default;

  std::vector<std::string> key_fields_;
  bool named_ = false;  // "field:value"
  bool ambiguous_ = false;
  std::vector<std::shared_ptr<const PartitionField>> partition_fields_;
};

}  // namespace aglet::hudi
