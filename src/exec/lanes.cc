#include "exec/lanes.h"

#include <utility>

#include "base/budget.h"
#include "base/gather.h"
#include "base/parallel.h"

namespace aglet::exec {
namespace {

constexpr int64_t kLargeBatchBytes = int64_t{128} << 10;

}  // namespace

Lanes::Lanes(std::vector<std::unique_ptr<SplitReader>> readers, Consumer consumer, const Runtime& runtime,
             bool take_turns)
    : readers_(std::move(readers)),
      consumer_(std::move(consumer)),
      runtime_(runtime),
      take_turns_(take_turns),
      team_(runtime.threads, readers_.size()) {
  KeepThreads(runtime.threads);
  for (int lane = 0; lane < std::ssize(readers_); ++lane) threads_.emplace_back([this, lane] { Run(lane); });
}

Lanes::~Lanes() {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  changed_.notify_all();
}

bool Lanes::WaitForEnd(Duration timeout, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, stop, timeout, [&] { return ended_ == readers_.size() || !failure_.ok(); });
}

Status Lanes::Pause() {
  std::unique_lock lock(mutex_);
  paused_ = true;
  changed_.wait(lock, [&] { return abandoned_ || resting_ + ended_ == readers_.size(); });
  return abandoned_ ? failure_ : Status::OK();
}

void Lanes::Resume() {
  const std::lock_guard lock(mutex_);
  paused_ = false;
  changed_.notify_all();
}

Status Lanes::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void Lanes::Run(int lane) {
  const Team::Worker worker(team_);
  int64_t expected_bytes = kBatchBytes / 4;
  // A source may have moved its position when it made the stage.
  for (bool at_barrier = false; Proceed(at_barrier);) {
    // A turn lasts for one step, so no lane rests with one.
    const Turn turn = take_turns_ && expected_bytes >= kLargeBatchBytes
                          ? *Turn::Await(Turn::For::kBatch, expected_bytes, runtime_)
                          : Turn();
    Result<SplitReader::Step> step = readers_[lane]->Next();
    if (!step.ok()) return End(step.status(), at_barrier);
    expected_bytes = step->batch.rows ? BatchBytes(*step->batch.rows) : 0;
    const Result<bool> wants_more = consumer_(lane, std::move(step->batch));
    if (!wants_more.ok()) return End(wants_more.status(), false);
    if (step->finished || !*wants_more) return End(Status::OK(), true);
    at_barrier = step->at_barrier;
  }
}

bool Lanes::Proceed(bool at_barrier) {
  std::unique_lock lock(mutex_);
  if (paused_ && at_barrier) {
    ++resting_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !paused_ || abandoned_; });
    --resting_;
  }
  return !abandoned_;
}

void Lanes::End(const Status& status, bool at_barrier) {
  const std::lock_guard lock(mutex_);
  ++ended_;
  if (failure_.ok()) failure_ = status;
  abandoned_ |= !at_barrier;
  changed_.notify_all();
}

}  // namespace aglet::exec
