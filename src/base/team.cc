#include "base/team.h"

#include <algorithm>
#include <utility>

namespace aglet {
namespace {

// Coding this much takes several times as long as starting a thread.
constexpr int64_t kLeastBytesPerThread = 128 << 10;

thread_local Team* current = nullptr;

}  // namespace

Team::Worker::Worker(Team& team) : outer_(std::exchange(current, &team)) {}

Team::Worker::~Worker() { --std::exchange(current, outer_)->workers_; }

int Team::ThreadsFor(int64_t bytes) {
  if (current == nullptr) return 1;
  const int64_t share = current->threads_ / current->workers_;
  return static_cast<int>(std::max<int64_t>(1, std::min(share, bytes / kLeastBytesPerThread)));
}

int Team::ThreadsForBursts(int64_t bytes) {
  const int threads = ThreadsFor(bytes / 2);
  return threads == 1 ? ThreadsFor(bytes) : std::min(2 * threads, current->threads_);
}

}  // namespace aglet
