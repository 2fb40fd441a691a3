// Flink's ChangelogNormalize. A key's entry is its stamp and its row.
#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/stateful/sharded_operator.h"

namespace aglet::exec {
namespace {

class LatestRows final : public KeyedState {
 public:
  struct Encoded {
    ChangeBatch batch;
    EncodedRows row_keys;
    EncodedRows rows;
    EncodedRows unkept;  // empty if there are no such columns

    std::span<const std::string_view> keys() const { return row_keys.rows; }
  };

  LatestRows(std::span<const Column> columns, std::vector<int> key, size_t unkept, const StatefulContext& context,
             const ShardPlace& place)
      : KeyedState(columns, context, place),
        kept_(OtherColumns(columns.size() - unkept, {})),
        unkept_(OtherColumns(columns.size(), kept_)),
        key_(std::move(key)) {}

  static bool orders_keys() { return true; }
  static bool retracts() { return true; }
  static bool saved() { return true; }

  Encoded Encode(int /*input*/, ChangeBatch batch) const {
    const arrow::RecordBatch& rows = *batch.rows;
    return {std::move(batch), EncodeColumns(rows, key_), EncodeColumns(rows, kept_),
            unkept_.empty() ? EncodedRows() : EncodeColumns(rows, unkept_)};
  }

  void Start(const Encoded& /*encoded*/) {}

  void Take(const Encoded& encoded, size_t row, Output& output) {
    const std::optional<Change> change = ChangeAt(encoded.batch, encoded.row_keys, row);
    if (!change) return;
    const std::string_view key = encoded.row_keys[row];
    const MaybeBytes before = RowOf(key);
    const std::string_view rest = unkept_.empty() ? "" : encoded.unkept[row];
    if (!change->after) {
      if (before) output.Add(RowKind::kDelete, *before, rest);
      return store().Erase(key);
    }
    const std::string_view after = encoded.rows[*change->after];
    if (before && !IsNews(*before, after)) return;
    if (before) output.Add(RowKind::kUpdateBefore, *before, rest);
    output.Add(before ? RowKind::kUpdateAfter : RowKind::kInsert, after, rest);
    entry_ = Numbers(stamp());
    store().Put(key, entry_.append(after));
  }

  static Status End(const Encoded& /*encoded*/, Output& /*output*/) { return Status::OK(); }
  Status Advance(const Times& /*times*/, const Emit& /*emit*/) { return ExpireSome(); }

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
  std::vector<int> unkept_;
  std::vector<int> key_;
  std::string entry_;
};

}  // namespace

std::unique_ptr<Operator> MakeNormalizer(std::span<const Column> columns, std::vector<int> key,
                                         const StatefulContext& context, size_t unkept) {
  return std::make_unique<ShardedOperator<LatestRows>>(
      context, /*divisible=*/true,
      [columns = std::vector(columns.begin(), columns.end()), key = std::move(key), unkept, context](
          const ShardPlace& place) { return std::make_unique<LatestRows>(columns, key, unkept, context, place); });
}

}  // namespace aglet::exec
