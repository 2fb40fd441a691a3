#include "hudi/write/committer.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/log.h"
#include "base/outage.h"
#include "hudi/format/archive.h"
#include "hudi/format/avro_json.h"
#include "hudi/write/lease.h"
#include "hudi/write/rollback.h"
#include "storage/sync.h"

namespace aglet::hudi {
namespace {

constexpr Duration kSweepPeriod = std::chrono::minutes(1);
constexpr int kKindsOfTime = 4;

Result<bool> Stands(const Timeline& timeline, const std::string& time) {
  if (time.empty()) return true;
  if (const Instant* instant = timeline.Find(time)) return instant->completed();
  // To readers, an instant that was rolled back long ago looks just like an archived one.
  ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchive(timeline, time, ArchiveDetail::kInstants));
  return std::ranges::any_of(archived, [&](const ArchivedInstant& old) { return old.instant.time == time; });
}

// Aglet rolls back under the lock, so its own pending rollback is a dead writer's. Java does not, and fails if another
// finishes the job. Aglet's plans are known by the marker that ends them.
Result<bool> IsJavaAtWorkOn(const Timeline& timeline, const Instant& rollback, const Clock& clock) {
  ARROW_ASSIGN_OR_RAISE(const std::string plan, timeline.Read(rollback, State::kRequested));
  if (IsOwnAvroContainer(plan)) return false;
  ARROW_ASSIGN_OR_RAISE(const bool abandoned, IsAbandoned(timeline, rollback, clock));
  return !abandoned;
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
  if (lock_ == nullptr) {
    ARROW_ASSIGN_OR_RAISE(lock, TableLock::Acquire(table_.storage(), *runtime_.clock));
  }
  const absl::Cleanup unlock = [this, outer = std::exchange(lock_, lock ? lock.get() : lock_)] { lock_ = outer; };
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
  if (!table_.timeline().leftovers().empty()) {
    ARROW_RETURN_NOT_OK(DeleteActiveFiles(table_.timeline(), table_.timeline().leftovers()));
  }
  const Instant* known = table_.timeline().Find(ledger_.instant);
  if (latest == sequence_ &&
      (known != nullptr || ledger_.instant.empty() || table_.timeline().IsArchived(ledger_.instant))) {
    return Status::OK();
  }

  std::optional<Instant> unfinishable;
  std::optional<Ledger> standing;
  if (latest > 0) {
    ARROW_ASSIGN_OR_RAISE(const CommitRecord record, ReadCommitRecord(table_.storage(), latest));
    ARROW_ASSIGN_OR_RAISE(unfinishable, Finish(record));
    ARROW_ASSIGN_OR_RAISE(const bool stands, Stands(table_.timeline(), record.ledger.instant));
    if (stands) standing = record.ledger;
  }
  ARROW_ASSIGN_OR_RAISE(ledger_, standing ? *standing : ReadLedger(table_));
  sequence_ = latest;
  return unfinishable ? RollBack(*unfinishable) : Status::OK();
}

// Does what another writer had decided. Returns the instant of a commit that can no longer be completed.
Result<std::optional<Instant>> Committer::Finish(const CommitRecord& record) {
  ARROW_RETURN_NOT_OK(SyncFolder(table_.storage(), kAgletFolder));
  ARROW_RETURN_NOT_OK(SyncFolder(table_.storage(), TimelineFolder(table_.config())));
  const Timeline timeline = table_.timeline();
  if (record.undone && timeline.UndoneAttempts(record.undone->instant) < record.undone->attempts) {
    ARROW_RETURN_NOT_OK(Announce(record));
  }
  if (record.plan && timeline.Find(record.plan->instant) == nullptr) {
    ARROW_ASSIGN_OR_RAISE(const bool outdated, HasMovedOn(record.plan->instant, record.plan->instant));
    if (!outdated) ARROW_RETURN_NOT_OK(Announce(record));
  }
  const Instant* instant = record.commit ? timeline.Find(record.commit->instant) : nullptr;
  if (instant == nullptr || instant->completed()) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const bool can_finish, instant->state == State::kInflight ? CanFinish(*record.commit) : false);
  if (!can_finish) return *instant;
  ARROW_RETURN_NOT_OK(Publish(*instant, *record.commit));
  return std::nullopt;
}

// Java knows nothing of the records, so it may have built on the table without the instant, or begun to roll it back.
// What Aglet's writers do without a record must not count here, since the instant's own writer may still complete it.
Result<bool> Committer::HasMovedOn(const std::string& instant, const std::string& since) const {
  const Timeline& timeline = table_.timeline();
  for (const Instant& other : timeline.instants()) {
    if (other.time == instant || std::max(other.time, other.completion_time) <= since) continue;
    if (other.action == Action::kRestore || other.is_completed_write()) return true;
    if (other.action == Action::kRollback && !other.completed()) {
      ARROW_ASSIGN_OR_RAISE(const RollbackPlan plan, ReadRollbackPlan(timeline, other));
      if (plan.target_time == instant) return true;
    }
    ARROW_ASSIGN_OR_RAISE(const bool is_plan, IsPlannedService(timeline, other));
    if (is_plan) return true;
  }
  return false;
}

Result<bool> Committer::CanFinish(const CommitRecord::Commit& commit) const {
  ARROW_ASSIGN_OR_RAISE(const bool moved_on, HasMovedOn(commit.instant, commit.completion_time));
  if (moved_on) return false;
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

// Two writers that both believe they hold the lock may choose the same time. If both request the same action, one of
// them fails, and plans are kept apart by their records. So each of those kinds has milliseconds of its own.
Result<std::string> Committer::NextTime(Action action, bool planned) const {
  const int kind = planned ? 1 : action == Action::kRollback ? 2 : action == Action::kReplaceCommit ? 3 : 0;
  ARROW_ASSIGN_OR_RAISE(std::string time,
                        table_.timeline().NextTime(runtime_.clock->Now() - Duration(kKindsOfTime - 1)));
  while (std::stoi(time.substr(time.size() - 2)) % kKindsOfTime != kind) {
    ARROW_ASSIGN_OR_RAISE(time, InstantTimeAfter(time));
  }
  return time;
}

Status Committer::CheckStillLocked() const {
  ARROW_ASSIGN_OR_RAISE(const bool held, lock_->IsHeld());
  return held ? Status::OK() : Conflict("another writer took over " + table_.storage().location());
}

Status Committer::CheckNoLaterRecord() const {
  ARROW_ASSIGN_OR_RAISE(const auto sequences, ListCommitRecords(table_.storage()));
  if (!sequences.empty() && sequences.back() == sequence_) return Status::OK();
  return Conflict("another writer took over " + table_.storage().location());
}

Status Committer::Announce(const CommitRecord& record) {
  const Status made =
      record.plan
          ? table_.timeline().Request(record.plan->instant, record.plan->action, record.plan->content).status()
          : table_.storage().CreateIfAbsent(UndonePath(table_.config(), *record.undone), "", Durability::kSynced);
  if (!made.IsAlreadyExists()) ARROW_RETURN_NOT_OK(made);
  return Reload();
}

// The record counts as known only once it has been acted on, so that after an error the next Locked does that.
Status Committer::Decide(CommitRecord record) {
  record.sequence = sequence_ + 1;
  ARROW_RETURN_NOT_OK(AppendCommitRecord(table_.storage(), record));
  if (record.plan || record.undone) ARROW_RETURN_NOT_OK(Announce(record));
  sequence_ = record.sequence;
  ledger_ = std::move(record.ledger);
  return Status::OK();
}

Status Committer::Record(Ledger ledger) { return Decide({.ledger = std::move(ledger)}); }

Result<std::string> Committer::Request(Action action, std::string_view plan) {
  ARROW_ASSIGN_OR_RAISE(std::string time, NextTime(action, /*planned=*/true));
  // The record fails any writer that has checked its commit for conflicts without seeing this plan.
  ARROW_RETURN_NOT_OK(Decide({.ledger = ledger_, .plan = {{time, action, std::string(plan)}}}));
  return time;
}

Status Committer::MarkUndone(const std::string& time, bool keep_plan) {
  const int attempts = table_.timeline().UndoneAttempts(time);
  if (attempts == Undone::kWholeInstant) return Status::OK();
  return Decide({.ledger = ledger_, .undone = {{time, keep_plan ? attempts + 1 : Undone::kWholeInstant}}});
}

Status Committer::RollBack(const Instant& target) {
  ARROW_RETURN_NOT_OK(MarkUndone(target.time, target.action == Action::kCompaction));
  ARROW_ASSIGN_OR_RAISE(const std::string time, NextTime(Action::kRollback, /*planned=*/false));
  ARROW_RETURN_NOT_OK(hudi::RollBack(table_, target, time, *runtime_.clock));
  return Reload();
}

Status Committer::RollBackAsPlanned(const Instant& rollback) {
  ARROW_ASSIGN_OR_RAISE(const RollbackPlan plan, ReadRollbackPlan(table_.timeline(), rollback));
  const Instant* target = table_.timeline().Find(plan.target_time);
  if (target != nullptr && target->completed()) {
    return Status::NotImplemented("rollback ", rollback.time, " of the completed commit ", target->time, " in ",
                                  table_.storage().location(),
                                  " is unfinished; finish it with the engine that began it");
  }
  // An archived commit looks like one that this rollback has removed already.
  ARROW_ASSIGN_OR_RAISE(const bool stands, Stands(table_.timeline(), plan.target_time));
  if (stands || !IsDigits(plan.target_time)) {
    return Status::IOError("rollback ", rollback.time, " in ", table_.storage().location(), " is damaged: '",
                           plan.target_time, "' is not an unfinished commit");
  }
  ARROW_RETURN_NOT_OK(MarkUndone(plan.target_time, plan.target_action == Action::kCompaction));
  ARROW_RETURN_NOT_OK(FinishRollback(table_, rollback, plan, *runtime_.clock));
  return Reload();
}

Status Committer::RollBackAbandoned() {
  bool java_is_rolling_back = false;
  for (const Instant& rollback : table_.timeline().Pending(Action::kRollback)) {
    ARROW_ASSIGN_OR_RAISE(const bool is_under_way, IsJavaAtWorkOn(table_.timeline(), rollback, *runtime_.clock));
    java_is_rolling_back = java_is_rolling_back || is_under_way;
    if (!is_under_way) ARROW_RETURN_NOT_OK(RollBackAsPlanned(rollback));
  }
  if (java_is_rolling_back) return Status::OK();
  for (const Instant& instant : table_.timeline().Pending()) {
    if (!instant.is_write()) continue;
    ARROW_ASSIGN_OR_RAISE(const bool is_service, IsPlannedService(table_.timeline(), instant));
    if (is_service) continue;
    ARROW_ASSIGN_OR_RAISE(const bool abandoned, IsAbandoned(table_.timeline(), instant, *runtime_.clock));
    if (!abandoned) continue;
    ARROW_RETURN_NOT_OK(RollBack(instant));
    Log(LogLevel::kNotice,
        fmt::format("{}: rolled back the unfinished commit {}", table_.storage().location(), instant.time));
  }
  return std::chrono::abs(runtime_.clock->Now() - swept_) < kSweepPeriod ? Status::OK() : Sweep();
}

Status Committer::Sweep() {
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> vanished, SweepLeftovers(table_, runtime_.clock->Now()));
  for (const std::string& time : vanished) {
    ARROW_RETURN_NOT_OK(MarkUndone(time, /*keep_plan=*/false));
    ARROW_RETURN_NOT_OK(DeleteFilesOf(table_, time));
  }
  ARROW_RETURN_NOT_OK(ExpireUndone(table_, runtime_.clock->Now()));
  swept_ = runtime_.clock->Now();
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
  if (const Status published = Publish(instant, *record.commit); !published.ok()) {
    return IsConflict(published) ? Outage(published.message()) : published;
  }
  sequence_ = record.sequence;
  ledger_ = std::move(record.ledger);
  return Status::OK();
}

}  // namespace aglet::hudi
