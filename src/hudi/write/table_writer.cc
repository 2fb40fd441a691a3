#include "hudi/write/table_writer.h"

#include <algorithm>
#include <utility>

#include "hudi/format/conform.h"

namespace aglet::hudi {
namespace {

Result<bool> AnyChangesRows(const Table& table, const std::vector<Instant>& writes) {
  for (const Instant& instant : writes) {
    ARROW_ASSIGN_OR_RAISE(const auto metadata, table.Metadata(instant));
    if (!KeepsRows(instant, *metadata)) return true;
  }
  return false;
}

// Whether a transaction that has committed made the only change of rows between its start and `now`.
bool WasAlone(const Transaction& transaction, const Table& now) {
  auto others = WritesBetween(transaction.table(), now);
  if (others) std::erase_if(*others, [&](const Instant& write) { return write.time == transaction.instant(); });
  return others && !AnyChangesRows(now, *others).ValueOr(true);
}

std::optional<std::string> PositionOf(const Positions& positions, const std::string& name) {
  const auto found = positions.find(name);
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

Result<bool> RowsMayDiffer(const Table& older, const Table& newer) {
  const auto writes = WritesBetween(older, newer);
  return writes ? AnyChangesRows(newer, *writes) : true;
}

TableWriter::TableWriter(WritableTable table, Operation operation, WriteOptions options)
    : committer_(std::move(table.committer)),
      plan_(std::move(table.plan)),
      operation_(operation),
      options_(std::move(options)),
      positions_(committer_.ledger().positions),
      schema_checked_(committer_.table()) {}

Result<std::unique_ptr<TableWriter>> TableWriter::Open(const std::shared_ptr<Storage>& storage,
                                                       const TableDeclaration& declared, WriteOptions options,
                                                       const Runtime& runtime) {
  ARROW_ASSIGN_OR_RAISE(WritableTable table, SetUpTable(storage, declared, runtime));
  std::unique_ptr<TableWriter> writer(new TableWriter(std::move(table), declared.operation, std::move(options)));
  const Table& opened = writer->committer_.table();
  ARROW_ASSIGN_OR_RAISE(writer->form_, StoredForm::Make(opened, writer->plan_, declared.operation));
  ARROW_ASSIGN_OR_RAISE(writer->upserter_, UpsertWriter::Make(
                                               opened, writer->plan_, writer->options_.files,
                                               [self = writer.get()] { return self->CurrentTransaction(); }, runtime,
                                               writer->options_.overwrite));
  return writer;
}

Result<bool> TableWriter::HoldsOnlyRowsOf(const std::string& position_name) const {
  const Table& table = committer_.table();
  std::vector<Instant> writes = table.timeline().CompletedWrites();
  if (writes.empty() || options_.overwrite) return true;
  const Instant* ours = table.timeline().Find(committer_.ledger().instant);
  if (position_name.empty() || committer_.ledger().sole_loader != position_name || ours == nullptr) return false;
  std::erase_if(writes, [&](const Instant& other) {
    // Some stores tell only the second in which a commit completed, so a tie proves nothing.
    return other.time == ours->time || (other.time < ours->time && other.completion_time < ours->completion_time);
  });
  ARROW_ASSIGN_OR_RAISE(const bool changed, AnyChangesRows(table, writes));
  return !changed;
}

Status TableWriter::BeginStage(StageKind kind, int lanes, const std::string& position_name) {
  if (appender_) ARROW_RETURN_NOT_OK(appender_->Finish());
  appender_.reset();
  unindexed_since_.reset();
  if (plan_.buckets) return Status::OK();
  if (operation_ == Operation::kUpsert) {
    const auto& key = committer_.table().config().record_key_fields;
    const bool is_unique =
        kind == StageKind::kLoad && !options_.unique_key.empty() &&
        std::ranges::all_of(options_.unique_key, [&](const auto& name) { return std::ranges::count(key, name) > 0; });
    // A row that is marked as deleted must not be stored.
    if (!is_unique || FindColumn(plan_.schema->columns(), kIsDeletedColumn)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const bool may_skip_index, HoldsOnlyRowsOf(position_name));
    if (!may_skip_index) return Status::OK();
    unindexed_since_ = committer_.table();
  }
  appender_.emplace(plan_, options_.files, [this] { return CurrentTransaction(); }, committer_.runtime(), lanes);
  return Status::OK();
}

Status TableWriter::CheckAppends() const {
  if (appender_) return Status::OK();
  if (plan_.buckets) return Status::NotImplemented("a bucket index needs all of a bucket's rows in one place");
  return Status::NotImplemented(
      "an upsert has to look up its keys, unless they are MySQL's own and the table is new; if no key can come twice, "
      "use 'write.operation' = 'bulk_insert'");
}

Status TableWriter::Write(int lane, const ChangeBatch& batch) {
  if (batch.size() == 0) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(ChangeBatch stored, form_->Of(batch));
  return appender_ ? appender_->Write(lane, stored.rows) : upserter_->Write(std::move(stored));
}

// Between two transactions another writer may have added a column, which ours would take away again.
Status TableWriter::CheckSchema() {
  const Table& table = committer_.table();
  ARROW_ASSIGN_OR_RAISE(const bool changed, RowsMayDiffer(schema_checked_, table));
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr stored, changed ? table.Schema() : TableSchemaPtr());
  ARROW_ASSIGN_OR_RAISE(const bool covers, stored ? Covers(*plan_.schema, *stored) : true);
  if (!covers) return Conflict("another writer changed the schema of " + table.storage().location());
  schema_checked_ = table;
  return Status::OK();
}

Result<Transaction*> TableWriter::CurrentTransaction() {
  const std::lock_guard lock(transaction_mutex_);
  if (transaction_) return transaction_.get();
  Action action = committer_.table().merge_on_read() ? Action::kDeltaCommit : Action::kCommit;
  std::string operation = std::array{"UPSERT", "INSERT", "BULK_INSERT"}[static_cast<int>(operation_)];
  if (options_.overwrite) {
    action = Action::kReplaceCommit;
    operation = options_.static_partition ? "INSERT_OVERWRITE" : "INSERT_OVERWRITE_TABLE";
  }
  ARROW_RETURN_NOT_OK(committer_.Locked([&] {
    if (options_.read_from) {
      ARROW_ASSIGN_OR_RAISE(const bool changed, RowsMayDiffer(*options_.read_from, committer_.table()));
      if (changed) return Conflict("another writer changed " + committer_.table().storage().location() + " meanwhile");
    }
    if (unindexed_since_ && !options_.overwrite) {
      ARROW_ASSIGN_OR_RAISE(const bool changed, RowsMayDiffer(*unindexed_since_, committer_.table()));
      if (changed)
        return Conflict("another writer added rows to " + committer_.table().storage().location() +
                        " during its first load");
      loaded_unindexed_ = true;
    }
    ARROW_RETURN_NOT_OK(CheckSchema());
    return Transaction::Begin(committer_, action, operation, plan_.schema).Value(&transaction_);
  }));
  return transaction_.get();
}

Status TableWriter::ReplaceOldGroups(Assumptions& assumptions) {
  ARROW_ASSIGN_OR_RAISE(Transaction* const transaction, CurrentTransaction());
  const Table& table = transaction->table();
  assumptions = {.quiet_table = !options_.static_partition};
  std::vector<FileGroup> groups;
  if (options_.static_partition) {
    for (const WriteStat& stat : transaction->stats()) assumptions.quiet_partitions.insert(stat.partition);
    if (std::cmp_equal(options_.static_partition->num_columns(), table.config().partition_fields.size())) {
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr row, Conform(options_.static_partition, plan_.schema->arrow()));
      ARROW_ASSIGN_OR_RAISE(const PartitionPaths named, plan_.keys.Partitions(*row));
      assumptions.quiet_partitions.insert(named.paths[0]);
    }
    for (const std::string& partition : assumptions.quiet_partitions) {
      ARROW_ASSIGN_OR_RAISE(auto more, table.Groups(partition));
      std::ranges::move(more, std::back_inserter(groups));
    }
  } else {
    ARROW_ASSIGN_OR_RAISE(groups, table.AllGroups(committer_.runtime().threads));
  }
  for (const FileGroup& group : groups) {
    ARROW_RETURN_NOT_OK(transaction->CheckChangeable({group.partition, group.file_id}));
    if (group.state.replaced_by.empty()) transaction->Replace({group.partition, group.file_id});
  }
  return Status::OK();
}

Status TableWriter::Advance(Ledger& ledger, const std::optional<NamedPosition>& position) const {
  if (transaction_) {
    ledger.sole_loader = position && unindexed_since_ ? position->name : "";
    if (position) ledger.instant = transaction_->instant();
  }
  if (!position) return Status::OK();
  if (PositionOf(ledger.positions, position->name) != PositionOf(positions_, position->name)) {
    return Status::Invalid("another copy of this job, or aglet reset, has changed its position in ",
                           committer_.table().storage().location(), ", so this one stops");
  }
  ledger.positions[position->name] = position->value;
  return Status::OK();
}

Result<CommitSummary> TableWriter::Commit(const std::optional<NamedPosition>& position) {
  if (appender_) ARROW_RETURN_NOT_OK(appender_->Finish());
  ARROW_ASSIGN_OR_RAISE(Assumptions assumptions, upserter_->Finish());
  assumptions.quiet_table = std::exchange(loaded_unindexed_, false) || assumptions.quiet_table;
  std::optional<Table> found_nothing_in;  // if all that came was deletes of keys that it lacks
  if (options_.overwrite) {
    ARROW_RETURN_NOT_OK(ReplaceOldGroups(assumptions));
  } else if (transaction_ && transaction_->stats().empty()) {
    found_nothing_in = transaction_->table();
    transaction_.reset();
  }

  CommitSummary summary;
  if (transaction_) {
    ARROW_ASSIGN_OR_RAISE(summary,
                          transaction_->Commit(assumptions, [&](Ledger& ledger) { return Advance(ledger, position); }));
    // The table is listed after the commit, and if this writer was paused, others have gone on meanwhile.
    if (WasAlone(*transaction_, committer_.table())) {
      schema_checked_ = committer_.table();
      if (unindexed_since_) unindexed_since_ = committer_.table();
    }
    transaction_.reset();
  } else if (position && PositionOf(positions_, position->name) != position->value) {
    ARROW_RETURN_NOT_OK(committer_.Locked([&] {
      Ledger ledger = committer_.ledger();
      ARROW_RETURN_NOT_OK(Advance(ledger, position));
      ARROW_ASSIGN_OR_RAISE(const bool changed,
                            found_nothing_in ? RowsMayDiffer(*found_nothing_in, committer_.table()) : false);
      if (changed) return Conflict("another writer may have added the keys that this one deletes");
      return committer_.Record(std::move(ledger));
    }));
  }
  if (position) positions_[position->name] = position->value;
  return summary;
}

}  // namespace aglet::hudi
