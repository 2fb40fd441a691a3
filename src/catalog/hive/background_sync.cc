#include "catalog/hive/background_sync.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/shell_word.h"
#include "catalog/hive/sync_target.h"

namespace aglet::hive {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

// Queries see a commit without any sync, unless it adds partitions or columns. The others are recorded only so often,
// because a metastore logs or archives every change to an entry.
constexpr auto kQuietInterval = 5s;
constexpr auto kFirstRetry = 1s;
constexpr auto kLongestRetry = 15s;
constexpr auto kWarningInterval = 10min;
constexpr auto kHurriedWait = 5s;

// Whether this process has made the entries before. With `made`, it has now.
bool WasReached(const std::string& target, bool made) {
  static std::mutex mutex;
  static std::set<std::string> targets;
  const std::lock_guard lock(mutex);
  return made ? !targets.insert(target).second : targets.contains(target);
}

// Tells the user of an outage, and spaces out the attempts during it.
class Retries {
 public:
  explicit Retries(std::string location) : location_(std::move(location)) {}

  bool ongoing() const { return warned_.has_value(); }

  // Returns how long to wait for the next sync.
  std::chrono::seconds Record(const Status& status) {
    if (status.ok()) {
      if (ongoing()) Log(LogLevel::kNotice, "the Hive sync of " + location_ + " has caught up");
      warned_.reset();
      retry_ = kFirstRetry;
      return kQuietInterval;
    }
    if (!warned_ || SteadyClock::now() - *warned_ >= kWarningInterval) {
      warned_ = SteadyClock::now();
      Log(LogLevel::kWarning,
          fmt::format("the Hive sync of {} is delayed, and will be tried again: {}", location_, status.message()));
    }
    return std::exchange(retry_, std::min(retry_ * 2, kLongestRetry));
  }

 private:
  std::string location_;
  std::optional<SteadyClock::time_point> warned_;
  std::chrono::seconds retry_ = kFirstRetry;
};

}  // namespace

Result<std::unique_ptr<BackgroundSync>> BackgroundSync::Open(const Options& options, SyncSettings settings,
                                                             std::shared_ptr<Storage> storage, int threads) {
  std::unique_ptr<BackgroundSync> self(new BackgroundSync);
  self->location_ = storage->location();
  self->command_ = fmt::format("aglet sync --base-path {} --database {} --table {}", ShellWord(self->location_),
                               settings.database, settings.table);
  self->ignore_errors_ = settings.ignore_errors;
  ARROW_ASSIGN_OR_RAISE(self->metastore_, OpenSyncTarget(options, self->stop_.get_token()));
  if (!self->ignore_errors_ && !WasReached(self->command_, false)) {
    ARROW_RETURN_NOT_OK(self->metastore_->FindDatabase(settings.database));
  }
  self->sync_.emplace(*self->metastore_, std::move(settings), std::move(storage), threads);
  return self;
}

Status BackgroundSync::Start() {
  if (!ignore_errors_) {
    const Status status = sync_->SyncEntries();
    const bool was_reached = WasReached(command_, status.ok());
    if (!was_reached || !status.IsIOError()) ARROW_RETURN_NOT_OK(status);
  }
  thread_ = std::jthread([this] { Run(); });
  return Status::OK();
}

void BackgroundSync::Run() {
  const std::stop_token stop = stop_.get_token();
  Retries retries(location_);
  SteadyClock::time_point due = SteadyClock::now();
  bool owed = false;  // a sync, once it is due
  const auto woken = [&] { return finishing_ || (committed_ && !retries.ongoing()); };
  while (true) {
    std::unique_lock lock(mutex_);
    if (owed) {
      changed_.wait_until(lock, stop, due, woken);
    } else {
      changed_.wait(lock, stop, woken);
    }
    const bool last = finishing_;
    committed_ = false;
    lock.unlock();
    if (stop.stop_requested()) return;
    owed = !last && SteadyClock::now() < due && !sync_->IsNeeded().ValueOr(true);
    if (owed) continue;
    const Status status = sync_->Sync();
    if (stop.stop_requested()) return;
    Note(status);
    if (status.ok() || !last) due = SteadyClock::now() + retries.Record(status);
    owed = !status.ok();
    if (last) {
      lock.lock();
      outcome_ = status;
      changed_.notify_all();
      return;
    }
  }
}

void BackgroundSync::Note(const Status& outcome) {
  const TimePoint now = SystemClock().Now();
  const std::lock_guard lock(mutex_);
  progress_.hive_sync->failing = !outcome.ok();
  if (outcome.ok()) {
    progress_.hive_sync->succeeded_at = now;
  } else {
    progress_.last_error = {now, "the Hive sync failed: " + outcome.message()};
  }
}

SinkProgress BackgroundSync::Progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

void BackgroundSync::AfterCommit() {
  const std::lock_guard lock(mutex_);
  committed_ = true;
  changed_.notify_all();
}

void BackgroundSync::Finish(bool hurry) {
  std::unique_lock lock(mutex_);
  finishing_ = true;
  changed_.notify_all();
  const auto ended = [&] { return outcome_.has_value(); };
  if (hurry) {
    changed_.wait_for(lock, kHurriedWait, ended);
  } else {
    changed_.wait(lock, ended);
  }
  const Status status = outcome_.value_or(Status::IOError("the metastore did not answer in time"));
  if (status.ok()) return;
  Log(LogLevel::kWarning,
      fmt::format(
          "the rows are committed, but Hive may lack the newest partitions or columns of {}: {}. The next write "
          "catches up, and so does: {}",
          location_, status.message(), command_));
}

}  // namespace aglet::hive
