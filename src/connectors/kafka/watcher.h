// What an endless source does beside reading, on a thread of its own: it looks for new partitions and topics, tells of
// outages, and copies committed offsets to the consumer group.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "base/outage.h"
#include "connectors/kafka/feed.h"

namespace aglet::kafka {

// Safe from any thread. Destroying it waits briefly for the last offsets to reach the group.
class Watcher {
 public:
  Watcher(Client& client, const Settings& settings, Survey known, Feed& feed);

  // Has every topic that the feed has been told of.
  Survey known() const;
  void Mirror(Offsets offsets);

 private:
  void Run(const std::stop_token& stop);
  Status Look(const Patience& patience);
  void MirrorPending(const Patience& patience);

  Client& client_;
  const Settings& settings_;
  Feed& feed_;
  // The thread's own.
  OutageNote outage_;
  bool mirror_fails_ = false;

  mutable std::mutex mutex_;  // guards the members up to thread_
  std::condition_variable_any changed_;
  Survey known_;
  std::optional<Offsets> pending_;

  std::jthread thread_;
};

}  // namespace aglet::kafka
