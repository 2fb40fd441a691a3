#pragma once

#include <atomic>

#include "client/environment.h"
#include "client/job_table.h"
#include "client/position_claims.h"

namespace aglet {

// Runs tasks as jobs, and decides when the next statement may start.
class Launcher final : public JobRunner {
 public:
  explicit Launcher(const SessionOptions& options)
      : until_caught_up_(options.until_caught_up), fleet_(options.fleet), table_(options.on_job_failure) {}

  Status Run(const StatementContext& context, std::vector<Task> tasks) override;
  std::vector<JobInfo> List() const override { return table_.List(); }
  Status Stop(const std::string& id) override;

  // Starts a query that is no job of the table.
  JobHandle StartApart(const StatementContext& context, Task task) const;

  JobTable& table() { return table_; }

  // Whether an endless statement was ended by stopping all jobs, which is how a script is meant to end.
  bool ended_by_stop() const { return ended_by_stop_; }

  // While set, no further INSERT of a statement set starts.
  std::atomic<bool> interrupted = false;
  // If set, it is told of each job that writes.
  std::function<void(JobHandle)> on_write;

 private:
  struct Started {
    int id = 0;
    std::string name;
    bool query = false;
    std::chrono::steady_clock::time_point time;
  };

  Status OfferToFleet(const StatementContext& context, Task& task) const;
  Started Start(const StatementContext& context, Task task);
  Status Await(const StatementContext& context, const Started& job);

  const bool until_caught_up_;
  const std::shared_ptr<const Fleet> fleet_;
  PositionClaims claims_;
  JobTable table_;  // after what its jobs use
  bool ended_by_stop_ = false;
};

}  // namespace aglet
