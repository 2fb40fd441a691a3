// The messages of many partitions, each in its order, up to the ends of a leg.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "connectors/kafka/client.h"

namespace aglet::kafka {

using Message = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;

struct Fetched {
  // Null where only offsets have passed: the markers of transactions, and what was aborted or compacted away.
  Message message;
  int32_t split = 0;    // counts the partitions in the order of their adding
  bool at_end = false;  // the partition has no more for now
  int64_t next = 0;     // the offset that follows
};

// Used by one thread at a time. It must outlive what it has fetched.
class Fetcher {
 public:
  // Poll takes about `most_bytes`.
  Fetcher(Client& client, int64_t most_bytes, Duration stall_timeout);
  ~Fetcher() { EndLeg(); }

  void Add(const Partition& partition, int64_t offset);

  // When the last is done. Null is a leg without end, of all partitions.
  Status BeginLeg(const Offsets* ends);
  void EndLeg();
  bool endless() const { return endless_; }
  bool leg_done() const { return unfinished_ == 0 && !endless_; }

  // Waits some 20 ms. What it has added is sound even if it fails.
  Status Poll(std::vector<Fetched>& fetched);

 private:
  using SteadyClock = std::chrono::steady_clock;

  struct Split {
    Partition partition;
    rd_kafka_topic_t* topic = nullptr;
    int64_t next = 0;
    int64_t end = 0;
    bool fetching = false;
    bool at_end = false;
  };

  Status Take(Message message, std::vector<Fetched>& fetched);
  Status CheckProgress() const;
  void Stop(Split& split);

  Client& client_;
  const int64_t most_bytes_;
  const Duration stall_timeout_;
  std::map<std::string, Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>> topics_;
  absl::flat_hash_map<std::pair<const rd_kafka_topic_t*, int32_t>, int32_t> indices_;  // into splits_
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  std::vector<Split> splits_;
  size_t unfinished_ = 0;
  bool endless_ = false;
  SteadyClock::time_point progressed_;
};

}  // namespace aglet::kafka
