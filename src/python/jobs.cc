#include "python/jobs.h"

#include <algorithm>

namespace aglet::python {
namespace {

template <typename T>
std::optional<T> Least(const std::optional<T>& a, const std::optional<T>& b) {
  return a && b ? std::min(a, b) : a ? a : b;
}

void Include(const exec::JobProgress& one, exec::JobProgress& all) {
  all.stage = Least(all.stage, one.stage);
  all.rows_read += one.rows_read;
  all.rows_written += one.rows_written;
  all.rows_committed += one.rows_committed;
  all.source.loaded_fraction = Least(all.source.loaded_fraction, one.source.loaded_fraction);
  all.source.lag = std::max(all.source.lag, one.source.lag);
  all.source.rejected += one.source.rejected;
  all.ended = all.ended && one.ended;
}

}  // namespace

void Jobs::ReleaseEnded() {
  std::erase_if(handles_, [&](const JobHandle& handle) {
    const exec::JobProgress progress = handle.job->progress();
    if (!progress.ended || !handle.job->Wait().ok()) return false;
    Include(progress, released_);
    return true;
  });
}

exec::JobProgress Jobs::progress() const {
  exec::JobProgress all = released_;
  for (const JobHandle& handle : handles_) Include(handle.job->progress(), all);
  return all;
}

Status Jobs::failure() const {
  for (const JobHandle& handle : handles_) {
    if (handle.job->progress().ended) ARROW_RETURN_NOT_OK(Annotate(handle.job->Wait(), handle.place));
  }
  return Status::OK();
}

void Jobs::Stop() const {
  for (const JobHandle& handle : handles_) handle.job->Stop();
}

Status Jobs::StopAndWait() const {
  Stop();
  Status status;
  for (const JobHandle& handle : handles_) status &= Annotate(handle.job->Wait(), handle.place);
  return status;
}

}  // namespace aglet::python
