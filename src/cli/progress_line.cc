#include "cli/progress_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/quantity_text.h"

namespace aglet::cli {
namespace {

constexpr std::chrono::seconds kWindow{5};

}  // namespace

std::string ProgressLine::Update(const std::vector<JobInfo>& jobs, Time now) {
  std::erase_if(samples_, [&](const auto& entry) { return std::ranges::count(jobs, entry.first, &JobInfo::id) == 0; });
  std::string line;
  for (const JobInfo& job : jobs) {
    const exec::JobProgress& progress = job.progress;
    if (!progress.stage) continue;
    const auto& [fraction, lag, rejected] = progress.source;
    std::deque<Sample>& samples = samples_[job.id];
    if (!samples.empty() && samples.back().stage != progress.stage) samples.clear();
    samples.push_back({now, *progress.stage, progress.rows_read, fraction.value_or(0)});
    while (now - samples.front().time > kWindow) samples.pop_front();
    const Sample& oldest = samples.front();
    const std::chrono::duration<double> elapsed = now - oldest.time;

    line += fmt::format("{}{}: {}", line.empty() ? "" : " | ", job.name, CountText(progress.rows_read, "row"));
    if (elapsed.count() > 0) {
      line += fmt::format(
          ", {}/s",
          CountText(std::llround(static_cast<double>(progress.rows_read - oldest.rows) / elapsed.count()), "row"));
    }
    if (progress.stage == StageKind::kLoad && fraction) {
      line += fmt::format(", {:.0f}%", std::floor(*fraction * 100));
      const double gain = *fraction - oldest.loaded_fraction;
      if (gain > 1e-9 && *fraction < 1)
        line += fmt::format(", {} left", DurationText(elapsed * (1 - *fraction) / gain));
    } else if (progress.stage != StageKind::kLoad && lag) {
      line += fmt::format(", lag {}", DurationText(*lag));
    }
    if (rejected > 0) line += ", " + CountText(rejected, "reject");
  }
  return line;
}

}  // namespace aglet::cli
