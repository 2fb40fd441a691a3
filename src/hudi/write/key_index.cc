#include "hudi/write/key_index.h"

#include <arrow/array.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <numeric>
#include <utility>

#include "base/distribute.h"
#include "base/parallel.h"
#include "hudi/format/base_file.h"
#include "hudi/format/value_range.h"
#include "hudi/read/change_reader.h"

namespace aglet::hudi {
namespace {

static_assert(kNoGroup == KeyedStore::kAbsent);

// So few keys are worth checking one by one against statistics and bloom filters.
constexpr size_t kFewKeys = 1024;
// Of a file's keys, about this much is in memory at a time.
constexpr int64_t kKeyColumnBytes = int64_t{2} << 20;

// Several partitions may have deleted a key.
std::vector<KeyHash> AsDeleted(std::vector<KeyHash> keys, const std::string& partition) {
  const uint64_t scope = KeyScope("/deleted/" + partition);
  for (KeyHash& key : keys) key = key.Within(scope);
  return keys;
}

// Whether a search with these filters would have to read most of the slice's keys.
Result<bool> ReadsMost(Storage& storage, const FileSlice& slice, std::span<const ColumnFilter> filters) {
  if (LogBytes(slice) >= BaseBytes(slice)) return true;
  ARROW_ASSIGN_OR_RAISE(const auto file,
                        BaseFileReader::Open(storage, JoinPath(slice.partition, slice.base_file->name)));
  int64_t rows = 0;
  for (int group = 0; group < file->row_group_count(); ++group) {
    if (file->MayMatch(group, filters)) rows += file->rows(group);
  }
  return rows * 2 > file->rows();
}

}  // namespace

std::vector<LazyChanges> SpilledChanges(const GroupDirectory::Group& group, SpillFile& spill) {
  std::vector<LazyChanges> changes;
  changes.reserve(group.spilled.size());
  for (const auto& spilled : group.spilled) {
    changes.emplace_back([&spill, spilled]() -> Result<ChangeBatch> {
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, spill.Get(spilled.ticket));
      return ChangeBatch{rows, std::vector(rows->num_rows(), spilled.kind)};
    });
  }
  return changes;
}

Result<SliceRead> KeyIndex::ReadFor(const ChangeSet& changes, const TableConfig& config) const {
  SliceRead read{.wanted = SelectColumns(*plan_.schema, {&kRecordKeyColumn, 1})};
  if (changes.size() > kFewKeys) {
    for (const std::string& name : config.record_key_fields) {
      ARROW_ASSIGN_OR_RAISE(const auto range, RangeOf(changes.batches(), name));
      read.filters.insert(read.filters.end(), range.begin(), range.end());
    }
    return read;
  }
  std::vector<RowRef> refs(changes.size());
  for (ChangeSet::Id id = 0; id < refs.size(); ++id) refs[id] = changes.latest(id).row;
  ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, changes.Gather(refs));
  ARROW_ASSIGN_OR_RAISE(const StringArrayPtr keys, plan_.keys.RecordKeys(*rows));
  for (const auto key : *keys) read.keys.emplace_back(*key);
  for (const std::string& name : config.record_key_fields) {
    const auto values = rows->GetColumnByName(name);
    if (!values || values->null_count() > 0) continue;
    ColumnFilter& filter = read.filters.emplace_back(ColumnFilter{name});
    for (int64_t row = 0; row < values->length(); ++row) {
      ARROW_ASSIGN_OR_RAISE(filter.values.emplace_back(), values->GetScalar(row));
    }
  }
  return read;
}

Status KeyIndex::Scan(const Transaction& transaction, std::span<const GroupNumber> numbers, const SliceRead& read,
                      const Visit& visit) {
  struct Task {
    GroupNumber number;
    int part;
    int parts;
  };
  std::vector<Task> tasks;
  int64_t largest_logs = 0;
  int64_t largest = 0;
  for (const GroupNumber number : numbers) {
    const GroupDirectory::Group& group = groups_[number];
    const int parts = group.spilled.empty() ? PartsOf(group.slice) : 1;
    for (int part = 0; part < parts; ++part) tasks.push_back({number, part, parts});
    largest_logs = std::max(largest_logs, group.spilled.empty() ? LogBytes(group.slice) : runtime_.memory_bytes);
    largest = std::max({largest, largest_logs, BaseBytes(group.slice)});
  }
  const MergeBudget budget(runtime_, largest_logs);
  const int threads = budget.ThreadsOn(transaction.table().storage(), largest);
  if (tasks.empty()) return Status::OK();
  const int64_t bytes = budget.BytesFor(std::min<size_t>(threads, tasks.size()), std::min(largest, kKeyColumnBytes));
  ARROW_ASSIGN_OR_RAISE(const Turn turn, Turn::Await(Turn::For::kFlush, bytes, runtime_));
  return ParallelFor(threads, tasks.size(), [&](size_t index) {
    const auto [number, part, parts] = tasks[index];
    const GroupDirectory::Group& group = groups_[number];
    SliceRead own = read;
    own.memory_bytes = budget.bytes_each;
    own.part = part;
    own.parts = parts;
    own.own_instant = transaction.instant();
    own.unwritten = SpilledChanges(group, spill_);
    ARROW_ASSIGN_OR_RAISE(const auto rows,
                          SliceReader::Open(transaction.table(), plan_.schema, group.slice, std::move(own)));
    return ForEachBatch(*rows, [&](const RecordBatchPtr& batch) {
      return visit(tasks[index].number, *batch, Hash(*TextColumn(*batch, kRecordKeyColumn), group.slice.partition));
    });
  });
}

Status KeyIndex::Load(const Transaction& transaction, std::span<const GroupNumber> numbers) {
  ARROW_RETURN_NOT_OK(Scan(transaction, numbers, {.wanted = SelectColumns(*plan_.schema, {&kRecordKeyColumn, 1})},
                           [&](GroupNumber number, const arrow::RecordBatch&, std::span<const KeyHash> keys) {
                             return store_.Put(keys, std::vector(keys.size(), number));
                           }));
  for (const GroupNumber number : numbers) groups_[number].indexed = true;
  return Status::OK();
}

Result<HugeVector<GroupNumber>> KeyIndex::Locate(const Transaction& transaction, const ChangeSet& changes,
                                                 std::span<const GroupNumber> candidates, bool more_to_come) {
  std::vector<GroupNumber> to_load;
  std::vector<GroupNumber> to_scan;
  while (first_unindexed_ < groups_.size() && groups_[first_unindexed_].indexed) ++first_unindexed_;
  for (const GroupNumber number : candidates) {
    if (number >= first_unindexed_ && !groups_[number].indexed)
      (groups_[number].scanned ? to_load : to_scan).push_back(number);
  }
  ARROW_ASSIGN_OR_RAISE(const SliceRead read,
                        to_scan.empty() ? SliceRead() : ReadFor(changes, transaction.table().config()));
  if (more_to_come) {
    Storage& storage = transaction.table().storage();
    ARROW_RETURN_NOT_OK(ParallelFor(storage.Threads(), to_scan.size(), [&](size_t i) {
      return ReadsMost(storage, groups_[to_scan[i]].slice, read.filters).Value(&groups_[to_scan[i]].scanned);
    }));
    std::ranges::copy_if(to_scan, std::back_inserter(to_load), [&](GroupNumber n) { return groups_[n].scanned; });
    const size_t mostly_read = std::erase_if(to_scan, [&](GroupNumber number) { return groups_[number].scanned; });
    are_keys_scattered_ = are_keys_scattered_ || mostly_read > to_scan.size();
  } else {
    are_keys_scattered_ = false;
  }
  ARROW_RETURN_NOT_OK(Load(transaction, to_load));
  ARROW_ASSIGN_OR_RAISE(HugeVector<GroupNumber> located, to_scan.size() < candidates.size()
                                                             ? store_.Get(changes.hashes())
                                                             : Filled(runtime_.threads, changes.size(), kNoGroup));
  if (to_scan.empty()) return located;

  std::vector<std::atomic<bool>> was_read(groups_.size());
  ARROW_RETURN_NOT_OK(Scan(transaction, to_scan, read,
                           [&](GroupNumber number, const arrow::RecordBatch&, std::span<const KeyHash> keys) {
                             was_read[number] = true;
                             for (const ChangeSet::Id id : changes.Find(keys)) {
                               // Atomic because appends can leave a key in two groups.
                               if (id != ChangeSet::kNone)
                                 std::atomic_ref(located[id]).store(number, std::memory_order_relaxed);
                             }
                             return Status::OK();
                           }));
  // A remote group that was ruled out has still cost a request, and would again at every commit.
  const bool is_remote = transaction.table().storage().traits().remote;
  for (const GroupNumber number : to_scan) {
    if (is_remote || was_read[number] || BaseBytes(groups_[number].slice) < kTinySliceBytes)
      groups_[number].scanned = true;
  }
  return located;
}

Status KeyIndex::LoadDeletes(const Transaction& transaction, GroupNumber number) {
  GroupDirectory::Group& group = groups_[number];
  auto& deletes = group.deletes;
  const auto& logs = group.slice.log_files;
  const FileSlice unread{.partition = group.slice.partition,
                         .log_files = {logs.begin() + deletes.logs_read, logs.end()}};
  deletes.logs_read = logs.size();

  const auto keep = [&](const arrow::StringArray& keys) {
    if (keys.length() == 0) return Status::OK();
    if (!deletes.number) {
      const std::lock_guard lock(deleters_mutex_);
      deletes.number = deleters_.size();
      deleters_.push_back(number);
    }
    return deleted_.Put(AsDeleted(Hash(keys, unread.partition), unread.partition),
                        std::vector(keys.length(), *deletes.number));
  };
  ARROW_ASSIGN_OR_RAISE(const auto blocks, ScanLogs(transaction.table(), unread, {}, transaction.instant()));
  for (const LogBlock& block : blocks) {
    if (block.is_delete()) {
      ARROW_ASSIGN_OR_RAISE(const DeletedKeys deleted, block.ReadDeletes(nullptr));
      ARROW_RETURN_NOT_OK(keep(*deleted.keys));
    } else if (plan_.schema->has_operation()) {
      ARROW_ASSIGN_OR_RAISE(const ChangeStream next,
                            ReadLoggedChanges(block, SelectColumns(*plan_.schema, {&kRecordKeyColumn, 1})));
      while (true) {
        ARROW_ASSIGN_OR_RAISE(const ChangeBatch batch, next());
        if (!batch.rows) break;
        ARROW_ASSIGN_OR_RAISE(const ChangeBatch deleted, SelectRows(batch, [&](uint32_t row) {
                                return batch.kind(row) == RowKind::kDelete ? std::optional(RowKind::kDelete)
                                                                           : std::nullopt;
                              }));
        ARROW_RETURN_NOT_OK(keep(*TextColumn(*deleted.rows, kRecordKeyColumn)));
      }
    }
  }
  return Status::OK();
}

Result<bool> KeyIndex::LoadDeleted(const Transaction& transaction, const std::string& partition) {
  ARROW_ASSIGN_OR_RAISE(const auto numbers, groups_.InPartition(partition));
  std::vector<GroupNumber> unread;
  int64_t largest_logs = 0;
  for (const GroupNumber number : numbers) {
    GroupDirectory::Group& group = groups_[number];
    if (group.deletes.base_instant != group.slice.base_instant) group.deletes = {group.slice.base_instant};
    if (group.deletes.logs_read >= group.slice.log_files.size()) continue;
    unread.push_back(number);
    largest_logs = std::max(largest_logs, LogBytes(group.slice));
  }
  const int threads = MergeBudget(runtime_, largest_logs).ThreadsOn(transaction.table().storage(), largest_logs);
  ARROW_RETURN_NOT_OK(
      ParallelFor(threads, unread.size(), [&](size_t i) { return LoadDeletes(transaction, unread[i]); }));
  return std::ranges::any_of(numbers, [&](GroupNumber number) { return groups_[number].deletes.number.has_value(); });
}

Result<HugeVector<GroupNumber>> KeyIndex::LocateDeleted(const std::string& partition, std::vector<KeyHash> keys) {
  ARROW_ASSIGN_OR_RAISE(HugeVector<uint32_t> found, deleted_.Get(AsDeleted(std::move(keys), partition)));
  for (uint32_t& value : found) {
    // A group that has had a new base file since has another number, or none.
    if (value != KeyedStore::kAbsent)
      value = groups_[deleters_[value]].deletes.number == value ? deleters_[value] : kNoGroup;
  }
  return found;
}

std::vector<KeyHash> KeyIndex::Hash(const arrow::StringArray& keys, const std::string& partition) const {
  const uint64_t scope = plan_.global_index ? 0 : KeyScope(partition);
  return HashKeys(keys, {&scope, 1});
}

Status KeyIndex::Add(GroupNumber number, std::span<const KeyHash> keys) {
  groups_[number].indexed = true;
  return store_.Put(keys, std::vector(keys.size(), number));
}

void KeyIndex::Clear() {
  store_.Clear();
  deleted_.Clear();
  deleters_.clear();
  first_unindexed_ = 0;
}

Result<HugeVector<uint8_t>> KeyIndex::FindLosers(const Transaction& transaction, const ChangeSet& changes,
                                                 std::span<const GroupNumber> candidates, bool deleted_too,
                                                 const std::function<bool(ChangeSet::Id, GroupNumber)>& is_rival) {
  const TableConfig& config = transaction.table().config();
  ARROW_ASSIGN_OR_RAISE(const auto ordering_fields, OrderingFields(config, *plan_.schema));
  std::vector<std::string_view> names(ordering_fields.begin(), ordering_fields.end());
  names.push_back(kRecordKeyColumn);
  ARROW_ASSIGN_OR_RAISE(SliceRead read, ReadFor(changes, config));
  read.wanted = SelectColumns(*plan_.schema, names);
  read.skip_deletes = deleted_too;
  ARROW_ASSIGN_OR_RAISE(const MergeRule stored_rule, MergeRuleFor(config, *plan_.schema, *read.wanted));

  HugeVector<uint8_t> lost = Filled<uint8_t>(runtime_.threads, changes.size(), 0);
  ARROW_RETURN_NOT_OK(Scan(transaction, candidates, read,
                           [&](GroupNumber number, const arrow::RecordBatch& rows, std::span<const KeyHash> keys) {
                             const std::vector<ChangeSet::Id> ids = changes.Find(keys);
                             for (size_t row = 0; row < ids.size(); ++row) {
                               if (ids[row] == ChangeSet::kNone || !is_rival(ids[row], number)) continue;
                               if (changes.BeatsStored(ids[row], rows, stored_rule.ordering, row)) continue;
                               std::atomic_ref(lost[ids[row]]).store(1, std::memory_order_relaxed);
                             }
                             return Status::OK();
                           }));
  return lost;
}

Status KeyIndex::Move(std::span<const KeyHash> keys, std::span<const GroupNumber> from,
                      std::span<const GroupNumber> to) {
  const auto if_indexed = [&](GroupNumber number) {
    return number != kNoGroup && groups_[number].indexed ? number : kNoGroup;
  };
  std::vector<Status> outcomes(ThreadsForItems(runtime_.threads, keys.size()));
  ForEachStretch(runtime_.threads, keys.size(), [&](size_t begin, size_t end, size_t stretch) {
    std::vector<KeyHash> moved;
    std::vector<GroupNumber> numbers;
    for (size_t i = begin; i < end; ++i) {
      if (from[i] == to[i] || if_indexed(from[i]) == if_indexed(to[i])) continue;
      moved.push_back(keys[i]);
      numbers.push_back(if_indexed(to[i]));
    }
    outcomes[stretch] = store_.Put(moved, numbers);
  });
  return std::reduce(outcomes.begin(), outcomes.end(), Status::OK(), std::bit_and{});
}

}  // namespace aglet::hudi
