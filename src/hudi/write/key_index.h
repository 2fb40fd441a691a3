#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "base/keyed_store.h"
#include "hudi/read/change_set.h"
#include "hudi/write/group_directory.h"
#include "hudi/write/transaction.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

// Finds the file group that holds each key. It is derived from the table, and only as far as it pays: a group is
// first searched by streaming its keys past the changes, skipping what key ranges and bloom filters rule out, and its
// keys are kept only once it is searched a second time.
class KeyIndex {
 public:
  KeyIndex(const WritePlan& plan, GroupDirectory& groups, SpillFile& spill, const Runtime& runtime)
      : plan_(plan), groups_(groups), spill_(spill), runtime_(runtime), store_(runtime), deleted_(runtime) {}

  // For each of the changes, which of the `candidates` holds its key, or kNoGroup. With `more_to_come`, a search
  // like this one will follow.
  Result<HugeVector<GroupNumber>> Locate(const Transaction& transaction, const ChangeSet& changes,
                                         std::span<const GroupNumber> candidates, bool more_to_come);

  // Brings the `deletes` of the partition's groups up to date, and gives whether there are any.
  Result<bool> LoadDeleted(const Transaction& transaction, const std::string& partition);
  // After that: for each of these keys, which group of the partition has deleted it in a log and so may still have it
  // in its base file, or kNoGroup.
  Result<HugeVector<GroupNumber>> LocateDeleted(const std::string& partition, std::vector<KeyHash> keys);

  // Whether a stored row beats each of the changes by its ordering value. `is_rival` says whether a change meets the
  // rows of a group. With `deleted_too`, rows that a log has deleted count, as they do against a later insert.
  Result<HugeVector<uint8_t>> FindLosers(const Transaction& transaction, const ChangeSet& changes,
                                         std::span<const GroupNumber> candidates, bool deleted_too,
                                         const std::function<bool(ChangeSet::Id, GroupNumber)>& is_rival);

  // The keys that were in the groups `from` are now in the groups `to`.
  Status Move(std::span<const KeyHash> keys, std::span<const GroupNumber> from, std::span<const GroupNumber> to);
  // Safe from any thread.
  std::vector<KeyHash> Hash(const arrow::StringArray& keys, const std::string& partition) const;
  // All the keys of a group that has just been written, which then need not be read.
  Status Add(GroupNumber number, std::span<const KeyHash> keys);
  void Clear();
  int64_t overflowed_bytes() const { return store_.overflowed_bytes(); }
  // Whether the next search is likely to read the keys of new groups, unless they are added.
  bool wants_new_keys() const { return are_keys_scattered_ || overflowed_bytes() > 0; }

 private:
  using Visit = std::function<Status(GroupNumber, const arrow::RecordBatch&, std::span<const KeyHash>)>;

  Result<SliceRead> ReadFor(const ChangeSet& changes, const TableConfig& config) const;
  // Visits the groups' live rows from several threads.
  Status Scan(const Transaction& transaction, std::span<const GroupNumber> numbers, const SliceRead& read,
              const Visit& visit);
  Status Load(const Transaction& transaction, std::span<const GroupNumber> numbers);

  // From the logs that have not been read yet. It may run for several groups at once.
  Status LoadDeletes(const Transaction& transaction, GroupNumber number);

  const WritePlan& plan_;
  GroupDirectory& groups_;
  SpillFile& spill_;
  Runtime runtime_;
  KeyedStore store_;
  KeyedStore deleted_;  // apart, so that looking for new keys in it does not sweep the far larger one
  GroupNumber first_unindexed_ = 0;
  bool are_keys_scattered_ = false;  // in this series of searches, ranges have failed to rule out most groups
  std::mutex deleters_mutex_;
  std::vector<GroupNumber> deleters_;  // by Deletes::number
};

// The changes that wait in `spill` for a group.
std::vector<LazyChanges> SpilledChanges(const GroupDirectory::Group& group, SpillFile& spill);

}  // namespace aglet::hudi
