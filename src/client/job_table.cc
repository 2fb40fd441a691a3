#include "client/job_table.h"

#include <utility>

namespace aglet {

JobTable::~JobTable() {
  StopAll();
  ARROW_UNUSED(WaitForAll());
}

Result<exec::JobProgress> JobTable::Run(exec::JobSpec spec, const std::string& context, bool may_detach) {
  std::unique_lock lock(mutex_);
  const int id = ++last_id_;
  spec.on_failure = [this, id, context](const Status& failure) { OnFailure(id, Annotate(failure, context)); };
  const auto job = std::make_shared<exec::Job>(std::move(spec));
  Entry& entry = entries_[id] = {job};
  if (stopped_) job->Stop();
  lock.unlock();

  ARROW_UNUSED(may_detach ? job->WaitUntilSettled() : job->Wait());  // a failure is in the entry

  lock.lock();
  const exec::JobProgress progress = job->progress();
  const Status failure = entry.failure;
  entry.detached = true;
  if (progress.ended || !failure.ok()) entries_.erase(id);
  lock.unlock();
  ARROW_RETURN_NOT_OK(failure);
  return progress;
}

void JobTable::OnFailure(int id, const Status& failure) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[id];
  entry.failure = failure;
  if (!entry.detached) return;
  if (failure_.ok()) failure_ = failure;
  StopAllLocked();
}

std::vector<JobInfo> JobTable::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<JobInfo> jobs;
  for (const auto& [id, entry] : entries_) {
    const exec::JobSpec& spec = entry.job->spec();
    const auto& target = spec.plan.target;
    JobInfo info{id, spec.name, !target, target && target->table.options.Find("connector") == "print",
                 entry.job->progress()};
    if (!info.progress.ended) jobs.push_back(std::move(info));
  }
  return jobs;
}

void JobTable::Stop(int id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end()) found->second.job->Stop();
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

Status JobTable::WaitForAll() {
  std::unique_lock lock(mutex_);
  while (!entries_.empty()) {
    const auto [id, entry] = *entries_.begin();
    lock.unlock();
    ARROW_UNUSED(entry.job->Wait());  // a failure is in failure_
    lock.lock();
    entries_.erase(id);
  }
  return failure_;
}

}  // namespace aglet
