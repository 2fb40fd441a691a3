// Snapshots as JSON, which the page, the metrics and users' programs all read. docs/monitoring.md gives the fields.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "client/status.h"
#include "monitor/trends.h"

namespace aglet::monitor {

using Json = nlohmann::json;

Json StatusDocument(const StatusSnapshot& snapshot, const Trends& trends, TimePoint started);

// The samples and latest commits of one job, or of Trends::kAll. None if there is no such job.
std::optional<Json> HistoryDocument(const StatusSnapshot& snapshot, const Trends& trends, const std::string& job_id);

// Always UTF-8, whatever bytes a name or an error holds.
std::string JsonText(const Json& json);

}  // namespace aglet::monitor
