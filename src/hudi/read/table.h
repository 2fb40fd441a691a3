#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/commit_metadata.h"
#include "hudi/format/file_slice.h"
#include "hudi/format/keys.h"
#include "hudi/format/partitions.h"
#include "hudi/format/schema.h"
#include "hudi/format/timeline.h"

namespace aglet::hudi {

// A table as one listing of its timeline found it. It never changes; cheap to copy and thread-safe.
class Table {
 public:
  // KeyError if there is none.
  static Result<Table> Open(std::shared_ptr<Storage> storage);
  // Conflict if the table has been upgraded or converted, and must be opened anew.
  Result<Table> Reload() const;

  Storage& storage() const { return timeline_.storage(); }
  const TableConfig& config() const { return timeline_.config(); }
  const Timeline& timeline() const { return timeline_; }
  bool merge_on_read() const { return config().type == TableType::kMergeOnRead; }

  const GroupState& StateOf(const FileGroupId& group) const;
  const GroupStates& states() const { return *states_; }

  // Of a completed write. Recent ones are remembered across reloads.
  Result<std::shared_ptr<const CommitMetadata>> Metadata(const Instant& instant) const;

  // Some rows of the newest file that has any, for what only the data tells.
  struct Sample {
    std::string file_id;
    std::string avro_schema;  // with the meta columns
    StringArrayPtr keys;      // may be null
  };
  Result<std::optional<Sample>> ReadSample() const;

  // Null if the table has neither a recorded schema nor rows.
  Result<TableSchemaPtr> Schema(std::string_view as_of = {}) const;
  // The table's own settings for keys and partitions.
  KeyOptions key_options() const;

  Result<std::vector<FileGroup>> Groups(std::string_view partition) const;
  Result<std::vector<FileGroup>> AllGroups(int threads, const FolderFilter& filter = {}) const;

  // What a snapshot query reads, now or as of an instant. A file that a recent commit wrote for it and that is missing
  // or cut short is an error.
  Result<std::vector<FileSlice>> Snapshot(int threads, std::string_view as_of = {},
                                          const FolderFilter& filter = {}) const;

  Result<std::vector<FileSlice>> SnapshotOf(const std::set<std::string>& partitions, std::string_view as_of = {}) const;

  // Of those among the groups that have one.
  Result<std::map<FileGroupId, FileSlice>> SlicesOf(const std::set<FileGroupId>& groups,
                                                    std::string_view as_of = {}) const;

  // The oldest instant as of which the cleaner has left the table whole; empty if it has removed nothing.
  Result<std::string> EarliestRetained() const;

 private:
  struct MetadataCache;
  struct Listed;

  Table(Timeline timeline, std::shared_ptr<const GroupStates> states, std::shared_ptr<MetadataCache> cache);
  Result<std::vector<FileSlice>> CheckedSlices(const std::vector<FileGroup>& groups, std::string_view as_of,
                                               const Listed& listed) const;
  Status CheckFiles(const std::vector<FileSlice>& slices, std::string_view as_of, const Listed& listed) const;

  Timeline timeline_;
  std::shared_ptr<const GroupStates> states_;
  std::shared_ptr<MetadataCache> cache_;
};

// Whether a pending instant is a compaction or clustering, whose plan outlives any attempt to carry it out.
Result<bool> IsPlannedService(const Timeline& timeline, const Instant& instant);

// Whether a pending compaction or clustering is to rewrite the slice's group.
bool IsInPlan(const Table& table, const FileSlice& slice);

// The groups that a commit wrote or replaced.
std::set<FileGroupId> TouchedGroups(const CommitMetadata& metadata);

// Whether logs get every version of a row, marked with _hoodie_operation.
bool LogsHistory(const Table& table, const TableSchema& schema);

// Whether a write only moved rows between files, as compaction and clustering do.
bool KeepsRows(const Instant& instant, const CommitMetadata& metadata);

// The writes that are complete in `newer` and were not in `older`; nothing if some of them may have been archived.
std::optional<std::vector<Instant>> WritesBetween(const Table& older, const Table& newer);

std::string FileNameOf(const WriteStat& stat);

// The size of a slice's files, as far as it is known.
int64_t BaseBytes(const FileSlice& slice);
int64_t LogBytes(const FileSlice& slice);

}  // namespace aglet::hudi
