#include "monitor/trends.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <utility>

namespace aglet::monitor {
namespace {

using Seconds = std::chrono::duration<float>;

constexpr size_t kSamplesInRate = 5;

}  // namespace

void Trends::Series::Add(const Sample& sample) {
  if (samples.size() == kSamples) samples.pop_front();
  samples.push_back(sample);
}

void Trends::Add(const StatusSnapshot& snapshot) {
  const std::lock_guard lock(mutex_);
  // The clock may have been set back.
  const Seconds elapsed = last_time_ && snapshot.time > *last_time_ ? snapshot.time - *last_time_ : kInterval;
  last_time_ = snapshot.time;
  std::map<std::string, Series> before = std::exchange(by_job_, {});
  Sample all{snapshot.time};
  for (const exec::JobStatus& job : snapshot.jobs) {
    Series& series = by_job_[job.id] = std::move(before[job.id]);
    const int64_t rows = job.history.rows_read - std::exchange(series.rows_read, job.history.rows_read);
    Sample sample{snapshot.time, static_cast<float>(rows) / elapsed.count()};
    if (job.lag) sample.lag_seconds = Seconds(*job.lag).count();
    series.Add(sample);
    all.rows_per_second += sample.rows_per_second;
    all.lag_seconds = std::max(all.lag_seconds, sample.lag_seconds);
  }
  (by_job_[kAll] = std::move(before[kAll])).Add(all);
}

std::vector<Trends::Sample> Trends::Samples(const std::string& job_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_job_.find(job_id);
  if (found == by_job_.end()) return {};
  return {found->second.samples.begin(), found->second.samples.end()};
}

double Trends::RowsPerSecond(const std::string& job_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_job_.find(job_id);
  if (found == by_job_.end()) return 0;
  const auto last = found->second.samples | std::views::reverse | std::views::take(kSamplesInRate);
  double sum = 0;
  for (const Sample& sample : last) sum += sample.rows_per_second;
  return sum / static_cast<double>(last.size());
}

}  // namespace aglet::monitor
