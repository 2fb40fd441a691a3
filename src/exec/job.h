// A statement at work: sources, operators and sink, with the rules for when to commit, to try again and to stop.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "base/sink.h"
#include "base/source.h"
#include "exec/job_status.h"
#include "exec/settings.h"
#include "sql/plan.h"

namespace aglet {
class Fleet;
}

namespace aglet::exec {

struct Dataflow;

struct JobSpec {
  std::string name;  // for messages
  sql::Plan plan;
  Settings settings;
  bool until_caught_up = false;  // end before the source's kLive stage
  std::function<Result<std::unique_ptr<Source>>(const ScanRequest&)> open_source;
  // For a SELECT, the request's table has only the result's columns, and the sink is never asked to commit.
  std::function<Result<std::unique_ptr<Sink>>(const WriteRequest&)> open_sink;
  // Called on the job's thread before an endless INSERT reads, with the name of its position. May refuse it.
  std::function<Status(const std::string&)> claim_position;
  // Whether an INSERT before this one has claimed that position in the same table.
  std::function<bool(const std::string&)> is_claimed;
  // Called on the job's thread when it has failed, before Wait returns.
  std::function<void(const Status&)> on_failure;
  JobHistory earlier;  // of the jobs that this one succeeds
  // If given, a load that can be divided runs on it, and the job ends with that load's one commit.
  std::shared_ptr<const Fleet> fleet;
  bool one_attempt = false;  // a conflict ends it too
};

struct JobProgress {
  std::optional<bool> bounded;     // known once the source is open
  std::optional<StageKind> stage;  // none while it opens, and once it has ended
  int64_t rows_read = 0;
  int64_t rows_written = 0;
  int64_t rows_committed = 0;
  SourceProgress source;
  bool ended = false;
};

// Runs on a thread of its own from construction. Every method is safe from any thread.
class Job {
 public:
  explicit Job(JobSpec spec);
  ~Job();  // stops it, and waits
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  const JobSpec& spec() const { return spec_; }
  JobProgress progress() const;
  JobStatus status() const;

  // An endless job commits what it has and ends well. A bounded one commits nothing and ends Cancelled.
  void Stop() { stop_.request_stop(); }

  Status Wait() const;
  // Returns when the job has ended, or when an endless INSERT has something to show: its whole first load, else its
  // first commit, else that there is nothing to read.
  Status WaitUntilSettled() const;

 private:
  class Attempt;

  bool stopping() const { return stop_.stop_requested(); }
  Status RunAttempts();
  void Settle();
  // With the lock held.
  Phase phase() const;
  JobHistory HistorySoFar() const;

  const JobSpec spec_;
  std::stop_source stop_;
  std::atomic<int64_t> rows_read_ = 0;
  std::atomic<int64_t> rows_written_ = 0;
  std::atomic<int64_t> rows_committed_ = 0;
  std::atomic<bool> awaits_turn_ = false;

  mutable std::mutex mutex_;  // guards the members up to thread_
  mutable std::condition_variable changed_;
  const Dataflow* flow_ = nullptr;
  const Sink* sink_ = nullptr;
  std::optional<bool> bounded_;
  std::optional<StageKind> stage_;
  TimePoint stage_began_;
  JobHistory history_;  // less what the sources and the sink that are open have to add
  bool settled_ = false;
  std::optional<Status> result_;

  std::jthread thread_;
};

}  // namespace aglet::exec
