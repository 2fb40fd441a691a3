#include "hudi/read/slice_reader.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <ranges>
#include <utility>

#include "base/make_ahead.h"
#include "hudi/format/base_file.h"
#include "hudi/format/conform.h"

namespace aglet::hudi {
namespace {

// The keys whose KeyHash::shard lies in [begin, end).
struct HashRange {
  static constexpr uint64_t kLimit = uint64_t{1} << 32;

  uint64_t begin = 0;
  uint64_t end = kLimit;

  bool whole() const { return end - begin == kLimit; }
  bool Contains(const KeyHash& hash) const { return begin <= hash.shard() && hash.shard() < end; }
};

class MergingReader final : public SliceReader {
 public:
  MergingReader(Table table, TableSchemaPtr schema, FileSlice slice, SliceRead read)
      : table_(std::move(table)), schema_(std::move(schema)), slice_(std::move(slice)), read_(std::move(read)) {}

  Status Open() {
    ARROW_ASSIGN_OR_RAISE(blocks_, ScanLogs(table_, slice_, read_.as_of, read_.own_instant));
    columns_ = read_.wanted;
    if (merges()) {
      if (!table_.config().populate_meta_fields) {
        return Status::NotImplemented("logs of a table with hoodie.populate.meta.fields=false cannot be merged");
      }
      columns_ = WithField(columns_, kRecordKeyColumn, arrow::utf8());
      ARROW_ASSIGN_OR_RAISE(const auto ordering, OrderingFields(table_.config(), *schema_));
      for (const std::string& name : ordering) {
        columns_ = WithField(columns_, name, schema_->arrow()->GetFieldByName(name)->type());
      }
      ARROW_ASSIGN_OR_RAISE(rule_, MergeRuleFor(table_.config(), *schema_, *columns_));
    }
    return slice_.base_file ? OpenBaseFile() : Status::OK();
  }

  Result<RecordBatchPtr> Next() override {
    while (in_pass_ || !passes_.empty()) {
      ARROW_RETURN_NOT_OK(CheckNotStopped());
      if (!in_pass_) ARROW_RETURN_NOT_OK(BeginPass());
      if (merged_.empty()) ARROW_RETURN_NOT_OK(base_rows_ ? MergeStored() : GatherInserted());
      if (merged_.empty()) continue;
      const RecordBatchPtr rows = std::move(merged_.back().rows);
      merged_.pop_back();
      if (rows->num_rows() > 0) return LeadingColumns(*rows, read_.wanted);
    }
    return nullptr;
  }

  Counts counts() const override { return {inserts_, applied_.updates, applied_.deletes}; }
  bool merges() const override { return !blocks_.empty() || !read_.unwritten.empty(); }

  Result<int64_t> EstimateChangeBytes() const override {
    const auto sample = std::ranges::max_element(blocks_, {}, &LogBlock::bytes);
    if (sample == blocks_.end() || sample->is_delete()) return LogBytes(slice_);
    ARROW_ASSIGN_OR_RAISE(const int64_t rows, sample->CountRows());
    ARROW_ASSIGN_OR_RAISE(const auto stream, sample->ReadRows(columns_));
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr first, stream->Next());
    if (!first) return LogBytes(slice_);
    const int64_t row_bytes = BatchBytes(*first) / first->num_rows() + ChangeSet::kBytesPerKey;
    return static_cast<int64_t>(static_cast<double>(LogBytes(slice_)) / sample->bytes() * rows * row_bytes);
  }

 private:
  Status CheckNotStopped() const { return read_.stop.stop_requested() ? Status::Cancelled("stopped") : Status::OK(); }

  Status OpenBaseFile() {
    ARROW_ASSIGN_OR_RAISE(base_,
                          BaseFileReader::Open(table_.storage(), JoinPath(slice_.partition, slice_.base_file->name)));
    const auto may_hold = [&](const std::string& key) { return base_->MayContainKey(key); };
    if (!read_.keys.empty() && std::ranges::none_of(read_.keys, may_hold)) return Status::OK();

    // Where a stored row has a say in the merge, leaving it out could let a change through that should lose or be
    // filled in. Only filters on the key are safe then: they treat both alike.
    if ((!rule_.ordering.empty() && rule_.orders_stored_rows) || rule_.fills_nulls ||
        std::ranges::any_of(blocks_, &LogBlock::is_partial)) {
      std::erase_if(read_.filters, [&](const ColumnFilter& filter) {
        return filter.column != kRecordKeyColumn &&
               std::ranges::count(table_.config().record_key_fields, filter.column) == 0;
      });
    }
    const int groups = base_->row_group_count();
    for (int group = groups * read_.part / read_.parts; group < groups * (read_.part + 1) / read_.parts; ++group) {
      if (base_->MayMatch(group, read_.filters)) row_groups_.push_back(group);
    }
    return Status::OK();
  }

  Status BeginPass() {
    range_ = passes_.back();
    passes_.pop_back();
    while (merges()) {
      ARROW_ASSIGN_OR_RAISE(const bool fits, LoadChanges());
      if (fits) break;
      const uint64_t middle = (range_.begin + range_.end) / 2;
      // Later passes are as dense as this one, so they are halved with it.
      std::vector<HashRange> halves;
      for (const HashRange& pass : passes_) {
        halves.push_back({(pass.begin + pass.end) / 2, pass.end});
        halves.push_back({pass.begin, (pass.begin + pass.end) / 2});
      }
      halves.push_back({middle, range_.end});
      passes_ = std::move(halves);
      range_.end = middle;
    }
    in_pass_ = true;
    if (row_groups_.empty()) return Status::OK();
    return base_->Read(columns_, row_groups_).Value(&base_rows_);
  }

  // Returns whether the changes to this pass's keys fit in memory.
  Result<bool> LoadChanges() {
    changes_.emplace(columns_, rule_);
    SliceChanges source(blocks_, read_.unwritten, columns_, rule_.ordering);
    const int threads = Team::ThreadsForBursts(source.bytes());
    std::atomic<bool> fits = true;
    ARROW_RETURN_NOT_OK(MakeAhead(
        source.bytes(), [&] { return source.Take(fits ? BatchesAtOnce(threads) : 0); },
        [&](const std::optional<std::vector<LazyInputs>>& inputs) -> Status {
          if (!fits) return Status::OK();
          ARROW_ASSIGN_OR_RAISE(fits, Add(*inputs, threads));
          return Status::OK();
        }));
    return fits.load();
  }

  // Until they have been added, they lie in memory as they were stored, and so do the next.
  size_t BatchesAtOnce(int threads) const {
    // A partial row is compared with the whole one that those before it have made.
    if (threads == 1 || std::ranges::any_of(blocks_, &LogBlock::is_partial)) return 1;
    return std::clamp<int64_t>(read_.memory_bytes / (6 * kBatchBytes), 1, 2 * threads);
  }

  // Returns whether all still fits.
  Result<bool> Add(std::span<const LazyInputs> lazy, int threads) {
    ARROW_RETURN_NOT_OK(CheckNotStopped());
    std::vector<std::vector<ChangeSet::Input>> made(lazy.size());
    ARROW_RETURN_NOT_OK(ComputeInParallel(threads, lazy.size(), [&](size_t i) {
      ARROW_ASSIGN_OR_RAISE(made[i], lazy[i]());
      for (ChangeSet::Input& input : made[i]) ARROW_RETURN_NOT_OK(KeepWanted(input.batch, input.hashes));
      return Status::OK();
    }));
    std::vector<ChangeSet::Input> inputs;
    std::ranges::move(std::views::join(made), std::back_inserter(inputs));
    ARROW_RETURN_NOT_OK(changes_->Add(inputs, threads));
    inputs.clear();
    ARROW_ASSIGN_OR_RAISE(const bool fits, changes_->Fit(read_.memory_bytes, threads));
    // A handful of huge rows cannot be divided further.
    return fits || changes_->size() < 16;
  }

  // Drops the rows of other passes or keys, and before-images: the row that follows one says what became of the key.
  // Gives the hashes of those that remain.
  Status KeepWanted(ChangeBatch& batch, std::vector<KeyHash>& hashes) const {
    hashes = HashKeys(*TextColumn(*batch.rows, kRecordKeyColumn));
    if (range_.whole() && !read_.only && batch.kinds.empty()) return Status::OK();
    std::vector<RowRef> kept;
    for (uint32_t row = 0; row < hashes.size(); ++row) {
      const RowKind kind = batch.kind(row);
      if (kind == RowKind::kUpdateBefore || (kind == RowKind::kDelete && read_.skip_deletes)) continue;
      if (!range_.Contains(hashes[row]) || (read_.only && !read_.only->contains(hashes[row]))) continue;
      hashes[kept.size()] = hashes[row];
      if (!batch.kinds.empty()) batch.kinds[kept.size()] = kind;
      kept.push_back({0, row});
    }
    if (kept.size() == hashes.size()) return Status::OK();
    hashes.resize(kept.size());
    if (!batch.kinds.empty()) batch.kinds.resize(kept.size());
    return GatherRows(columns_, {&batch.rows, 1}, kept).Value(&batch.rows);
  }

  size_t BatchesAhead(int threads) const { return changes_ && read_.merges_ahead ? BatchesAtOnce(threads) : 1; }

  Status MergeStored() {
    const int threads = Team::ThreadsForBursts(BaseBytes(slice_));
    for (const size_t wanted = BatchesAhead(threads); merged_.size() < wanted;) {
      ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, base_rows_->Next());
      if (!rows) break;
      merged_.insert(merged_.begin(), {std::move(rows)});
    }
    if (merged_.empty()) base_rows_.reset();
    if (!changes_) return Status::OK();
    ARROW_RETURN_NOT_OK(ComputeInParallel(threads, merged_.size(), [&](size_t i) {
      ChangeBatch stored{merged_[i].rows};
      ARROW_RETURN_NOT_OK(KeepWanted(stored, merged_[i].hashes));
      merged_[i].rows = std::move(stored.rows);
      return Status::OK();
    }));
    return changes_->Apply(merged_, applied_, threads);
  }

  // Or ends the pass.
  Status GatherInserted() {
    if (changes_ && next_inserted_ == 0) inserted_ = changes_->Unapplied();
    if (next_inserted_ == inserted_.size()) {
      changes_.reset();
      inserted_ = {};
      next_inserted_ = 0;
      in_pass_ = false;
      return Status::OK();
    }
    const size_t size = changes_->rows_per_batch();
    auto rows = std::span(inserted_).subspan(next_inserted_);
    const int threads = Team::ThreadsForBursts(std::ssize(rows) * changes_->bytes_per_row());
    rows = rows.first(std::min(rows.size(), size * BatchesAhead(threads)));
    next_inserted_ += rows.size();
    inserts_ += std::ssize(rows);
    merged_.resize((rows.size() + size - 1) / size);
    return ComputeInParallel(threads, merged_.size(), [&](size_t i) {
      const auto rest = rows.subspan(i * size);
      return changes_->Gather(rest.first(std::min(size, rest.size()))).Value(&merged_.rbegin()[i].rows);
    });
  }

  Table table_;
  TableSchemaPtr schema_;
  FileSlice slice_;
  SliceRead read_;

  std::shared_ptr<arrow::Schema> columns_;  // the wanted ones, then what merging needs
  MergeRule rule_;
  std::vector<LogBlock> blocks_;
  std::shared_ptr<BaseFileReader> base_;
  std::vector<int> row_groups_;

  std::vector<HashRange> passes_ = {{}};  // still to do, the last first
  bool in_pass_ = false;
  HashRange range_;
  std::optional<ChangeSet> changes_;
  std::unique_ptr<BatchStream> base_rows_;
  std::vector<ChangeSet::Stored> merged_;  // the next is last
  std::vector<RowRef> inserted_;
  size_t next_inserted_ = 0;

  ChangeSet::Applied applied_;
  int64_t inserts_ = 0;
};

}  // namespace

Result<std::unique_ptr<SliceReader>> SliceReader::Open(const Table& table, TableSchemaPtr schema, FileSlice slice,
                                                       SliceRead read) {
  auto reader = std::make_unique<MergingReader>(table, std::move(schema), std::move(slice), std::move(read));
  ARROW_RETURN_NOT_OK(reader->Open());
  return reader;
}

int PartsOf(const FileSlice& slice) {
  constexpr int64_t kPartBytes = int64_t{32} << 20;
  return slice.log_files.empty() ? static_cast<int>(1 + BaseBytes(slice) / kPartBytes) : 1;
}

Status ForEachBatch(BatchStream& stream, const std::function<Status(const RecordBatchPtr&)>& visit) {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr batch, stream.Next());
    if (!batch) return Status::OK();
    ARROW_RETURN_NOT_OK(visit(batch));
  }
}

std::shared_ptr<arrow::Schema> SelectColumns(const TableSchema& schema, std::span<const std::string_view> names) {
  arrow::FieldVector fields;
  for (const std::string_view name : names) fields.push_back(schema.stored_arrow()->GetFieldByName(name));
  return arrow::schema(std::move(fields));
}

std::shared_ptr<arrow::Schema> WithField(const std::shared_ptr<arrow::Schema>& schema, std::string_view name,
                                         std::shared_ptr<arrow::DataType> type) {
  if (schema->GetFieldIndex(name) >= 0) return schema;
  arrow::FieldVector fields = schema->fields();
  fields.push_back(arrow::field(std::string(name), std::move(type)));
  return arrow::schema(std::move(fields));
}

RecordBatchPtr LeadingColumns(const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& schema) {
  const auto columns = batch.columns().begin();
  return arrow::RecordBatch::Make(schema, batch.num_rows(),
                                  arrow::ArrayVector(columns, columns + schema->num_fields()));
}

StringArrayPtr TextColumn(const arrow::RecordBatch& batch, std::string_view name) {
  return std::static_pointer_cast<arrow::StringArray>(batch.column(batch.schema()->GetFieldIndex(name)));
}

Result<std::vector<std::string>> OrderingFields(const TableConfig& config, const TableSchema& schema) {
  std::vector<std::string> fields;
  if (config.merge_mode == MergeMode::kCommitTime) return fields;
  for (const std::string& name : config.ordering_fields) {
    // Java writers record their default, "ts", whether or not the table has it.
    const auto field = schema.arrow()->GetFieldByName(name);
    if (field ? ComparatorFor(*field->type()) == nullptr : name.find('.') != std::string::npos) {
      return Status::NotImplemented("the ordering field '", name, "' must be a top-level column of a scalar type");
    }
    if (field) fields.push_back(name);
  }
  return fields;
}

Result<MergeRule> MergeRuleFor(const TableConfig& config, const TableSchema& schema, const arrow::Schema& columns) {
  const MergeMode mode = config.merge_mode;
  MergeRule rule{.orders_stored_rows = mode == MergeMode::kEventTime || mode == MergeMode::kPartialUpdate,
                 .fills_nulls = mode == MergeMode::kOverwriteNonDefaults || mode == MergeMode::kPartialUpdate};
  ARROW_ASSIGN_OR_RAISE(const auto fields, OrderingFields(config, schema));
  for (const std::string& name : fields) rule.ordering.push_back(columns.GetFieldIndex(name));
  return rule;
}

Result<std::vector<LogBlock>> ScanLogs(const Table& table, const FileSlice& slice, std::string_view as_of,
                                       std::string_view own_instant) {
  std::vector<std::string> files;
  files.reserve(slice.log_files.size());
  for (const LogFile& log : slice.log_files) files.push_back(JoinPath(slice.partition, log.name));
  return ScanLogFiles(table.storage(), files, [&](std::string_view instant) {
    return instant == own_instant || (table.timeline().IsCommitted(instant) && (as_of.empty() || instant <= as_of));
  });
}

MergeBudget::MergeBudget(const Runtime& runtime, int64_t largest_change_bytes) {
  // At worst two run at once: more passes in less memory would undo what more threads gain.
  const int64_t need = std::clamp<int64_t>(largest_change_bytes * 3 / 2, 1, runtime.merge_bytes() / 2);
  threads = static_cast<int>(std::clamp<int64_t>(runtime.merge_bytes() / need, 1, runtime.threads));
  bytes_each = runtime.merge_bytes() / threads;
  expected_bytes_each = need;
}

int64_t MergeBudget::BytesFor(size_t files, int64_t largest_bytes) const {
  constexpr int64_t kOpenFileBytes = int64_t{1} << 20;
  constexpr int64_t kRowGroupsBytes = int64_t{48} << 20;
  return files * (expected_bytes_each + kOpenFileBytes + std::min(2 * largest_bytes, kRowGroupsBytes));
}

}  // namespace aglet::hudi
