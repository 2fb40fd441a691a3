// Makes the partitions of a metastore entry those of a Hudi table.
#pragma once

#include <set>
#include <span>
#include <string>

#include "catalog/hive/partition_values.h"

namespace aglet::hive {

// By folder.
struct PartitionChanges {
  std::set<std::string> written;
  std::set<std::string> emptied;

  bool empty() const { return written.empty() && emptied.empty(); }
};

// What these completed writes did. It lists only the folders whose files they replaced with none.
Result<PartitionChanges> ChangesOf(const hudi::Table& table, std::span<const hudi::Instant> writes);

class PartitionSync {
 public:
  // The first two must outlive it.
  PartitionSync(metastore::Metastore& metastore, const metastore::Table& entry, PartitionNaming naming)
      : metastore_(metastore), entry_(entry), naming_(std::move(naming)) {}

  // Takes a few calls, however many partitions the entry has.
  Status Apply(const PartitionChanges& changes);

  // Makes `registered`, which must have been listed before the table was, match the folders `live`. Partitions that
  // someone has added from outside the table's folder stay.
  Status Reconcile(std::span<const metastore::PartitionValues> registered, std::span<const std::string> live);

 private:
  std::string LocationOf(std::string_view path) const;
  metastore::Partition NewPartition(metastore::PartitionValues values, std::string_view path) const;

  metastore::Metastore& metastore_;
  const metastore::Table& entry_;
  PartitionNaming naming_;
};

}  // namespace aglet::hive
