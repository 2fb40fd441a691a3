#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/budget.h"
#include "base/crew.h"
#include "hudi/write/flush.h"
#include "hudi/write/parked_changes.h"

namespace aglet::hudi {

// Applies changes by key. It buffers the latest of each, and when the buffer is full or the transaction ends, flushes
// them to the groups that hold their keys.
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

  // Rows, and once AddKeys has seen them, their hashes and all that follows.
  struct Keyed {
    ChangeSet::Input input;
    PartitionPaths partitions;
    std::vector<int32_t> buckets;
  };

  Status AddKeys(Keyed& rows) const;
  // Batches wait until they are enough to divide among threads. Returns whether they may wait for more.
  bool Queue(Keyed rows, int threads);
  // Empties the queue, and has threads `prepare` each of its batches.
  Result<std::vector<Keyed>> TakeQueued(int threads, const std::function<Status(Keyed&)>& prepare);
  // Returns whether the buffer still has room.
  Result<bool> BufferQueued(int threads);
  Status ParkQueued();
  bool Hold() { return holding_.Hold(changes_->bytes() + queued_bytes_ + flushing_bytes_); }
  void EmptyBuffer();
  // Into how many parts changes are divided. They are flushed once each is a buffer's worth, and by then they outweigh
  // the index that is swept for them.
  size_t Parts() const;
  int64_t WorthFlushing() const { return holding_.share_bytes() / 2; }
  Status Park();
  Status FlushParked(bool last);
  // Fills the buffer, and to `least_bytes` even if other jobs want the memory.
  Status Unpark(int64_t least_bytes, int threads);

  std::vector<int32_t> TagRows(const PartitionPaths& partitions, const std::vector<int32_t>& buckets, int64_t rows);
  Result<Transaction*> Join();
  // Empties the buffer into flush_.
  Status RouteBuffer(bool last);
  Status SettleFlush() { return flush_ ? std::exchange(flush_, nullptr)->Settle() : Status::OK(); }
  Status FlushBuffer(bool last);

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
  std::mutex tags_mutex_;
  std::vector<Keyed> queued_;  // these come after the buffer's and the parked changes
  int64_t queued_bytes_ = 0;
  ParkedChanges parked_;  // between calls, either this or the buffer is empty
  Status parking_status_;
  std::atomic<int64_t> flushing_bytes_ = 0;  // of the buffer before, while that is written

  GroupDirectory groups_;
  SpillFile spill_;
  KeyIndex index_;
  std::string instant_;  // of the transaction last joined
  std::set<GroupNumber> spilled_groups_;
  Assumptions assumptions_;
  std::unique_ptr<Flush> flush_;  // until it is settled
  Crew writers_;
  Holding holding_;  // of the buffer, and the lock on all that changes
};

}  // namespace aglet::hudi
