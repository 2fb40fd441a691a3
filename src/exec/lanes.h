#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/source.h"
#include "base/team.h"

namespace aglet::exec {

// Runs each reader of a stage on a thread of its own, and can bring them all to rest at barriers. Its methods are for
// one thread. Destroying it stops the readers wherever they are.
class Lanes {
 public:
  // Takes each step's batch, which may be empty, on the lane's thread. Returns whether it wants more.
  using Consumer = std::function<Result<bool>(int lane, ChangeBatch batch)>;

  // With `take_turns`, large batches do so with those of other jobs. The runtime must outlive this.
  Lanes(std::vector<std::unique_ptr<SplitReader>> readers, Consumer consumer, const Runtime& runtime, bool take_turns);
  ~Lanes();
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;

  // Whether the stage is over, because every reader has finished or one lane has failed. Waits for that up to
  // `timeout`, or until `stop`.
  bool WaitForEnd(Duration timeout, const std::stop_token& stop);

  // Waits until every reader rests at a barrier, and keeps it there until Resume. Fails if one never will.
  Status Pause();
  void Resume();

  // The first failure. If Pause succeeds despite it, a reader failed at a barrier, and all that was read is whole.
  Status failure() const;

 private:
  void Run(int lane);
  // Rests while paused. False if the lane is to end.
  bool Proceed(bool at_barrier);
  void End(const Status& status, bool at_barrier);

  std::vector<std::unique_ptr<SplitReader>> readers_;
  Consumer consumer_;
  const Runtime& runtime_;
  bool take_turns_;
  Team team_;

  mutable std::mutex mutex_;  // guards the members up to threads_
  std::condition_variable_any changed_;
  size_t resting_ = 0;
  size_t ended_ = 0;
  bool paused_ = false;
  bool abandoned_ = false;  // no barrier will be reached again
  Status failure_;

  std::vector<std::jthread> threads_;
};

}  // namespace aglet::exec
