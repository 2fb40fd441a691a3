#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "client/session.h"
#include "exec/job.h"

namespace aglet {

// The jobs of a session. A job is in the foreground from Start until Await returns. Safe from any thread.
class JobTable {
 public:
  // Without `on_failure`, the failure of a job in the background stops all the others.
  explicit JobTable(std::function<void(const Status&)> on_failure) : on_failure_(std::move(on_failure)) {}
  ~JobTable();

  // The job's errors get `context` before them.
  int Start(exec::JobSpec spec, const std::string& context);
  std::shared_ptr<exec::Job> Find(int id) const;
  // Until the job has opened its sink, or ended.
  exec::JobProgress AwaitOpening(int id) const;
  // Until the job ends, or with `may_detach` until it has settled; it then goes on in the background.
  Result<exec::JobProgress> Await(int id, bool may_detach);

  // Those in the foreground, and all that have been in the background.
  std::vector<JobInfo> List() const;
  // Of those, and of the last few INSERTs that ended in the foreground.
  std::vector<exec::JobStatus> Statuses() const;
  void Stop(int id);
  void StopForeground();
  void StopAll();
  bool stopped() const;

  // The first of a job in the background that stopped the others.
  Status failure() const;
  Status Wait(int id) const;
  Status WaitForAll();

 private:
  struct Entry {
    std::shared_ptr<exec::Job> job;
    TimePoint started;
    bool detached = false;
    Status failure;
    TimePoint failed_at;
  };

  static exec::JobStatus StatusOf(int id, const Entry& entry);
  void OnFailure(int id, const Status& failure);
  void StopAllLocked();

  const std::function<void(const Status&)> on_failure_;
  mutable std::mutex mutex_;
  std::map<int, Entry> entries_;
  std::map<int, exec::JobStatus> ended_;
  int last_id_ = 0;
  bool stopped_ = false;
  Status failure_;
};

}  // namespace aglet
