#include "hudi/write/transaction.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/log.h"
#include "base/parallel.h"
#include "base/shell_word.h"
#include "hudi/format/markers.h"
#include "hudi/format/plans.h"
#include "hudi/write/rollback.h"

namespace aglet::hudi {
namespace {

// In a commit's extraMetadata, for people to read. The commit log is what counts.
constexpr std::string_view kPositionsKey = "aglet.positions";

}  // namespace

Transaction::Transaction(Committer& committer, Instant instant, std::string operation, TableSchemaPtr schema,
                         bool planned)
    : committer_(committer),
      base_(committer.table()),
      instant_(std::move(instant)),
      schema_(std::move(schema)),
      planned_(planned),
      attempt_(base_.timeline().UndoneAttempts(instant_.time)),
      metadata_{.operation = std::move(operation),
                .compacted = instant_.action == Action::kCompaction,
                .extra = {{std::string(kSchemaKey), schema_->avro()}}} {}

Result<std::unique_ptr<Transaction>> Transaction::Begin(Committer& committer, Action action, std::string operation,
                                                        TableSchemaPtr schema) {
  // The caller has planned by what it saw. Rolling back lists the table again, and the lock may have lapsed by then.
  const Table seen = committer.table();
  ARROW_RETURN_NOT_OK(committer.RollBackAbandoned());
  if (const auto unseen = WritesBetween(seen, committer.table()); !unseen || !unseen->empty()) {
    return Conflict("another writer took over " + seen.storage().location());
  }
  ARROW_ASSIGN_OR_RAISE(std::string time, committer.NextTime(action, /*planned=*/false));
  std::unique_ptr<Transaction> transaction(
      new Transaction(committer, {std::move(time), action}, std::move(operation), std::move(schema), false));
  ARROW_RETURN_NOT_OK(transaction->Start());
  return transaction;
}

Result<std::unique_ptr<Transaction>> Transaction::Claim(Committer& committer, const std::string& time) {
  std::unique_ptr<Transaction> transaction;
  ARROW_RETURN_NOT_OK(committer.Locked([&] {
    ARROW_RETURN_NOT_OK(committer.RollBackAbandoned());
    const Table table = committer.table();
    const Instant* planned = table.timeline().Find(time);
    if (planned == nullptr || planned->completed()) return Status::OK();
    if (planned->state == State::kInflight) {
      ARROW_ASSIGN_OR_RAISE(const bool abandoned, IsAbandoned(table.timeline(), *planned, *committer.runtime().clock));
      if (!abandoned) return Status::OK();
    }
    // Once an attempt has been undone, its owner may take the plan back to requested under a later one.
    if (planned->state == State::kInflight || table.timeline().UndoneAttempts(time) > 0) {
      ARROW_RETURN_NOT_OK(committer.MarkUndone(time, /*keep_plan=*/true));
      ARROW_RETURN_NOT_OK(DeleteFilesOf(committer.table(), time));
    } else {
      ARROW_RETURN_NOT_OK(committer.Record(committer.ledger()));
      // Another who believes to hold the lock goes on if it started before this record. Its files would pass for ours.
      ARROW_ASSIGN_OR_RAISE(const bool begun,
                            table.storage().Exists(table.timeline().PathOf(*planned, State::kInflight)));
      if (begun) return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(TableSchemaPtr schema, table.Schema());
    if (!schema) return Status::IOError("the table has a plan but no schema");
    // After an overwrite that replaced the columns too, the plan's files fit only those of their own time.
    const TableSchemaPtr then = table.Schema(time).ValueOr(nullptr);
    const bool was_replaced = then && !Covers(*schema, *then).ValueOr(false);
    transaction.reset(new Transaction(committer, *planned, planned->is_replace() ? "CLUSTER" : "COMPACT",
                                      was_replaced ? then : schema, true));
    transaction->metadata_.extra[std::string(kSchemaKey)] = schema->avro();
    return transaction->Start();
  }));
  return transaction;
}

// If this fails, the instant is left for a later writer to roll back: the lock is held, and Abort would wait for it.
Status Transaction::Start() {
  decided_ = true;
  const auto request = [&] {
    if (planned_) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::string plan,
                          instant_.is_replace() ? EncodeReplaceRequest(metadata_.operation) : std::string());
    return base_.timeline().Request(instant_.time, instant_.action, plan).status();
  };
  // An instant that is seen before its heartbeat is too young to be taken for abandoned.
  ARROW_RETURN_NOT_OK(base_.storage().Together(
      {[&] { return Heartbeat::Start(base_.storage(), instant_.time).Value(&heartbeat_); }, request}));
  ARROW_ASSIGN_OR_RAISE(instant_, base_.timeline().Start(instant_));
  // Others must have seen the instant before it has files: they may have archived past it, or done the plan themselves.
  const Status alone = planned_ ? committer_.CheckNoLaterRecord() : committer_.CheckStillLocked();
  if (!alone.ok() && !planned_) std::ignore = base_.timeline().DeletePending(instant_);
  ARROW_RETURN_NOT_OK(alone);
  decided_ = false;
  return Status::OK();
}

Transaction::~Transaction() {
  if (decided_) return;
  if (const Status aborted = committer_.Locked([&] { return Abort(); }); !aborted.ok()) {
    Log(LogLevel::kWarning, fmt::format("the unfinished commit {} is left for the next writer to roll back: {}",
                                        instant(), aborted.message()));
  }
}

bool Transaction::IsInflight() const {
  const Instant* current = committer_.table().timeline().Find(instant());
  return current != nullptr && current->state == State::kInflight &&
         committer_.table().timeline().UndoneAttempts(instant()) == attempt_;
}

Status Transaction::Abort() {
  // The markers and the instant of a plan that has been taken over are no longer ours.
  if (planned_ && !IsInflight()) {
    for (const std::string& path : files_) ARROW_RETURN_NOT_OK(base_.storage().Delete(path, Durability::kSynced));
    return Status::OK();
  }
  if (staged_) {
    // A bucket may still be copying a file into place.
    if (!files_.empty()) ARROW_RETURN_NOT_OK(committer_.MarkUndone(instant(), planned_));
    ARROW_RETURN_NOT_OK(base_.storage().DeleteFolder(StagingFolder(instant())));
  }
  ARROW_RETURN_NOT_OK(UndoFiles(base_, instant(), files_));
  return planned_ ? base_.timeline().RevertToRequested(instant_) : base_.timeline().DeletePending(instant_);
}

Status Transaction::CheckChangeable(const FileGroupId& group) const {
  const Instant* clustering = base_.timeline().Find(base_.StateOf(group).pending_clustering);
  if (clustering == nullptr) return Status::OK();
  const std::string message =
      fmt::format("rows that clustering {} is to rewrite cannot be changed until it is done", clustering->time);
  ARROW_ASSIGN_OR_RAISE(const bool abandoned, IsAbandoned(base_.timeline(), *clustering, *committer_.runtime().clock));
  if (clustering->state == State::kInflight && !abandoned) return Conflict(message);
  return Status::Invalid(message, "; run: aglet cluster --path ", ShellWord(base_.storage().location()));
}

Result<DataFileSpec> Transaction::AddFile(const std::string& partition, const std::string& file_id,
                                          const std::string& name) {
  DataFileSpec spec{.path = JoinPath(partition, name),
                    .partition_path = partition,
                    .file_id = file_id,
                    .instant = instant(),
                    .schema = schema_,
                    .table_version = base_.config().version};
  bool is_known = false;
  {
    const std::lock_guard lock(mutex_);
    spec.task = files_.size();
    files_.push_back(spec.path);
    is_known = partitions_.contains(partition);
  }
  Storage& storage = base_.storage();
  // Once archival has passed a rolled-back instant, its files would count as committed.
  const auto check_heartbeat = [&] {
    ARROW_ASSIGN_OR_RAISE(const bool held, heartbeat_->IsHeld());
    if (held) return Status::OK();
    return Conflict(fmt::format("another writer rolled back commit {} to {}", instant(), storage.location()));
  };
  ARROW_RETURN_NOT_OK(storage.Together(
      {check_heartbeat, [&] { return is_known ? Status::OK() : new_partitions_.Ensure(storage, partition, instant()); },
       [&] { return WriteMarker(storage, base_.config(), instant(), partition, name); }}));
  const std::lock_guard lock(mutex_);
  partitions_.insert(partition);
  return spec;
}

void Transaction::AddStat(WriteStat stat) {
  const std::lock_guard lock(mutex_);
  metadata_.stats.push_back(std::move(stat));
}

Status Transaction::Adopt(std::vector<WriteStat> stats) {
  std::vector<std::string> added;
  for (WriteStat& stat : stats) {
    if (partitions_.insert(stat.partition).second) added.push_back(stat.partition);
    files_.push_back(stat.path);
    AddStat(std::move(stat));
  }
  Storage& storage = base_.storage();
  return ParallelFor(storage.Threads(committer_.runtime().threads), added.size(),
                     [&](size_t i) { return new_partitions_.Ensure(storage, added[i], instant()); });
}

Status Transaction::DiscardFile(const std::string& path) {
  ARROW_RETURN_NOT_OK(base_.storage().Delete(path, Durability::kSynced));
  const std::lock_guard lock(mutex_);
  std::erase_if(metadata_.stats, [&](const WriteStat& stat) { return stat.path == path; });
  return Status::OK();
}

Status Transaction::CheckConflicts(const Assumptions& assumptions, bool has_heartbeat) const {
  const Table& now = committer_.table();
  const auto conflict = [&](std::string_view what) {
    return Conflict(fmt::format("commit {} to {} conflicts with {}", instant(), now.storage().location(), what));
  };
  if (!IsInflight() || !has_heartbeat) return conflict("a writer that took it for dead and rolled it back");
  // Others log to the slices of a compaction under its name.
  if (instant_.action == Action::kCompaction) return Status::OK();

  const std::set<FileGroupId> touched = TouchedGroups(metadata_);
  for (const FileGroupId& group : touched) {
    const GroupState& state = now.StateOf(group);
    if (!state.pending_clustering.empty() && state.pending_clustering != instant()) {
      return conflict("clustering " + state.pending_clustering);
    }
    if (state.pending_compaction > base_.StateOf(group).pending_compaction) {
      return conflict("compaction " + state.pending_compaction);
    }
  }
  const auto others = WritesBetween(base_, now);
  if (!others) return conflict("the commits made meanwhile");
  for (const Instant& other : *others) {
    if (other.action == Action::kCompaction && base_.timeline().Find(other.time) != nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(const auto metadata, now.Metadata(other));
    const bool adds_rows = !KeepsRows(other, *metadata);
    for (const FileGroupId& group : TouchedGroups(*metadata)) {
      // Clustering keeps rows, but moves them out from under a write that replaces their partition.
      const bool watched = assumptions.quiet_table || assumptions.quiet_partitions.contains(group.partition);
      if (touched.contains(group) || (watched && (adds_rows || instant_.is_replace()))) {
        return conflict("commit " + other.time);
      }
    }
    // Ours would put back the schema from before.
    if (const auto text = metadata->extra.find(kSchemaKey);
        adds_rows && text != metadata->extra.end() && !text->second.empty()) {
      ARROW_ASSIGN_OR_RAISE(const auto theirs, TableSchema::FromAvro(text->second));
      ARROW_ASSIGN_OR_RAISE(const bool covers, Annotate(Covers(*schema_, *theirs), "commit " + other.time));
      if (!covers) return conflict("the schema change of commit " + other.time);
    }
  }
  return Status::OK();
}

Result<CommitSummary> Transaction::Commit(const Assumptions& assumptions,
                                          const std::function<Status(Ledger&)>& update_ledger) {
  Storage& storage = base_.storage();
  bool has_heartbeat = false;
  const auto look = [&] {
    return storage.Together(
        {[&] { return heartbeat_->IsHeld().Value(&has_heartbeat); }, [&] { return SwitchOffMetadataTable(storage); }});
  };
  const auto commit = [&] {
    Ledger ledger = committer_.ledger();
    if (update_ledger) ARROW_RETURN_NOT_OK(update_ledger(ledger));
    ARROW_RETURN_NOT_OK(CheckConflicts(assumptions, has_heartbeat));
    if (ledger.instant == instant() && !ledger.positions.empty()) {
      metadata_.extra.emplace(kPositionsKey, nlohmann::json(ledger.positions).dump());
    }
    Status committed = committer_.Commit(instant_, metadata_, std::move(ledger));
    decided_ = !IsConflict(committed);
    return committed;
  };
  ARROW_RETURN_NOT_OK(committer_.Locked(commit, look));
  const auto release = [&] {
    heartbeat_.reset();
    return Status::OK();
  };
  // A later sweep takes what this leaves.
  std::ignore = storage.Together({[&] { return DeleteMarkers(storage, instant()); }, release});
  if (staged_) std::ignore = storage.DeleteFolder(StagingFolder(instant()));
  CommitSummary summary{instant(), static_cast<int64_t>(metadata_.stats.size())};
  for (const WriteStat& stat : metadata_.stats) summary.bytes += stat.file_size;
  return summary;
}

Result<bool> Covers(const TableSchema& ours, const TableSchema& theirs) {
  ARROW_ASSIGN_OR_RAISE(const auto both, ours.Evolve(theirs.columns()));
  return both->avro() == ours.avro();
}

}  // namespace aglet::hudi
