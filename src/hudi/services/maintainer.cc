#include "hudi/services/maintainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/budget.h"
#include "base/log.h"
#include "base/quantity_text.h"
#include "base/shell_word.h"
#include "hudi/services/cleaning.h"
#include "hudi/services/clustering.h"
#include "hudi/services/compaction.h"

namespace aglet::hudi {
namespace {

// Cleaning lists partitions, so it waits for this share of the retention to pass.
constexpr int kCleansPerRetention = 12;
constexpr size_t kLongTimeline = 1000;

// What keeps the timeline growing until someone acts, if anything does.
std::string ObstacleToArchival(const Table& table, const ServiceOptions& options) {
  if (!options.archive.enabled) return "'hoodie.archive.automatic' is false";
  const std::string location = ShellWord(table.storage().location());
  for (const Instant& instant : table.timeline().instants() | std::views::take(kLongTimeline / 2)) {
    if (instant.action == Action::kSavepoint) return "it has the savepoint " + instant.time;
    if (instant.action == Action::kCompaction && !instant.completed() && !options.compaction.execute) {
      return "a planned compaction waits; run: aglet compact --path " + location;
    }
    if (instant.is_replace() && !instant.completed() && !options.clustering.execute) {
      return "a planned clustering waits; run: aglet cluster --path " + location;
    }
    if (instant.is_replace() && instant.completed() && !options.clean.enabled) {
      return "replaced files remain; run: aglet clean --path " + location;
    }
  }
  return "";
}

}  // namespace

Result<std::vector<std::string>> PendingPlans(const Table& table, Action action) {
  std::vector<std::string> times;
  for (const Instant& instant : table.timeline().Pending()) {
    if (action == Action::kCompaction ? instant.action != action : !instant.is_replace()) continue;
    ARROW_ASSIGN_OR_RAISE(const bool is_service, IsPlannedService(table.timeline(), instant));
    if (is_service) times.push_back(instant.time);
  }
  return times;
}

Result<bool> RunPlan(Committer& committer, Action action, const std::string& time, const FileOptions& options,
                     const std::stop_token& stop, const Fleet* fleet) {
  const std::string name = fmt::format("{}: {} {}", committer.table().storage().location(), ActionName(action), time);
  const auto run = action == Action::kCompaction ? RunCompaction : RunClustering;
  ARROW_ASSIGN_OR_RAISE(const auto summary, Annotate(run(committer, time, options, stop, fleet), name));
  if (summary)
    Log(LogLevel::kInfo,
        fmt::format("{} wrote {}, {}", name, CountText(summary->files, "file"), BytesText(summary->bytes)));
  return summary.has_value();
}

Result<bool> Tidy(Committer& committer, const ServiceOptions& options, bool clean) {
  const std::string& location = committer.table().storage().location();
  ARROW_ASSIGN_OR_RAISE(const int64_t files, clean ? Clean(committer, options.clean) : 0);
  if (files > 0) Log(LogLevel::kInfo, fmt::format("{}: cleaned {}", location, CountText(files, "file")));
  const bool archive = options.archive.enabled && IsArchivalDue(committer.table(), options);
  ARROW_ASSIGN_OR_RAISE(const int64_t instants, archive ? Archive(committer, options) : 0);
  if (instants > 0) Log(LogLevel::kInfo, fmt::format("{}: archived {}", location, CountText(instants, "instant")));
  return files + instants > 0;
}

void Maintainer::Worker::Start(std::function<void(const std::stop_token&)> work) {
  Join(false);
  busy_ = true;
  thread_ = std::jthread([this, work = std::move(work)](const std::stop_token& stop) {
    work(stop);
    busy_ = false;
  });
}

void Maintainer::Worker::Join(bool hurry) {
  if (hurry) thread_.request_stop();
  if (thread_.joinable()) thread_.join();
}

Maintainer::Maintainer(const Committer& committer, ServiceOptions options)
    : options_(std::move(options)),
      compaction_checked_(committer.runtime().clock->Now()),
      commits_since_compaction_check_(options_.compaction.delta_commits),
      commits_since_clustering_check_(options_.clustering.delta_commits),
      commits_since_tidying_(INT32_MAX) {
  options_.compaction.only_changed_partitions = true;
  options_.clustering.only_changed_partitions = true;
  options_.clean.only_changed_partitions = true;
  if (committer.table().merge_on_read()) timeline_ = committer.table().timeline();
}

void Maintainer::WarnIfFailed(const Status& status) {
  if (status.ok() || status.IsCancelled()) return;
  const std::string message = "a table service failed, and will be tried again: " + status.message();
  Log(LogLevel::kWarning, message);
  const std::lock_guard lock(mutex_);
  last_error_ = {SystemClock().Now(), message};
}

SinkProgress Maintainer::Progress() const {
  const std::lock_guard lock(mutex_);
  if (!timeline_) return {.last_error = last_error_};
  SinkProgress::Compaction backlog;
  for (const Instant& instant : timeline_->instants() | std::views::reverse) {
    if (instant.action == Action::kDeltaCommit && instant.completed()) ++backlog.commits;
    if (instant.action != Action::kCompaction) continue;
    if (instant.completed() || instant.time == compacted_) break;
    ++backlog.plans;
  }
  return {.compaction = backlog, .last_error = last_error_};
}

void Maintainer::AfterCommit(Committer& committer) {
  ++commits_since_compaction_check_;
  ++commits_since_clustering_check_;
  ++commits_since_tidying_;
  skipped_round_ = rewriter_.busy() || tidier_.busy();
  // While a rewrite runs, another plan would only queue up behind it.
  if (!rewriter_.busy()) {
    WarnIfFailed(Schedule(committer));
    StartRewrites(committer);
  }
  if (!tidier_.busy()) StartTidying(committer);

  const Table& table = committer.table();
  if (table.merge_on_read()) {
    const std::lock_guard lock(mutex_);
    timeline_ = table.timeline();
  }
  if (warned_of_backlog_ || table.timeline().instants().size() <= kLongTimeline) return;
  const std::string obstacle = ObstacleToArchival(table, options_);
  warned_of_backlog_ = !obstacle.empty();
  if (warned_of_backlog_) {
    Log(LogLevel::kWarning, fmt::format("commits to {} slow down, as its timeline cannot be archived: {}",
                                        table.storage().location(), obstacle));
  }
}

// Planning lists partitions, so after finding nothing to do it waits as long again.
Status Maintainer::Schedule(Committer& committer) {
  const CompactionOptions& compaction = options_.compaction;
  if (compaction.schedule && committer.table().merge_on_read()) {
    const TimePoint now = committer.runtime().clock->Now();
    ARROW_ASSIGN_OR_RAISE(const bool due, IsCompactionDue(committer.table(), compaction, now, compaction_checked_));
    if (due && (commits_since_compaction_check_ >= compaction.delta_commits ||
                now - compaction_checked_ >= std::chrono::seconds(compaction.delta_seconds))) {
      commits_since_compaction_check_ = 0;
      compaction_checked_ = now;
      ARROW_RETURN_NOT_OK(ScheduleCompaction(committer, compaction));
    }
  }
  const ClusteringOptions& clustering = options_.clustering;
  if (clustering.schedule && commits_since_clustering_check_ >= clustering.delta_commits &&
      IsClusteringDue(committer.table(), clustering)) {
    commits_since_clustering_check_ = 0;
    ARROW_RETURN_NOT_OK(ScheduleClustering(committer, clustering));
  }
  return Status::OK();
}

void Maintainer::StartRewrites(const Committer& committer) {
  std::vector<Action> actions;
  if (options_.compaction.execute) actions.push_back(Action::kCompaction);
  if (options_.clustering.execute) actions.push_back(Action::kClustering);
  if (actions.empty() || committer.table().timeline().Pending().empty()) return;
  rewriter_.Start([this, actions, own = committer](const std::stop_token& stop) mutable {
    WarnIfFailed(RunPlans(own, actions, stop));
  });
}

Status Maintainer::RunPlans(Committer& committer, std::span<const Action> actions, const std::stop_token& stop) {
  for (const Action action : actions) {
    ARROW_ASSIGN_OR_RAISE(const auto times, PendingPlans(committer.table(), action));
    for (const std::string& time : times) {
      ARROW_ASSIGN_OR_RAISE(const bool done, RunPlan(committer, action, time, options_.files, stop));
      const std::lock_guard lock(mutex_);
      if (done && action == Action::kCompaction) compacted_ = time;
    }
  }
  return Status::OK();
}

void Maintainer::StartTidying(const Committer& committer) {
  const TimePoint now = committer.runtime().clock->Now();
  const bool clean =
      options_.clean.enabled &&
      (!last_clean_ || now < *last_clean_ || now - *last_clean_ >= options_.clean.min_retention / kCleansPerRetention);
  if (clean) last_clean_ = now;
  // Finding that archival is still held up takes the longer the longer it has been.
  const int64_t period = std::max<int64_t>(options_.archive.max_commits - options_.archive.min_commits,
                                           std::ssize(committer.table().timeline().instants()) / 8);
  const bool archive = commits_since_tidying_ >= period && IsArchivalDue(committer.table(), options_);
  if (!clean && !archive) return;
  commits_since_tidying_ = 0;
  tidier_.Start([this, clean, own = committer](const std::stop_token& stop) mutable {
    const Result<Turn> turn = Turn::Await(Turn::For::kService, 0, own.runtime(), stop);
    if (turn.ok()) WarnIfFailed(Tidy(own, options_, clean).status());
  });
}

void Maintainer::Finish(Committer& committer, bool hurry) {
  rewriter_.Join(hurry);
  tidier_.Join(hurry);
  if (hurry || !skipped_round_) return;
  WarnIfFailed(committer.Reload());
  AfterCommit(committer);
  Finish(committer, hurry);
}

}  // namespace aglet::hudi
