#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "base/fleet.h"
#include "base/sink.h"
#include "hudi/services/service_options.h"
#include "hudi/write/committer.h"

namespace aglet::hudi {

// Looks after a table beside the job that writes it. A service that fails draws a warning and is tried again later: the
// job's own commits stand without it.
class Maintainer {
 public:
  Maintainer(const Committer& committer, ServiceOptions options);

  // Plans what is due, and sets the background to work. Call it between the job's transactions, since a plan made
  // during one would conflict with it.
  void AfterCommit(Committer& committer);

  // Waits for the background, or with `hurry` leaves its plans for the next run.
  void Finish(Committer& committer, bool hurry);

  // As of the last commit, less what the background has done since. Safe from any thread.
  SinkProgress Progress() const;

 private:
  // A thread that does one round of work at a time.
  class Worker {
   public:
    bool busy() const { return busy_; }
    void Start(std::function<void(const std::stop_token&)> work);
    void Join(bool hurry);

   private:
    std::atomic<bool> busy_ = false;
    std::jthread thread_;
  };

  void WarnIfFailed(const Status& status);
  Status Schedule(Committer& committer);
  Status RunPlans(Committer& committer, std::span<const Action> actions, const std::stop_token& stop);
  void StartRewrites(const Committer& committer);
  void StartTidying(const Committer& committer);

  ServiceOptions options_;
  TimePoint compaction_checked_;
  int64_t commits_since_compaction_check_;
  int64_t commits_since_clustering_check_;
  int64_t commits_since_tidying_;
  std::optional<TimePoint> last_clean_;
  bool warned_of_backlog_ = false;
  bool skipped_round_ = false;

  mutable std::mutex mutex_;          // guards these three
  std::optional<Timeline> timeline_;  // of a merge-on-read table
  std::string compacted_;             // the time of the last plan that the background has carried out
  std::optional<Incident> last_error_;

  // Apart, so that the timeline is archived while a long rewrite runs.
  Worker rewriter_;
  Worker tidier_;
};

// The times of the pending compactions or clusterings, oldest first.
Result<std::vector<std::string>> PendingPlans(const Table& table, Action action);

// Carries out a compaction or clustering, and logs the outcome. False if it was not there to be done.
Result<bool> RunPlan(Committer& committer, Action action, const std::string& time, const FileOptions& options,
                     const std::stop_token& stop, const Fleet* fleet = nullptr);

// Cleans, if `clean`, then archives, and logs what went. False if nothing did.
Result<bool> Tidy(Committer& committer, const ServiceOptions& options, bool clean);

}  // namespace aglet::hudi
