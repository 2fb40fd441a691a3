#include "base/heap.h"

#include <malloc.h>

#include <mutex>
#include <thread>

namespace aglet {
namespace {

bool is_own_heap = false;

void CountReserves(int change) {
  static std::mutex mutex;
  static int reserves = 0;
  const std::lock_guard lock(mutex);
  reserves += change;
  if (is_own_heap) mallopt(M_TRIM_THRESHOLD, reserves > 0 ? 8 << 20 : 128 << 10);
}

}  // namespace

void TuneOwnHeap() {
  is_own_heap = true;
  // Otherwise the heap keeps the old copies of large, growing hash tables.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  // Each arena keeps what was freed in it, and by default hundreds of jobs would get eight for each core.
  mallopt(M_ARENA_MAX, static_cast<int>(std::thread::hardware_concurrency()) + 2);
}

HeapReserve::HeapReserve() { CountReserves(1); }

HeapReserve::~HeapReserve() { CountReserves(-1); }

}  // namespace aglet
