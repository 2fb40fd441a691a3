#include "base/crew.h"

#include <algorithm>
#include <utility>

#include "base/chance.h"

namespace aglet {
namespace {

thread_local Crew* held = nullptr;

}  // namespace

void Crew::lock() {
  std::unique_lock lock(mutex_);
  ++waiters_;
  while (is_held_) {
    if (not_begun_.empty()) {
      changed_.wait(lock);
      continue;
    }
    std::function<void()> work = std::move(not_begun_.back().run);
    not_begun_.pop_back();
    lock.unlock();
    std::exchange(work, nullptr)();
    lock.lock();
  }
  --waiters_;
  is_held_ = true;
  // Simulated processes share one thread.
  if (!IsChanceSimulated()) held = this;
}

void Crew::unlock() {
  held = nullptr;
  const std::lock_guard lock(mutex_);
  is_held_ = false;
  if (std::exchange(holder_has_offered_, false)) expected_waiters_ = waiters_;
  changed_.notify_one();
}

Crew::Offer::Offer() : crew_(held) {}

Crew::Offer::~Offer() {
  if (count_ == 0) return;
  const std::lock_guard lock(crew_->mutex_);
  std::erase_if(crew_->not_begun_, [&](const Work& work) { return work.offer == this; });
  crew_->offered_ -= count_;
}

bool Crew::Offer::Add(const std::function<void()>& work) {
  if (crew_ == nullptr) return false;
  {
    const std::lock_guard lock(crew_->mutex_);
    crew_->holder_has_offered_ = true;
    if (crew_->offered_ >= std::max(crew_->waiters_, crew_->expected_waiters_)) return false;
    crew_->not_begun_.push_back({this, work});
    ++crew_->offered_;
    ++count_;
  }
  crew_->changed_.notify_one();
  return true;
}

}  // namespace aglet
