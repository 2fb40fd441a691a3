#include "pipeline/pipeline.h"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/overlay.h"
#include "base/quantity_text.h"
#include "connectors/mysql/schema/policy.h"
#include "pipeline/table_runner.h"
#include "pipeline/whole_script.h"

namespace aglet::pipeline {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

// These bound the connections to MySQL. First loads take turns by themselves.
constexpr int kOpenedAtOnce = 4;
constexpr int kReloadedAtOnce = 2;

constexpr auto kTick = 100ms;
constexpr Duration kShortestListingInterval = 1s;
constexpr Duration kLongestListingInterval = 10s;
constexpr auto kReminderInterval = 10min;

struct Entry {
  enum class State { kDue, kOpening, kAwaitsReload, kRunning, kHalted, kGone, kDone };

  Target target;
  TableRunner runner;  // belongs to the thread that opens it
  State state = State::kDue;
  std::unique_ptr<exec::Job> job;
  std::vector<Target::Input> planned;  // those of the job
  bool reloads = false;                // the job does
  bool outdated = false;               // it has gained an input since it was planned
  Status halt;
  SteadyClock::time_point halt_logged;
  exec::JobHistory history;  // of the jobs before this one
};

using State = Entry::State;

exec::JobStatus StatusOf(const Entry& entry) {
  using exec::Phase;
  exec::JobStatus status = entry.job ? entry.job->status() : exec::JobStatus{.history = entry.history};
  status.id = status.name = entry.target.id.Name();
  // Whether that halts the table is yet to be decided: it is also how a job meets a new column.
  if (status.phase == Phase::kFailed) status.phase = Phase::kWaiting;
  if (entry.state == State::kDone) status.phase = Phase::kFinished;
  if (entry.state == State::kGone) status.phase = Phase::kStopped;
  if (!entry.halt.ok()) status.phase = Phase::kHalted;
  return status;
}

class Supervisor final : public Pipeline {
 public:
  Supervisor(Definition definition, const PipelineOptions& options, std::optional<TablePattern> reload,
             Duration interval)
      : definition_(std::move(definition)),
        until_caught_up_(options.until_caught_up || ReadsOnce(definition_)),
        reload_(std::move(reload)),
        listing_interval_(std::clamp(interval, kShortestListingInterval, kLongestListingInterval)),
        inventory_(definition_) {}

  Result<std::string> ToSql() override {
    ARROW_ASSIGN_OR_RAISE(const auto targets, ListAtStart());
    return WholeScript(definition_, targets);
  }

  Status Run() override {
    ARROW_ASSIGN_OR_RAISE(auto targets, ListAtStart());
    ARROW_RETURN_NOT_OK(AdmitFirst(std::move(targets)));
    {
      std::vector<std::jthread> openers(kOpenedAtOnce);
      for (std::jthread& opener : openers) opener = std::jthread([this] { OpenTables(); });
      Watch();
      Stop();
    }
    return Conclude();
  }

  void Stop() override {
    const std::lock_guard lock(mutex_);
    StopLocked();
  }

  StatusSnapshot Snapshot() const override {
    std::vector<exec::JobStatus> jobs;
    {
      const std::lock_guard lock(mutex_);
      for (const auto& [id, entry] : entries_) jobs.push_back(StatusOf(entry));
    }
    return StatusSnapshot::Of(std::move(jobs));
  }

 private:
  Result<std::map<TableName, Target>> ListAtStart() {
    ARROW_ASSIGN_OR_RAISE(auto targets, inventory_.ListTargets());
    if (targets.empty()) return Status::Invalid("'tables' matches no table that the MySQL user can see");
    return targets;
  }

  // A startup mode is for the tables of the first run. Those that came later would lose their first rows by it.
  Result<bool> HasRunBefore(const std::map<TableName, Target>& targets) const {
    for (const auto& [id, target] : targets) {
      if (!target.problem.empty()) continue;
      ARROW_ASSIGN_OR_RAISE(const hudi::StoredTable stored, ReadTarget(definition_, target));
      if (Record::Find(stored.positions).ValueOr(std::nullopt)) return true;
    }
    return false;
  }

  Status AdmitFirst(std::map<TableName, Target> targets) {
    ARROW_ASSIGN_OR_RAISE(const bool are_new, LoadsRows(definition_) ? false : HasRunBefore(targets));
    const auto is_asked = [&](const auto& target) { return reload_ && reload_->Matches(target.first); };
    if (reload_ && std::ranges::none_of(targets, is_asked)) {
      return Status::Invalid("--reload matches none of the tables that the pipeline writes");
    }
    const std::lock_guard lock(mutex_);
    for (auto& target : targets) Admit(target.second, {.user_reloads = is_asked(target), .is_new = are_new});
    return Status::OK();
  }

  void Admit(const Target& target, Demands demands) {
    entries_.emplace(target.id, Entry{target, TableRunner(definition_, std::move(demands))});
  }

  void StopLocked() {
    stopping_ = true;
    for (auto& [id, entry] : entries_) {
      if (entry.job) entry.job->Stop();
    }
    changed_.notify_all();
  }

  // Returns once there is nothing more to do.
  void Watch() {
    auto listed = SteadyClock::now();
    for (bool announced = false;; std::this_thread::sleep_for(kTick)) {
      if (!until_caught_up_ && SteadyClock::now() - listed >= listing_interval_) {
        // The jobs report an outage that lasts.
        if (const auto targets = inventory_.ListTargets(); targets.ok()) Reconcile(*targets);
        listed = SteadyClock::now();
      }
      const std::lock_guard lock(mutex_);
      int busy = 0;
      int live = 0;
      for (auto& [id, entry] : entries_) {
        if (entry.state == State::kRunning && Inspect(entry)) ++live;
        if (entry.state <= State::kRunning) ++busy;
      }
      const bool any_halted = std::ranges::any_of(entries_, [](const auto& it) { return !it.second.halt.ok(); });
      if (stopping_ || (busy == 0 && (until_caught_up_ || any_halted))) return;
      if (live == busy && !std::exchange(announced, true)) {
        Log(LogLevel::kInfo, fmt::format("caught up, and following {}", CountText(live, "table")));
      }
    }
  }

  // Whether its job follows the binlog.
  bool Inspect(Entry& entry) {
    const exec::JobProgress progress = entry.job->progress();
    if (entry.outdated) entry.job->Stop();
    if (!progress.ended) return progress.stage == StageKind::kLive;
    const Status outcome = entry.job->Wait();
    entry.runner.OnEnded(outcome, entry.reloads);
    const bool is_done = outcome.ok() && !entry.outdated && (!entry.reloads || ReadsOnce(definition_));
    entry.state = is_done ? State::kDone : State::kDue;
    entry.history = entry.job->status().history;
    entry.job.reset();
    if (std::exchange(entry.reloads, false)) --reloads_;
    for (auto& [id, other] : entries_) {
      if (other.state == State::kAwaitsReload && reloads_ < kReloadedAtOnce) other.state = State::kDue;
    }
    changed_.notify_all();
    return false;
  }

  // An input that has gone is left for its job to find in the binlog, after its last changes.
  void Reconcile(const std::map<TableName, Target>& targets) {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, target] : targets) {
      const auto found = entries_.find(id);
      if (found == entries_.end()) {
        Log(LogLevel::kNotice, id.Name() + " is a new table");
        Admit(target, {.is_new = true});
        continue;
      }
      Entry& entry = found->second;
      for (const Target::Input& input : target.inputs) {
        if (std::ranges::count(entry.target.inputs, input) == 0) entry.target.inputs.push_back(input);
        if (entry.job && std::ranges::count(entry.planned, input) == 0) entry.outdated = true;
      }
      entry.target.problem = target.problem;
      if (entry.state == State::kHalted || entry.state == State::kGone) entry.state = State::kDue;
    }
    changed_.notify_all();
  }

  void OpenTables() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      const auto due = std::ranges::find(entries_, State::kDue, [](const auto& it) { return it.second.state; });
      if (due == entries_.end()) {
        changed_.wait(lock);
        continue;
      }
      Entry& entry = due->second;
      entry.state = State::kOpening;
      entry.outdated = false;
      const Target target = entry.target;
      lock.unlock();
      Result<TableRunner::Next> next = entry.runner.Prepare(target);
      lock.lock();
      entry.state = next.ok() ? Start(entry, *std::move(next)) : Halt(entry, next.status());
      if (entry.state != State::kOpening) continue;
      lock.unlock();
      for (exec::JobProgress now; !now.stage && !now.ended; now = entry.job->progress())
        std::this_thread::sleep_for(5ms);
      lock.lock();
      entry.state = State::kRunning;
    }
  }

  State Start(Entry& entry, TableRunner::Next next) {
    entry.halt = Status::OK();
    const std::string name = entry.target.id.Name();
    if (!next.job) {
      Log(LogLevel::kWarning, name + " is no longer fed, as its MySQL table is gone. Its rows are kept");
      return State::kGone;
    }
    if (stopping_) return State::kDue;
    if (next.reloads && reloads_ == kReloadedAtOnce) return State::kAwaitsReload;
    entry.planned = std::move(next.inputs);
    entry.reloads = next.reloads;
    reloads_ += next.reloads ? 1 : 0;
    if (!next.reload_reason.empty())
      Log(LogLevel::kNotice, fmt::format("{}: loading it again: {}", name, next.reload_reason));
    next.job->until_caught_up = until_caught_up_;
    next.job->earlier = entry.history;
    entry.job = std::make_unique<exec::Job>(*std::move(next.job));
    return State::kOpening;
  }

  State Halt(Entry& entry, const Status& failure) {
    const Status halt = Annotate(failure, entry.target.id.Name());
    if (failure.IsIOError() || definition_.rules.forbids_changes) {
      failure_ &= halt;
      StopLocked();
      return State::kHalted;
    }
    if (halt.message() != entry.halt.message() || SteadyClock::now() - entry.halt_logged >= kReminderInterval) {
      Log(LogLevel::kWarning, "halted " + halt.message());
      entry.halt_logged = SteadyClock::now();
    }
    if (halt.message() != entry.halt.message()) entry.history.last_error = {SystemClock().Now(), failure.message()};
    entry.halt = halt;
    return State::kHalted;
  }

  // Waits for the last commits.
  Status Conclude() {
    std::vector<std::string> halted;
    Status first_halt;
    bool unfinished = false;
    for (auto& [id, entry] : entries_) {
      const Status outcome = entry.job ? entry.job->Wait() : entry.runner.failure();
      // The next run meets a schema change again, and deals with it.
      const bool is_fault = !outcome.ok() && !outcome.IsCancelled() && !mysql::StopReason(outcome);
      const Status halt = !entry.halt.ok() || !is_fault ? entry.halt : Annotate(outcome, id.Name());
      if (!halt.ok()) halted.push_back(id.Name());
      first_halt &= halt;
      unfinished =
          unfinished || (entry.job ? !outcome.ok() : entry.state != State::kDone && entry.state != State::kGone);
    }
    ARROW_RETURN_NOT_OK(failure_);
    if (halted.size() > 1) {
      return first_halt.WithMessage(CountText(std::ssize(halted), "table"), " halted: ", absl::StrJoin(halted, ", "),
                                    ". ", first_halt.message());
    }
    ARROW_RETURN_NOT_OK(first_halt);
    return unfinished && ReadsOnce(definition_) ? Status::Cancelled("interrupted before the end") : Status::OK();
  }

  const Definition definition_;
  const bool until_caught_up_;
  const std::optional<TablePattern> reload_;
  const Duration listing_interval_;
  Inventory inventory_;

  mutable std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  std::map<TableName, Entry> entries_;
  int reloads_ = 0;
  bool stopping_ = false;
  Status failure_;  // that stopped all tables
};

}  // namespace

Result<std::unique_ptr<Pipeline>> Pipeline::Make(std::string_view yaml, const PipelineOptions& options) {
  ARROW_ASSIGN_OR_RAISE(Definition definition, ParseDefinition(yaml, options.file));
  definition.settings = Overlay(definition.settings, options.settings);
  // Shards hold different keys, so a union of them needs no state.
  definition.settings.Set("table.exec.sink.upsert-materialize", "none");
  ARROW_ASSIGN_OR_RAISE(const exec::Settings settings, exec::Settings::From(definition.settings));
  std::optional<TablePattern> reload;
  if (!options.reload.empty()) {
    ARROW_ASSIGN_OR_RAISE(reload, Annotate(TablePattern::Make(options.reload), "--reload"));
  }
  return std::make_unique<Supervisor>(std::move(definition), options, std::move(reload), settings.commit_interval);
}

}  // namespace aglet::pipeline
