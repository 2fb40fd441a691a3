#include "hudi/read/change_reader.h"

#include <absl/container/flat_hash_map.h>
#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "hudi/format/archive.h"
#include "hudi/format/plans.h"
#include "hudi/format/value_range.h"

namespace aglet::hudi {
namespace {

// Opened only when its turn comes, so that one group at a time is in memory.
using Part = std::function<Result<ChangeStream>()>;

ChangeStream Concatenate(std::deque<Part> parts) {
  return [parts = std::move(parts), current = ChangeStream()]() mutable -> Result<ChangeBatch> {
    while (current || !parts.empty()) {
      if (!current) {
        ARROW_ASSIGN_OR_RAISE(current, parts.front()());
        parts.pop_front();
      }
      ARROW_ASSIGN_OR_RAISE(ChangeBatch batch, current());
      if (batch.rows) return batch;
      current = nullptr;
    }
    return ChangeBatch{};
  };
}

struct Row {
  KeyHash key;
  RowKind kind;
  bool is_new;  // written within the span
};
using Classify = std::function<std::optional<RowKind>(const Row&)>;

class SpanReader : public std::enable_shared_from_this<SpanReader> {
 public:
  SpanReader(Table table, CommitSpan span, ChangeRead read)
      : table_(std::move(table)),
        span_(std::move(span)),
        read_(std::move(read)),
        keys_only_(SelectColumns(*read_.schema, std::array{kRecordKeyColumn, kCommitTimeColumn})),
        columns_(
            WithField(WithField(read_.wanted, kRecordKeyColumn, arrow::utf8()), kCommitTimeColumn, arrow::utf8())) {}

  Result<ChangeStream> Read() {
    ARROW_ASSIGN_OR_RAISE(const auto before, table_.SlicesOf(span_.groups, span_.after));
    ARROW_ASSIGN_OR_RAISE(const auto after, table_.SlicesOf(span_.groups, span_.through));
    // A repair gives a group a new base file, which keeps no history.
    const bool rewritten = std::ranges::any_of(
        after, [&](const auto& it) { return it.second.base_instant > span_.after && before.contains(it.first); });
    ARROW_ASSIGN_OR_RAISE(const bool logged, rewritten ? false : LogsTellAll(after));
    const auto self = shared_from_this();
    std::deque<Part> parts;
    if (logged) {
      for (const bool leaving : {true, false}) {
        for (const auto& [id, slice] : after) parts.emplace_back([=] { return self->Logged(slice, leaving); });
      }
    } else {
      for (const auto& [id, slice] : before) {
        const auto later = after.find(id);
        parts.emplace_back(
            [=, later = later == after.end() ? FileSlice{} : later->second] { return self->Retracted(slice, later); });
      }
      for (const auto& [id, slice] : after) parts.emplace_back([=] { return self->Added(slice); });
    }
    return Concatenate(std::move(parts));
  }

 private:
  Result<std::vector<LogBlock>> NewBlocks(const FileSlice& slice) const {
    FileSlice recent = slice;
    std::erase_if(recent.log_files, [&](const LogFile& log) {
      return WriterOf(table_.config(), log.name).value_or(span_.through) <= span_.after;
    });
    ARROW_ASSIGN_OR_RAISE(auto blocks, ScanLogs(table_, recent, span_.through));
    std::erase_if(blocks, [&](const LogBlock& block) { return block.instant() <= span_.after; });
    return blocks;
  }

  // They do unless a logged row may have lost a merge, or a delete lacks the deleted row.
  Result<bool> LogsTellAll(const std::map<FileGroupId, FileSlice>& slices) const {
    ARROW_ASSIGN_OR_RAISE(const MergeRule rule, MergeRuleFor(table_.config(), *read_.schema, *read_.schema->arrow()));
    if (!LogsHistory(table_, *read_.schema) || span_.replaces || !rule.ordering.empty() || rule.fills_nulls)
      return false;
    for (const auto& [id, slice] : slices) {
      ARROW_ASSIGN_OR_RAISE(const auto blocks, NewBlocks(slice));
      if (std::ranges::any_of(blocks, [](const LogBlock& b) { return b.is_delete() || b.is_partial(); })) return false;
    }
    return true;
  }

  Result<ChangeStream> Merged(const FileSlice& slice, const std::string& as_of, std::shared_ptr<arrow::Schema> columns,
                              bool only_new, SliceRead read = {}) const {
    read.wanted = std::move(columns);
    read.as_of = as_of;
    read.memory_bytes = read_.memory_bytes;
    if (only_new) {
      read.filters.push_back(
          {std::string(kCommitTimeColumn), ColumnFilter::Test::kGreater, {arrow::MakeScalar(span_.after)}});
    }
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<SliceReader> rows,
                          SliceReader::Open(table_, read_.schema, slice, std::move(read)));
    return [rows]() -> Result<ChangeBatch> {
      ARROW_ASSIGN_OR_RAISE(RecordBatchPtr batch, rows->Next());
      return ChangeBatch{std::move(batch)};
    };
  }

  ChangeStream Select(ChangeStream next, Classify classify) const {
    return
        [self = shared_from_this(), next = std::move(next), classify = std::move(classify)]() -> Result<ChangeBatch> {
          ARROW_ASSIGN_OR_RAISE(ChangeBatch batch, next());
          if (!batch.rows) return batch;
          const std::vector<KeyHash> keys = HashKeys(*TextColumn(*batch.rows, kRecordKeyColumn));
          const StringArrayPtr times = TextColumn(*batch.rows, kCommitTimeColumn);
          return SelectRows(batch, [&](uint32_t row) {
            return classify({keys[row], batch.kind(row), times->GetView(row) > self->span_.after});
          });
        };
  }

  Status Survey(ChangeStream rows, const std::function<void(const Row&)>& visit) const {
    const ChangeStream next = Select(std::move(rows), [&](const Row& row) {
      visit(row);
      return std::nullopt;
    });
    for (bool more = true; more;) {
      ARROW_ASSIGN_OR_RAISE(const ChangeBatch batch, next());
      more = batch.rows != nullptr;
    }
    return Status::OK();
  }

  // The record keys that the span has logged, in batches of one column.
  Result<std::vector<RecordBatchPtr>> LoggedKeys(const FileSlice& slice) const {
    const auto schema = SelectColumns(*read_.schema, {&kRecordKeyColumn, 1});
    std::vector<RecordBatchPtr> keys;
    ARROW_ASSIGN_OR_RAISE(const auto blocks, NewBlocks(slice));
    for (const LogBlock& block : blocks) {
      if (block.is_delete()) {
        ARROW_ASSIGN_OR_RAISE(const DeletedKeys deleted, block.ReadDeletes(nullptr));
        keys.push_back(arrow::RecordBatch::Make(schema, deleted.keys->length(), {deleted.keys}));
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(const ChangeStream next, ReadLoggedChanges(block, schema));
      while (true) {
        ARROW_ASSIGN_OR_RAISE(const ChangeBatch batch, next());
        if (!batch.rows) break;
        ARROW_ASSIGN_OR_RAISE(const ChangeBatch changes, SelectRows(batch, [&](uint32_t row) {
                                return batch.kind(row) == RowKind::kUpdateBefore ? std::nullopt
                                                                                 : std::optional(batch.kind(row));
                              }));
        keys.push_back(changes.rows);
      }
    }
    std::erase_if(keys, [](const RecordBatchPtr& batch) { return batch->num_rows() == 0; });
    return keys;
  }

  // A read of only those keys. Their text says little of where numbers lie, so a number's own range is used too.
  Result<SliceRead> ReadOf(std::vector<RecordBatchPtr> keys) const {
    const auto hashes = std::make_shared<KeySet>();
    for (const RecordBatchPtr& batch : keys) {
      for (const KeyHash& hash : HashKeys(*TextColumn(*batch, kRecordKeyColumn))) hashes->insert(hash);
    }
    SliceRead read{.only = hashes};
    ARROW_ASSIGN_OR_RAISE(read.filters, RangeOf(keys, std::string(kRecordKeyColumn)));
    const std::vector<std::string>& names = table_.config().record_key_fields;
    const auto field = names.size() == 1 ? read_.schema->arrow()->GetFieldByName(names[0]) : nullptr;
    if (!field || !arrow::is_integer(*field->type())) return read;
    for (RecordBatchPtr& batch : keys) {
      const auto numbers = arrow::compute::Cast(*batch->column(0), field->type());
      if (!numbers.ok()) return read;  // the key generator spells them otherwise
      batch = arrow::RecordBatch::Make(arrow::schema({field}), batch->num_rows(), {*numbers});
    }
    ARROW_ASSIGN_OR_RAISE(const auto range, RangeOf(keys, field->name()));
    read.filters.insert(read.filters.end(), range.begin(), range.end());
    return read;
  }

  Result<ChangeStream> Retracted(const FileSlice& before, const FileSlice& after) {
    // If the span has only added logs, no other keys than theirs have changed, and those that remain are in the logs.
    SliceRead read;
    if (before.base_instant == after.base_instant && before.base_file.has_value() == after.base_file.has_value()) {
      ARROW_ASSIGN_OR_RAISE(auto keys, LoggedKeys(after));
      if (keys.empty()) return Concatenate({});
      ARROW_ASSIGN_OR_RAISE(read, ReadOf(std::move(keys)));
    }
    // For each key that remains, whether all its rows are new.
    const auto replaced = std::make_shared<absl::flat_hash_map<KeyHash, bool, KeyHash::Hasher>>();
    ARROW_ASSIGN_OR_RAISE(ChangeStream remaining, Merged(after, span_.through, keys_only_, read.only != nullptr, read));
    ARROW_RETURN_NOT_OK(Survey(std::move(remaining), [&](const Row& row) {
      replaced->try_emplace(row.key, true).first->second &= row.is_new;
    }));
    ARROW_ASSIGN_OR_RAISE(ChangeStream old_rows, Merged(before, span_.after, columns_, false, read));
    return Select(std::move(old_rows), [this, replaced, only = read.only](const Row& row) -> std::optional<RowKind> {
      if (only && !only->contains(row.key)) return std::nullopt;
      const auto found = replaced->find(row.key);
      if (found == replaced->end()) return RowKind::kDelete;
      if (!found->second) return std::nullopt;
      updated_.insert(row.key);
      return RowKind::kUpdateBefore;
    });
  }

  Result<ChangeStream> Added(const FileSlice& after) const {
    ARROW_ASSIGN_OR_RAISE(ChangeStream rows, Merged(after, span_.through, columns_, true));
    return Select(std::move(rows), [this](const Row& row) -> std::optional<RowKind> {
      if (!row.is_new) return std::nullopt;
      return updated_.contains(row.key) ? RowKind::kUpdateAfter : RowKind::kInsert;
    });
  }

  // The history of the keys that end by leaving the group, or of the others.
  Result<ChangeStream> Logged(const FileSlice& slice, bool leaving) const {
    ARROW_ASSIGN_OR_RAISE(const auto blocks, NewBlocks(slice));
    const auto gone = std::make_shared<KeySet>();
    // For each logged key, whether its history begins by adding it, as it does if a new group's rows are also logged.
    const auto logs_add = std::make_shared<absl::flat_hash_map<KeyHash, bool, KeyHash::Hasher>>();
    std::deque<Part> parts;
    if (slice.base_file && slice.base_file->instant > span_.after) {
      const FileSlice base{slice.partition, slice.file_id, slice.base_instant, slice.base_file};
      parts.emplace_back([=, this]() -> Result<ChangeStream> {
        ARROW_ASSIGN_OR_RAISE(ChangeStream rows, Merged(base, span_.through, columns_, true));
        return Select(std::move(rows), [=](const Row& row) {
          const auto logged = logs_add->find(row.key);
          return logged != logs_add->end() && logged->second ? std::nullopt : std::optional(row.kind);
        });
      });
    }
    for (const LogBlock& block : blocks) {
      parts.emplace_back([this, block] { return ReadLoggedChanges(block, columns_); });
      ARROW_ASSIGN_OR_RAISE(ChangeStream keys, ReadLoggedChanges(block, keys_only_));
      ARROW_RETURN_NOT_OK(Survey(std::move(keys), [&](const Row& row) {
        logs_add->try_emplace(row.key, !IsRetraction(row.kind));
        if (IsRetraction(row.kind)) {
          gone->insert(row.key);
        } else {
          gone->erase(row.key);
        }
      }));
    }
    if (leaving && gone->empty()) parts.clear();
    return Select(Concatenate(std::move(parts)), [=](const Row& row) {
      return row.is_new && gone->contains(row.key) == leaving ? std::optional(row.kind) : std::nullopt;
    });
  }

  Table table_;
  CommitSpan span_;
  ChangeRead read_;
  std::shared_ptr<arrow::Schema> keys_only_;
  std::shared_ptr<arrow::Schema> columns_;  // the wanted ones first
  KeySet updated_;
};

}  // namespace

Result<std::string> SettledTime(const Table& table) {
  std::string settled(kBeginningOfTime);
  for (const Instant& instant : table.timeline().instants()) {
    if (!instant.is_write()) continue;
    if (instant.completed()) {
      settled = instant.time;
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const bool is_service, IsPlannedService(table.timeline(), instant));
    if (!is_service) break;
  }
  return settled;
}

Result<std::vector<CommitSpan>> PlanSpans(const Table& table, const std::string& after, const std::string& through,
                                          bool singly) {
  std::vector<CommitSpan> spans{{after, after}};
  const auto add = [&](const Instant& instant, const CommitMetadata& metadata) {
    if (instant.time <= spans.back().through || instant.time > through) return;
    // A compaction or clustering stands alone, so that each span has the same file groups on both sides.
    const bool keeps_rows = KeepsRows(instant, metadata);
    if (!spans.back().groups.empty() && (singly || keeps_rows)) spans.push_back({spans.back().through});
    CommitSpan& span = spans.back();
    span.through = instant.time;
    if (keeps_rows) {
      span.after = instant.time;
      return;
    }
    span.groups.merge(TouchedGroups(metadata));
    span.replaces = span.replaces || instant.is_replace();
    span.only_appends = span.only_appends && (metadata.operation == "INSERT" || metadata.operation == "BULK_INSERT");
  };
  if (table.timeline().IsArchived(after)) {
    ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchive(table.timeline(), after, ArchiveDetail::kCommitMetadata));
    for (const ArchivedInstant& old : archived) {
      if (old.metadata && table.timeline().IsArchived(old.instant.time)) add(old.instant, *old.metadata);
    }
  }
  for (const Instant& instant : table.timeline().CompletedWrites()) {
    if (instant.time <= after) continue;
    ARROW_ASSIGN_OR_RAISE(const auto metadata, table.Metadata(instant));
    add(instant, *metadata);
  }
  if (spans.back().through == after) spans.clear();
  return spans;
}

Result<ChangeStream> ReadChanges(const Table& table, const CommitSpan& span, const ChangeRead& read) {
  return std::make_shared<SpanReader>(table, span, read)->Read();
}

Result<ChangeBatch> SelectRows(const ChangeBatch& batch,
                               const std::function<std::optional<RowKind>(uint32_t row)>& classify) {
  ChangeBatch selected{batch.rows};
  std::vector<RowRef> rows;
  for (uint32_t row = 0; row < batch.size(); ++row) {
    const std::optional<RowKind> kind = classify(row);
    if (!kind) continue;
    rows.push_back({0, row});
    selected.kinds.push_back(*kind);
  }
  if (std::cmp_less(rows.size(), batch.size())) {
    ARROW_ASSIGN_OR_RAISE(selected.rows, GatherRows(batch.rows->schema(), {&batch.rows, 1}, rows));
  }
  return selected;
}

}  // namespace aglet::hudi
