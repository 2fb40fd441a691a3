// INTERSECT ALL and EXCEPT ALL. A row's entry is its stamp, and how often each input has it.
#include <algorithm>
#include <numeric>

#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"

namespace aglet::exec {
namespace {

class SetOperator final : public KeyedOperator<> {
 public:
  SetOperator(const sql::PlanNode& node, const StatefulContext& context)
      : KeyedOperator(node.columns, context),
        intersects_(node.As<sql::SetOperation>()->kind == sql::SetOperation::Kind::kIntersectAll),
        retracts_(!intersects_ || std::ranges::count(context.input_retracts, true) > 0),
        counts_(node.inputs.size()) {}

  bool retracts() const override { return retracts_; }

  Status Push(int input, ChangeBatch batch, const Emit& emit) override {
    const EncodedRows rows = EncodeRows(*batch.rows);
    Output output = Begin(emit);
    std::string entry;
    ForEachKey(rows.rows, [&](size_t row) {
      Load(rows[row]);
      const int64_t before = Copies();
      counts_[input] = std::max<int64_t>(counts_[input] + (IsRetraction(batch.kind(row)) ? -1 : 1), 0);
      if (Copies() != before) output.Add(Copies() > before ? RowKind::kInsert : RowKind::kDelete, rows[row]);
      if (std::ranges::max(counts_) == 0) return store().Erase(rows[row]);
      entry = Numbers(stamp());
      for (const int64_t count : counts_) AppendInteger(entry, count);
      store().Put(rows[row], entry);
    });
    return output.Finish();
  }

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
};

}  // namespace

OperatorResult MakeSetOperation(const sql::PlanNode& node, const StatefulContext& context) {
  return std::make_unique<SetOperator>(node, context);
}

}  // namespace aglet::exec
