#include "exec/lookup_join.h"

#include <algorithm>
#include <utility>

namespace aglet::exec {
namespace {

using SteadyClock = std::chrono::steady_clock;
using Open = std::function<Result<std::unique_ptr<Source>>()>;

class LookupJoin final : public Operator {
 public:
  LookupJoin(const sql::PlanNode& node, Open open, std::optional<Duration> ttl, Duration interval,
             StatefulContext context)
      : node_(node), open_(std::move(open)), ttl_(ttl), interval_(interval), context_(std::move(context)) {}

  bool retracts() const override { return false; }
  bool passes_retractions() const override { return true; }

  Status Push(int input, ChangeBatch batch, const Emit& emit) override {
    if (!join_ || std::chrono::floor<Duration>(SteadyClock::now() - loaded_at_) >= lifetime_) {
      ARROW_RETURN_NOT_OK(Load(emit));
    }
    return join_->Push(input, std::move(batch), emit);
  }

 private:
  Status Load(const Emit& emit) {
    const auto started = SteadyClock::now();
    ARROW_ASSIGN_OR_RAISE(join_, MakeStatefulOperator(node_, context_));
    ARROW_ASSIGN_OR_RAISE(const auto source, open_());
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<Stage> stage, source->NextStage());
      if (!stage) break;
      for (const auto& reader : stage->readers) {
        for (SplitReader::Step step; !step.finished;) {
          ARROW_ASSIGN_OR_RAISE(step, reader->Next());
          if (step.batch.size() > 0) ARROW_RETURN_NOT_OK(join_->Push(1, std::move(step.batch), emit));
        }
      }
    }
    loaded_at_ = SteadyClock::now();
    lifetime_ = ttl_.value_or(std::max(interval_, std::chrono::ceil<Duration>(9 * (loaded_at_ - started))));
    return Status::OK();
  }

  const sql::PlanNode& node_;
  Open open_;
  std::optional<Duration> ttl_;
  Duration interval_;
  StatefulContext context_;
  std::unique_ptr<Operator> join_;
  SteadyClock::time_point loaded_at_;
  Duration lifetime_{};
};

}  // namespace

Result<std::unique_ptr<Operator>> MakeLookupJoin(const sql::PlanNode& node, Open open, Duration interval,
                                                 StatefulContext context) {
  constexpr std::string_view kTtl = "lookup.join.cache.ttl";
  std::optional<Duration> ttl;
  if (const auto* scan = node.inputs[1].Find<sql::Scan>(); scan && scan->table.options.Find(kTtl)) {
    ARROW_ASSIGN_OR_RAISE(ttl, scan->table.options.GetDuration(kTtl, {}));
  }
  context.input_retracts.push_back(false);
  context.ttl = {};
  ARROW_RETURN_NOT_OK(MakeStatefulOperator(node, context));
  return std::make_unique<LookupJoin>(node, std::move(open), ttl, interval, std::move(context));
}

}  // namespace aglet::exec
