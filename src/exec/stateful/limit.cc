// LIMIT. One that must choose among rows is left to top_rows.cc.
#include <algorithm>
#include <atomic>

#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"

namespace aglet::exec {
namespace {

// LIMIT that counts rows, whatever their kinds. Its one entry is the number of rows that it has seen.
class CountingLimit final : public Operator, public OperatorState {
 public:
  explicit CountingLimit(sql::Limit step) : step_(step) {}

  bool retracts() const override { return false; }
  bool passes_retractions() const override { return true; }
  bool satisfied() const override { return step_.rows <= 0 || seen_ - step_.offset >= step_.rows; }
  OperatorState* state() override { return this; }

  Status Push(int /*input*/, ChangeBatch batch, const Emit& emit) override {
    if (satisfied()) return Status::OK();
    const int64_t past_offset = seen_.fetch_add(batch.size()) - step_.offset;
    store_.Put("", Numbers(seen_.load()));
    const int64_t skipped = std::clamp<int64_t>(-past_offset, 0, batch.size());
    batch.rows = batch.rows->Slice(skipped, step_.rows - std::max<int64_t>(past_offset, 0));
    if (!batch.kinds.empty())
      batch.kinds = {batch.kinds.begin() + skipped, batch.kinds.begin() + skipped + batch.size()};
    return emit(std::move(batch));
  }

  int64_t entries() const override { return store_.entries(); }

  Status Export(bool all, const std::function<Status(const RecordBatchPtr&)>& take) override {
    return store_.Export(all, take);
  }

  Status Restore(const arrow::RecordBatch& entries) override {
    ARROW_RETURN_NOT_OK(store_.Restore(entries));
    if (const auto seen = store_.Get("")) seen_ = IntegerOf(*seen);
    return Status::OK();
  }

 private:
  sql::Limit step_;
  std::atomic<int64_t> seen_ = 0;
  StateStore store_{1 << 20};
};

}  // namespace

std::unique_ptr<Operator> MakeCountingLimit(const sql::Limit& step) { return std::make_unique<CountingLimit>(step); }

OperatorResult MakeLimit(const sql::PlanNode& node, const StatefulContext& context) {
  const sql::Limit& limit = *node.As<sql::Limit>();
  const sql::Sort* sort = node.inputs[0].As<sql::Sort>();
  if (limit.rows == 0 || (sort == nullptr && !context.input_retracts[0])) return MakeCountingLimit(limit);
  sql::TopRows top{.rows = limit.rows};
  if (sort != nullptr) top.order = sort->keys;
  return MakeTopRows(node.columns, top, limit.offset, context);
}

}  // namespace aglet::exec
