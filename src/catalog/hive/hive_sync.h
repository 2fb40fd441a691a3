// Keeps a Hudi table's entries in a metastore up to date: t, and for merge-on-read t_ro and t_rt.
//
// Each entry records, in Hudi's parameter last_commit_time_sync, the commit up to which it has the table's partitions.
// A sync goes on from there, whoever synced last and however long ago. It lists the table only when that commit is
// missing from the active timeline.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/hive/sync_settings.h"
#include "catalog/metastore/metastore.h"
#include "hudi/read/table.h"

namespace aglet::hive {

// For one thread at a time. Any call may be repeated after a failure.
class HiveSync {
 public:
  // The metastore must outlive it.
  HiveSync(metastore::Metastore& metastore, SyncSettings settings, std::shared_ptr<Storage> storage, int threads);

  // Makes or updates the entries, but not their partitions, and so finds out whether they can be synced at all.
  Status SyncEntries();
  // Brings the entries up to the table's latest commit.
  Status Sync();
  // Whether queries would miss something until Sync. It asks only the table, so before the first Sync it cannot be
  // sure, and says yes.
  Result<bool> IsNeeded();

  // "shop.orders_ro", and so on. Known after any of the calls above.
  std::vector<std::string> EntryNames() const;

 private:
  struct Target {
    std::string name;
    bool read_optimized = false;
  };
  // The writes up to this time, and those that had completed by that one.
  struct Progress {
    std::string time;
    std::string completion_time;

    bool operator==(const Progress&) const = default;
  };

  Status Reload();
  std::vector<Target> Targets() const;
  std::string Context(const Target& target) const;
  Result<Progress> CurrentProgress() const;
  std::optional<std::vector<hudi::Instant>> WritesSince(const Progress& progress) const;
  Result<metastore::Table> Create(const Target& target);
  Result<metastore::Table> SyncEntry(const Target& target);
  Status SyncTarget(const Target& target, const Progress& goal);
  // Whether it called the metastore.
  Result<bool> SyncPartitions(const metastore::Table& entry, const Progress& recorded);

  metastore::Metastore& metastore_;
  SyncSettings settings_;
  std::shared_ptr<Storage> storage_;
  int threads_;

  std::optional<hudi::Table> table_;
  hudi::TableSchemaPtr schema_;
  std::string schema_text_;  // as the latest commit had it when `schema_` was read

  // As of the last Sync that succeeded.
  hudi::TableSchemaPtr synced_schema_;
  Progress recorded_;
  Progress covered_;             // later than `recorded_` if the commits since have changed nothing for Hive
  std::set<std::string> known_;  // some of the partitions that all entries have
};

}  // namespace aglet::hive
