#include "monitor/documents.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "base/version.h"

namespace aglet::monitor {
namespace {

using exec::JobHistory;
using exec::JobStatus;

Json ToJson(double number) { return std::round(number * 1000) / 1000; }
Json ToJson(Duration duration) { return std::chrono::duration<double>(duration).count(); }
Json ToJson(TimePoint time) { return ToJson(time.time_since_epoch()); }
Json ToJson(const Incident& incident) { return {{"time", ToJson(incident.time)}, {"message", incident.message}}; }
Json ToJson(const SinkProgress::Compaction& backlog) {
  return {{"commits", backlog.commits}, {"plans", backlog.plans}};
}

Json ToJson(const SinkProgress::Sync& sync) {
  const char* state = sync.failing ? "failing" : sync.succeeded_at ? "synced" : "pending";
  return {{"state", state}, {"time", sync.succeeded_at ? ToJson(*sync.succeeded_at) : Json()}};
}

Json ToJson(const exec::CommitInfo& commit) {
  return {{"time", ToJson(commit.time)}, {"instant", commit.instant}, {"rows", commit.rows},
          {"files", commit.files},       {"bytes", commit.bytes},     {"seconds", ToJson(commit.took)}};
}

template <typename T>
Json ToJson(const std::optional<T>& value) {
  return value ? ToJson(*value) : Json();
}

Json JobJson(const JobStatus& job, const Trends& trends) {
  const JobHistory& history = job.history;
  const auto& [inserts, updates_before, updates_after, deletes] = history.rows_committed;
  return {
      {"id", job.id},
      {"name", job.name},
      {"phase", PhaseName(job.phase)},
      {"loaded_fraction", ToJson(job.loaded_fraction)},
      {"lag_seconds", ToJson(job.lag)},
      {"rows_per_second", ToJson(trends.RowsPerSecond(job.id))},
      {"rows_read", history.rows_read},
      {"rows_rejected", history.rows_rejected},
      {"rows_committed",
       {{"insert", inserts}, {"update_before", updates_before}, {"update_after", updates_after}, {"delete", deletes}}},
      {"commits", history.commits},
      {"bytes_committed", history.bytes_committed},
      {"last_commit", history.recent_commits.empty() ? Json() : ToJson(history.recent_commits.back())},
      {"checkpoint_time", ToJson(history.checkpoint)},
      {"compaction", ToJson(history.compaction)},
      {"hive_sync", ToJson(history.hive_sync)},
      {"last_error", ToJson(history.last_error)}};
}

Json LatestCommits(const StatusSnapshot& snapshot, const std::string& job_id) {
  std::vector<std::pair<const JobStatus*, const exec::CommitInfo*>> commits;
  for (const JobStatus& job : snapshot.jobs) {
    if (job_id != Trends::kAll && job_id != job.id) continue;
    for (const exec::CommitInfo& commit : job.history.recent_commits) commits.emplace_back(&job, &commit);
  }
  std::ranges::sort(commits, std::greater(), [](const auto& it) { return it.second->time; });
  commits.resize(std::min(commits.size(), JobHistory::kRecentCommits));
  Json list = Json::array();
  for (const auto& [job, commit] : commits) list.emplace_back(ToJson(*commit))["name"] = job->name;
  return list;
}

}  // namespace

Json StatusDocument(const StatusSnapshot& snapshot, const Trends& trends, TimePoint started) {
  Json jobs = Json::array();
  std::optional<int64_t> budget;
  for (const JobStatus& job : snapshot.jobs) {
    jobs.push_back(JobJson(job, trends));
    if (job.memory_budget_bytes > budget.value_or(0)) budget = job.memory_budget_bytes;
  }
  Json outages = Json::array();
  for (const Incident& outage : snapshot.outages) outages.push_back(ToJson(outage));
  const std::vector<std::string> problems = snapshot.Problems();
  return {{"version", AGLET_VERSION},
          {"time", ToJson(snapshot.time)},
          {"start_time", ToJson(started)},
          {"healthy", problems.empty()},
          {"problems", problems},
          {"outages", std::move(outages)},
          {"resident_bytes", snapshot.resident_bytes},
          {"budget_bytes", budget ? Json(*budget) : Json()},
          {"cpu_seconds", ToJson(snapshot.cpu_seconds)},
          {"jobs", std::move(jobs)}};
}

std::optional<Json> HistoryDocument(const StatusSnapshot& snapshot, const Trends& trends, const std::string& job_id) {
  if (job_id != Trends::kAll && std::ranges::count(snapshot.jobs, job_id, &JobStatus::id) == 0) return std::nullopt;
  Json samples = Json::array();
  for (const Trends::Sample& sample : trends.Samples(job_id)) {
    samples.push_back({{"time", ToJson(sample.time)},
                       {"rows_per_second", ToJson(sample.rows_per_second)},
                       {"lag_seconds", ToJson(sample.lag_seconds)}});
  }
  return Json{{"samples", std::move(samples)}, {"commits", LatestCommits(snapshot, job_id)}};
}

std::string JsonText(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace aglet::monitor
