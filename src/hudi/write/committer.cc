#include "hudi/write/committer.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/log.h"
#include "hudi/format/archive.h"
#include "hudi/write/lease.h"
#include "hudi/write/rollback.h"

namespace aglet::hudi {
namespace {

constexpr Duration kSweepPeriod = std::chrono::minutes(1);

Result<bool> Stands(const Timeline& timeline, const std::string& time) {
  if (time.empty()) return true;
  if (const Instant* instant = timeline.Find(time)) return instant->completed();
  // To readers, an instant that was rolled back long ago looks just like an archived one.
  ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchive(timeline, time, ArchiveDetail::kInstants));
  return std::ranges::any_of(archived, [&](const ArchivedInstant& old) { return old.instant.time == time; });
}

}  // namespace

Result<Ledger> ReadLedger(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const auto sequences, ListCommitRecords(table.storage()));
  for (const int64_t sequence : sequences | std::views::reverse) {
    ARROW_ASSIGN_OR_RAISE(CommitRecord record, ReadCommitRecord(table.storage(), sequence));
    ARROW_ASSIGN_OR_RAISE(const bool stands, Stands(table.timeline(), record.ledger.instant));
    if (stands) return std::move(record.ledger);
  }
  if (sequences.empty() || sequences.front() == 1) return Ledger{};
  return Status::Invalid("the commits that reached the positions stored in ", table.storage().location(),
                         " have been rolled back; to load from the start, delete the folder ", kAgletFolder, " in it");
}

Status Committer::Locked(const std::function<Status()>& work, const std::function<Status()>& look) {
  std::unique_ptr<TableLock> lock;
  if (!locked_) {
    ARROW_ASSIGN_OR_RAISE(lock, TableLock::Acquire(table_.storage(), *runtime_.clock));
  }
  const absl::Cleanup unlock = [this, was_locked = std::exchange(locked_, true)] { locked_ = was_locked; };
  ARROW_RETURN_NOT_OK(Settle(look));
  return work();
}

Status Committer::Reload() { return table_.Reload().Value(&table_); }

Status Committer::Settle(const std::function<Status()>& look) {
  Storage& storage = table_.storage();
  std::vector<int64_t> sequences;
  const auto reload = [&] { return Reload(); };
  ARROW_RETURN_NOT_OK(storage.Together({[&] { return ListCommitRecords(storage).Value(&sequences); }, reload, look}));
  const int64_t latest = sequences.empty() ? 0 : sequences.back();
  // The latest record must be known first, so that whatever the timeline gains after its listing also takes the next
  // number. Side by side, that holds only if it is the one that was known before.
  if (latest != sequence_ && storage.traits().remote) ARROW_RETURN_NOT_OK(storage.Together({reload, look}));
  const Instant* known = table_.timeline().Find(ledger_.instant);
  if (latest == sequence_ &&
      (known != nullptr || ledger_.instant.empty() || table_.timeline().IsArchived(ledger_.instant))) {
    return Status::OK();
  }

  std::optional<Instant> unfinishable;
  std::optional<Ledger> standing;
  if (latest > 0) {
    ARROW_ASSIGN_OR_RAISE(const CommitRecord record, ReadCommitRecord(table_.storage(), latest));
    const Instant* instant = record.commit ? table_.timeline().Find(record.commit->instant) : nullptr;
    if (instant != nullptr && !instant->completed()) {
      ARROW_ASSIGN_OR_RAISE(const bool can_finish, CanFinish(*record.commit));
      if (can_finish) {
        ARROW_RETURN_NOT_OK(Publish(*instant, *record.commit));
      } else {
        unfinishable = *instant;
      }
    }
    ARROW_ASSIGN_OR_RAISE(const bool stands, Stands(table_.timeline(), record.ledger.instant));
    if (stands) standing = record.ledger;
  }
  ARROW_ASSIGN_OR_RAISE(ledger_, standing ? *standing : ReadLedger(table_));
  sequence_ = latest;
  if (!unfinishable) return Status::OK();
  ARROW_RETURN_NOT_OK(Record(ledger_));
  ARROW_RETURN_NOT_OK(RollBack(table_, *unfinishable, *runtime_.clock));
  return Reload();
}

// Java knows nothing of the records, so it may have rolled the commit back in part, or built on the table without it.
Result<bool> Committer::CanFinish(const CommitRecord::Commit& commit) const {
  for (const Instant& other : table_.timeline().instants()) {
    if (other.time == commit.instant) {
      if (other.state != State::kInflight) return false;
    } else if (other.action != Action::kClean && other.action != Action::kSavepoint &&
               std::max(other.time, other.completion_time) > commit.completion_time) {
      return false;
    }
  }
  for (const WriteStat& stat : commit.metadata.stats) {
    ARROW_ASSIGN_OR_RAISE(const bool exists, table_.storage().Exists(stat.path));
    if (!exists) return false;
  }
  return true;
}

Status Committer::Publish(const Instant& instant, const CommitRecord::Commit& commit) {
  ARROW_ASSIGN_OR_RAISE(const std::string content,
                        EncodeCommitMetadata(table_.config(), instant.action, commit.metadata));
  // A writer that was paused here may have been rolled back since.
  ARROW_RETURN_NOT_OK(table_.storage().Stat(table_.timeline().PathOf(instant, State::kInflight)));
  const Status published = table_.timeline().Publish(instant, commit.completion_time, content).status();
  if (!published.IsAlreadyExists()) ARROW_RETURN_NOT_OK(published);
  return Reload();
}

Result<std::string> Committer::Request(Action action, std::string_view plan) {
  // The record fails any writer that has checked its commit for conflicts without seeing this plan.
  ARROW_RETURN_NOT_OK(Record(ledger_));
  ARROW_ASSIGN_OR_RAISE(std::string time, NextTime());
  ARROW_RETURN_NOT_OK(table_.timeline().Request(time, action, plan));
  ARROW_RETURN_NOT_OK(Reload());
  return time;
}

Status Committer::RollBackAbandoned() {
  for (const Instant& rollback : table_.timeline().Pending(Action::kRollback)) {
    ARROW_RETURN_NOT_OK(FinishRollback(table_, rollback, *runtime_.clock));
    ARROW_RETURN_NOT_OK(Reload());
  }
  for (const Instant& instant : table_.timeline().Pending()) {
    if (!instant.is_write()) continue;
    ARROW_ASSIGN_OR_RAISE(const bool is_service, IsPlannedService(table_.timeline(), instant));
    if (is_service) continue;
    ARROW_ASSIGN_OR_RAISE(const bool abandoned, IsAbandoned(table_.timeline(), instant, *runtime_.clock));
    if (!abandoned) continue;
    ARROW_RETURN_NOT_OK(Record(ledger_));
    ARROW_RETURN_NOT_OK(RollBack(table_, instant, *runtime_.clock));
    ARROW_RETURN_NOT_OK(Reload());
    Log(LogLevel::kNotice,
        fmt::format("{}: rolled back the unfinished commit {}", table_.storage().location(), instant.time));
  }
  return std::chrono::abs(runtime_.clock->Now() - swept_) < kSweepPeriod ? Status::OK() : Sweep();
}

Status Committer::Sweep() {
  ARROW_RETURN_NOT_OK(SweepLeftovers(table_));
  swept_ = runtime_.clock->Now();
  return Status::OK();
}

Status Committer::Record(Ledger ledger) {
  ARROW_RETURN_NOT_OK(AppendCommitRecord(table_.storage(), {sequence_ + 1, ledger}));
  ++sequence_;
  ledger_ = std::move(ledger);
  return Status::OK();
}

Status SwitchOffMetadataTable(Storage& storage) {
  ARROW_ASSIGN_OR_RAISE(const bool had_metadata_table, DisableMetadataTable(storage));
  if (had_metadata_table) {
    Log(LogLevel::kNotice,
        storage.location() + ": switched off Hudi's metadata table, whose readers would miss Aglet's commits");
  }
  return Status::OK();
}

Status Committer::Commit(const Instant& instant, CommitMetadata metadata, Ledger ledger) {
  ARROW_ASSIGN_OR_RAISE(std::string completion_time, NextTime());
  CommitRecord record{
      sequence_ + 1, std::move(ledger), {{instant.time, std::move(completion_time), std::move(metadata)}}};
  ARROW_RETURN_NOT_OK(AppendCommitRecord(table_.storage(), record));
  // From here on no error may pass for a conflict, which would have the caller do the work again.
  if (const Status published = Publish(instant, *record.commit); !published.ok()) return published.WithDetail(nullptr);
  sequence_ = record.sequence;
  ledger_ = std::move(record.ledger);
  return Status::OK();
}

}  // namespace aglet::hudi
