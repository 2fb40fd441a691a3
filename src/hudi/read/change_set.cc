#include "hudi/read/change_set.h"

#include <absl/container/flat_hash_map.h>
#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "base/distribute.h"
#include "hudi/format/schema.h"

namespace aglet::hudi {
namespace {

constexpr size_t kPrefetchDistance = 16;
constexpr int64_t kUncounted = -1;
// Freed memory is used again, which costs less than touching more.
constexpr int64_t kBytesBetweenCompactions = int64_t{16} << 20;

bool RanksDecide(uint64_t first, uint64_t second) { return first != second && first != kNoRank && second != kNoRank; }

}  // namespace

// Rows put together from the columns of several versions.
class ChangeSet::Blend {
 public:
  explicit Blend(const ChangeSet& set) : set_(set), cells_(set.schema_->num_fields()) {
    for (const auto& field : set.schema_->fields()) is_meta_.push_back(IsMetaColumn(field->name()));
  }

  absl::flat_hash_map<Id, size_t> rows_of_keys;  // for Add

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

// An Input on its way in.
struct ChangeSet::Arrival {
  struct Repeat {
    uint32_t row;
    Id id;
  };

  Input& input;
  uint32_t batch;
  uint16_t absent;
  Id first_new;
  // The rows whose keys have come before. The keys are divided into a power of two of parts, one for each task.
  std::vector<std::vector<Repeat>> repeats;
  std::vector<uint64_t> ranks;  // empty without an ordering

  Entry EntryAt(uint32_t row) const {
    return {.latest = {{batch, row}, input.tags.empty() ? 0 : input.tags[row], input.batch.kind(row)},
            .absent = absent,
            .rank = ranks.empty() ? kNoRank : ranks[row]};
  }
};

// A batch to be made of the needed rows of sparse ones. Each of those is freed with the last copy that takes from it.
struct ChangeSet::Copy {
  struct Source {
    RecordBatchPtr rows;
    std::vector<Id> ids;
  };

  uint32_t batch;
  size_t skipped;  // needed rows of the first source, which went to copies before this one
  size_t rows = 0;
  std::vector<std::shared_ptr<const Source>> sources;
};

ChangeSet::ChangeSet(std::shared_ptr<arrow::Schema> schema, MergeRule rule)
    : schema_(std::move(schema)), rule_(std::move(rule)), absent_sets_{std::vector<bool>(schema_->num_fields())} {
  for (const int column : rule_.ordering) comparators_.push_back(ComparatorFor(*schema_->field(column)->type()));
}

uint32_t ChangeSet::NewBatch() {
  if (free_batches_.empty()) {
    free_batches_.push_back(batches_.size());
    batches_.emplace_back();
    states_.emplace_back();
  }
  const uint32_t batch = free_batches_.back();
  free_batches_.pop_back();
  return batch;
}

// Several threads may call it, for different batches.
void ChangeSet::Fill(uint32_t batch, RecordBatchPtr rows, std::vector<Id> ids) {
  const int64_t bytes = BatchBytes(*rows) + ids.size() * sizeof(Id);
  std::atomic_ref(total_rows_) += rows->num_rows();
  std::atomic_ref(row_bytes_) += bytes;
  states_[batch] = {.ids = std::move(ids), .needed_rows = rows->num_rows(), .bytes = bytes};
  batches_[batch] = std::move(rows);
}

// Several threads may call it, for different rows.
inline void ChangeSet::Release(RowRef row) {
  BatchState& state = states_[row.batch];
  state.ids[row.row] = kNone;
  const std::atomic_ref needed_rows(state.needed_rows);
  if (needed_rows.load(std::memory_order_relaxed) != kUncounted)
    needed_rows.store(kUncounted, std::memory_order_relaxed);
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

Status ChangeSet::Add(std::span<Input> inputs, int threads) {
  std::vector<KeyNumbers::Keys> lists;
  size_t rows = 0;
  for (const Input& input : inputs) rows += lists.emplace_back(input.hashes).size();
  threads = ThreadsForItems(threads, rows);
  std::vector<KeyNumbers::Numbered> numbered = keys_.Add(lists, threads);
  Reserve(threads, entries_, keys_.capacity());
  entries_.resize(keys_.size());

  std::vector<Arrival> arrivals;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (lists[i].empty()) continue;
    Input& input = inputs[i];
    arrivals.push_back({input, NewBatch(), InternAbsent(input.absent), numbered[i].first_new});
    Fill(arrivals.back().batch, input.batch.rows, std::move(numbered[i].ids));
  }
  const size_t parts =
      threads == 1 || rule_.fills_nulls || absent_sets_.size() > 1 ? 1 : 2 * std::bit_ceil<size_t>(threads);
  ForEachInParallel(threads, arrivals.size(), [&](size_t i) {
    arrivals[i].repeats.resize(parts);
    EnterFirsts(arrivals[i]);
  });

  Blend blend(*this);  // used only if there is one part
  std::vector<std::pair<size_t, uint32_t>> losers(parts, {arrivals.size(), 0});
  ForEachInParallel(threads, parts, [&](size_t part) {
    for (size_t i = 0; i < arrivals.size(); ++i) {
      if (const auto row = MeetEarlier(arrivals[i], part, blend)) losers[part] = std::min(losers[part], {i, *row});
    }
  });
  if (const auto [i, row] = std::ranges::min(losers); i < arrivals.size() && !first_loser_) {
    first_loser_ = arrivals[i].input.batch.rows->Slice(row, 1);
  }
  for (size_t i = 0; rule_.keeps_history && i < arrivals.size(); ++i) {
    states_[arrivals[i].batch].kinds = std::move(arrivals[i].input.batch.kinds);
    states_[arrivals[i].batch].tags = std::move(arrivals[i].input.tags);
  }
  return AddBlended(blend);
}

void ChangeSet::EnterFirsts(Arrival& arrival) {
  Id next = arrival.first_new;
  if (!rule_.ordering.empty()) arrival.ranks = Ranks(*arrival.input.batch.rows->column_data(rule_.ordering[0]));
  const std::span<const Id> ids = states_[arrival.batch].ids;
  for (uint32_t row = 0; row < ids.size(); ++row) {
    if (ids[row] == next) {
      entries_[next++] = arrival.EntryAt(row);
    } else {
      // Two entries share a cache line, so they share a task.
      arrival.repeats[ids[row] / 2 & (arrival.repeats.size() - 1)].push_back({row, ids[row]});
    }
  }
}

std::optional<uint32_t> ChangeSet::MeetEarlier(const Arrival& arrival, size_t part, Blend& blend) {
  std::optional<uint32_t> first_loser;
  const std::span<const Arrival::Repeat> repeats = arrival.repeats[part];
  for (size_t i = 0; i < repeats.size(); ++i) {
    if (i + kPrefetchDistance < repeats.size()) __builtin_prefetch(&entries_[repeats[i + kPrefetchDistance].id]);
    const auto [row, id] = repeats[i];
    const Entry newer = arrival.EntryAt(row);
    Entry& entry = entries_[id];
    const Version old = entry.latest;
    const bool ranks_decide = RanksDecide(newer.rank, entry.rank);
    const bool greater = ranks_decide ? newer.rank > entry.rank
                                      : Beats(newer.latest, *batches_[old.row.batch], rule_.ordering, old.row.row);
    if (!greater && !first_loser) first_loser = row;
    // A before-image only announces the row that follows it, and must not outlive it.
    const bool wins = greater || old.kind == RowKind::kUpdateBefore;
    if (!wins) {
      Release(newer.latest.row);
    } else if (!rule_.keeps_history || !greater) {
      Release(old.row);
    }

    if ((rule_.fills_nulls || (wins ? newer.absent : entry.absent) != 0) && !IsRetraction(old.kind) &&
        !IsRetraction(newer.latest.kind)) {
      const auto [cell, is_new] = blend.rows_of_keys.try_emplace(id, blend.size());
      if (is_new) blend.Add(old.row);
      wins ? blend.Overlay(cell->second, newer.latest.row, newer.absent)
           : blend.Underlay(cell->second, entry.absent, newer.latest.row);
      entry.absent = AbsentFromBoth(entry.absent, newer.absent);
    } else if (wins) {
      if (!blend.rows_of_keys.empty()) blend.rows_of_keys.erase(id);
      entry.absent = newer.absent;
    }
    if (!wins) continue;
    entry.latest = newer.latest;
    entry.rank = newer.rank;
  }
  return first_loser;
}

Status ChangeSet::AddBlended(const Blend& blend) {
  if (blend.rows_of_keys.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(RecordBatchPtr rows, blend.Finish());
  const uint32_t batch = NewBatch();
  Fill(batch, std::move(rows), std::vector(blend.size(), kNone));
  states_[batch].needed_rows = kUncounted;
  for (const auto& [id, row] : blend.rows_of_keys) {
    Release(entries_[id].latest.row);
    entries_[id].latest.row = {batch, static_cast<uint32_t>(row)};
    states_[batch].ids[row] = id;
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

Status ChangeSet::Apply(std::span<Stored> stored, Applied& counts, int threads) {
  const size_t first = batches_.size();
  for (const Stored& batch : stored) batches_.push_back(batch.rows);
  Status status = ComputeInParallel(threads, stored.size(), [&](size_t i) {
    Applied own;
    ARROW_ASSIGN_OR_RAISE(stored[i].rows, ApplyTo(first + i, stored[i].hashes, own));
    std::atomic_ref(counts.updates) += own.updates;
    std::atomic_ref(counts.deletes) += own.deletes;
    return Status::OK();
  });
  batches_.resize(first);
  return status;
}

// Several threads may call it, for batches that may share keys.
Result<RecordBatchPtr> ChangeSet::ApplyTo(uint32_t batch, std::span<const KeyHash> hashes, Applied& counts) {
  const RecordBatchPtr& stored = batches_[batch];
  const std::vector<Id> ids = Find(hashes);
  if (std::ranges::all_of(ids, [](Id id) { return id == kNone; })) return stored;

  const bool blends = rule_.fills_nulls || absent_sets_.size() > 1;
  // A rank spares fetching the change's row. That of a blended row may be out of date.
  std::vector<uint64_t> ranks;
  if (rule_.orders_stored_rows && !rule_.ordering.empty() && !blends)
    ranks = Ranks(*stored->column_data(rule_.ordering[0]));
  Blend blend(*this);
  std::vector<RowRef> rows;
  rows.reserve(ids.size());
  for (uint32_t row = 0; row < ids.size(); ++row) {
    if (row + kPrefetchDistance < ids.size() && ids[row + kPrefetchDistance] != kNone)
      __builtin_prefetch(&entries_[ids[row + kPrefetchDistance]], 1);
    const RowRef stored_row{batch, row};
    Entry* entry = ids[row] == kNone ? nullptr : &entries_[ids[row]];
    const bool ranks_decide = entry != nullptr && !ranks.empty() && RanksDecide(entry->rank, ranks[row]);
    const bool wins = ranks_decide ? entry->rank > ranks[row]
                                   : entry != nullptr && BeatsStored(ids[row], *stored, rule_.ordering, row);
    const bool deletes = entry != nullptr && IsRetraction(entry->latest.kind);
    if (entry != nullptr) std::atomic_ref(entry->applied).store(true, std::memory_order_relaxed);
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
  return blends ? blend.Finish() : Gather(rows);
}

std::vector<RowRef> ChangeSet::Unapplied() const {
  std::vector<RowRef> rows;
  for (const Entry& entry : entries_) {
    if (!entry.applied && !IsRetraction(entry.latest.kind)) rows.push_back(entry.latest.row);
  }
  return rows;
}

// Copying a batch only once a fifth of it is garbage bounds the copying by four rows for each row freed. The copies are
// full batches, whose equal sizes keep the allocator from fragmenting.
Status ChangeSet::Compact(int threads) {
  const size_t full = rows_per_batch();
  threads = ThreadsForItems(threads, total_rows_);
  ForEachInParallel(threads, states_.size(), [&](size_t batch) {
    BatchState& state = states_[batch];
    if (state.needed_rows == kUncounted) state.needed_rows = state.ids.size() - std::ranges::count(state.ids, kNone);
  });
  std::vector<Copy> copies;
  for (uint32_t batch = 0; batch < states_.size(); ++batch) {
    const size_t needed = states_[batch].needed_rows;
    if (!batches_[batch] || (needed * 5 >= states_[batch].ids.size() * 4 && needed * 2 >= full)) continue;
    const auto source = std::make_shared<Copy::Source>(std::move(batches_[batch]), std::move(states_[batch].ids));
    total_rows_ -= source->ids.size();
    row_bytes_ -= std::exchange(states_[batch], {}).bytes;
    free_batches_.push_back(batch);
    for (size_t taken = 0; taken < needed;) {
      if (copies.empty() || copies.back().rows == full) copies.push_back({NewBatch(), taken});
      const size_t rows = std::min(needed - taken, full - copies.back().rows);
      copies.back().sources.push_back(source);
      copies.back().rows += rows;
      taken += rows;
    }
  }
  return ComputeInParallel(threads, copies.size(), [&](size_t i) { return Make(std::move(copies[i])); });
}

Status ChangeSet::Make(Copy copy) {
  std::vector<RecordBatchPtr> batches;
  std::vector<RowRef> needed;
  for (uint32_t batch = 0; const auto& source : copy.sources) {
    batches.push_back(source->rows);
    size_t count = needed.size();
    needed.resize(count + source->ids.size());
    for (uint32_t row = 0; row < source->ids.size(); ++row) {
      needed[count] = {batch, row};
      count += source->ids[row] != kNone ? 1 : 0;
    }
    needed.resize(count);
    ++batch;
  }
  const auto rows = std::span(needed).subspan(copy.skipped, copy.rows);
  ARROW_ASSIGN_OR_RAISE(RecordBatchPtr copied, GatherRows(schema_, batches, rows));
  std::vector<Id> ids(rows.size());
  std::ranges::transform(rows, ids.begin(), [&](RowRef row) { return copy.sources[row.batch]->ids[row.row]; });
  for (uint32_t row = 0; row < ids.size(); ++row) {
    if (row + kPrefetchDistance < ids.size()) __builtin_prefetch(&entries_[ids[row + kPrefetchDistance]], 1);
    entries_[ids[row]].latest.row = {copy.batch, row};
  }
  Fill(copy.batch, std::move(copied), std::move(ids));
  return Status::OK();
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

int64_t ChangeSet::bytes() const { return keys_.bytes() + size() * sizeof(Entry) + row_bytes_; }

Result<bool> ChangeSet::Fit(int64_t limit_bytes, int threads) {
  const auto fits = [&] { return bytes() <= limit_bytes; };
  if (rule_.keeps_history || (fits() && row_bytes_ < compacted_bytes_ + kBytesBetweenCompactions)) return fits();
  ARROW_RETURN_NOT_OK(Compact(threads));
  compacted_bytes_ = row_bytes_;
  return fits();
}

void ChangeSet::KeepOnlyRows(ChangeSet* heir, int threads) {
  if (heir != nullptr) {
    keys_.Clear(threads);
    entries_.clear();
    std::swap(heir->keys_, keys_);
    heir->entries_.swap(entries_);
  }
  keys_ = KeyNumbers();
  entries_ = HugeVector<Entry>();
  states_ = std::vector<BatchState>();
}

}  // namespace aglet::hudi
