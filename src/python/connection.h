#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "client/session.h"
#include "python/activity.h"
#include "python/jobs.h"
#include "python/query.h"

namespace aglet::python {

// A session that any thread may use. Its statements take turns.
class Connection final : public Activity {
 public:
  // What a script leaves.
  struct Outcome {
    Jobs writes;
    std::shared_ptr<Query> query;  // null unless its last statement gives rows
  };

  Connection(bool until_caught_up, std::shared_ptr<const Fleet> fleet);

  // Waits for the turn, unless told to stop.
  Status Use(const std::stop_token& stop, const std::function<Status(Session&)>& use);

  // Returns once a query can be read. If the script fails, the jobs that it has started commit and stop first.
  Result<Outcome> Run(const std::string& script, const std::stop_token& stop);

  // Those that write and have not ended.
  std::vector<JobHandle> Running() const;

  // Stops those, and the endless queries. Nothing runs afterwards.
  void Stop() override;
  bool ended() const override { return Running().empty(); }
  Status Conclude() override;  // tells only once

 private:
  const bool until_caught_up_;
  std::timed_mutex turn_;
  Session session_;
  std::atomic<bool> concluded_ = false;

  mutable std::mutex mutex_;  // guards the members below
  std::vector<std::pair<std::weak_ptr<exec::Job>, std::string>> writes_;
  std::vector<std::weak_ptr<Query>> endless_queries_;
};

}  // namespace aglet::python
