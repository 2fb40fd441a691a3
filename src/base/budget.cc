#include "base/budget.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <list>
#include <utility>
#include <vector>

#include "base/chance.h"
#include "base/change_batch.h"

namespace aglet {
namespace {

// A holding below this part of its share is not worth a file.
constexpr int64_t kNegligibleParts = 1024;
// What a first load makes good use of: row groups of full size.
constexpr int64_t kLoadBytes = int64_t{96} << 20;
// A batch is in memory twice while it is decoded or converted.
constexpr int64_t kBatchInFlightBytes = 2 * kBatchBytes;
// Small flushes and services have this part of the budget to themselves, so that no long rewrite holds them up.
constexpr int64_t kSmallWorkParts = 16;
constexpr int64_t kLeastWorkBytes = int64_t{2} << 20;

}  // namespace

struct Holding::Pool {
  static Pool& For(Of what) {
    static auto& pools = *new std::array<Pool, 2>();
    return pools[static_cast<int>(what)];
  }

  // Of the others that hold more than `least_bytes` and are not in use, the one that was used longest ago, locked.
  Holding* LockOldest(const Holding* caller, int64_t least_bytes) const {
    std::vector<Holding*> others = members;
    std::erase_if(others, [&](const Holding* other) { return other == caller || other->bytes_ <= least_bytes; });
    std::ranges::sort(others, {}, &Holding::last_use_);
    const auto found = std::ranges::find_if(others, [](Holding* other) { return other->mutex_.try_lock(); });
    return found == others.end() ? nullptr : *found;
  }

  std::mutex mutex;
  std::vector<Holding*> members;
  int64_t bytes = 0;
  uint64_t uses = 0;
};

Holding::Holding(Of what, const Runtime& runtime, std::function<void()> release)
    : pool_(Pool::For(what)),
      share_bytes_(what == Of::kWriteBuffers ? runtime.write_buffer_bytes() : runtime.keyed_state_bytes()),
      release_(std::move(release)) {
  const std::lock_guard lock(pool_.mutex);
  pool_.members.push_back(this);
}

Holding::~Holding() {
  const std::lock_guard own(mutex_);
  const std::lock_guard lock(pool_.mutex);
  std::erase(pool_.members, this);
  pool_.bytes -= bytes_;
}

bool Holding::Hold(int64_t bytes) {
  // Simulated processes share nothing, and what their other jobs hold is left to chance.
  if (IsChanceSimulated()) return bytes <= share_bytes_ && RandomBits() % 32 != 0;
  const int64_t negligible = share_bytes_ / kNegligibleParts;
  std::unique_lock lock(pool_.mutex);
  pool_.bytes += bytes - std::exchange(bytes_, bytes);
  last_use_ = ++pool_.uses;
  while (pool_.bytes > share_bytes_ && bytes > negligible) {
    Holding* const other = pool_.LockOldest(this, negligible);
    if (other == nullptr) return false;
    const std::lock_guard others(other->mutex_, std::adopt_lock);
    lock.unlock();
    other->release_();
    lock.lock();
    pool_.bytes -= std::exchange(other->bytes_, 0);
  }
  return true;
}

class Turn::Queue {
 public:
  bool Enter(int64_t weight, int64_t capacity, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return weight_ == 0 || weight_ + weight <= capacity; };
    bool entered = waiting_.empty() && has_room();
    if (!entered) {
      const auto self = waiting_.emplace(waiting_.end());
      entered = self->wait(lock, stop, [&] { return self == waiting_.begin() && has_room(); });
      waiting_.erase(self);
      WakeFirst();
    }
    if (entered) weight_ += weight;
    return entered;
  }

  void Leave(int64_t weight) {
    const std::lock_guard lock(mutex_);
    weight_ -= weight;
    WakeFirst();
  }

 private:
  void WakeFirst() {
    if (!waiting_.empty()) waiting_.front().notify_one();
  }

  std::mutex mutex_;
  std::list<std::condition_variable_any> waiting_;
  int64_t weight_ = 0;  // of those that have entered
};

void Turn::Leave::operator()(Queue* queue) const { queue->Leave(weight); }

Result<Turn> Turn::Await(For work, int64_t bytes, const Runtime& runtime, const std::stop_token& stop) {
  if (IsChanceSimulated()) return Turn();
  int64_t capacity = 0;
  bool small = false;
  switch (work) {
    case For::kFirstLoad:
      bytes = kLoadBytes;
      capacity = std::max(runtime.write_buffer_bytes(), 2 * kLoadBytes);
      break;
    case For::kBatch:
      bytes = std::min(2 * bytes, kBatchInFlightBytes);
      capacity = std::max(runtime.memory_bytes / 16, runtime.threads * kBatchInFlightBytes);
      break;
    case For::kUnparking:
      capacity = runtime.write_buffer_bytes() / 2;
      small = bytes <= capacity / 64;
      if (small) capacity /= 4;
      break;
    case For::kFlush:
    case For::kService:
      bytes = std::max(bytes, kLeastWorkBytes);
      small = bytes <= runtime.memory_bytes / kSmallWorkParts / 4;
      capacity = small ? runtime.memory_bytes / kSmallWorkParts : runtime.merge_bytes();
      break;
  }
  static auto& queues = *new std::array<std::array<Queue, 2>, static_cast<int>(For::kService) + 1>();
  Queue& queue = queues[static_cast<int>(work)][small ? 1 : 0];
  if (!queue.Enter(bytes, capacity, stop)) return Status::Cancelled("stopped");
  Turn turn;
  turn.queue_ = {&queue, Leave{bytes}};
  return turn;
}

int64_t OpenFileLimit() {
  rlimit files{};
  return getrlimit(RLIMIT_NOFILE, &files) == 0 ? std::min<rlim_t>(files.rlim_cur, INT32_MAX) : INT32_MAX;
}

}  // namespace aglet
