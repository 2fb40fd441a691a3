// The entry of a row's stable columns and identity is its stamp, and a SortedMap that counts the unstable values passed
// on with them. Up to version 0.4.3, keys had no identity, and there was one shard.
#include <deque>
#include <shared_mutex>

#include "base/gather.h"
#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/stateful/sharded_operator.h"
#include "exec/stateful/sorted_map.h"
#include "exec/stateful/ticks.h"
#include "exec/stateful/timers.h"

namespace aglet::exec {
namespace {

struct Stabilizing {
  std::vector<Column> values;  // the unstable columns
  std::vector<int> unstable;
  std::vector<int> stable;
  std::vector<int> key;  // the stable columns and the identity
  std::optional<sql::WindowEnd> window;
  Operator::Saved saved = Operator::Saved::kFirst;
  bool only_if_restored = false;
};

// Gives a row for each retraction: the unstable values that it is to have.
class PassedValues final : public KeyedState {
 public:
  struct Encoded {
    ChangeBatch batch;
    EncodedRows row_keys;
    EncodedRows values;
    std::vector<int64_t> ends;  // of the rows' windows, if they have any
    EncodedRows short_keys;     // if an entry could have one

    std::span<const std::string_view> keys() const { return row_keys.rows; }
  };

  PassedValues(Stabilizing step, const StatefulContext& context, const ShardPlace& place)
      : KeyedState(step.values, context, place),
        step_(std::move(step)),
        may_have_short_keys_(place.shards == 1 && step_.key != step_.stable) {
    if (step_.window) timers_.emplace(store(), step_.window->kind, step_.window->instants, context.runtime.time_zone);
  }

  static bool orders_keys() { return true; }
  static bool retracts() { return false; }
  static bool saved() { return true; }

  Encoded Encode(int /*input*/, ChangeBatch batch) const {
    const arrow::RecordBatch& rows = *batch.rows;
    const bool needs_short_keys = may_have_short_keys_ && !batch.kinds.empty();
    return {std::move(batch), EncodeColumns(rows, step_.key), EncodeRows(**rows.SelectColumns(step_.unstable)),
            step_.window ? TicksOf(*rows.column(step_.window->column)) : std::vector<int64_t>(),
            needs_short_keys ? EncodeColumns(rows, step_.stable) : EncodedRows()};
  }

  void Start(const Encoded& /*encoded*/) {
    if (timers_) timers_->Load();
  }

  void Take(const Encoded& encoded, size_t row, Output& output) {
    std::string_view key = encoded.row_keys[row];
    const bool retraction = IsRetraction(encoded.batch.kind(row));
    std::string_view value = encoded.values[row];
    if (!timers_ || (encoded.ends[row] != kNullTicks && !timers_->IsLate(encoded.ends[row] - 1))) {
      Load(key);
      if (retraction && root_.empty() && may_have_short_keys_) Load(key = encoded.short_keys[row]);
      if (timers_ && root_.empty() && !retraction) timers_->Add(encoded.ends[row] - 1, key);
      SortedMap counts(store(), root_);
      if (retraction && !counts.Find(value) && counts.First(first_)) value = first_.key;
      counts.Count(value, retraction ? -1 : 1);
      Save(key);
    }
    if (retraction) output.Add(RowKind::kInsert, value);
  }

  Status End(const Encoded& /*encoded*/, Output& /*output*/) {
    if (timers_) timers_->Save();
    return Status::OK();
  }

  Status Advance(const Times& times, const Emit& /*emit*/) {
    if (!timers_) return ExpireSome();
    timers_->Fire(times, [&](std::span<const int64_t> /*times*/, std::span<const std::string_view> keys) {
      ForEachKey(keys, [&](size_t i) {
        Load(keys[i]);
        SortedMap(store(), root_).Clear();
        store().Erase(keys[i]);
      });
    });
    return store().status();
  }

 private:
  // Leaves the root empty if the row is unknown or has expired.
  void Load(std::string_view key) {
    root_.clear();
    const auto entry = store().Get(key);
    if (!entry) return;
    const char* in = entry->data();
    const bool expired = Expired(ReadInteger(in));
    root_ = ReadSized(in);
    if (expired) SortedMap(store(), root_).Clear();
  }

  void Save(std::string_view key) {
    if (root_.empty()) return store().Erase(key);
    entry_ = Numbers(stamp());
    AppendSized(entry_, root_);
    store().Put(key, entry_);
  }

  void Expire(std::string_view key) override {
    Load(key);
    if (root_.empty()) store().Erase(key);
  }

  Stabilizing step_;
  bool may_have_short_keys_;
  std::optional<Timers> timers_;
  std::string root_;
  std::string entry_;
  SortedMap::Entry first_;
};

// A batch waits until the shards have found the values of its retractions, and so keeps each -U with its +U.
class Stabilizer final : public Operator {
 public:
  Stabilizer(const Stabilizing& step, const StatefulContext& context)
      : unstable_(step.unstable),
        saved_(step.saved),
        only_if_restored_(step.only_if_restored),
        values_(context, /*divisible=*/true,
                [=](const ShardPlace& place) { return std::make_unique<PassedValues>(step, context, place); }) {}

  bool concurrent() const override { return true; }
  bool retracts() const override { return true; }
  DividedState* state() override { return values_.state(); }
  Saved saved() const override { return saved_; }

  Status Push(int input, ChangeBatch batch, const Emit& emit) override {
    if (IsIdle()) return emit(std::move(batch));
    const std::lock_guard lock(mutex_);
    waiting_.push_back({batch, std::ranges::count_if(batch.kinds, IsRetraction)});
    ARROW_RETURN_NOT_OK(values_.Push(input, std::move(batch), KeepFound()));
    return GiveReady(emit);
  }

  Status PushUnordered(int input, ChangeBatch batch, const Emit& emit) override {
    if (IsIdle()) return emit(std::move(batch));
    if (const std::shared_lock lock(mutex_); waiting_.empty()) {
      ARROW_RETURN_NOT_OK(values_.PushUnordered(input, batch, KeepFound()));
      return emit(std::move(batch));
    }
    return Push(input, std::move(batch), emit);
  }

  Status Advance(const Times& times, const Emit& emit) override {
    if (IsIdle()) return Status::OK();
    ARROW_RETURN_NOT_OK(values_.Advance(times, KeepFound()));
    return GiveReady(emit);
  }

 private:
  struct Waiting {
    ChangeBatch batch;
    int64_t retractions;
  };

  bool IsIdle() {
    std::call_once(started_, [&] {
      is_idle_ = only_if_restored_ && std::ranges::none_of(state()->shards(), &OperatorState::entries);
    });
    return is_idle_;
  }

  Emit KeepFound() {
    return [this](ChangeBatch values) {
      found_rows_ += values.size();
      found_.push_back(std::move(values.rows));
      return Status::OK();
    };
  }

  Status GiveReady(const Emit& emit) {
    while (!waiting_.empty() && waiting_.front().retractions <= found_rows_) {
      auto [batch, retractions] = std::move(waiting_.front());
      waiting_.pop_front();
      found_rows_ -= retractions;
      if (retractions > 0) ARROW_RETURN_NOT_OK(MoveFoundTo(batch));
      ARROW_RETURN_NOT_OK(emit(std::move(batch)));
    }
    return Status::OK();
  }

  Status MoveFoundTo(ChangeBatch& batch) {
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr own, batch.rows->SelectColumns(unstable_));
    found_.insert(found_.begin(), own);
    std::vector<RowRef> rows(batch.size());
    RowRef next{1, 0};
    for (uint32_t row = 0; row < rows.size(); ++row) {
      rows[row] = IsRetraction(batch.kinds[row]) ? next : RowRef{0, row};
      if (rows[row].batch > 0 && ++next.row == found_[next.batch]->num_rows()) next = {next.batch + 1, 0};
    }
    arrow::ArrayVector columns = batch.rows->columns();
    for (size_t i = 0; i < unstable_.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(columns[unstable_[i]], GatherColumn(*own->schema(), i, found_, rows));
    }
    batch.rows = arrow::RecordBatch::Make(batch.rows->schema(), batch.size(), std::move(columns));
    found_.erase(found_.begin(), found_.begin() + next.batch);
    if (next.row > 0) found_[0] = found_[0]->Slice(next.row);
    return Status::OK();
  }

  std::vector<int> unstable_;
  Saved saved_;
  bool only_if_restored_;
  std::once_flag started_;
  bool is_idle_ = false;
  ShardedOperator<PassedValues> values_;
  std::shared_mutex mutex_;  // on all that follows. Inserts without an order share it, since they find nothing
  std::deque<Waiting> waiting_;
  std::vector<RecordBatchPtr> found_;  // for the retractions that wait, in their order
  int64_t found_rows_ = 0;
};

}  // namespace

std::unique_ptr<Operator> MakeStabilizer(std::span<const Column> columns, const StabilizerOptions& options,
                                         StatefulContext context) {
  if (options.window) context.ttl = {};
  Stabilizing step{.unstable = options.unstable,
                   .stable = OtherColumns(columns.size(), options.unstable),
                   .window = options.window,
                   .saved = options.window ? Operator::Saved::kWithWindowStabilizers : Operator::Saved::kFirst,
                   .only_if_restored = options.only_if_restored};
  for (const int column : options.unstable) step.values.push_back(columns[column]);
  step.key = step.stable;
  step.key.insert(step.key.end(), options.identity.begin(), options.identity.end());
  return std::make_unique<Stabilizer>(step, context);
}

std::unique_ptr<Operator> MakePartnerMemory(std::span<const Column> columns, std::vector<int> key,
                                            const StatefulContext& context) {
  const Stabilizing step{.values = {columns.back()},
                         .unstable = {static_cast<int>(columns.size()) - 1},
                         .stable = key,
                         .key = std::move(key),
                         .saved = Operator::Saved::kWithPartnerMemories};
  return std::make_unique<Stabilizer>(step, context);
}

}  // namespace aglet::exec
