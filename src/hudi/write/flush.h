#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "hudi/write/group_files.h"
#include "hudi/write/routing.h"

namespace aglet::hudi {

struct FlushContext {
  const WritePlan& plan;
  const FileOptions& files;
  const MergeRule& rule;
  const Runtime& runtime;
  Transaction& transaction;
  GroupDirectory& groups;
  SpillFile& spill;
  bool overwrite;
  bool last;  // of the transaction. Until then, changes to a planned or copy-on-write group wait in `spill`
  // If the next buffer is about to search all of it. It gets the keys of new groups. If it lies on disk, each log is
  // dropped from the kernel's cache, which the index needs more.
  KeyIndex* busy_index;
};

// Writes a buffer of changes that have been routed: as logs, as new groups, or as one rewrite of each group.
class Flush {
 public:
  Flush(const FlushContext& context, ChangeSet changes, std::vector<Destination> destinations, Routes routes);

  int64_t bytes() const { return changes_.bytes(); }
  // Each is called once. From the one until the other has returned, nothing else may use the groups or the spill.
  // Write frees the changes, and may leave files to close in the background.
  Status Write();
  Status Settle();

 private:
  Status CloseFile(std::function<Status()> close);
  std::shared_ptr<NewGroupWriter> NewWriter(const std::string& partition, std::string only_file_id) const;
  Status Close(const std::shared_ptr<NewGroupWriter>& writer);
  Status WritePlanned(GroupNumber number, const GroupChanges& changes, int64_t memory_bytes);
  SliceRead TakeWaiting(GroupNumber number, const GroupChanges& changes, int64_t memory_bytes);
  Status WriteNewGroups(const Destination& destination, std::span<const RowRef> rows);
  Status WriteLog(GroupNumber number, const GroupChanges& changes, int64_t memory_bytes);
  std::vector<LazyChanges> Unwritten(const GroupChanges& changes) const;
  Status Spill(GroupNumber number, const GroupChanges& changes);
  Status Rewrite(GroupNumber number, const GroupChanges& changes, int64_t memory_bytes);
  Result<StoredRows> GatherStored(std::span<const RowRef> rows) const;
  // There are no `kinds`, or one for each row.
  Status ForEachGathered(std::span<const RowRef> rows, std::span<const RowKind> kinds,
                         const std::function<Status(const StoredRows&)>& use) const;

  FlushContext context_;
  Transaction& transaction_;
  const Table& table_;
  GroupDirectory& groups_;
  std::mutex mutex_;                                      // for the groups, the new keys and the closing files
  std::map<FileGroupId, std::vector<KeyHash>> new_keys_;  // for a busy index
  ChangeSet changes_;
  std::vector<Destination> destinations_;
  Routes routes_;
  std::atomic<bool> are_all_begun_ = false;
  std::vector<std::future<Status>> closing_;
};

}  // namespace aglet::hudi
