#include "exec/stateful/batch_queue.h"

#include <atomic>
#include <utility>

#include "base/gather.h"

namespace aglet::exec {
namespace {

// A trickle is not kept waiting.
constexpr int64_t kLeastWaitingRows = 256;
constexpr int64_t kRowsPerThread = 2 * kBatchRows;
// Encoding them and holding their results takes about four times as much again.
constexpr int64_t kQueuesInMemory = 16;

std::atomic<int64_t> process_bytes = 0;

}  // namespace

BatchQueue::BatchQueue(int threads, int64_t memory_bytes)
    : enough_rows_(threads > 1 ? threads * kRowsPerThread : 0), most_bytes_(memory_bytes / kQueuesInMemory) {}

bool BatchQueue::Add(Item item) {
  const int64_t rows = item.batch.size();
  const int64_t bytes = BatchBytes(*item.batch.rows);
  items_.push_back(std::move(item));
  rows_ += rows;
  bytes_ += bytes;
  return (process_bytes += bytes) < most_bytes_ && rows >= kLeastWaitingRows && rows_ < enough_rows_;
}

std::vector<BatchQueue::Item> BatchQueue::Take() {
  process_bytes -= std::exchange(bytes_, 0);
  rows_ = 0;
  return std::exchange(items_, {});
}

}  // namespace aglet::exec
