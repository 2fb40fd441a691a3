#include "hudi/write/flush.h"

#include <arrow/array.h>

#include <algorithm>
#include <utility>

#include "base/chance.h"
#include "base/make_ahead.h"
#include "base/parallel.h"
#include "storage/uncache.h"

namespace aglet::hudi {
namespace {

// New rows are divided among threads, and so among files, only in shares at least this large.
constexpr int64_t kLeastShareBytes = int64_t{48} << 20;
constexpr int kThreadsPerCoreForLogs = 3;
constexpr size_t kMostClosingFiles = 32;

struct Task {
  int64_t bytes;
  std::function<Status(int64_t merge_bytes)> run;
};

}  // namespace

Flush::Flush(const FlushContext& context, ChangeSet changes, std::vector<Destination> destinations, Routes routes)
    : context_(context),
      transaction_(context.transaction),
      table_(transaction_.table()),
      groups_(context.groups),
      changes_(std::move(changes)),
      destinations_(std::move(destinations)),
      routes_(std::move(routes)) {}

Status Flush::Write() {
  std::vector<Task> tasks;
  const int64_t row_bytes = changes_.bytes_per_row();
  for (size_t tag = 0; tag < routes_.new_groups.size(); ++tag) {
    const std::span<const RowRef> rows = routes_.new_groups[tag];
    const size_t shares = destinations_[tag].bucket ? 1
                                                    : std::clamp<int64_t>(rows.size() * row_bytes / kLeastShareBytes, 1,
                                                                          context_.runtime.threads);
    for (size_t share = 0; share < shares && !rows.empty(); ++share) {
      const size_t begin = rows.size() * share / shares;
      const auto part = rows.subspan(begin, rows.size() * (share + 1) / shares - begin);
      tasks.push_back({static_cast<int64_t>(part.size()) * row_bytes,
                       [=, this](int64_t) { return WriteNewGroups(destinations_[tag], part); }});
    }
  }
  const int64_t new_files = std::ssize(tasks);
  int64_t largest_merge = 0;
  for (const auto& [number, changes] : routes_.existing) {
    int64_t bytes = (changes.rows.size() + changes.deletes.size()) * row_bytes;
    const bool is_planned = groups_[number].is_planned;
    if (table_.merge_on_read() && !is_planned) {
      if (changes.inserts > 0) {
        largest_merge = std::max(largest_merge, bytes * 2 + LogBytes(groups_[number].slice));
        bytes += SliceBytes(groups_[number].slice);
      }
      tasks.push_back({bytes, [&](int64_t merge_bytes) { return WriteLog(number, changes, merge_bytes); }});
    } else if (!context_.last) {
      tasks.push_back({bytes, [&](int64_t) { return Spill(number, changes); }});
    } else {
      bytes += groups_[number].spilled_bytes();
      largest_merge = std::max(largest_merge, bytes * 2);
      tasks.push_back({bytes + BaseBytes(groups_[number].slice), [&, is_planned](int64_t merge_bytes) {
                         return is_planned ? WritePlanned(number, changes, merge_bytes)
                                           : Rewrite(number, changes, merge_bytes);
                       }});
    }
  }
  // The longest go first, so that the threads end together.
  std::ranges::stable_sort(tasks, std::greater{}, &Task::bytes);
  const MergeBudget budget(context_.runtime, largest_merge);
  int threads = tasks.empty() ? 1 : ThreadsForFiles(budget.threads, tasks.size(), tasks[0].bytes * tasks.size());
  const int64_t bytes = budget.BytesFor(std::min<size_t>(threads, tasks.size()), tasks.empty() ? 0 : tasks[0].bytes);
  // A log takes little memory, and as long to sync as to encode.
  const bool is_mostly_logs = table_.merge_on_read() && largest_merge == 0 && new_files <= budget.threads;
  if (is_mostly_logs && threads > 1) threads = std::max(threads, kThreadsPerCoreForLogs * budget.threads);
  ARROW_ASSIGN_OR_RAISE(const Turn turn, Turn::Await(Turn::For::kFlush, bytes, context_.runtime));
  Status written = ParallelFor(context_.runtime.threads, threads, tasks.size(), [&](size_t i) {
    if (i + 1 == tasks.size()) are_all_begun_ = true;
    return tasks[i].run(budget.bytes_each);
  });
  changes_ = ChangeSet(context_.plan.schema->arrow(), context_.rule);
  routes_ = {};
  return written;
}

Status Flush::CloseFile(std::function<Status()> close) {
  // A remote file keeps its last parts in memory.
  const size_t most = table_.storage().traits().remote ? context_.runtime.threads : kMostClosingFiles;
  std::unique_lock lock(mutex_);
  if (closing_.size() >= most || (context_.last && are_all_begun_)) {
    lock.unlock();
    return close();
  }
  closing_.push_back(std::async(IsChanceSimulated() ? std::launch::deferred : std::launch::async, std::move(close)));
  return Status::OK();
}

Status Flush::Settle() {
  for (std::future<Status>& closed : closing_) ARROW_RETURN_NOT_OK(closed.get());
  groups_.AddFiles(transaction_.stats());
  for (const auto& [group, keys] : new_keys_)
    ARROW_RETURN_NOT_OK(context_.busy_index->Add(groups_.NumberOf(group), keys));
  return Status::OK();
}

Result<StoredRows> Flush::GatherStored(std::span<const RowRef> rows) const {
  StoredRows stored;
  ARROW_ASSIGN_OR_RAISE(stored.data, changes_.Gather(rows));
  // Spelling the keys again costs less than holding them in the buffer.
  ARROW_ASSIGN_OR_RAISE(stored.keys, context_.plan.keys.RecordKeys(*stored.data));
  return stored;
}

Status Flush::ForEachGathered(std::span<const RowRef> rows, std::span<const RowKind> kinds,
                              const std::function<Status(const StoredRows&)>& use) const {
  size_t next = 0;
  const auto gather = [&]() -> Result<std::optional<StoredRows>> {
    if (next == rows.size()) return std::nullopt;
    const size_t first = std::exchange(next, std::min(next + changes_.rows_per_batch(), rows.size()));
    ARROW_ASSIGN_OR_RAISE(StoredRows stored, GatherStored(rows.subspan(first, next - first)));
    if (!kinds.empty()) stored.kinds.assign(kinds.data() + first, kinds.data() + next);
    return stored;
  };
  return MakeAhead(rows.size() * changes_.bytes_per_row(), gather, [&](const auto& stored) { return use(*stored); });
}

std::shared_ptr<NewGroupWriter> Flush::NewWriter(const std::string& partition, std::string only_file_id) const {
  // See Routes for why. A reader begins with the base files of a table's first commit.
  const bool logged = table_.merge_on_read() && !context_.overwrite && !table_.timeline().CompletedWrites().empty();
  return std::make_shared<NewGroupWriter>(transaction_, partition, context_.files, std::move(only_file_id), logged);
}

Status Flush::Close(const std::shared_ptr<NewGroupWriter>& writer) {
  ARROW_RETURN_NOT_OK(writer->EndRowGroup());
  return CloseFile([writer] { return writer->Close(); });
}

// If all its keys have been deleted again, the group stays planned.
Status Flush::WritePlanned(GroupNumber number, const GroupChanges& changes, int64_t memory_bytes) {
  const FileSlice& slice = groups_[number].slice;
  const TableSchemaPtr& schema = context_.plan.schema;
  SliceRead read = TakeWaiting(number, changes, memory_bytes);
  read.wanted = RewriteColumns(*schema);
  ARROW_ASSIGN_OR_RAISE(const auto rows, SliceReader::Open(table_, schema, slice, std::move(read)));
  const auto writer = NewWriter(slice.partition, slice.file_id);
  ARROW_RETURN_NOT_OK(ForEachBatch(*rows, [&](const RecordBatchPtr& batch) {
    const StoredRows stored = ToStoredRows(*batch, *schema);
    return batch->num_rows() == 0 ? Status::OK() : writer->Write({.data = stored.data, .keys = stored.keys});
  }));
  return Close(writer);
}

Status Flush::WriteNewGroups(const Destination& destination, std::span<const RowRef> rows) {
  const auto writer = NewWriter(destination.partition, destination.bucket ? NewBucketFileId(*destination.bucket) : "");
  ARROW_RETURN_NOT_OK(ForEachGathered(rows, {}, [&](const StoredRows& stored) {
    ARROW_RETURN_NOT_OK(writer->Write(stored));
    if (context_.busy_index == nullptr) return Status::OK();
    const std::vector<KeyHash> keys = context_.busy_index->Hash(*stored.keys, destination.partition);
    const std::lock_guard lock(mutex_);
    std::ranges::copy(keys, std::back_inserter(new_keys_[{destination.partition, writer->file_id()}]));
    return Status::OK();
  }));
  return Close(writer);
}

Status Flush::WriteLog(GroupNumber number, const GroupChanges& changes, int64_t memory_bytes) {
  ARROW_ASSIGN_OR_RAISE(LogWriter log, LogWriter::Create(transaction_, groups_[number].slice));
  ARROW_RETURN_NOT_OK(
      ForEachGathered(changes.rows, changes.kinds, [&](const StoredRows& stored) { return log.Write(stored); }));
  // Some Java readers fail to compare a later row with a delete that has no ordering value.
  const bool is_ordered =
      context_.rule.ordering.size() == 1 && context_.rule.orders_stored_rows && !context_.plan.mirrors;
  ARROW_RETURN_NOT_OK(ForEachGathered(changes.deletes, {}, [&](const StoredRows& stored) {
    return log.Delete(*stored.keys, is_ordered ? stored.data->column(context_.rule.ordering[0]).get() : nullptr);
  }));
  // The log belongs to the old slice. Java's rollback would leave one on a new slice behind, to hide the old.
  const bool rewrites = changes.inserts > 0 && !LogsHistory(table_, *context_.plan.schema);
  const auto close = [this, log = std::make_shared<LogWriter>(std::move(log)),
                      inserts = rewrites ? 0 : changes.inserts] {
    ARROW_RETURN_NOT_OK(log->Close(inserts));
    if (context_.busy_index != nullptr && context_.busy_index->overflowed_bytes() > 0)
      Uncache(table_.storage(), log->path());
    return Status::OK();
  };
  if (!rewrites) return CloseFile(close);
  ARROW_RETURN_NOT_OK(close());
  return Rewrite(number, changes, memory_bytes);
}

std::vector<LazyChanges> Flush::Unwritten(const GroupChanges& changes) const {
  std::vector<LazyChanges> unwritten;
  for (const RowKind kind : {RowKind::kInsert, RowKind::kDelete}) {
    const std::span<const RowRef> rows = kind == RowKind::kDelete ? changes.deletes : changes.rows;
    std::ignore = ForEachChunk(rows, changes_.rows_per_batch(), [&](std::span<const RowRef> chunk) {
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

Status Flush::Spill(GroupNumber number, const GroupChanges& changes) {
  for (const LazyChanges& make : Unwritten(changes)) {
    ARROW_ASSIGN_OR_RAISE(const ChangeBatch batch, make());
    ARROW_ASSIGN_OR_RAISE(SpillFile::Ticket ticket, context_.spill.Put(*batch.rows));
    groups_[number].spilled.push_back({std::move(ticket), batch.kind(0)});
  }
  return Status::OK();
}

SliceRead Flush::TakeWaiting(GroupNumber number, const GroupChanges& changes, int64_t memory_bytes) {
  SliceRead read{.memory_bytes = memory_bytes, .unwritten = SpilledChanges(groups_[number], context_.spill)};
  std::ranges::move(Unwritten(changes), std::back_inserter(read.unwritten));
  groups_[number].spilled = {};
  return read;
}

Status Flush::Rewrite(GroupNumber number, const GroupChanges& changes, int64_t memory_bytes) {
  const FileSlice& slice = groups_[number].slice;
  SliceRead read = TakeWaiting(number, changes, memory_bytes);
  // A group has one base file for each instant, so one that this transaction began gives way to another.
  const bool is_ours = slice.base_instant == transaction_.instant();
  std::string file_id = slice.file_id;
  if (is_ours) file_id = context_.plan.buckets ? NewBucketFileId(*BucketOfFileId(file_id)) : NewFileId();
  ARROW_ASSIGN_OR_RAISE(WriteStat stat, RewriteSlice(transaction_, slice, file_id, std::move(read), context_.files));
  if (is_ours) {
    ARROW_RETURN_NOT_OK(transaction_.DiscardFile(JoinPath(slice.partition, slice.base_file->name)));
    stat.previous_commit.clear();
    stat.num_inserts = stat.num_writes;
    stat.num_updates = stat.num_deletes = 0;
  }
  transaction_.AddStat(stat);
  const std::lock_guard lock(mutex_);
  groups_.SetBaseFile(number, stat);
  return Status::OK();
}

}  // namespace aglet::hudi
