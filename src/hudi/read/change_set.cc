#include "hudi/read/change_set.h"

#include <absl/container/flat_hash_map.h>
#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "hudi/format/schema.h"

namespace aglet::hudi {
namespace {

constexpr uint64_t kEmptySlot = UINT64_MAX;
constexpr size_t kPrefetchDistance = 16;
constexpr size_t kManyKeys = 1 << 17;
constexpr size_t kRoomForManyKeys = 1 << 22;
// Freed memory is used again, which costs less than touching more.
constexpr int64_t kBytesBetweenCompactions = int64_t{16} << 20;

}  // namespace

// Rows put together from the columns of several versions.
class ChangeSet::Blend {
 public:
  explicit Blend(const ChangeSet& set) : set_(set), cells_(set.schema_->num_fields()) {
    for (const auto& field : set.schema_->fields()) is_meta_.push_back(IsMetaColumn(field->name()));
  }

  size_t size() const { return size_; }

  // Adds a row that is `row` until Overlay or Underlay changes it.
  size_t Add(RowRef row) {
    for (auto& column : cells_) column.push_back(row);
    return size_++;
  }

  // `winner` replaces the values that it has.
  void Overlay(size_t index, RowRef winner, uint16_t winner_absent) {
    for (size_t column = 0; column < cells_.size(); ++column) {
      if (Has(winner, winner_absent, column)) cells_[column][index] = winner;
    }
  }

  // `loser`, which came later, fills the values that the row lacks. If it can change the row, it stamps it.
  void Underlay(size_t index, uint16_t absent, RowRef loser) {
    for (size_t column = 0; column < cells_.size(); ++column) {
      const bool stamps = set_.rule_.fills_nulls && is_meta_[column];
      if (stamps || !Has(cells_[column][index], absent, column)) cells_[column][index] = loser;
    }
  }

  Result<RecordBatchPtr> Finish() const {
    arrow::ArrayVector columns(cells_.size());
    for (size_t column = 0; column < cells_.size(); ++column) {
      ARROW_ASSIGN_OR_RAISE(columns[column], GatherColumn(*set_.schema_, column, set_.batches_, cells_[column]));
    }
    return arrow::RecordBatch::Make(set_.schema_, size_, std::move(columns));
  }

 private:
  bool Has(RowRef row, uint16_t absent, size_t column) const {
    if (set_.absent_sets_[absent][column]) return false;
    // Meta columns are null only in a row that has yet to be stamped, which must not inherit a stamp.
    return !set_.rule_.fills_nulls || !set_.batches_[row.batch]->column_data()[column]->IsNull(row.row) ||
           is_meta_[column];
  }

  const ChangeSet& set_;
  std::vector<std::vector<RowRef>> cells_;
  std::vector<bool> is_meta_;
  size_t size_ = 0;
};

ChangeSet::ChangeSet(std::shared_ptr<arrow::Schema> schema, MergeRule rule)
    : schema_(std::move(schema)), rule_(std::move(rule)), absent_sets_{std::vector<bool>(schema_->num_fields())} {
  for (const int column : rule_.ordering) comparators_.push_back(ComparatorFor(*schema_->field(column)->type()));
  Reserve(1);
}

void ChangeSet::Reserve(size_t keys) {
  // Room that is never touched takes no memory, while copying touches twice as much.
  if (keys > hashes_.capacity()) {
    const size_t room = std::max(keys * 2, keys < kManyKeys ? 0 : kRoomForManyKeys);
    hashes_.reserve(room);
    entries_.reserve(room);
  }
  if (keys * 3 <= slots_.size() * 2) return;
  const auto old = std::exchange(slots_, HugeVector<uint64_t>(std::bit_ceil(keys * 3 / 2 + 1), kEmptySlot));
  for (const uint64_t value : old) {
    if (value == kEmptySlot) continue;
    size_t slot = (value >> 32) * slots_.size() >> 32;
    while (slots_[slot] != kEmptySlot) slot = (slot + 1) & (slots_.size() - 1);
    slots_[slot] = value;
  }
}

inline ChangeSet::Id ChangeSet::Probe(const KeyHash& hash, size_t& slot) const {
  for (slot = FirstSlot(hash); slots_[slot] != kEmptySlot; slot = (slot + 1) & (slots_.size() - 1)) {
    const auto id = static_cast<Id>(slots_[slot]);
    if (slots_[slot] >> 32 == hash.words[0] && hashes_[id] == hash) return id;
  }
  return kNone;
}

inline ChangeSet::Id ChangeSet::FindOrAdd(const KeyHash& hash) {
  size_t slot = 0;
  if (const Id id = Probe(hash, slot); id != kNone) return id;
  slots_[slot] = uint64_t{hash.words[0]} << 32 | hashes_.size();
  hashes_.push_back(hash);
  return hashes_.size() - 1;
}

inline void ChangeSet::Prefetch(std::span<const KeyHash> hashes, size_t row) const {
  if (row + 2 * kPrefetchDistance >= hashes.size()) return;
  __builtin_prefetch(&slots_[FirstSlot(hashes[row + 2 * kPrefetchDistance])]);
  const KeyHash& sooner = hashes[row + kPrefetchDistance];
  if (const uint64_t slot = slots_[FirstSlot(sooner)]; slot >> 32 == sooner.words[0] && slot != kEmptySlot) {
    __builtin_prefetch(hashes_.data() + static_cast<Id>(slot));
  }
}

std::vector<ChangeSet::Id> ChangeSet::Find(std::span<const KeyHash> hashes) const {
  std::vector<Id> ids(hashes.size());
  for (size_t row = 0, slot = 0; row < hashes.size(); ++row) {
    Prefetch(hashes, row);
    ids[row] = Probe(hashes[row], slot);
  }
  return ids;
}

uint32_t ChangeSet::AddBatch(RecordBatchPtr rows, std::vector<Id> ids) {
  const int64_t bytes = BatchBytes(*rows) + ids.size() * sizeof(Id);
  total_rows_ += rows->num_rows();
  row_bytes_ += bytes;
  if (free_batches_.empty()) {
    free_batches_.push_back(batches_.size());
    batches_.emplace_back();
    states_.emplace_back();
  }
  const uint32_t batch = free_batches_.back();
  free_batches_.pop_back();
  states_[batch] = {.ids = std::move(ids), .needed_rows = rows->num_rows(), .bytes = bytes};
  batches_[batch] = std::move(rows);
  return batch;
}

inline void ChangeSet::Release(RowRef row) {
  states_[row.batch].ids[row.row] = kNone;
  --states_[row.batch].needed_rows;
}

uint16_t ChangeSet::InternAbsent(const std::vector<bool>& absent) {
  if (absent.empty()) return 0;
  const auto found = std::ranges::find(absent_sets_, absent);
  if (found != absent_sets_.end()) return found - absent_sets_.begin();
  absent_sets_.push_back(absent);
  return absent_sets_.size() - 1;
}

inline bool ChangeSet::Beats(const Version& newer, const arrow::RecordBatch& older, std::span<const int> ordering,
                             int64_t row) const {
  for (size_t i = 0; i < comparators_.size(); ++i) {
    const arrow::ArrayData& new_values = *batches_[newer.row.batch]->column_data()[rule_.ordering[i]];
    const arrow::ArrayData& old_values = *older.column_data()[ordering[i]];
    if (old_values.IsNull(row)) return true;
    if (new_values.IsNull(newer.row.row)) return IsRetraction(newer.kind);
    if (const auto order = comparators_[i](new_values, newer.row.row, old_values, row); order != 0) return order > 0;
  }
  return true;
}

bool ChangeSet::BeatsStored(Id id, const arrow::RecordBatch& stored, std::span<const int> ordering, int64_t row) const {
  return !rule_.orders_stored_rows || Beats(entries_[id].latest, stored, ordering, row);
}

Status ChangeSet::Add(Input input) {
  const size_t rows = input.hashes.size();
  if (rows == 0) return Status::OK();
  Reserve(size() + rows);
  std::vector<Id> ids(rows);
  for (size_t row = 0; row < rows; ++row) {
    Prefetch(input.hashes, row);
    ids[row] = FindOrAdd(input.hashes[row]);
  }
  const uint16_t absent = InternAbsent(input.absent);
  const uint32_t batch = AddBatch(input.batch.rows, ids);
  const std::vector<uint64_t> ranks =
      rule_.ordering.empty() ? std::vector(rows, kNoRank) : Ranks(*input.batch.rows->column_data(rule_.ordering[0]));
  Blend blend(*this);
  absl::flat_hash_map<Id, size_t> blended;

  for (uint32_t row = 0; row < rows; ++row) {
    if (const size_t ahead = row + kPrefetchDistance; ahead < rows && ids[ahead] < entries_.size()) {
      __builtin_prefetch(&entries_[ids[ahead]]);
    }
    const Version version{{batch, row}, input.tags.empty() ? 0 : input.tags[row], input.batch.kind(row)};
    if (ids[row] == entries_.size()) {
      entries_.push_back({.latest = version, .absent = absent, .rank = ranks[row]});
      continue;
    }
    Entry& entry = entries_[ids[row]];
    const Version old = entry.latest;
    const bool ranks_decide = ranks[row] != entry.rank && ranks[row] != kNoRank && entry.rank != kNoRank;
    const bool greater =
        ranks_decide ? ranks[row] > entry.rank : Beats(version, *batches_[old.row.batch], rule_.ordering, old.row.row);
    if (!greater && !first_loser_) first_loser_ = input.batch.rows->Slice(row, 1);
    // A before-image only announces the row that follows it, and must not outlive it.
    const bool wins = greater || old.kind == RowKind::kUpdateBefore;
    if (!wins) {
      Release(version.row);
    } else if (!rule_.keeps_history || !greater) {
      Release(old.row);
    }

    if ((rule_.fills_nulls || (wins ? absent : entry.absent) != 0) && !IsRetraction(old.kind) &&
        !IsRetraction(version.kind)) {
      const auto [cell, is_new] = blended.try_emplace(ids[row], blend.size());
      if (is_new) blend.Add(old.row);
      wins ? blend.Overlay(cell->second, version.row, absent) : blend.Underlay(cell->second, entry.absent, version.row);
      entry.absent = AbsentFromBoth(entry.absent, absent);
    } else if (wins) {
      if (!blended.empty()) blended.erase(ids[row]);
      entry.absent = absent;
    }
    if (!wins) continue;
    entry.latest = version;
    entry.rank = ranks[row];
  }
  if (rule_.keeps_history) {
    states_[batch].kinds = std::move(input.batch.kinds);
    states_[batch].tags = std::move(input.tags);
  }
  if (blended.empty()) return Status::OK();

  ARROW_ASSIGN_OR_RAISE(RecordBatchPtr blended_rows, blend.Finish());
  const uint32_t blended_batch = AddBatch(std::move(blended_rows), std::vector(blend.size(), kNone));
  states_[blended_batch].needed_rows = blended.size();
  for (const auto& [id, row] : blended) {
    Release(entries_[id].latest.row);
    entries_[id].latest.row = {blended_batch, static_cast<uint32_t>(row)};
    states_[blended_batch].ids[row] = id;
  }
  return Status::OK();
}

uint16_t ChangeSet::AbsentFromBoth(uint16_t first, uint16_t second) {
  if (first == 0 || second == 0) return 0;
  std::vector<bool> both = absent_sets_[first];
  for (size_t column = 0; column < both.size(); ++column) both[column] = both[column] && absent_sets_[second][column];
  return InternAbsent(both);
}

Result<RecordBatchPtr> ChangeSet::Gather(std::span<const RowRef> rows) const {
  return GatherRows(schema_, batches_, rows);
}

Result<RecordBatchPtr> ChangeSet::Apply(const RecordBatchPtr& stored, std::span<const KeyHash> hashes,
                                        Applied& counts) {
  const std::vector<Id> ids = Find(hashes);
  if (std::ranges::all_of(ids, [](Id id) { return id == kNone; })) return stored;

  const uint32_t batch = batches_.size();
  batches_.push_back(stored);
  const bool blends = rule_.fills_nulls || absent_sets_.size() > 1;
  Blend blend(*this);
  std::vector<RowRef> rows;
  rows.reserve(ids.size());
  for (uint32_t row = 0; row < ids.size(); ++row) {
    const RowRef stored_row{batch, row};
    Entry* entry = ids[row] == kNone ? nullptr : &entries_[ids[row]];
    const bool wins = entry != nullptr && BeatsStored(ids[row], *stored, rule_.ordering, row);
    const bool deletes = entry != nullptr && IsRetraction(entry->latest.kind);
    if (entry != nullptr) entry->applied = true;
    if (wins) ++(deletes ? counts.deletes : counts.updates);
    if (wins && deletes) continue;
    if (!blends) {
      rows.push_back(wins ? entry->latest.row : stored_row);
    } else if (const size_t index = blend.Add(stored_row); wins) {
      blend.Overlay(index, entry->latest.row, entry->absent);
    } else if (entry != nullptr && !deletes) {
      blend.Underlay(index, 0, entry->latest.row);
    }
  }
  Result<RecordBatchPtr> merged = blends ? blend.Finish() : Gather(rows);
  batches_.pop_back();
  return merged;
}

std::vector<RowRef> ChangeSet::Unapplied() const {
  std::vector<RowRef> rows;
  for (const Entry& entry : entries_) {
    if (!entry.applied && !IsRetraction(entry.latest.kind)) rows.push_back(entry.latest.row);
  }
  return rows;
}

void ChangeSet::FreeIfUnneeded(uint32_t batch) {
  if (states_[batch].needed_rows > 0) return;
  total_rows_ -= states_[batch].ids.size();
  row_bytes_ -= states_[batch].bytes;
  states_[batch] = {};
  batches_[batch] = nullptr;
  free_batches_.push_back(batch);
}

// Copying a batch only once a fifth of it is garbage bounds the copying by four rows for each row freed. The copies are
// full batches, whose equal sizes keep the allocator from fragmenting.
Status ChangeSet::Compact() {
  const size_t full = rows_per_batch();
  std::vector<RowRef> kept;
  for (uint32_t batch = 0; batch < states_.size(); ++batch) {
    const BatchState& state = states_[batch];
    const size_t needed = state.needed_rows;
    if (!batches_[batch] || (needed * 5 >= state.ids.size() * 4 && needed * 2 >= full)) continue;
    for (uint32_t row = 0; row < state.ids.size(); ++row) {
      if (state.ids[row] != kNone) kept.push_back({batch, row});
    }
    FreeIfUnneeded(batch);
  }
  return ForEachChunk(kept, full, [&](std::span<const RowRef> rows) {
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr copy, Gather(rows));
    std::vector<Id> ids(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      ids[i] = states_[rows[i].batch].ids[rows[i].row];
      Release(rows[i]);
      FreeIfUnneeded(rows[i].batch);
    }
    const uint32_t batch = AddBatch(std::move(copy), ids);
    for (uint32_t row = 0; row < ids.size(); ++row) {
      if (row + kPrefetchDistance < ids.size()) __builtin_prefetch(&entries_[ids[row + kPrefetchDistance]], 1);
      entries_[ids[row]].latest.row = {batch, row};
    }
    return Status::OK();
  });
}

Status ChangeSet::Export(const std::function<Status(const ChangeBatch&)>& take) const {
  if (rule_.keeps_history) {
    for (size_t batch = 0; batch < batches_.size(); ++batch) {
      ARROW_RETURN_NOT_OK(take({batches_[batch], states_[batch].kinds}));
    }
    return Status::OK();
  }
  for (size_t first = 0; first < size(); first += rows_per_batch()) {
    std::vector<RowRef> rows;
    ChangeBatch batch;
    for (Id id = first; id < std::min(first + rows_per_batch(), size()); ++id) {
      rows.push_back(latest(id).row);
      batch.kinds.push_back(latest(id).kind);
    }
    ARROW_ASSIGN_OR_RAISE(batch.rows, Gather(rows));
    ARROW_RETURN_NOT_OK(take(batch));
  }
  return Status::OK();
}

int64_t ChangeSet::bytes() const {
  return slots_.size() * sizeof(uint64_t) + size() * (sizeof(KeyHash) + sizeof(Entry)) + row_bytes_;
}

Result<bool> ChangeSet::Fit(int64_t limit_bytes) {
  const auto fits = [&] { return bytes() <= limit_bytes; };
  if (rule_.keeps_history || (fits() && row_bytes_ < compacted_bytes_ + kBytesBetweenCompactions)) return fits();
  ARROW_RETURN_NOT_OK(Compact());
  compacted_bytes_ = row_bytes_;
  return fits();
}

void ChangeSet::KeepOnlyRows(ChangeSet* heir) {
  if (heir != nullptr) {
    std::ranges::fill(slots_, kEmptySlot);
    hashes_.clear();
    entries_.clear();
    heir->slots_.swap(slots_);
    heir->hashes_.swap(hashes_);
    heir->entries_.swap(entries_);
  }
  slots_ = HugeVector<uint64_t>();
  hashes_ = HugeVector<KeyHash>();
  entries_ = HugeVector<Entry>();
  states_ = std::vector<BatchState>();
}

}  // namespace aglet::hudi
