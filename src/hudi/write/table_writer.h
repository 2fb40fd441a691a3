#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/sink.h"
#include "hudi/write/append_writer.h"
#include "hudi/write/stored_form.h"
#include "hudi/write/table_setup.h"
#include "hudi/write/upsert_writer.h"

namespace aglet::hudi {

struct WriteOptions {
  FileOptions files;
  // The columns in which the rows of a first load are known to be unique.
  std::vector<std::string> unique_key;
  // INSERT OVERWRITE: of the whole table, or, given PARTITION (k = v), of the partitions that it names or writes.
  bool overwrite = false;
  RecordBatchPtr static_partition;
  // The rows are computed from the table as it was then, so any change since is a conflict.
  std::optional<Table> read_from;
};

// Writes one INSERT's rows to a table, one transaction after another. Its methods are those of Sink.
class TableWriter {
 public:
  static Result<std::unique_ptr<TableWriter>> Open(const std::shared_ptr<Storage>& storage,
                                                   const TableDeclaration& declared, WriteOptions options,
                                                   const Runtime& runtime);

  const Positions& positions() const { return positions_; }
  Status BeginStage(StageKind kind, int lanes, const std::string& position_name);
  Status Write(int lane, const ChangeBatch& batch);
  Result<CommitSummary> Commit(const std::optional<NamedPosition>& position);

  // For a stage whose rows others write: why they cannot, if so, and the transaction to add their files to.
  Status CheckAppends() const;
  Result<Transaction*> CurrentTransaction();

  // For table services, between transactions.
  Committer& committer() { return committer_; }

 private:
  TableWriter(WritableTable table, Operation operation, WriteOptions options);

  Result<bool> HoldsOnlyRowsOf(const std::string& position_name) const;
  Status CheckSchema();
  Status ReplaceOldGroups(Assumptions& assumptions);
  Status Advance(Ledger& ledger, const std::optional<NamedPosition>& position) const;

  Committer committer_;
  WritePlan plan_;
  Operation operation_;
  WriteOptions options_;
  std::optional<StoredForm> form_;
  Positions positions_;   // as this writer last saw or stored them
  Table schema_checked_;  // the latest whose schema the plan is known to cover

  // Set while a first load goes unindexed: the table when it was last known to hold none of the load's keys.
  std::optional<Table> unindexed_since_;
  bool loaded_unindexed_ = false;  // in this transaction

  std::mutex transaction_mutex_;
  std::unique_ptr<Transaction> transaction_;
  // These close their files before the transaction removes them.
  std::optional<AppendWriter> appender_;  // in a stage that needs no index
  std::unique_ptr<UpsertWriter> upserter_;
};

// False only if no commit between two views of a table has changed its rows.
Result<bool> RowsMayDiffer(const Table& older, const Table& newer);

}  // namespace aglet::hudi
