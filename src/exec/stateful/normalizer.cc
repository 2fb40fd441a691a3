// Flink's ChangelogNormalize. A key's entry is its stamp and its row.
#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"

namespace aglet::exec {
namespace {

class Normalizer final : public KeyedOperator {
 public:
  Normalizer(std::span<const Column> columns, std::vector<int> key, const StatefulContext& context)
      : KeyedOperator(columns, context), kept_(OtherColumns(columns.size(), {})), key_(std::move(key)) {}

  bool retracts() const override { return true; }

  Status Push(int /*input*/, ChangeBatch batch, const Emit& emit) override {
    const EncodedRows keys = EncodeColumns(*batch.rows, key_);
    ARROW_ASSIGN_OR_RAISE(const auto kept, batch.rows->SelectColumns(kept_));
    const EncodedRows rows = EncodeRows(*kept);
    Output output = Begin(emit);
    std::string entry;
    ForEachKey(keys.rows, [&](size_t row) {
      const std::optional<Change> change = ChangeAt(batch, keys, row);
      if (!change) return;
      const std::string_view key = keys[row];
      const MaybeBytes before = RowOf(key);
      if (!change->after) {
        if (before) output.Add(RowKind::kDelete, *before);
        return store().Erase(key);
      }
      const std::string_view after = rows[*change->after];
      if (before && !IsNews(*before, after)) return;
      if (before) output.Add(RowKind::kUpdateBefore, *before);
      output.Add(before ? RowKind::kUpdateAfter : RowKind::kInsert, after);
      entry = Numbers(stamp());
      store().Put(key, entry.append(after));
    });
    return output.Finish();
  }

 private:
  // None if it has expired.
  MaybeBytes RowOf(std::string_view key) {
    const auto entry = store().Get(key);
    if (!entry) return std::nullopt;
    const char* in = entry->data();
    if (Expired(ReadInteger(in))) return std::nullopt;
    return entry->substr(in - entry->data());
  }

  void Expire(std::string_view key) override {
    if (!RowOf(key)) store().Erase(key);
  }

  std::vector<int> kept_;
  std::vector<int> key_;
};

}  // namespace

std::unique_ptr<Operator> MakeNormalizer(std::span<const Column> columns, std::vector<int> key,
                                         const StatefulContext& context) {
  return std::make_unique<Normalizer>(columns, std::move(key), context);
}

}  // namespace aglet::exec
