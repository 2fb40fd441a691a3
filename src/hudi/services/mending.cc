#include "hudi/services/mending.h"

#include <absl/container/flat_hash_map.h>
#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "hudi/read/change_reader.h"
#include "hudi/read/slice_scan.h"
#include "hudi/write/group_files.h"
#include "hudi/write/routing.h"

namespace aglet::hudi {
namespace {

// Some seconds of work for a core.
constexpr int64_t kRewrittenBytesPerThread = int64_t{128} << 20;

Result<RecordBatchPtr> KeepKeys(const RecordBatchPtr& keys, const std::function<bool(const KeyHash&)>& keep) {
  const std::vector<KeyHash> hashes = HashKeys(*TextColumn(*keys, kRecordKeyColumn));
  ARROW_ASSIGN_OR_RAISE(const ChangeBatch kept, SelectRows({keys}, [&](uint32_t row) {
                          return keep(hashes[row]) ? std::optional(RowKind::kDelete) : std::nullopt;
                        }));
  return kept.rows;
}

class Mender {
 public:
  Mender(Committer& committer, const WritePlan& plan, const FileOptions& options, std::span<const RecordBatchPtr> rows)
      : committer_(committer), table_(committer.table()), plan_(plan), options_(options), rows_(rows) {}

  Status Run(KeySet& keys) {
    ARROW_ASSIGN_OR_RAISE(slices_, table_.Snapshot(committer_.runtime().threads));
    ARROW_RETURN_NOT_OK(FindHolders(keys));
    ARROW_RETURN_NOT_OK(FindHomes(keys));
    KeySet postponed = Postpone();
    if (!groups_.empty() || !new_groups_.empty()) ARROW_RETURN_NOT_OK(Commit());
    keys = std::move(postponed);
    return Status::OK();
  }

 private:
  struct Group {
    std::vector<RecordBatchPtr> held;  // the record keys to take out
    KeySet held_hashes;
    std::vector<std::pair<KeyHash, RowRef>> added;
  };

  // A key that a log has deleted counts, since Java's indexes still find it there.
  Status FindHolders(const KeySet& keys) {
    std::mutex mutex;
    const SliceRead read{.wanted = SelectColumns(*plan_.schema, {&kRecordKeyColumn, 1}),
                         .only = std::make_shared<KeySet>(keys),
                         .skip_deletes = true};
    return ScanSlices(table_, plan_.schema, slices_, read, committer_.runtime(),
                      [&](size_t slice, const RecordBatchPtr& batch) {
                        ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr held,
                                              KeepKeys(batch, [&](const KeyHash& key) { return keys.contains(key); }));
                        if (held->num_rows() == 0) return Status::OK();
                        const std::lock_guard lock(mutex);
                        Group& group = groups_[slice];
                        group.held.push_back(held);
                        for (const KeyHash& key : HashKeys(*TextColumn(*held, kRecordKeyColumn))) {
                          group.held_hashes.insert(key);
                        }
                        return Status::OK();
                      });
  }

  // A row goes to its bucket, or else to a group of its partition that had its key, or else to a new one.
  Status FindHomes(const KeySet& keys) {
    std::map<Destination, size_t> buckets;
    for (size_t slice = 0; plan_.buckets && slice < slices_.size(); ++slice) {
      buckets.emplace(Destination{slices_[slice].partition, BucketOfFileId(slices_[slice].file_id)}, slice);
    }
    absl::flat_hash_map<KeyHash, size_t, KeyHash::Hasher> holders;  // by key within partition
    for (const auto& [slice, group] : groups_) {
      const uint64_t scope = KeyScope(slices_[slice].partition);
      for (const KeyHash& key : group.held_hashes) holders.emplace(key.Within(scope), slice);
    }
    for (uint32_t batch = 0; batch < rows_.size(); ++batch) {
      ARROW_ASSIGN_OR_RAISE(const StringArrayPtr names, plan_.keys.RecordKeys(*rows_[batch]));
      ARROW_ASSIGN_OR_RAISE(const PartitionPaths partitions, plan_.keys.Partitions(*rows_[batch]));
      const std::vector<KeyHash> hashes = HashKeys(*names);
      const std::vector<int32_t> numbers = plan_.buckets ? plan_.buckets->Buckets(*names) : std::vector<int32_t>();
      for (uint32_t row = 0; row < hashes.size(); ++row) {
        if (!keys.contains(hashes[row])) continue;
        Destination home{partitions.Of(row)};
        if (plan_.buckets) home.bucket = numbers[row];
        const auto bucket = buckets.find(home);
        const auto holder = plan_.buckets ? holders.end() : holders.find(hashes[row].Within(KeyScope(home.partition)));
        auto& added = bucket != buckets.end()   ? groups_[bucket->second].added
                      : holder != holders.end() ? groups_[holder->second].added
                                                : new_groups_[home].added;
        added.emplace_back(hashes[row], RowRef{batch, row});
      }
    }
    return Status::OK();
  }

  // Leaves only the keys of the first groups, and those of none. All that concerns a key is in one commit.
  KeySet Postpone() {
    KeySet chosen;
    KeySet postponed;
    int64_t bytes = 0;
    for (const auto& [slice, group] : groups_) {
      KeySet& set = bytes < kRewrittenBytesPerThread * committer_.runtime().threads ? chosen : postponed;
      set.insert(group.held_hashes.begin(), group.held_hashes.end());
      for (const auto& [key, row] : group.added) set.insert(key);
      bytes += SliceBytes(slices_[slice]);
    }
    absl::erase_if(postponed, [&](const KeyHash& key) { return chosen.contains(key); });
    const auto drop_postponed = [&](auto& groups) {
      for (auto& [place, group] : groups) {
        absl::erase_if(group.held_hashes, [&](const KeyHash& key) { return postponed.contains(key); });
        std::erase_if(group.added, [&](const auto& row) { return postponed.contains(row.first); });
      }
      std::erase_if(groups, [](const auto& it) { return it.second.held_hashes.empty() && it.second.added.empty(); });
    };
    drop_postponed(groups_);
    drop_postponed(new_groups_);
    return postponed;
  }

  Result<std::vector<StoredRows>> AddedTo(const Group& group) const {
    std::vector<RowRef> refs(group.added.size());
    std::ranges::transform(group.added, refs.begin(), [](const auto& added) { return added.second; });
    std::vector<StoredRows> batches;
    ARROW_RETURN_NOT_OK(ForEachChunk(refs, kBatchRows, [&](std::span<const RowRef> chunk) {
      StoredRows& stored = batches.emplace_back();
      ARROW_ASSIGN_OR_RAISE(stored.data, GatherRows(plan_.schema->arrow(), rows_, chunk));
      return plan_.keys.RecordKeys(*stored.data).Value(&stored.keys);
    }));
    return batches;
  }

  // For the readers that follow only logs, as in UpsertWriter.
  static Status Log(Transaction& transaction, const FileSlice& slice, const Group& group,
                    std::span<const StoredRows> added) {
    KeySet gone = group.held_hashes;
    for (const auto& [key, row] : group.added) gone.erase(key);
    ARROW_ASSIGN_OR_RAISE(LogWriter log, LogWriter::Create(transaction, slice));
    for (const StoredRows& rows : added) ARROW_RETURN_NOT_OK(log.Write(rows));
    for (const RecordBatchPtr& held : group.held) {
      ARROW_ASSIGN_OR_RAISE(const auto keys, KeepKeys(held, [&](const KeyHash& key) { return gone.erase(key) > 0; }));
      if (keys->num_rows() > 0) ARROW_RETURN_NOT_OK(log.Delete(*TextColumn(*keys, kRecordKeyColumn), nullptr));
    }
    return log.Close(0);
  }

  Status Rewrite(Transaction& transaction, const FileSlice& slice, const Group& group, int64_t memory_bytes) const {
    ARROW_ASSIGN_OR_RAISE(const std::vector<StoredRows> added, AddedTo(group));
    if (table_.merge_on_read()) ARROW_RETURN_NOT_OK(Log(transaction, slice, group, added));
    SliceRead read{.memory_bytes = memory_bytes};
    for (const RecordBatchPtr& held : group.held) {
      read.unwritten.emplace_back([&]() -> Result<ChangeBatch> {
        ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr keys,
                              KeepKeys(held, [&](const KeyHash& key) { return group.held_hashes.contains(key); }));
        return ChangeBatch{keys, std::vector(keys->num_rows(), RowKind::kDelete)};
      });
    }
    ARROW_ASSIGN_OR_RAISE(WriteStat stat,
                          RewriteSlice(transaction, slice, slice.file_id, std::move(read), options_, added));
    transaction.AddStat(std::move(stat));
    return Status::OK();
  }

  Status Commit() {
    std::vector<size_t> rewritten;
    int64_t largest_logs = 0;
    for (const auto& [slice, group] : groups_) {
      if (IsInPlan(table_, slices_[slice])) return Conflict("a pending plan is to rewrite the same files");
      rewritten.push_back(slice);
      largest_logs = std::max(largest_logs, LogBytes(slices_[slice]));
    }
    ARROW_ASSIGN_OR_RAISE(
        const auto transaction,
        Transaction::Begin(committer_, table_.merge_on_read() ? Action::kDeltaCommit : Action::kCommit, "UPSERT",
                           plan_.schema));
    const MergeBudget budget(committer_.runtime(), largest_logs);
    ARROW_RETURN_NOT_OK(ParallelFor(budget.threads, rewritten.size(), [&](size_t i) {
      return Rewrite(*transaction, slices_[rewritten[i]], groups_.at(rewritten[i]), budget.bytes_each);
    }));
    for (const auto& [home, group] : new_groups_) {
      NewGroupWriter writer(*transaction, home.partition, options_, home.bucket ? NewBucketFileId(*home.bucket) : "",
                            table_.merge_on_read());
      ARROW_ASSIGN_OR_RAISE(const std::vector<StoredRows> added, AddedTo(group));
      for (const StoredRows& rows : added) ARROW_RETURN_NOT_OK(writer.Write(rows));
      ARROW_RETURN_NOT_OK(writer.Close());
    }
    return transaction->Commit({.quiet_table = true}).status();
  }

  Committer& committer_;
  const Table table_;
  const WritePlan& plan_;
  const FileOptions& options_;
  std::span<const RecordBatchPtr> rows_;

  std::vector<FileSlice> slices_;
  std::map<size_t, Group> groups_;  // by slice
  std::map<Destination, Group> new_groups_;
};

}  // namespace

Status MendKeys(Committer& committer, const WritePlan& plan, const FileOptions& options, KeySet& keys,
                std::span<const RecordBatchPtr> rows) {
  return Mender(committer, plan, options, rows).Run(keys);
}

}  // namespace aglet::hudi
