#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <optional>

#include "base/divisible.h"
#include "exec/checkpoint.h"
#include "exec/job.h"

namespace aglet::exec {

// One opening of a job's sources and sink. After a conflict, a new attempt starts from what the table then holds.
class Job::Attempt {
 public:
  explicit Attempt(Job& job);
  ~Attempt();
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  Status Run();
  bool committed() const { return committed_; }

 private:
  using SteadyClock = std::chrono::steady_clock;

  bool bounded() const { return flow_->bounded; }
  // A query that is to catch up and has not would pass a part of its answer for the whole.
  bool all_or_nothing() const { return bounded() || (!target_ && spec_.until_caught_up); }
  bool keeps_position() const { return target_ && !bounded(); }
  Duration interval() const;

  Status OpenSources();
  Status OpenSink();
  Status Resume();
  Status CheckSiblings() const;

  // Whether shares of the load can be read and written apart. If not, NotImplemented says why.
  Status CheckDivisible();
  // Lets the source give each thread a share, if the order of its rows does not matter.
  void DivideAmongThreads();
  // False if the work is not for a fleet, and has not been begun.
  Result<bool> LoadOnFleet();

  Status RunRound(Round round);
  Status BeginStage(StageKind kind, size_t readers);
  Emit WriteTo(int lane);
  // These are called while every reader rests at a barrier.
  Status Advance();
  Status Commit(bool last);
  void Record(const CommitInfo& commit);

  Job& job_;
  const JobSpec& spec_;
  const std::optional<sql::InsertTarget>& target_;
  const int64_t rows_read_at_start_;
  std::unique_ptr<Dataflow> flow_;
  DivisibleSource* divisible_ = nullptr;  // the last source to be opened, if it is one
  std::optional<Rounds> rounds_;
  std::optional<Checkpoint> checkpoint_;
  std::unique_ptr<Sink> sink_;
  bool staged_ = false;     // an endless source has been asked for a stage, so the job has a position
  bool begun_ = false;      // the sink has been told of one
  bool caught_up_ = false;  // only live stages are left
  bool committed_ = false;
  TimePoint stored_at_;
  int64_t rows_read_at_commit_;
  std::array<std::atomic<int64_t>, 4> uncommitted_{};  // rows, by kind
};

Status Interrupted(const JobSpec& spec);

}  // namespace aglet::exec
