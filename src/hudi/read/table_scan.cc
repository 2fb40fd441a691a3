#include "hudi/read/table_scan.h"

#include <arrow/array.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <utility>

#include "base/chance.h"
#include "hudi/format/archive.h"
#include "hudi/read/change_reader.h"

namespace aglet::hudi {
namespace {

// A smaller table is read by one thread, and so always in the same order.
constexpr int64_t kLeastParallelBytes = int64_t{1} << 20;
constexpr size_t kMostOpenedAhead = 16;
constexpr int64_t kTypicalRowBytes = 64;

Result<std::vector<FileSlice>> PrunedSlices(const Table& table, const TableSchema& schema, const ScanOptions& options,
                                            int threads) {
  // A custom generator's paths tell nothing, but its table can still be read.
  const Result<KeyGenerator> keys = KeyGenerator::Make(table.key_options(), schema);
  if (!keys.ok() || options.filters.empty()) return table.Snapshot(threads, options.as_of);
  ARROW_ASSIGN_OR_RAISE(auto slices, table.Snapshot(threads, options.as_of, [&](std::string_view folder) {
    return keys->PartitionMayMatch(folder, options.filters);
  }));
  std::erase_if(
      slices, [&](const FileSlice& slice) { return !keys->PartitionMayMatch(slice.partition, options.filters, true); });
  return slices;
}

// A group whose files were cleaned between the listings of the timeline and of its folder would go unnoticed.
Status CheckNotCleanedSince(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const Table now, table.Reload());
  const auto is_new_clean = [&](const Instant& instant) {
    return instant.action == Action::kClean && table.timeline().Find(instant.time) == nullptr;
  };
  if (std::ranges::none_of(now.timeline().instants(), is_new_clean)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::string earliest, now.EarliestRetained());
  bool is_whole = earliest.empty() || table.timeline().IsCommitted(earliest);
  for (const Instant& pending : table.timeline().Pending()) {
    is_whole = is_whole && (pending.time > earliest || !now.timeline().IsCommitted(pending.time));
  }
  if (is_whole) return Status::OK();
  return Conflict("the cleaner has deleted files of " + table.storage().location() + " since this read began");
}

}  // namespace

// Java archives even its latest clean, and what that kept is then no longer known. The active commits are whole.
Result<std::string> EarliestWhole(const Table& table, const std::string& wanted) {
  ARROW_ASSIGN_OR_RAISE(std::string earliest, table.EarliestRetained());
  if (!table.timeline().IsArchived(wanted) || !table.timeline().Completed(Action::kClean).empty()) return earliest;
  ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchive(table.timeline(), wanted, ArchiveDetail::kInstants));
  const bool cleaned =
      std::ranges::any_of(archived, [](const ArchivedInstant& old) { return old.instant.action == Action::kClean; });
  return cleaned ? table.timeline().CompletedWrites().front().time : earliest;
}

Result<std::shared_ptr<TableScan>> TableScan::Plan(const Table& table, const TableSchemaPtr& schema,
                                                   ScanOptions options, const Runtime& runtime) {
  if (!options.as_of.empty()) {
    ARROW_ASSIGN_OR_RAISE(const std::string earliest, EarliestWhole(table, options.as_of));
    const auto savepoints = table.timeline().Completed(Action::kSavepoint);
    if (options.as_of < earliest && std::ranges::count(savepoints, options.as_of, &Instant::time) == 0) {
      return Status::Invalid(table.storage().location(), " cannot be read as of ", options.as_of,
                             ": the cleaner has kept its files only from ", earliest, " on");
    }
  }
  ARROW_ASSIGN_OR_RAISE(auto slices, PrunedSlices(table, *schema, options, runtime.threads));
  ARROW_RETURN_NOT_OK(CheckNotCleanedSince(table));
  return Of(table, schema, std::move(options), std::move(slices), runtime);
}

std::shared_ptr<TableScan> TableScan::Of(const Table& table, const TableSchemaPtr& schema, ScanOptions options,
                                         std::vector<FileSlice> slices, const Runtime& runtime) {
  if (!options.changed_since.empty()) {
    options.filters.push_back({std::string(kCommitTimeColumn),
                               ColumnFilter::Test::kGreaterOrEqual,
                               {arrow::MakeScalar(options.changed_since)}});
  }
  std::shared_ptr<TableScan> scan(new TableScan(table, schema, std::move(options)));
  int64_t total_bytes = 0;
  for (FileSlice& slice : slices) {
    if (scan->options_.read_optimized) slice.log_files.clear();
    if (slice.log_files.empty() && (!slice.base_file || slice.base_instant < scan->options_.changed_since)) continue;
    for (int part = 0; part < PartsOf(slice); ++part)
      scan->tasks_.push_back({scan->slices_.size(), part, PartsOf(slice)});
    total_bytes += SliceBytes(slice);
    scan->slices_.push_back(std::move(slice));
  }
  const MergeBudget budget = scan->Budget(runtime);
  scan->memory_bytes_ = budget.bytes_each;
  scan->estimated_rows_ = total_bytes / kTypicalRowBytes;
  if (total_bytes >= kLeastParallelBytes) scan->threads_ = std::min<size_t>(budget.threads, scan->tasks_.size());
  return scan;
}

MergeBudget TableScan::Budget(const Runtime& runtime) const {
  const auto log_bytes = [&](const Task& task) { return LogBytes(slices_[task.slice]); };
  const auto largest = std::ranges::max_element(tasks_, {}, log_bytes);
  const MergeBudget by_size(runtime, largest == tasks_.end() ? 0 : log_bytes(*largest));
  if (by_size.threads >= std::min<int64_t>(runtime.threads, std::ssize(tasks_))) return by_size;
  // The columns that are read may be a small part of the logs. A failure is left for the read to report.
  const auto reader = OpenTask(*largest);
  const Result<int64_t> bytes = reader.ok() ? (*reader)->EstimateChangeBytes() : reader.status();
  // The budget adds a half to stored bytes. To these, a quarter is enough.
  return bytes.ok() ? MergeBudget(runtime, *bytes * 5 / 6) : by_size;
}

double TableScan::fraction_begun() const {
  return std::min(1.0, static_cast<double>(next_task_) / static_cast<double>(tasks_.size() + 1));
}

Result<std::unique_ptr<SliceReader>> TableScan::OpenNextTask(std::deque<Opening>& opening) {
  // Reading a tiny remote slice is all waiting, so those are opened side by side.
  while (opening.size() < kMostOpenedAhead) {
    if (!opening.empty() && opening.back().wait_for(Duration::zero()) == std::future_status::deferred) break;
    const size_t index = next_task_++;
    if (index >= tasks_.size()) break;
    const FileSlice& slice = slices_[tasks_[index].slice];
    const bool is_tiny = table_.storage().traits().remote && SliceBytes(slice) < kTinySliceBytes;
    opening.push_back(std::async(is_tiny && !IsChanceSimulated() ? std::launch::async : std::launch::deferred,
                                 [this, index] { return OpenTask(tasks_[index]); }));
  }
  if (opening.empty()) return nullptr;
  Opening next = std::move(opening.front());
  opening.pop_front();
  return next.get();
}

Result<std::unique_ptr<SliceReader>> TableScan::OpenTask(const Task& task) const {
  const auto& wanted = options_.wanted;
  return SliceReader::Open(
      table_, schema_, slices_[task.slice],
      {.wanted = options_.changed_since.empty() ? wanted : WithField(wanted, kCommitTimeColumn, arrow::utf8()),
       .filters = options_.filters,
       .as_of = options_.as_of,
       .memory_bytes = memory_bytes_,
       .part = task.part,
       .parts = task.parts,
       .merges_ahead = true});
}

Result<ChangeBatch> TableScan::KeepChanged(RecordBatchPtr rows) const {
  ChangeBatch batch{std::move(rows)};
  if (options_.changed_since.empty()) return batch;
  const StringArrayPtr times = TextColumn(*batch.rows, kCommitTimeColumn);
  ARROW_ASSIGN_OR_RAISE(batch, SelectRows(batch, [&](uint32_t row) {
                          return times->GetView(row) >= options_.changed_since ? std::optional(RowKind::kInsert)
                                                                               : std::nullopt;
                        }));
  return ChangeBatch{batch.rows};
}

class TableScan::Reading {
 public:
  explicit Reading(std::unique_ptr<SliceReader> reader) : reader_(std::move(reader)) {}

  // Null from the end or a failure on.
  Result<RecordBatchPtr> Next() {
    const std::lock_guard lock(mutex_);
    Result<RecordBatchPtr> rows = reader_ ? reader_->Next() : RecordBatchPtr();
    if (!rows.ok() || !*rows) reader_.reset();
    return rows;
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<SliceReader> reader_;
};

std::shared_ptr<TableScan::Reading> TableScan::Begin(std::unique_ptr<SliceReader> reader) {
  // One that merges makes better use of the threads of streams that have ended.
  const bool is_shared = threads_ > 1 && !reader->merges();
  auto reading = std::make_shared<Reading>(std::move(reader));
  const std::lock_guard lock(mutex_);
  if (is_shared) shared_.push_back(reading);
  return reading;
}

void TableScan::End(const std::shared_ptr<Reading>& reading) {
  const std::lock_guard lock(mutex_);
  std::erase(shared_, reading);
}

std::shared_ptr<TableScan::Reading> TableScan::LeastShared() {
  const std::lock_guard lock(mutex_);
  const auto streams = [](const std::shared_ptr<Reading>& reading) { return reading.use_count(); };
  return shared_.empty() ? nullptr : *std::ranges::min_element(shared_, {}, streams);
}

ChangeStream TableScan::NewStream() {
  struct Stream {
    std::shared_ptr<TableScan> scan;  // outlives the rest
    std::deque<Opening> opening;
    std::shared_ptr<Reading> reading;
  };
  return [stream = std::make_shared<Stream>(shared_from_this())]() -> Result<ChangeBatch> {
    auto& [scan, opening, reading] = *stream;
    while (true) {
      if (!reading) {
        ARROW_ASSIGN_OR_RAISE(auto reader, scan->OpenNextTask(opening));
        reading = reader ? scan->Begin(std::move(reader)) : scan->LeastShared();
        if (!reading) return ChangeBatch{};
      }
      ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, reading->Next());
      if (rows) return scan->KeepChanged(std::move(rows));
      scan->End(std::exchange(reading, nullptr));
    }
  };
}

}  // namespace aglet::hudi
