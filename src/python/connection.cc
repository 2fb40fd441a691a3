#include "python/connection.h"

#include <utility>

#include "base/log.h"

namespace aglet::python {
namespace {

constexpr Duration kPollInterval{10};

// For the statements before a script's last.
class Discarder final : public ResultHandler {
 public:
  Status Begin(const ResultHeader&) override { return Status::OK(); }
  Status Rows(const ChangeBatch&) override { return Status::OK(); }
  Status End() override { return Status::OK(); }
  void Acknowledge(std::string_view message) override { Log(LogLevel::kInfo, message); }
};

Status AwaitReadable(Query& query, const std::stop_token& stop) {
  const std::stop_callback interrupt(stop, [&] { query.Stop(); });
  for (bool readable = false; !readable;) {
    ARROW_ASSIGN_OR_RAISE(readable, query.AwaitReadable(kPollInterval));
  }
  return Status::OK();
}

}  // namespace

Connection::Connection(bool until_caught_up, std::shared_ptr<const Fleet> fleet)
    : until_caught_up_(until_caught_up),
      session_({until_caught_up, [](const Status& failure) { Log(LogLevel::kError, failure.message()); },
                std::move(fleet)}) {}

Status Connection::Use(const std::stop_token& stop, const std::function<Status(Session&)>& use) {
  std::unique_lock lock(turn_, std::defer_lock);
  while (!lock.try_lock_for(kPollInterval)) {
    if (stop.stop_requested()) return Status::Cancelled("interrupted while another statement was running");
  }
  return session_.stopped() ? Status::Invalid("the connection is closed") : use(session_);
}

Result<Connection::Outcome> Connection::Run(const std::string& script, const std::stop_token& stop) {
  Outcome outcome{.query = MakeActivity<Query>(until_caught_up_)};
  const auto on_write = [&](JobHandle handle) {
    {
      const std::lock_guard lock(mutex_);
      std::erase_if(writes_, [](const auto& write) { return write.first.expired(); });
      writes_.emplace_back(handle.job, handle.place);
    }
    outcome.writes.Add(std::move(handle));
  };
  const auto on_query = [&](JobHandle handle) { outcome.query->Adopt(std::move(handle)); };
  Discarder discarder;
  Status status = Use(stop, [&](Session& session) {
    return session.Submit(script, {discarder, *outcome.query, on_write, on_query, stop});
  });
  if (status.ok() && outcome.query->handle().job) status = AwaitReadable(*outcome.query, stop);
  if (status.ok() && stop.stop_requested()) status = Status::Cancelled("interrupted");
  if (!status.ok()) {
    ARROW_UNUSED(outcome.writes.StopAndWait());  // a failure of theirs has been logged
    return status;
  }
  outcome.writes.ReleaseEnded();
  if (!outcome.query->schema()) outcome.query = nullptr;
  if (outcome.query && outcome.query->endless()) {
    const std::lock_guard lock(mutex_);
    std::erase_if(endless_queries_, [](const auto& query) { return query.expired(); });
    endless_queries_.push_back(outcome.query);
  }
  return outcome;
}

std::vector<JobHandle> Connection::Running() const {
  std::unique_lock lock(mutex_);
  const auto writes = writes_;
  lock.unlock();
  std::vector<JobHandle> running;
  for (const auto& [known, place] : writes) {
    if (auto job = known.lock(); job && !job->progress().ended) running.push_back({std::move(job), place});
  }
  return running;
}

void Connection::Stop() {
  session_.Stop();
  std::unique_lock lock(mutex_);
  const auto endless_queries = std::exchange(endless_queries_, {});
  lock.unlock();
  for (const auto& known : endless_queries) {
    if (const auto query = known.lock()) query->Stop();
  }
}

Status Connection::Conclude() { return concluded_.exchange(true) ? Status::OK() : session_.Wait(); }

}  // namespace aglet::python
