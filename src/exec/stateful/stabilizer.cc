// The entry of a row's stable columns is its stamp, and a SortedMap that counts the unstable values passed on with
// them.
#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/stateful/sorted_map.h"
#include "exec/stateful/ticks.h"
#include "exec/stateful/timers.h"

namespace aglet::exec {
namespace {

class Stabilizer final : public KeyedOperator {
 public:
  Stabilizer(std::span<const Column> columns, std::span<const int> unstable, const StatefulContext& context,
             const std::optional<sql::WindowEnd>& window)
      : KeyedOperator(columns, context),
        stable_(OtherColumns(columns.size(), unstable)),
        unstable_(unstable.begin(), unstable.end()) {
    if (!window) return;
    end_column_ = window->column;
    timers_.emplace(store(), window->kind, window->instants, context.runtime.time_zone);
  }

  bool retracts() const override { return true; }
  // Version 0.2.0 had none before a window.
  bool saved_last() const override { return timers_.has_value(); }

  Status Push(int /*input*/, ChangeBatch batch, const Emit& emit) override {
    const EncodedRows keys = EncodeColumns(*batch.rows, stable_);
    ARROW_ASSIGN_OR_RAISE(const auto unstable, batch.rows->SelectColumns(unstable_));
    const EncodedRows values = EncodeRows(*unstable);
    const std::vector<int64_t> ends = timers_ ? TicksOf(*batch.rows->column(end_column_)) : std::vector<int64_t>();
    const Output turn = Begin(emit);
    if (timers_) timers_->Load();
    RowList passed;
    SortedMap::Entry first;
    std::string entry;
    ForEachKey(keys.rows, [&](size_t row) {
      if (timers_ && (ends[row] == kNullTicks || timers_->IsLate(ends[row] - 1))) return passed.Add(values[row]);
      Load(keys[row]);
      const bool retraction = IsRetraction(batch.kind(row));
      if (timers_ && root_.empty() && !retraction) timers_->Add(ends[row] - 1, keys[row]);
      SortedMap counts(store(), root_);
      const std::string_view value =
          retraction && !counts.Find(values[row]) && counts.First(first) ? first.key : values[row];
      counts.Count(value, retraction ? -1 : 1);
      passed.Add(value);
      if (root_.empty()) return store().Erase(keys[row]);
      entry = Numbers(stamp());
      AppendSized(entry, root_);
      store().Put(keys[row], entry);
    });
    if (timers_) timers_->Save();
    ARROW_RETURN_NOT_OK(store().status());
    if (batch.kinds.empty()) return emit(std::move(batch));
    ARROW_ASSIGN_OR_RAISE(const auto decoded, DecodeRows(unstable->schema(), passed));
    arrow::ArrayVector columns = batch.rows->columns();
    for (size_t i = 0; i < unstable_.size(); ++i) columns[unstable_[i]] = decoded->column(i);
    return emit(
        {arrow::RecordBatch::Make(batch.rows->schema(), batch.size(), std::move(columns)), std::move(batch.kinds)});
  }

  Status Advance(const Times& times, const Emit& emit) override {
    if (!timers_) return KeyedOperator::Advance(times, emit);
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

  void Expire(std::string_view key) override {
    Load(key);
    if (root_.empty()) store().Erase(key);
  }

  std::vector<int> stable_;
  std::vector<int> unstable_;
  int end_column_ = 0;
  std::optional<Timers> timers_;
  std::string root_;
};

}  // namespace

std::unique_ptr<Operator> MakeStabilizer(std::span<const Column> columns, std::span<const int> unstable,
                                         StatefulContext context, const std::optional<sql::WindowEnd>& window) {
  if (window) context.ttl = {};
  return std::make_unique<Stabilizer>(columns, unstable, context, window);
}

}  // namespace aglet::exec
