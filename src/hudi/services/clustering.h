// Clustering: rewriting small file groups into large ones, sorted if asked.
#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "base/fleet.h"
#include "base/sink.h"
#include "hudi/services/service_options.h"
#include "hudi/write/committer.h"
#include "hudi/write/file_target.h"

namespace aglet::hudi {

// Whether enough commits have been made since the last clustering was planned.
bool IsClusteringDue(const Table& table, const ClusteringOptions& options);

// Returns the plan's instant, or nothing if no partition would gain.
Result<std::optional<std::string>> ScheduleClustering(Committer& committer, const ClusteringOptions& options);

// Carries out a plan, whoever made it. Nothing if it is no longer pending, or someone else is at work on it.
// Given a fleet, that writes the files, in tasks of kClusterTasks.
Result<std::optional<CommitSummary>> RunClustering(Committer& committer, const std::string& time,
                                                   const FileOptions& options, const std::stop_token& stop,
                                                   const Fleet* fleet = nullptr);

inline constexpr std::string_view kClusterTasks = "cluster";
Status RunClusterTask(FileTarget& target, const nlohmann::json& task, const FileOptions& options,
                      const Runtime& runtime);

}  // namespace aglet::hudi
