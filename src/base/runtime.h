#pragma once

#include <absl/time/time.h>

#include <algorithm>
#include <cstdint>
#include <thread>

#include "base/clock.h"

namespace aglet {

// What a statement may use of the machine. Cheap to copy.
struct Runtime {
  int threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));  // aglet.threads
  int64_t memory_bytes = int64_t{1} << 30;                                            // aglet.memory
  Clock* clock = &SystemClock();
  absl::TimeZone time_zone = absl::LocalTimeZone();  // table.local-time-zone

  // The shares of the budget. Work that outgrows its share is flushed, spilled or done in passes. What the shares
  // leave is for batches in flight and for Parquet's own buffers.
  int64_t write_buffer_bytes() const { return memory_bytes * 38 / 100; }
  int64_t keyed_state_bytes() const { return memory_bytes * 27 / 100; }
  int64_t merge_bytes() const { return memory_bytes * 30 / 100; }
};

}  // namespace aglet
