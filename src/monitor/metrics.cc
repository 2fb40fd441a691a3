#include "monitor/metrics.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <string_view>
#include <vector>

namespace aglet::monitor {
namespace {

struct Metric {
  std::string_view name;  // a counter's ends in _total
  const char* field;      // a JSON pointer
  std::string_view help;
  // Takes the keys of a field that is an object, or the value of one that is a text.
  std::string_view label;
};

constexpr Metric kProcessMetrics[] = {
    {"aglet_build_info", "/version", "The release.", "version"},
    {"aglet_healthy", "/healthy", "Whether /healthz says so."},
    {"aglet_outages", "/outages", "Failures to reach a server that is still being tried."},
    {"aglet_memory_budget_bytes", "/budget_bytes", "The setting aglet.memory."},
    {"process_resident_memory_bytes", "/resident_bytes", "Memory in use."},
    {"process_cpu_seconds_total", "/cpu_seconds", "CPU time."},
    {"process_start_time_seconds", "/start_time", "When the process started."},
};

constexpr Metric kJobMetrics[] = {
    {"aglet_phase", "/phase", "What the job is doing.", "phase"},
    {"aglet_loaded_ratio", "/loaded_fraction", "The share of a first load that is done."},
    {"aglet_lag_seconds", "/lag_seconds", "How far reading is behind the source."},
    {"aglet_rows_read_total", "/rows_read", "Rows read from sources."},
    {"aglet_rows_rejected_total", "/rows_rejected", "Messages and lines set aside as unreadable."},
    {"aglet_rows_committed_total", "/rows_committed", "Changes given to the table and committed.", "kind"},
    {"aglet_commits_total", "/commits", "Commits that changed the table."},
    {"aglet_committed_bytes_total", "/bytes_committed", "Bytes of data files that they wrote."},
    {"aglet_last_commit_timestamp_seconds", "/last_commit/time", "When the last one ended."},
    {"aglet_last_commit_duration_seconds", "/last_commit/seconds", "How long it took."},
    {"aglet_checkpoint_timestamp_seconds", "/checkpoint_time", "When all that had been read was last in the table."},
    {"aglet_uncompacted_commits", "/compaction/commits", "Commits since the last compaction that is done."},
    {"aglet_pending_compactions", "/compaction/plans", "Compactions that are planned and not done."},
    {"aglet_hive_sync_state", "/hive_sync/state", "How the last Hive sync went.", "state"},
    {"aglet_last_hive_sync_timestamp_seconds", "/hive_sync/time", "When one last succeeded."},
    {"aglet_last_error_timestamp_seconds", "/last_error/time", "When the job last met an error."},
};

std::string Label(std::string_view name, const Json& value) {
  const std::string valid_utf8 = Json::parse(JsonText(value));
  return absl::StrCat(name, "=\"", absl::StrReplaceAll(valid_utf8, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
                      "\"");
}

void AppendHeader(const Metric& metric, std::string& text) {
  absl::StrAppend(&text, "# HELP ", metric.name, " ", metric.help, "\n# TYPE ", metric.name,
                  metric.name.ends_with("_total") ? " counter\n" : " gauge\n");
}

void AppendSamples(const Metric& metric, const Json& owner, const std::string& labels, std::string& text) {
  const auto append = [&](const std::string& label, const Json& number) {
    const std::string all = absl::StrCat(labels, labels.empty() || label.empty() ? "" : ",", label);
    absl::StrAppend(&text, metric.name, all.empty() ? "" : "{" + all + "}", " ", number.dump(), "\n");
  };
  const Json::json_pointer field(metric.field);
  if (!owner.contains(field)) return;
  const Json& value = owner.at(field);
  if (value.is_number()) append("", value);
  if (value.is_boolean()) append("", value == true ? 1 : 0);
  if (value.is_array()) append("", value.size());
  if (value.is_string()) append(Label(metric.label, value), 1);
  if (value.is_object()) {
    for (const auto& [key, number] : value.items()) append(Label(metric.label, key), number);
  }
}

}  // namespace

std::string MetricsText(const Json& status) {
  std::string text;
  for (const Metric& metric : kProcessMetrics) {
    AppendHeader(metric, text);
    AppendSamples(metric, status, "", text);
  }
  // Prometheus keeps the label "job" for itself.
  const Json& jobs = status.at("jobs");
  std::vector<std::string> labels;
  for (const Json& job : jobs) labels.push_back(Label("id", job.at("id")) + "," + Label("table", job.at("name")));
  for (const Metric& metric : kJobMetrics) {
    AppendHeader(metric, text);
    for (size_t i = 0; i < jobs.size(); ++i) AppendSamples(metric, jobs[i], labels[i], text);
  }
  return text;
}

}  // namespace aglet::monitor
