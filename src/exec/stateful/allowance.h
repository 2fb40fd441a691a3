#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

namespace aglet::exec {

// One store's part of the memory that all operators of the process share: what the others leave, and at least an equal
// part. No thread but its own may touch a store, so one that holds too much gives way only when it is next written to.
class Allowance {
 public:
  Allowance(int64_t own_bytes, int64_t all_bytes) : own_bytes_(own_bytes), all_bytes_(all_bytes) { ++stores; }
  ~Allowance() {
    --stores;
    all_held -= held_;
  }
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;

  // Takes note of what the store holds now.
  bool Covers(int64_t bytes) {
    const int64_t total = all_held += bytes - std::exchange(held_, bytes);
    return bytes <= own_bytes_ && (total <= all_bytes_ || bytes <= all_bytes_ / stores);
  }

 private:
  static inline std::atomic<int64_t> stores = 0;
  static inline std::atomic<int64_t> all_held = 0;

  int64_t own_bytes_;
  int64_t all_bytes_;
  int64_t held_ = 0;
};

}  // namespace aglet::exec
