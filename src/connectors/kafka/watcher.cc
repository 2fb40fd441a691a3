#include "connectors/kafka/watcher.h"

#include <absl/strings/str_cat.h>

#include <utility>

#include "base/log.h"

namespace aglet::kafka {
namespace {

constexpr Duration kPatience{5'000};
constexpr Duration kIntervalWithoutDiscovery{10'000};

}  // namespace

Watcher::Watcher(Client& client, const Settings& settings, Survey known, Feed& feed)
    : client_(client),
      settings_(settings),
      feed_(feed),
      known_(std::move(known)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Survey Watcher::known() const {
  const std::lock_guard lock(mutex_);
  return known_;
}

void Watcher::Mirror(Offsets offsets) {
  if (settings_.group.empty() || offsets.empty()) return;
  const std::lock_guard lock(mutex_);
  pending_ = std::move(offsets);
  changed_.notify_all();
}

void Watcher::Run(const std::stop_token& stop) {
  const Duration interval = settings_.discovery_interval.count() > 0
                                ? std::min<Duration>(settings_.discovery_interval, std::chrono::days(1))
                                : kIntervalWithoutDiscovery;
  for (auto due = std::chrono::steady_clock::now() + interval; !stop.stop_requested();) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait_until(lock, stop, due, [&] { return pending_ && !outage_.is_set(); });
    }
    // Not cut short, since the last offsets come just before the stop.
    if (!outage_.is_set()) MirrorPending({kPatience});
    if (stop.stop_requested() || std::chrono::steady_clock::now() < due) continue;

    const Status status = Look({kPatience, stop});
    if (stop.stop_requested()) break;
    if (status.IsIOError() && !outage_.is_set()) Log(LogLevel::kWarning, "still trying: " + status.message());
    if (status.ok() && outage_.is_set()) Log(LogLevel::kNotice, "Kafka at " + client_.servers() + " answers again");
    status.IsIOError() ? outage_.Set(status) : outage_.Clear();
    if (!status.ok() && !outage_.is_set()) feed_.Fail(status);
    if (!outage_.is_set()) due = std::chrono::steady_clock::now() + interval;
  }
  if (!outage_.is_set()) MirrorPending({kPatience});
}

Status Watcher::Look(const Patience& patience) {
  ARROW_ASSIGN_OR_RAISE(const Survey survey, client_.TakeSurvey(settings_.topics, settings_.pattern, patience));
  ARROW_ASSIGN_OR_RAISE(Itinerary growth, PlanGrowth(client_, known(), survey, patience));
  if (growth.starts.empty() || settings_.discovery_interval.count() == 0) return Status::OK();
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [partition, offset] : growth.starts)
      known_.topics[partition.topic] = survey.topics.at(partition.topic);
  }
  Log(LogLevel::kInfo,
      absl::StrCat("also reading ", growth.starts.begin()->first.ToString(),
                   growth.starts.size() > 1 ? absl::StrCat(" and ", growth.starts.size() - 1, " more") : ""));
  feed_.Extend(std::move(growth));
  return Status::OK();
}

void Watcher::MirrorPending(const Patience& patience) {
  std::unique_lock lock(mutex_);
  const std::optional<Offsets> offsets = std::exchange(pending_, std::nullopt);
  lock.unlock();
  if (!offsets) return;
  const Status status = client_.SetGroupOffsets(settings_.group, *offsets, patience);
  if (!std::exchange(mirror_fails_, !status.ok()) && !status.ok()) {
    Log(LogLevel::kWarning, absl::StrCat("the group ", settings_.group, " does not show the committed offsets, which ",
                                         "the table holds all the same: ", status.message()));
  }
}

}  // namespace aglet::kafka
