#include "client/status.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <utility>

#include "base/quantity_text.h"

namespace aglet {
namespace {

using exec::JobStatus;
using exec::Phase;

// One lost connection or throttled request is no outage yet.
constexpr Duration kOutageGrace = std::chrono::seconds(5);
// Long enough for a huge transaction, or the rewrite of a large copy-on-write table.
constexpr Duration kStallGrace = std::chrono::minutes(10);

int64_t ResidentBytes() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

StatusSnapshot StatusSnapshot::Of(std::vector<JobStatus> jobs) {
  return {SystemClock().Now(), std::move(jobs), OngoingOutages(), ResidentBytes(),
          static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
}

std::vector<std::string> StatusSnapshot::Problems() const {
  std::vector<std::string> problems;
  for (const Incident& outage : outages) {
    const Duration lasted = time - outage.time;
    if (lasted >= kOutageGrace) problems.push_back(fmt::format("for {}: {}", DurationText(lasted), outage.message));
  }
  for (auto job = jobs.begin(); job != jobs.end(); ++job) {
    if (job->phase == Phase::kFailed || job->phase == Phase::kHalted) {
      const bool has_successor = std::ranges::count(job + 1, jobs.end(), job->name, &JobStatus::name) > 0;
      if (!has_successor) problems.push_back(fmt::format("{} has {}", job->name, PhaseName(job->phase)));
    } else if (job->checkpoint_due && time - *job->checkpoint_due >= kStallGrace) {
      problems.push_back(
          fmt::format("{} has stalled: its commit is {} late", job->name, DurationText(time - *job->checkpoint_due)));
    }
  }
  return problems;
}

std::string_view PhaseName(Phase phase) {
  constexpr std::array kNames = {"waiting",  "opening", "loading",  "catching_up", "following",
                                 "stopping", "stopped", "finished", "failed",      "halted"};
  return kNames[static_cast<int>(phase)];
}

}  // namespace aglet
