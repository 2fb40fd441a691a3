// Deciding which file group each buffered change goes to.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "hudi/write/key_index.h"

namespace aglet::hudi {

// Where a row belongs. The tags of a write buffer's rows are indices into a list of these.
struct Destination {
  std::string partition;
  std::optional<int> bucket;

  auto operator<=>(const Destination&) const = default;
};

// What to write to a group that exists.
struct GroupChanges {
  // In order. Without _hoodie_operation they hold no retraction and have no kinds.
  HugeVector<RowRef> rows;
  std::vector<RowKind> kinds;
  HugeVector<RowRef> deletes;  // rows whose keys are deleted; no stored row beats them
  int64_t inserts = 0;         // keys that are new to the group
};

// In a merge-on-read table, a new key is written twice. It goes into a base file, of a new group or a rewritten small
// one, because Spark's indexes look nowhere else and would insert it again. And it goes into a log, because Flink's
// streaming reader looks nowhere else when it skips compactions. Only a bucket, which needs no lookup, and a changelog,
// which Spark does not write, take new keys into an existing group by a log alone.
struct Routes {
  std::map<GroupNumber, GroupChanges> existing;
  std::vector<HugeVector<RowRef>> new_groups;  // by destination
  std::set<std::string> partitions_with_new_keys;
};

struct RoutingContext {
  const WritePlan& plan;
  const FileOptions& files;
  const Transaction& transaction;
  GroupDirectory& groups;
  KeyIndex& index;
  int threads;
  bool is_only_flush;  // of the transaction; one that needs several has enough new rows for new groups
  bool more_to_come;   // the buffer is full
};

// Also moves the keys in the index, so the routes must then be written or the writer given up.
Result<Routes> Route(const RoutingContext& context, const ChangeSet& changes,
                     std::span<const Destination> destinations);

// The error for a mirrored change that the table's ordering field would discard. `row` has the data columns.
Status LostChangeError(const Table& table, const WritePlan& plan, const arrow::RecordBatch& row);

}  // namespace aglet::hudi
