#include "exec/job.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <utility>

#include "base/budget.h"
#include "base/log.h"
#include "base/quantity_text.h"
#include "exec/attempt.h"

namespace aglet::exec {
namespace {

constexpr int kBoundedTries = 20;
constexpr Duration kFirstBackOff{50};
constexpr Duration kLongestBackOff{2'000};

// A job has a connection or two and its scratch files. The rest are for whichever jobs are flushing or loading.
constexpr int64_t kFilesPerJob = 3;
constexpr int64_t kSharedFiles = 250;

std::atomic<int64_t> running_jobs = 0;

Status CheckOpenFileLimit(int64_t jobs) {
  const int64_t needed = kSharedFiles + jobs * kFilesPerJob;
  if (needed <= OpenFileLimit()) return Status::OK();
  return Status::Invalid("the process may open only ", OpenFileLimit(), " files, and running ", CountText(jobs, "job"),
                         " takes up to ", needed, "; raise the hard limit (ulimit -Hn, or LimitNOFILE in systemd)");
}

// The mean of the loads, and the longest lag.
SourceProgress ProgressOf(const Dataflow& flow) {
  SourceProgress all;
  int loads = 0;
  for (const Dataflow::Input& input : flow.inputs) {
    const SourceProgress one = input.source->Progress();
    all.lag = std::max(all.lag, one.lag);
    all.rejected += one.rejected;
    if (!one.loaded_fraction) continue;
    all.loaded_fraction = all.loaded_fraction.value_or(0) + *one.loaded_fraction;
    ++loads;
  }
  if (loads > 0) *all.loaded_fraction /= loads;
  return all;
}

}  // namespace

Job::Job(JobSpec spec) : spec_(std::move(spec)), history_(spec_.earlier) {
  thread_ = std::jthread([this] {
    Status result = CheckOpenFileLimit(++running_jobs);
    if (result.ok()) result = RunAttempts();
    --running_jobs;
    if (!result.ok() && spec_.on_failure) spec_.on_failure(result);
    const std::lock_guard lock(mutex_);
    result_ = result;
    changed_.notify_all();
  });
}

Job::~Job() { Stop(); }

Status Job::RunAttempts() {
  std::minstd_rand random(std::random_device{}());
  for (int tries = 1;; ++tries) {
    Status status;
    {
      Attempt attempt(*this);
      status = attempt.Run();
      if (attempt.committed()) tries = 1;
      // A bounded statement that has committed is done, whatever happened afterwards.
      if (!IsConflict(status) || spec_.one_attempt ||
          (progress().bounded == true && (attempt.committed() || tries == kBoundedTries)))
        return status;
    }
    Log(LogLevel::kNotice, fmt::format("{}: {}; {}", spec_.name, status.message(),
                                       stopping() ? "the next run will read these rows again" : "trying again"));
    {
      const std::lock_guard lock(mutex_);
      history_.last_error = {SystemClock().Now(), status.message()};
    }
    if (stopping()) return progress().bounded == true ? Interrupted(spec_) : Status::OK();
    const Duration longest = std::min(kFirstBackOff * (1 << std::min(tries - 1, 10)), kLongestBackOff);
    spec_.settings.runtime.clock->Sleep(Duration(std::uniform_int_distribution<int64_t>(1, longest.count())(random)));
  }
}

void Job::Settle() {
  const std::lock_guard lock(mutex_);
  settled_ = true;
  changed_.notify_all();
}

JobProgress Job::progress() const {
  const std::lock_guard lock(mutex_);
  return {bounded_,           stage_,          rows_read_,
          rows_written_,      rows_committed_, flow_ != nullptr ? ProgressOf(*flow_) : SourceProgress{},
          result_.has_value()};
}

Phase Job::phase() const {
  if (result_ && !result_->ok() && !result_->IsCancelled()) return Phase::kFailed;
  if (result_) return stopping() && !(result_->ok() && bounded_ == true) ? Phase::kStopped : Phase::kFinished;
  if (stopping()) return Phase::kStopping;
  if (!stage_) return Phase::kOpening;
  if (awaits_turn_) return Phase::kWaiting;
  if (stage_ == StageKind::kLoad || bounded_ == true) return Phase::kLoading;
  return stage_ == StageKind::kBacklog ? Phase::kCatchingUp : Phase::kFollowing;
}

JobHistory Job::HistorySoFar() const {
  JobHistory history = history_;
  history.rows_read = spec_.earlier.rows_read + rows_read_;
  if (flow_ != nullptr) history.rows_rejected += ProgressOf(*flow_).rejected;
  if (sink_ != nullptr) {
    const SinkProgress sink = sink_->Progress();
    history.compaction = sink.compaction;
    history.hive_sync = sink.hive_sync;
    history.last_error = std::max(history.last_error, sink.last_error);
  }
  return history;
}

JobStatus Job::status() const {
  const std::lock_guard lock(mutex_);
  const SourceProgress source = flow_ != nullptr ? ProgressOf(*flow_) : SourceProgress{};
  JobStatus status{.name = spec_.plan.target ? spec_.plan.target->table.name : "SELECT",
                   .phase = phase(),
                   .loaded_fraction = source.loaded_fraction,
                   .lag = source.lag,
                   .memory_budget_bytes = spec_.settings.runtime.memory_bytes,
                   .history = HistorySoFar()};
  if (status.phase == Phase::kFollowing && spec_.plan.target) {
    status.checkpoint_due =
        std::max(stage_began_, history_.checkpoint.value_or(stage_began_)) + spec_.settings.commit_interval;
  }
  return status;
}

Status Job::Wait() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return result_.has_value(); });
  return *result_;
}

Status Job::WaitUntilSettled() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return settled_ || result_; });
  return result_.value_or(Status::OK());
}

}  // namespace aglet::exec
