#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/sink.h"
#include "hudi/format/stored_rows.h"
#include "hudi/write/committer.h"
#include "hudi/write/file_target.h"
#include "hudi/write/lease.h"
#include "hudi/write/new_partitions.h"

namespace aglet::hudi {

// What a write relies on besides the file groups that it touches.
struct Assumptions {
  // No other writer adds rows to these partitions, or to any: ours might hold the same keys, or replace them.
  std::set<std::string> quiet_partitions;
  bool quiet_table = false;
};

// A pending instant and the files written for it. Unless it commits, destroying it removes them.
class Transaction final : public FileTarget {
 public:
  // The committer must outlive the transaction. Call this one under Committer::Locked.
  static Result<std::unique_ptr<Transaction>> Begin(Committer& committer, Action action, std::string operation,
                                                    TableSchemaPtr schema);
  // Starts on a planned compaction or clustering, removing what an earlier attempt left. Null if it is no longer
  // pending, or a live attempt is under way.
  static Result<std::unique_ptr<Transaction>> Claim(Committer& committer, const std::string& time);
  ~Transaction() override;

  const std::string& instant() const override { return instant_.time; }
  // The table as the transaction found it.
  const Table& table() const override { return base_; }
  const TableSchemaPtr& schema() const override { return schema_; }
  std::string BaseFileName(std::string_view file_id) const override {
    return hudi::BaseFileName(file_id, instant(), attempt_);
  }
  // How many attempts at its plan have been undone.
  int attempt() const { return attempt_; }

  // These are thread-safe.
  // A group cannot be changed while a clustering is to rewrite it. That is a Conflict if someone is at work on it.
  Status CheckChangeable(const FileGroupId& group) const;
  // Makes the file's partition and its marker.
  Result<DataFileSpec> AddFile(const std::string& partition, const std::string& file_id,
                               const std::string& name) override;
  void AddStat(WriteStat stat) override;
  // Deletes a file that this transaction has finished, and its stat.
  Status DiscardFile(const std::string& path);

  // From now on executors may write in its StagingFolder, which goes when the transaction ends.
  void ExpectStagedFiles() { staged_ = true; }
  // Takes on files that others are about to mark and move into place, and makes their partitions.
  Status Adopt(std::vector<WriteStat> stats);

  void Replace(const FileGroupId& group) { metadata_.replaced_file_ids[group.partition].push_back(group.file_id); }
  const std::vector<WriteStat>& stats() const { return metadata_.stats; }

  // Conflict if what others have committed meanwhile breaks the assumptions or touches the same file groups.
  // `update_ledger`, if given, changes the ledger that is stored with the commit, or refuses the commit.
  Result<CommitSummary> Commit(const Assumptions& assumptions,
                               const std::function<Status(Ledger&)>& update_ledger = {});

 private:
  Transaction(Committer& committer, Instant instant, std::string operation, TableSchemaPtr schema, bool planned);

  Status Start();
  bool IsInflight() const;
  Status CheckConflicts(const Assumptions& assumptions, bool has_heartbeat) const;
  Status Abort();

  Committer& committer_;
  Table base_;
  Instant instant_;
  TableSchemaPtr schema_;
  bool planned_;
  int attempt_;
  bool decided_ = false;  // the commit may have happened, so its files must stay
  bool staged_ = false;
  std::unique_ptr<Heartbeat> heartbeat_;
  NewPartitions new_partitions_;

  std::mutex mutex_;
  std::set<std::string> partitions_;
  std::vector<std::string> files_;
  CommitMetadata metadata_;
};

// Gives the transaction to write in, beginning one if need be. Thread-safe.
using TransactionSource = std::function<Result<Transaction*>()>;

// Whether `ours` lacks nothing of `theirs`, so that a commit with it undoes no change of schema.
Result<bool> Covers(const TableSchema& ours, const TableSchema& theirs);

}  // namespace aglet::hudi
