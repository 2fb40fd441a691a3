#include "hudi/write/upsert_writer.h"

#include <absl/cleanup/cleanup.h>
#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "base/parallel.h"
#include "storage/uncache.h"

namespace aglet::hudi {
namespace {

// New rows are divided among threads, and so among files, only in shares at least this large.
constexpr int64_t kLeastShareBytes = int64_t{48} << 20;
// Fewer parts save less than parking costs, and more are crumbs. Both are powers of two, as the index's shards are.
constexpr size_t kLeastParts = 4;
constexpr size_t kMostParts = 128;

struct Task {
  int64_t bytes;
  std::function<Status(int64_t merge_bytes)> run;
};

}  // namespace

Result<std::unique_ptr<UpsertWriter>> UpsertWriter::Make(const Table& table, const WritePlan& plan,
                                                         const FileOptions& options, TransactionSource transaction,
                                                         const Runtime& runtime, bool overwrite) {
  ARROW_ASSIGN_OR_RAISE(MergeRule rule, MergeRuleFor(table.config(), *plan.schema, *plan.schema->arrow()));
  // Whatever the payload does against a base file, between logs it goes by the ordering field.
  rule.orders_stored_rows = rule.orders_stored_rows || plan.mirrors;
  rule.keeps_history = LogsHistory(table, *plan.schema) && !rule.fills_nulls;
  return std::unique_ptr<UpsertWriter>(
      new UpsertWriter(table, plan, options, std::move(transaction), runtime, overwrite, std::move(rule)));
}

UpsertWriter::UpsertWriter(const Table& table, const WritePlan& plan, const FileOptions& options,
                           TransactionSource transaction, const Runtime& runtime, bool overwrite, MergeRule rule)
    : table_(table),
      plan_(plan),
      options_(options),
      transaction_(std::move(transaction)),
      runtime_(runtime),
      overwrite_(overwrite),
      rule_(std::move(rule)),
      changes_(std::in_place, plan.schema->arrow(), rule_),
      parked_(rule_.keeps_history || rule_.fills_nulls || !rule_.ordering.empty()),
      groups_(table, runtime.threads, overwrite),
      index_(plan, groups_, spill_, runtime),
      holding_(Holding::Of::kWriteBuffers, runtime, [this] { parking_status_ &= Park(); }) {}

Result<UpsertWriter::Keyed> UpsertWriter::ComputeKeys(ChangeBatch batch) const {
  ARROW_ASSIGN_OR_RAISE(const StringArrayPtr keys, plan_.keys.RecordKeys(*batch.rows));
  ARROW_ASSIGN_OR_RAISE(PartitionPaths partitions, plan_.keys.Partitions(*batch.rows));
  std::vector<int32_t> buckets = plan_.buckets ? plan_.buckets->Buckets(*keys) : std::vector<int32_t>{};
  std::vector<uint64_t> scopes;
  if (!plan_.global_index) {
    std::ranges::transform(partitions.paths, std::back_inserter(scopes), KeyScope);
    if (!partitions.indices.empty()) {
      const std::vector<uint64_t> by_path = std::exchange(scopes, {});
      for (const int32_t index : partitions.indices) scopes.push_back(by_path[index]);
    }
  }
  return Keyed{
      {.batch = std::move(batch), .hashes = HashKeys(*keys, scopes)}, std::move(partitions), std::move(buckets)};
}

Status UpsertWriter::Write(ChangeBatch batch) {
  ARROW_ASSIGN_OR_RAISE(Keyed keyed, ComputeKeys(std::move(batch)));
  const std::lock_guard lock(holding_);
  ARROW_RETURN_NOT_OK(parking_status_);
  if (!parked_.empty()) {
    ARROW_RETURN_NOT_OK(parked_.Add(keyed.input.batch, keyed.input.hashes));
    return parked_.bytes_per_part() < WorthFlushing() ? Status::OK() : FlushParked(false);
  }
  ARROW_ASSIGN_OR_RAISE(const bool has_room, Buffer(std::move(keyed)));
  if (has_room) return Status::OK();
  ARROW_RETURN_NOT_OK(changes_->bytes() < WorthFlushing() || Parts() > 1 ? Park() : Flush(false));
  holding_.Hold(0);
  return Status::OK();
}

Result<bool> UpsertWriter::Buffer(Keyed keyed) {
  keyed.input.tags = TagRows(keyed.partitions, keyed.buckets, keyed.input.batch.size());
  ARROW_RETURN_NOT_OK(changes_->Add(std::move(keyed.input)));
  if (plan_.mirrors && changes_->first_loser()) return LostChangeError(table_, plan_, *changes_->first_loser());
  ARROW_RETURN_NOT_OK(changes_->Fit(holding_.share_bytes()));
  return holding_.Hold(changes_->bytes());
}

void UpsertWriter::EmptyBuffer() {
  changes_.emplace(plan_.schema->arrow(), rule_);
  destinations_.clear();
  tags_.clear();
}

size_t UpsertWriter::Parts() const {
  const size_t parts = std::bit_floor<size_t>(index_.overflowed_bytes() / WorthFlushing());
  return parts < kLeastParts ? 1 : std::min(parts, kMostParts);
}

Status UpsertWriter::Park() {
  if (parked_.empty()) parked_.Divide(Parts());
  ARROW_RETURN_NOT_OK(changes_->Export([&](const ChangeBatch& batch) {
    ARROW_ASSIGN_OR_RAISE(const Keyed keyed, parked_.divided() ? ComputeKeys(batch) : Keyed());
    return parked_.Add(batch, keyed.input.hashes);
  }));
  EmptyBuffer();
  return Status::OK();
}

Status UpsertWriter::FlushParked(bool last) {
  ARROW_ASSIGN_OR_RAISE(const Turn turn, Turn::Await(Turn::For::kUnparking, parked_.bytes_per_part(), runtime_));
  bool has_room = true;
  ARROW_RETURN_NOT_OK(parked_.Take([&](ChangeBatch batch) {
    if (!has_room && changes_->bytes() >= WorthFlushing()) ARROW_RETURN_NOT_OK(Flush(false));
    ARROW_ASSIGN_OR_RAISE(Keyed keyed, ComputeKeys(std::move(batch)));
    return Buffer(std::move(keyed)).Value(&has_room);
  }));
  return Flush(last);
}

std::vector<int32_t> UpsertWriter::TagRows(const PartitionPaths& partitions, const std::vector<int32_t>& buckets,
                                           int64_t rows) {
  const size_t bucket_count = plan_.buckets ? plan_.buckets->bucket_count() : 1;
  std::vector<int32_t> known(partitions.paths.size() * bucket_count, -1);
  std::vector<int32_t> tags(rows);
  for (int64_t row = 0; row < rows; ++row) {
    const int32_t path = partitions.indices.empty() ? 0 : partitions.indices[row];
    int32_t& tag = known[path * bucket_count + (buckets.empty() ? 0 : buckets[row])];
    if (tag < 0) {
      Destination destination{partitions.paths[path], buckets.empty() ? std::nullopt : std::optional(buckets[row])};
      const auto [entry, is_new] = tags_.try_emplace(destination, destinations_.size());
      if (is_new) destinations_.push_back(std::move(destination));
      tag = entry->second;
    }
    tags[row] = tag;
  }
  return tags;
}

Result<Assumptions> UpsertWriter::Finish() {
  const std::lock_guard lock(holding_);
  ARROW_RETURN_NOT_OK(parking_status_);
  if (!parked_.empty()) ARROW_RETURN_NOT_OK(FlushParked(true));
  if (changes_->size() > 0 || !spilled_groups_.empty()) ARROW_RETURN_NOT_OK(Flush(true));
  return std::exchange(assumptions_, {});
}

Result<Transaction*> UpsertWriter::Join() {
  ARROW_ASSIGN_OR_RAISE(Transaction* const transaction, transaction_());
  if (transaction->instant() == instant_) return transaction;
  ARROW_ASSIGN_OR_RAISE(const bool keys_changed, groups_.Advance(transaction->table(), instant_));
  if (keys_changed) index_.Clear();
  instant_ = transaction->instant();
  // A first load may have come before, in the same transaction.
  groups_.AddFiles(transaction->stats());
  return transaction;
}

Status UpsertWriter::Flush(bool last) {
  // After a failure the buffer is in no state to be parked.
  const absl::Cleanup empty = [&] {
    EmptyBuffer();
    holding_.Hold(0);
  };
  ARROW_ASSIGN_OR_RAISE(Transaction* const transaction, Join());
  Routes routes;
  if (changes_->size() > 0) {
    ARROW_ASSIGN_OR_RAISE(routes, Route({plan_, options_, *transaction, groups_, index_,
                                         last && transaction->stats().empty() && spilled_groups_.empty(), !last},
                                        *changes_, destinations_));
  }
  assumptions_.quiet_table =
      assumptions_.quiet_table || (plan_.global_index && !routes.partitions_with_new_keys.empty());
  assumptions_.quiet_partitions.merge(routes.partitions_with_new_keys);
  if (last) {
    for (const GroupNumber number : std::exchange(spilled_groups_, {})) routes.existing[number];
  }

  changes_->KeepOnlyRows();
  std::vector<Task> tasks;
  const int64_t row_bytes = changes_->bytes_per_row();
  for (size_t tag = 0; tag < routes.new_groups.size(); ++tag) {
    const std::span<const RowRef> rows = routes.new_groups[tag];
    const size_t shares = destinations_[tag].bucket
                              ? 1
                              : std::clamp<int64_t>(rows.size() * row_bytes / kLeastShareBytes, 1, runtime_.threads);
    for (size_t share = 0; share < shares && !rows.empty(); ++share) {
      const size_t begin = rows.size() * share / shares;
      const auto part = rows.subspan(begin, rows.size() * (share + 1) / shares - begin);
      tasks.push_back({static_cast<int64_t>(part.size()) * row_bytes,
                       [=, this](int64_t) { return WriteNewGroups(*transaction, destinations_[tag], part); }});
    }
  }
  int64_t largest_merge = 0;
  for (const auto& [number, changes] : routes.existing) {
    int64_t bytes = (changes.rows.size() + changes.deletes.size()) * row_bytes;
    if (table_.merge_on_read()) {
      if (changes.inserts > 0) {
        largest_merge = std::max(largest_merge, bytes * 2 + LogBytes(groups_[number].slice));
        bytes += SliceBytes(groups_[number].slice);
      }
      tasks.push_back(
          {bytes, [&](int64_t merge_bytes) { return WriteLog(*transaction, number, changes, merge_bytes); }});
    } else if (!last) {
      spilled_groups_.insert(number);
      tasks.push_back({bytes, [&](int64_t) { return Spill(number, changes); }});
    } else {
      for (const auto& spilled : groups_[number].spilled) bytes += spilled.ticket.bytes;
      largest_merge = std::max(largest_merge, bytes * 2);
      tasks.push_back({bytes + BaseBytes(groups_[number].slice),
                       [&](int64_t merge_bytes) { return Rewrite(*transaction, number, changes, merge_bytes); }});
    }
  }
  // The longest go first, so that the threads end together.
  std::ranges::stable_sort(tasks, std::greater{}, &Task::bytes);
  const MergeBudget budget(runtime_, largest_merge);
  const int threads = tasks.empty() ? 1 : ThreadsForFiles(budget.threads, tasks.size(), tasks[0].bytes * tasks.size());
  const int64_t bytes = budget.BytesFor(std::min<size_t>(threads, tasks.size()), tasks.empty() ? 0 : tasks[0].bytes);
  ARROW_ASSIGN_OR_RAISE(const Turn turn, Turn::Await(Turn::For::kFlush, bytes, runtime_));
  const size_t earlier_files = transaction->stats().size();
  ARROW_RETURN_NOT_OK(ParallelFor(threads, tasks.size(), [&](size_t i) { return tasks[i].run(budget.bytes_each); }));
  // A backlog's logs would push the index out of the kernel's cache, and the next buffer is about to search it.
  if (!last && index_.overflowed_bytes() > 0) {
    for (const WriteStat& stat : transaction->stats() | std::views::drop(earlier_files)) {
      Uncache(transaction->table().storage(), stat.path);
    }
  }

  groups_.AddFiles(transaction->stats());
  if (!last) return Status::OK();
  spill_.Clear();
  // A transaction with no files is dropped, and another may then get its time.
  if (transaction->stats().empty()) instant_.clear();
  return Status::OK();
}

Result<StoredRows> UpsertWriter::GatherStored(std::span<const RowRef> rows) const {
  StoredRows stored;
  ARROW_ASSIGN_OR_RAISE(stored.data, changes_->Gather(rows));
  // Spelling the keys again costs less than holding them in the buffer.
  ARROW_ASSIGN_OR_RAISE(stored.keys, plan_.keys.RecordKeys(*stored.data));
  return stored;
}

Status UpsertWriter::WriteNewGroups(Transaction& transaction, const Destination& destination,
                                    std::span<const RowRef> rows) const {
  // See Routes for why. A reader begins with the base files of a table's first commit.
  const bool logged =
      table_.merge_on_read() && !overwrite_ && !transaction.table().timeline().CompletedWrites().empty();
  NewGroupWriter writer(transaction, destination.partition, options_, destination.bucket, logged);
  ARROW_RETURN_NOT_OK(ForEachChunk(rows, changes_->rows_per_batch(), [&](std::span<const RowRef> chunk) {
    ARROW_ASSIGN_OR_RAISE(const StoredRows stored, GatherStored(chunk));
    return writer.Write(stored);
  }));
  return writer.Close();
}

Status UpsertWriter::WriteLog(Transaction& transaction, GroupNumber number, const GroupChanges& changes,
                              int64_t memory_bytes) {
  ARROW_ASSIGN_OR_RAISE(LogWriter log, LogWriter::Create(transaction, groups_[number].slice));
  ARROW_RETURN_NOT_OK(ForEachChunk(changes.rows, changes_->rows_per_batch(), [&](std::span<const RowRef> chunk) {
    ARROW_ASSIGN_OR_RAISE(StoredRows stored, GatherStored(chunk));
    if (!changes.kinds.empty()) {
      const auto kinds = changes.kinds.begin() + (chunk.data() - changes.rows.data());
      stored.kinds.assign(kinds, kinds + chunk.size());
    }
    return log.Write(stored);
  }));
  // Some Java readers fail to compare a later row with a delete that has no ordering value.
  const bool is_ordered = rule_.ordering.size() == 1 && rule_.orders_stored_rows && !plan_.mirrors;
  ARROW_RETURN_NOT_OK(ForEachChunk(changes.deletes, changes_->rows_per_batch(), [&](std::span<const RowRef> chunk) {
    ARROW_ASSIGN_OR_RAISE(const StoredRows stored, GatherStored(chunk));
    return log.Delete(*stored.keys, is_ordered ? stored.data->column(rule_.ordering[0]).get() : nullptr);
  }));
  if (changes.inserts == 0 || LogsHistory(table_, *plan_.schema)) return log.Close(changes.inserts);
  // The log belongs to the old slice. Java's rollback would leave one on the new slice behind, to hide the old.
  ARROW_RETURN_NOT_OK(log.Close(0));
  return Rewrite(transaction, number, changes, memory_bytes);
}

std::vector<LazyChanges> UpsertWriter::Unwritten(const GroupChanges& changes) const {
  std::vector<LazyChanges> unwritten;
  for (const RowKind kind : {RowKind::kInsert, RowKind::kDelete}) {
    const std::span<const RowRef> rows = kind == RowKind::kDelete ? changes.deletes : changes.rows;
    std::ignore = ForEachChunk(rows, changes_->rows_per_batch(), [&](std::span<const RowRef> chunk) {
      unwritten.emplace_back([=, this]() -> Result<ChangeBatch> {
        ARROW_ASSIGN_OR_RAISE(StoredRows stored, GatherStored(chunk));
        if (kind == RowKind::kDelete) {
          ARROW_ASSIGN_OR_RAISE(stored.data, stored.data->SelectColumns({}));
        }
        ARROW_ASSIGN_OR_RAISE(auto keyed, stored.data->AddColumn(0, std::string(kRecordKeyColumn), stored.keys));
        return ChangeBatch{std::move(keyed), std::vector(chunk.size(), kind)};
      });
      return Status::OK();
    });
  }
  return unwritten;
}

Status UpsertWriter::Spill(GroupNumber number, const GroupChanges& changes) {
  for (const LazyChanges& make : Unwritten(changes)) {
    ARROW_ASSIGN_OR_RAISE(const ChangeBatch batch, make());
    ARROW_ASSIGN_OR_RAISE(SpillFile::Ticket ticket, spill_.Put(*batch.rows));
    groups_[number].spilled.push_back({std::move(ticket), batch.kind(0)});
  }
  return Status::OK();
}

Status UpsertWriter::Rewrite(Transaction& transaction, GroupNumber number, const GroupChanges& changes,
                             int64_t memory_bytes) {
  GroupDirectory::Group& group = groups_[number];
  const FileSlice& slice = group.slice;
  SliceRead read{.memory_bytes = memory_bytes, .unwritten = SpilledChanges(group, spill_)};
  std::ranges::move(Unwritten(changes), std::back_inserter(read.unwritten));
  // A group has one base file for each instant, so one that this transaction began gives way to another.
  const bool is_ours = slice.base_instant == transaction.instant();
  std::string file_id = slice.file_id;
  if (is_ours) file_id = plan_.buckets ? NewBucketFileId(*BucketOfFileId(file_id)) : NewFileId();
  ARROW_ASSIGN_OR_RAISE(WriteStat stat, RewriteSlice(transaction, slice, file_id, std::move(read), options_));
  if (is_ours) {
    ARROW_RETURN_NOT_OK(transaction.DiscardFile(JoinPath(slice.partition, slice.base_file->name)));
    stat.previous_commit.clear();
    stat.num_inserts = stat.num_writes;
    stat.num_updates = stat.num_deletes = 0;
  }
  group.spilled.clear();
  transaction.AddStat(stat);
  const std::lock_guard lock(groups_mutex_);
  groups_.SetBaseFile(number, stat);
  return Status::OK();
}

}  // namespace aglet::hudi
