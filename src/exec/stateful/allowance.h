#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace aglet::exec {

constexpr size_t kMostShards = 32;

// A store among those of its operator. They have copies of one.
struct ShardPlace {
  struct Shared {
    std::atomic<int64_t> held_bytes = 0;     // by all of them
    std::atomic<int64_t> waiting_round = 0;  // for WaitingItems
  };

  size_t shard = 0;
  size_t shards = 1;
  std::shared_ptr<Shared> shared = std::make_shared<Shared>();
};

// One store's part of its operator's memory, and of what all operators of the process share: in each, what the others
// leave, and at least an equal part. No thread but its own may touch a store, so one that holds too much gives way only
// when it is next written to.
class Allowance {
 public:
  Allowance(int64_t own_bytes, int64_t all_bytes, ShardPlace place)
      : own_bytes_(own_bytes), all_bytes_(all_bytes), place_(std::move(place)) {
    all_weight += weight();
  }
  ~Allowance() {
    all_weight -= weight();
    all_held -= held_;
  }
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;

  // Takes note of what the store holds now.
  bool Covers(int64_t bytes) {
    const int64_t growth = bytes - std::exchange(held_, bytes);
    const int64_t own_total = place_.shared->held_bytes += growth;
    const int64_t total = all_held += growth;
    return (own_total <= own_bytes_ || bytes <= own_bytes_ / static_cast<int64_t>(place_.shards)) &&
           (total <= all_bytes_ || bytes <= all_bytes_ / all_weight * weight());
  }

 private:
  // Operators weigh the same, however many shards they have.
  int64_t weight() const { return static_cast<int64_t>(kMostShards / place_.shards); }

  static inline std::atomic<int64_t> all_weight = 0;
  static inline std::atomic<int64_t> all_held = 0;

  int64_t own_bytes_;
  int64_t all_bytes_;
  ShardPlace place_;
  int64_t held_ = 0;
};

}  // namespace aglet::exec
