#include "exec/stateful/funnel.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "exec/stateful/allowance.h"

namespace aglet::exec {
namespace {

class Funnel final : public Operator, private DividedState {
 public:
  Funnel(const StatefulContext& context, MakeStep whole, MakeStep parts, MakeStep last)
      : context_(context), make_whole_(std::move(whole)), make_parts_(std::move(parts)), make_last_(std::move(last)) {
    Make(context.shards == 1 ? 1 : std::min(2 * context.shards, kMostShards));
  }

  bool concurrent() const override { return true; }
  bool retracts() const override { return last_->retracts(); }
  DividedState* state() override { return this; }

  Status Push(int input, ChangeBatch batch, const Emit& emit) override {
    return first().Push(input, std::move(batch), Onward(emit));
  }

  Status PushUnordered(int input, ChangeBatch batch, const Emit& emit) override {
    return first().PushUnordered(input, std::move(batch), Onward(emit));
  }

  Status Advance(const Times& times, const Emit& emit) override {
    if (parts_) ARROW_RETURN_NOT_OK(parts_->Advance(times, Onward(emit)));
    return last_->Advance(times, emit);
  }

 private:
  Operator& first() { return parts_ ? *parts_ : *last_; }

  // Takes what the first step gives.
  Emit Onward(const Emit& emit) {
    if (!parts_) return emit;
    return [&](ChangeBatch batch) { return last_->Push(0, std::move(batch), emit); };
  }

  std::vector<OperatorState*> shards() override {
    std::vector<OperatorState*> stores = last_->state()->shards();
    if (parts_) std::ranges::copy(parts_->state()->shards(), std::back_inserter(stores));
    return stores;
  }

  bool Divide(size_t count) override {
    const std::vector<OperatorState*> stores = shards();
    if (count == stores.size()) return true;
    if (count > kMostShards || std::ranges::any_of(stores, &OperatorState::entries)) return false;
    Make(count);
    return true;
  }

  void Make(size_t shards) {
    StatefulContext parts = context_;
    StatefulContext last = context_;
    parts.shards = shards - 1;
    parts.memory_bytes -= last.memory_bytes /= 16;
    last.input_retracts = {true};
    parts_ = shards == 1 ? nullptr : make_parts_(parts);
    last_ = shards == 1 ? make_whole_(context_) : make_last_(last);
  }

  StatefulContext context_;
  MakeStep make_whole_;
  MakeStep make_parts_;
  MakeStep make_last_;
  std::unique_ptr<Operator> parts_;  // null with one shard, and then last_ is the whole
  std::unique_ptr<Operator> last_;
};

}  // namespace

std::unique_ptr<Operator> MakeFunnel(const StatefulContext& context, MakeStep whole, MakeStep parts, MakeStep last) {
  return std::make_unique<Funnel>(context, std::move(whole), std::move(parts), std::move(last));
}

}  // namespace aglet::exec
