// The entry of a row's stable columns is its stamp, and a SortedMap that counts the unstable values passed on with
// them.
#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/stateful/sorted_map.h"

namespace aglet::exec {
namespace {

class Stabilizer final : public KeyedOperator {
 public:
  Stabilizer(std::span<const Column> columns, std::span<const int> unstable, const StatefulContext& context)
      : KeyedOperator(columns, context),
        stable_(OtherColumns(columns.size(), unstable)),
        unstable_(unstable.begin(), unstable.end()) {}

  bool retracts() const override { return true; }

  Status Push(int /*input*/, ChangeBatch batch, const Emit& emit) override {
    const EncodedRows keys = EncodeColumns(*batch.rows, stable_);
    ARROW_ASSIGN_OR_RAISE(const auto unstable, batch.rows->SelectColumns(unstable_));
    const EncodedRows values = EncodeRows(*unstable);
    const Output turn = Begin(emit);
    RowList passed;
    SortedMap::Entry first;
    std::string entry;
    ForEachKey(keys.rows, [&](size_t row) {
      Load(keys[row]);
      SortedMap counts(store(), root_);
      const bool retraction = IsRetraction(batch.kind(row));
      const std::string_view value =
          retraction && !counts.Find(values[row]) && counts.First(first) ? first.key : values[row];
      counts.Count(value, retraction ? -1 : 1);
      passed.Add(value);
      if (root_.empty()) return store().Erase(keys[row]);
      entry = Numbers(stamp());
      AppendSized(entry, root_);
      store().Put(keys[row], entry);
    });
    ARROW_RETURN_NOT_OK(store().status());
    if (batch.kinds.empty()) return emit(std::move(batch));
    ARROW_ASSIGN_OR_RAISE(const auto decoded, DecodeRows(unstable->schema(), passed));
    arrow::ArrayVector columns = batch.rows->columns();
    for (size_t i = 0; i < unstable_.size(); ++i) columns[unstable_[i]] = decoded->column(i);
    return emit(
        {arrow::RecordBatch::Make(batch.rows->schema(), batch.size(), std::move(columns)), std::move(batch.kinds)});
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
  std::string root_;
};

}  // namespace

std::unique_ptr<Operator> MakeStabilizer(std::span<const Column> columns, std::span<const int> unstable,
                                         const StatefulContext& context) {
  return std::make_unique<Stabilizer>(columns, unstable, context);
}

}  // namespace aglet::exec
