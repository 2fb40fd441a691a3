#pragma once

#include <vector>

#include "client/session.h"

namespace aglet::python {

// Jobs that are watched and stopped as one. The const methods are safe from any thread.
class Jobs {
 public:
  void Add(JobHandle handle) { handles_.push_back(std::move(handle)); }
  // Keeps only the counts of those that have ended well, since a job holds on to the tables in memory that it read.
  void ReleaseEnded();

  // The sums of their counts, the earliest stage, the least loaded and the longest lag.
  exec::JobProgress progress() const;
  // The first failure among those that have ended.
  Status failure() const;

  void Stop() const;
  Status StopAndWait() const;

 private:
  std::vector<JobHandle> handles_;
  exec::JobProgress released_{.ended = true};
};

}  // namespace aglet::python
