#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/result.h"
#include "base/runtime.h"
#include "hudi/read/table.h"
#include "hudi/write/commit_log.h"

namespace aglet::hudi {

class TableLock;

// One writer's access to a table's timeline. For one thread at a time; a copy is another writer.
class Committer {
 public:
  Committer(Table table, Runtime runtime) : table_(std::move(table)), runtime_(runtime) {}

  const Runtime& runtime() const { return runtime_; }
  // As of the last Locked, and what has been committed through this object since.
  const Table& table() const { return table_; }
  const Ledger& ledger() const { return ledger_; }

  // Runs `work` under the table lock, on a fresh table(), after finishing any commit that a dead writer had decided.
  // `look` shares the round trip that refreshes table(), so it must not use this object, and may be run twice.
  // A call within `work` keeps the lock.
  Status Locked(const std::function<Status()>& work, const std::function<Status()>& look = [] { return Status::OK(); });

  // The rest is for `work`.

  Status Reload();
  Result<std::string> NextTime() const { return table_.timeline().NextTime(runtime_.clock->Now()); }
  // For a new instant.
  Result<std::string> NextTime(Action action, bool planned) const;
  // Conflict if others may have gone on without seeing what this writer has just put on the timeline.
  Status CheckStillLocked() const;
  // Conflict if another writer has made a record since this one last did.
  Status CheckNoLaterRecord() const;
  // Puts a service's plan on the timeline, and returns its time.
  Result<std::string> Request(Action action, std::string_view plan);
  // Rolls back the writes whose writers are gone, and now and then does Sweep.
  Status RollBackAbandoned();
  // Removes what writers have left of instants that are no longer pending.
  Status Sweep();
  // Decides that what the pending instant has written and may yet write never counts. With `keep_plan` that goes only
  // for the attempts so far.
  Status MarkUndone(const std::string& time, bool keep_plan);
  // Stores the ledger without a commit. It also fences off writers that believe they still hold the lock.
  Status Record(Ledger ledger);
  // Completes an inflight write together with the ledger. After a Conflict it has not happened; after any other error
  // it may have, and the next Locked by anyone settles that. The metadata table must be off.
  Status Commit(const Instant& instant, CommitMetadata metadata, Ledger ledger);

 private:
  Status Settle(const std::function<Status()>& look);
  Result<std::optional<Instant>> Finish(const CommitRecord& record);
  Result<bool> HasMovedOn(const std::string& instant, const std::string& since) const;
  Result<bool> CanFinish(const CommitRecord::Commit& commit) const;
  Status Decide(CommitRecord record);
  Status Announce(const CommitRecord& record);
  Status RollBack(const Instant& target);
  Status RollBackAsPlanned(const Instant& rollback);
  Status Publish(const Instant& instant, const CommitRecord::Commit& commit);

  Table table_;
  Runtime runtime_;
  const TableLock* lock_ = nullptr;  // within Locked
  int64_t sequence_ = 0;             // of the latest record
  Ledger ledger_;
  TimePoint swept_;
};

// Hudi's metadata table would hide from its readers whatever Aglet writes or deletes. Call under the table lock.
Status SwitchOffMetadataTable(Storage& storage);

// The ledger of the latest record whose commit stands. It takes no lock.
Result<Ledger> ReadLedger(const Table& table);

}  // namespace aglet::hudi
