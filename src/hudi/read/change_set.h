// The one place where versions of a row meet. It serves the write buffer, copy-on-write, compaction and reads.
#pragma once

#include <arrow/type_fwd.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/change_batch.h"
#include "base/compare.h"
#include "base/gather.h"
#include "base/huge_vector.h"
#include "base/key_hash.h"
#include "base/result.h"
#include "hudi/read/key_numbers.h"

namespace aglet::hudi {

struct MergeRule {
  // The columns whose greatest value wins. On a tie, or with none, the later row does. A delete whose value is null
  // beats what came before it and loses to what comes after.
  std::vector<int> ordering;
  bool orders_stored_rows = true;  // otherwise any change beats a stored row
  bool fills_nulls = false;        // the winner's nulls take the loser's values
  bool keeps_history = false;      // rows that won for a time stay, for ForEachVersion; excludes fills_nulls
};

// The latest change to each of a set of keys. Rows stay in the batches they came in. Not thread-safe, except that const
// methods may run at once.
class ChangeSet {
 public:
  using Id = KeyNumbers::Id;
  static constexpr Id kNone = KeyNumbers::kNone;
  static constexpr int64_t kBytesPerKey = 56;  // about, beside its row

  struct Input {
    ChangeBatch batch;
    std::vector<KeyHash> hashes;
    std::vector<int32_t> tags;  // a number that the caller keeps with each row; empty for all 0
    std::vector<bool> absent;   // for each column, whether these rows leave it as it was; empty for none
  };

  struct Version {
    RowRef row;
    int32_t tag;
    RowKind kind;
  };

  // The ordering columns have a ComparatorFor their types.
  ChangeSet(std::shared_ptr<arrow::Schema> schema, MergeRule rule);

  // Rows that come after all added so far.
  Status Add(Input input) { return Add({&input, 1}, 1); }
  // The same for each of several in turn, which are consumed. The outcome does not depend on the threads.
  Status Add(std::span<Input> inputs, int threads);

  size_t size() const { return entries_.size(); }
  const Version& latest(Id id) const { return entries_[id].latest; }
  // Of a latest version's row.
  Id IdOf(RowRef row) const { return states_[row.batch].ids[row.row]; }
  std::span<const KeyHash> hashes() const { return keys_.hashes(); }
  // The id of each key, or kNone.
  std::vector<Id> Find(std::span<const KeyHash> hashes) const { return keys_.Find(hashes); }
  // Visits the history in the order it happened; without keeps_history, that is the latest versions.
  template <typename Visit>
  void ForEachVersion(Visit visit) const;
  // The first row that lost to an earlier one by its ordering value, if any has.
  const RecordBatchPtr& first_loser() const { return first_loser_; }

  Result<RecordBatchPtr> Gather(std::span<const RowRef> rows) const;
  // Some may be null.
  std::span<const RecordBatchPtr> batches() const { return batches_; }
  int64_t bytes_per_row() const { return row_bytes_ / std::max<int64_t>(total_rows_, 1); }
  size_t rows_per_batch() const { return RowsPerBatch(total_rows_, row_bytes_); }

  // Whether the change beats a stored row, whose batch has this set's ordering columns at `ordering`.
  bool BeatsStored(Id id, const arrow::RecordBatch& stored, std::span<const int> ordering, int64_t row) const;

  struct Applied {
    int64_t updates = 0;
    int64_t deletes = 0;
  };
  struct Stored {
    RecordBatchPtr rows;  // of this set's schema
    std::vector<KeyHash> hashes;
  };
  // Replaces the rows of each with those that the changes make of them, in their order.
  Status Apply(std::span<Stored> stored, Applied& counts, int threads);
  // The rows that Apply has had no stored row for.
  std::vector<RowRef> Unapplied() const;

  // Gives changes that, added in that order to an empty set, make one like this. No row may have had `absent` columns.
  Status Export(const std::function<Status(const ChangeBatch&)>& take) const;

  int64_t bytes() const;
  // Whether the set fits in so much memory, if need be after freeing rows that have been superseded.
  Result<bool> Fit(int64_t limit_bytes, int threads = 1);
  // Frees all but what Gather needs, or leaves that memory to an empty `heir`. Only Gather and the sizes remain.
  void KeepOnlyRows(ChangeSet* heir, int threads);

 private:
  struct Entry {
    Version latest;
    bool applied = false;
    uint16_t absent = 0;      // into absent_sets_
    uint64_t rank = kNoRank;  // of the first ordering column
  };
  struct BatchState {
    std::vector<Id> ids;         // of each row's key, or kNone once the row is no longer needed
    std::vector<RowKind> kinds;  // these two only with history
    std::vector<int32_t> tags;
    int64_t needed_rows = 0;  // or kUncounted
    int64_t bytes = 0;
  };
  class Blend;
  struct Arrival;
  struct Copy;

  uint32_t NewBatch();
  void Fill(uint32_t batch, RecordBatchPtr rows, std::vector<Id> ids);
  void EnterFirsts(Arrival& arrival);
  // Returns the first row that lost by its ordering value.
  std::optional<uint32_t> MeetEarlier(const Arrival& arrival, size_t part, Blend& blend);
  Result<RecordBatchPtr> ApplyTo(uint32_t batch, std::span<const KeyHash> hashes, Applied& counts);
  Status AddBlended(const Blend& blend);
  void Release(RowRef row);
  bool Beats(const Version& newer, const arrow::RecordBatch& older, std::span<const int> ordering, int64_t row) const;
  uint16_t InternAbsent(const std::vector<bool>& absent);
  uint16_t AbsentFromBoth(uint16_t first, uint16_t second);
  Status Compact(int threads);
  Status Make(Copy copy);

  std::shared_ptr<arrow::Schema> schema_;
  MergeRule rule_;
  std::vector<ValueComparator> comparators_;

  KeyNumbers keys_;
  HugeVector<Entry> entries_;

  std::vector<RecordBatchPtr> batches_;
  std::vector<BatchState> states_;
  std::vector<uint32_t> free_batches_;
  std::vector<std::vector<bool>> absent_sets_;
  int64_t total_rows_ = 0;
  int64_t row_bytes_ = 0;
  int64_t compacted_bytes_ = 0;  // row_bytes_ after Fit last freed rows
  RecordBatchPtr first_loser_;
};

template <typename Visit>
void ChangeSet::ForEachVersion(Visit visit) const {
  for (uint32_t batch = 0; batch < states_.size(); ++batch) {
    const BatchState& state = states_[batch];
    for (uint32_t row = 0; row < state.ids.size(); ++row) {
      if (state.ids[row] == kNone) continue;
      visit(state.ids[row], !rule_.keeps_history ? latest(state.ids[row])
                                                 : Version{{batch, row},
                                                           state.tags.empty() ? 0 : state.tags[row],
                                                           state.kinds.empty() ? RowKind::kInsert : state.kinds[row]});
    }
  }
}

}  // namespace aglet::hudi
