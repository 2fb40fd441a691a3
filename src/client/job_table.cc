#include "client/job_table.h"

#include <thread>
#include <utility>

namespace aglet {
namespace {

constexpr size_t kEndedJobsKept = 20;

}  // namespace

JobTable::~JobTable() {
  StopAll();
  ARROW_UNUSED(WaitForAll());
}

int JobTable::Start(exec::JobSpec spec, const std::string& context) {
  const std::lock_guard lock(mutex_);
  const int id = ++last_id_;
  spec.on_failure = [this, id, context](const Status& failure) { OnFailure(id, Annotate(failure, context)); };
  const Entry& entry = entries_[id] = {std::make_shared<exec::Job>(std::move(spec)), SystemClock().Now()};
  if (stopped_) entry.job->Stop();
  return id;
}

std::shared_ptr<exec::Job> JobTable::Find(int id) const {
  const std::lock_guard lock(mutex_);
  return entries_.at(id).job;
}

exec::JobProgress JobTable::AwaitOpening(int id) const {
  for (const auto job = Find(id);; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    if (exec::JobProgress progress = job->progress(); progress.stage || progress.ended) return progress;
  }
}

Result<exec::JobProgress> JobTable::Await(int id, bool may_detach) {
  const auto job = Find(id);  // outlives the lock, as destroying it joins its thread
  ARROW_UNUSED(may_detach ? job->WaitUntilSettled() : job->Wait());  // a failure is in the entry

  const std::lock_guard lock(mutex_);
  Entry& entry = entries_.at(id);
  const exec::JobProgress progress = job->progress();
  const Status failure = entry.failure;
  entry.detached = true;
  if (progress.ended || !failure.ok()) {
    if (job->spec().plan.target) ended_[id] = StatusOf(id, entry);
    if (ended_.size() > kEndedJobsKept) ended_.erase(ended_.begin());
    entries_.erase(id);
  }
  ARROW_RETURN_NOT_OK(failure);
  return progress;
}

void JobTable::OnFailure(int id, const Status& failure) {
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[id];
  entry.failure = failure;
  entry.failed_at = SystemClock().Now();
  if (!entry.detached) return;
  if (on_failure_ && !stopped_) {
    lock.unlock();
    return on_failure_(Annotate(failure, "job " + std::to_string(id)));
  }
  if (failure_.ok()) failure_ = failure;
  StopAllLocked();
}

std::vector<JobInfo> JobTable::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<JobInfo> jobs;
  jobs.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) {
    const exec::JobSpec& spec = entry.job->spec();
    jobs.push_back({id, spec.name, !spec.plan.target, entry.job->progress(), entry.started, !entry.failure.ok()});
  }
  return jobs;
}

exec::JobStatus JobTable::StatusOf(int id, const Entry& entry) {
  exec::JobStatus status = entry.job->status();
  status.id = std::to_string(id);
  if (entry.failure.IsCancelled()) {
    status.phase = exec::Phase::kStopped;
  } else if (!entry.failure.ok()) {
    status.phase = exec::Phase::kFailed;
    status.history.last_error = {entry.failed_at, entry.failure.message()};
  }
  return status;
}

std::vector<exec::JobStatus> JobTable::Statuses() const {
  const std::lock_guard lock(mutex_);
  std::map<int, exec::JobStatus> by_id = ended_;
  for (const auto& [id, entry] : entries_) by_id[id] = StatusOf(id, entry);
  std::vector<exec::JobStatus> statuses;
  statuses.reserve(by_id.size());
  for (auto& [id, status] : by_id) statuses.push_back(std::move(status));
  return statuses;
}

void JobTable::Stop(int id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end()) found->second.job->Stop();
}

void JobTable::StopForeground() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, entry] : entries_) {
    if (!entry.detached) entry.job->Stop();
  }
}

void JobTable::StopAll() {
  const std::lock_guard lock(mutex_);
  StopAllLocked();
}

void JobTable::StopAllLocked() {
  stopped_ = true;
  for (const auto& [id, entry] : entries_) entry.job->Stop();
}

bool JobTable::stopped() const {
  const std::lock_guard lock(mutex_);
  return stopped_;
}

Status JobTable::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

Status JobTable::Wait(int id) const { return Find(id)->Wait(); }

Status JobTable::WaitForAll() {
  for (const JobInfo& job : List()) ARROW_UNUSED(Wait(job.id));  // a failure is in failure_
  return failure();
}

}  // namespace aglet
