#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "client/session.h"
#include "exec/job.h"

namespace aglet {

// The jobs of a session. Safe from any thread.
class JobTable {
 public:
  ~JobTable();

  // Runs the job until it ends, or with `may_detach` until it has settled; it then goes on in the background, where its
  // failure stops all the others. Errors get `context` before them.
  Result<exec::JobProgress> Run(exec::JobSpec spec, const std::string& context, bool may_detach);

  std::vector<JobInfo> List() const;
  void Stop(int id);
  void StopAll();
  bool stopped() const;

  // The first of a job in the background.
  Status failure() const;
  Status WaitForAll();

 private:
  struct Entry {
    std::shared_ptr<exec::Job> job;
    bool detached = false;
    Status failure;
  };

  void OnFailure(int id, const Status& failure);
  void StopAllLocked();

  mutable std::mutex mutex_;
  std::map<int, Entry> entries_;
  int last_id_ = 0;
  bool stopped_ = false;
  Status failure_;
};

}  // namespace aglet
