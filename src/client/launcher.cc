#include "client/launcher.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/fleet.h"
#include "base/log.h"
#include "base/quantity_text.h"
#include "client/shipped_insert.h"
#include "client/task_check.h"

namespace aglet {

Status Launcher::OfferToFleet(const StatementContext& context, Task& task) const {
  if (!fleet_ || !task.spec.plan.target) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(nlohmann::json insert,
                        Annotate(ShipInsert(context, task), PlaceOf(context.script, task.span, task.spec.name)));
  if (insert.is_null()) {
    Log(LogLevel::kWarning, task.spec.name + " runs on the driver: only an INSERT can be divided");
  } else {
    task.spec.fleet = std::make_shared<Fleet>(fleet_->With("insert", std::move(insert)));
  }
  return Status::OK();
}

Launcher::Started Launcher::Start(const StatementContext& context, Task task) {
  exec::JobSpec& spec = task.spec;
  spec.until_caught_up = until_caught_up_;
  if (spec.plan.target) {
    const PositionClaims::Insert insert = PositionClaims::Describe(spec.plan);
    spec.claim_position = [this, insert](const std::string& name) { return claims_.Add(insert, name); };
    spec.is_claimed = [this, insert](const std::string& name) { return claims_.Has(insert, name); };
  }
  Started job{.name = spec.name, .query = !spec.plan.target, .time = std::chrono::steady_clock::now()};
  const std::string place = PlaceOf(context.script, task.span, job.name);
  job.id = table_.Start(std::move(spec), place);
  if (interrupted) table_.Stop(job.id);  // the interruption may have come just before the job
  if (on_write && !job.query) on_write({table_.Find(job.id), place});
  return job;
}

JobHandle Launcher::StartApart(const StatementContext& context, Task task) const {
  task.spec.until_caught_up = until_caught_up_;
  std::string place = PlaceOf(context.script, task.span, task.spec.name);
  return {std::make_shared<exec::Job>(std::move(task.spec)), std::move(place)};
}

Status Launcher::Await(const StatementContext& context, const Started& job) {
  ARROW_ASSIGN_OR_RAISE(const exec::JobProgress progress, table_.Await(job.id, !until_caught_up_));
  ended_by_stop_ = progress.bounded == false && table_.stopped();
  if (job.query) return Status::OK();
  return context.Done(
      fmt::format("{}: {} in {}{}.", job.name, CountText(progress.rows_committed, "row"),
                  DurationText(std::chrono::steady_clock::now() - job.time),
                  progress.ended ? "" : fmt::format("; it goes on in the background as job {}", job.id)));
}

// A bounded INSERT uses all cores, so those of a set take turns. An endless one lets the next start as soon as its own
// table exists, which the next may be about to read.
Status Launcher::Run(const StatementContext& context, std::vector<Task> tasks) {
  if (tasks.size() > 1) {
    for (const Task& task : tasks) ARROW_RETURN_NOT_OK(CheckTask(context.script, task));
  }
  for (Task& task : tasks) ARROW_RETURN_NOT_OK(OfferToFleet(context, task));
  Status status;
  std::vector<Started> endless;
  for (Task& task : tasks) {
    if (!status.ok() || ended_by_stop_) break;
    if (interrupted || table_.stopped()) {
      status = Status::Cancelled("interrupted before line ", context.script.LineOf(task.span));
      break;
    }
    const Started job = Start(context, std::move(task));
    const bool shares_turn = tasks.size() > 1 && !until_caught_up_;
    if (const auto progress = shares_turn ? table_.AwaitOpening(job.id) : exec::JobProgress{.ended = true};
        progress.bounded == false && !progress.ended) {
      endless.push_back(job);
    } else {
      status = Await(context, job);
    }
  }
  for (const Started& job : endless) {
    if (!status.ok()) table_.Stop(job.id);
    status &= Await(context, job);
  }
  return status;
}

Status Launcher::Stop(const std::string& id) {
  const std::vector<JobInfo> jobs = List();
  const auto job = std::ranges::find(jobs, id, [](const JobInfo& it) { return std::to_string(it.id); });
  if (job == jobs.end()) return Status::Invalid("there is no job '", id, "'; SHOW JOBS lists them");
  if (job->progress.ended) return Status::Invalid("job ", id, " has already ended");
  table_.Stop(job->id);
  return table_.Wait(job->id);
}

}  // namespace aglet
