// INTERSECT ALL and EXCEPT ALL. A row's entry is its stamp, and how often each input has it.
#include <algorithm>
#include <numeric>

#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/stateful/sharded_operator.h"

namespace aglet::exec {
namespace {

class RowCounts final : public KeyedState {
 public:
  struct Encoded {
    int input;
    ChangeBatch batch;
    EncodedRows rows;

    std::span<const std::string_view> keys() const { return rows.rows; }
  };

  RowCounts(const sql::PlanNode& node, const StatefulContext& context, const ShardPlace& place)
      : KeyedState(node.columns, context, place),
        intersects_(node.As<sql::SetOperation>()->kind == sql::SetOperation::Kind::kIntersectAll),
        retracts_(!intersects_ || std::ranges::count(context.input_retracts, true) > 0),
        counts_(node.inputs.size()) {}

  static bool orders_keys() { return true; }
  bool retracts() const { return retracts_; }
  static bool saved() { return true; }

  static Encoded Encode(int input, ChangeBatch batch) {
    EncodedRows rows = EncodeRows(*batch.rows);
    return {input, std::move(batch), std::move(rows)};
  }

  void Start(const Encoded& /*encoded*/) {}

  void Take(const Encoded& encoded, size_t row, Output& output) {
    const auto& [input, batch, rows] = encoded;
    Load(rows[row]);
    const int64_t before = Copies();
    counts_[input] = std::max<int64_t>(counts_[input] + (IsRetraction(batch.kind(row)) ? -1 : 1), 0);
    if (Copies() != before) output.Add(Copies() > before ? RowKind::kInsert : RowKind::kDelete, rows[row]);
    if (std::ranges::max(counts_) == 0) return store().Erase(rows[row]);
    entry_ = Numbers(stamp());
    for (const int64_t count : counts_) AppendInteger(entry_, count);
    store().Put(rows[row], entry_);
  }

  static Status End(const Encoded& /*encoded*/, Output& /*output*/) { return Status::OK(); }
  Status Advance(const Times& /*times*/, const Emit& /*emit*/) { return ExpireSome(); }

 private:
  int64_t Copies() const {
    if (intersects_) return std::ranges::min(counts_);
    return std::max<int64_t>(counts_[0] - std::reduce(counts_.begin() + 1, counts_.end()), 0);
  }

  // Gives whether the row is known and has not expired.
  bool Load(std::string_view row) {
    const auto entry = store().Get(row);
    const char* in = entry ? entry->data() : nullptr;
    const bool live = entry && !Expired(ReadInteger(in));
    for (int64_t& count : counts_) count = live ? ReadInteger(in) : 0;
    return live;
  }

  void Expire(std::string_view row) override {
    if (!Load(row)) store().Erase(row);
  }

  bool intersects_;
  bool retracts_;
  std::vector<int64_t> counts_;  // of the row that is loaded
  std::string entry_;
};

}  // namespace

OperatorResult MakeSetOperation(const sql::PlanNode& node, const StatefulContext& context) {
  return std::make_unique<ShardedOperator<RowCounts>>(context, /*divisible=*/true, [=](const ShardPlace& place) {
    return std::make_unique<RowCounts>(node, context, place);
  });
}

}  // namespace aglet::exec
