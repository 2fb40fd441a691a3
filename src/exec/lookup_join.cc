#include "exec/lookup_join.h"

#include <algorithm>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "base/parallel.h"

namespace aglet::exec {
namespace {

using SteadyClock = std::chrono::steady_clock;
using Open = std::function<Result<std::unique_ptr<Source>>()>;

class LookupJoin final : public Operator {
 public:
  LookupJoin(const sql::PlanNode& node, Open open, std::optional<Duration> ttl, Duration interval,
             StatefulContext context)
      : node_(node), open_(std::move(open)), ttl_(ttl), interval_(interval), context_(std::move(context)) {}

  bool concurrent() const override { return true; }
  bool retracts() const override { return false; }
  bool passes_retractions() const override { return true; }

  Status Push(int input, ChangeBatch batch, const Emit& emit) override {
    ARROW_ASSIGN_OR_RAISE(const auto in_use, Refresh(emit));
    return join_->Push(input, std::move(batch), emit);
  }

  Status PushUnordered(int input, ChangeBatch batch, const Emit& emit) override {
    ARROW_ASSIGN_OR_RAISE(const auto in_use, Refresh(emit));
    return join_->PushUnordered(input, std::move(batch), emit);
  }

  Status Advance(const Times& times, const Emit& emit) override {
    return join_ ? join_->Advance(times, emit) : Status::OK();
  }

 private:
  // The join stays as it is while the lock is held.
  Result<std::shared_lock<std::shared_mutex>> Refresh(const Emit& emit) {
    // Others wait here while one waits for the join, which they would otherwise keep in use for ever.
    const std::lock_guard turn(refreshing_);
    ARROW_RETURN_NOT_OK(failure_);
    if (!join_ || std::chrono::floor<Duration>(SteadyClock::now() - loaded_at_) >= lifetime_) {
      const std::lock_guard alone(in_use_);
      failure_ = Load(emit);
      ARROW_RETURN_NOT_OK(failure_);
    }
    return std::shared_lock(in_use_);
  }

  Status Load(const Emit& emit) {
    ARROW_RETURN_NOT_OK(Advance({}, emit));  // for the rows that wait in the old join
    const auto started = SteadyClock::now();
    ARROW_ASSIGN_OR_RAISE(join_, MakeStatefulOperator(node_, context_));
    ARROW_ASSIGN_OR_RAISE(const auto source, open_());
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<Stage> stage, source->NextStage());
      if (!stage) break;
      ARROW_RETURN_NOT_OK(ParallelFor(context_.runtime.threads, stage->readers.size(), [&](size_t reader) {
        for (SplitReader::Step step; !step.finished;) {
          ARROW_ASSIGN_OR_RAISE(step, stage->readers[reader]->Next());
          if (step.batch.size() > 0) ARROW_RETURN_NOT_OK(join_->PushUnordered(1, std::move(step.batch), emit));
        }
        return Status::OK();
      }));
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
  std::mutex refreshing_;
  std::shared_mutex in_use_;
  Status failure_;  // after which the join is half loaded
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
