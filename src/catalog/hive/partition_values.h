// From a Hudi partition's folder to the values under which Hive knows it. Hive shows those values, not the ones in the
// files, so they must be the rows' own wherever the folder's name allows.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/metastore/metastore.h"
#include "hudi/read/table.h"

namespace aglet::hive {

class PartitionNaming {
 public:
  // `table` is the table's own settings for partitions, and `keys` are those of its entry.
  PartitionNaming(hudi::KeyOptions table, std::span<const Column> columns, std::vector<metastore::Column> keys);

  Result<metastore::PartitionValues> Values(std::string_view path) const;

  // What Hudi's own sync may have called the folder, where that differs: "20240131" for a date, or "a-b" for "a/b".
  // Hive would read a folder twice that is known under two names.
  std::optional<metastore::PartitionValues> Alias(std::string_view path) const;

 private:
  std::vector<std::string> SplitByField(std::string_view path) const;
  std::string TimeValue(const SqlType& type, const std::string& text) const;
  metastore::PartitionValues ValuesByLevel(std::string_view path) const;
  std::string Decode(std::string_view text) const;

  hudi::KeyOptions table_;
  std::vector<metastore::Column> keys_;
  std::vector<SqlType> field_types_;
  std::vector<size_t> field_of_key_;  // empty unless the keys are the table's partition fields
};

// The partitions that hold at least one current file group, sorted.
Result<std::vector<std::string>> LivePartitions(const hudi::Table& table, int threads);
Result<bool> IsLivePartition(const hudi::Table& table, std::string_view path);

}  // namespace aglet::hive
