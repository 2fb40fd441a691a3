#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/budget.h"
#include "hudi/write/append_writer.h"
#include "hudi/write/parked_changes.h"
#include "hudi/write/routing.h"

namespace aglet::hudi {

// Applies changes by key. It buffers the latest of each, and when the buffer is full or the transaction ends, writes
// them to the groups that hold their keys: as logs, or for copy-on-write as one rewrite of each group.
class UpsertWriter {
 public:
  // With `overwrite`, the table's rows are disregarded.
  static Result<std::unique_ptr<UpsertWriter>> Make(const Table& table, const WritePlan& plan,
                                                    const FileOptions& options, TransactionSource transaction,
                                                    const Runtime& runtime, bool overwrite);

  // Thread-safe.
  Status Write(ChangeBatch batch);

  // Writes all that remains, and returns what the transaction has relied on.
  Result<Assumptions> Finish();

 private:
  UpsertWriter(const Table& table, const WritePlan& plan, const FileOptions& options, TransactionSource transaction,
               const Runtime& runtime, bool overwrite, MergeRule rule);

  struct Keyed {
    ChangeSet::Input input;
    PartitionPaths partitions;
    std::vector<int32_t> buckets;
  };

  Result<Keyed> ComputeKeys(ChangeBatch batch) const;
  // Returns whether the buffer still has room.
  Result<bool> Buffer(Keyed keyed);
  void EmptyBuffer();
  // Into how many parts changes are divided, so that each part is a buffer's worth when the index is swept for them.
  size_t Parts() const;
  int64_t WorthFlushing() const { return holding_.share_bytes() / 2; }
  Status Park();
  Status FlushParked(bool last);

  std::vector<int32_t> TagRows(const PartitionPaths& partitions, const std::vector<int32_t>& buckets, int64_t rows);
  Result<Transaction*> Join();
  Status Flush(bool last);

  Status WriteNewGroups(Transaction& transaction, const Destination& destination, std::span<const RowRef> rows) const;
  Status WriteLog(Transaction& transaction, GroupNumber number, const GroupChanges& changes, int64_t memory_bytes);
  std::vector<LazyChanges> Unwritten(const GroupChanges& changes) const;
  Status Spill(GroupNumber number, const GroupChanges& changes);
  Status Rewrite(Transaction& transaction, GroupNumber number, const GroupChanges& changes, int64_t memory_bytes);
  Result<StoredRows> GatherStored(std::span<const RowRef> rows) const;

  Table table_;  // for its config
  const WritePlan& plan_;
  FileOptions options_;
  TransactionSource transaction_;
  Runtime runtime_;
  bool overwrite_;
  MergeRule rule_;

  std::optional<ChangeSet> changes_;
  std::vector<Destination> destinations_;
  std::map<Destination, int32_t> tags_;
  ParkedChanges parked_;  // while there are any, the buffer is empty
  Status parking_status_;

  std::mutex groups_mutex_;  // between the threads of a flush
  GroupDirectory groups_;
  SpillFile spill_;
  KeyIndex index_;
  std::string instant_;  // of the transaction last joined
  std::set<GroupNumber> spilled_groups_;
  Assumptions assumptions_;
  Holding holding_;  // of the buffer, and the lock on all that changes
};

}  // namespace aglet::hudi
