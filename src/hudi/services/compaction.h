// Compaction: merging the logs of a merge-on-read table into new base files.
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

// Whether enough has been written since the last compaction was planned. `counted_since` stands in for that time if it
// is older and the active timeline has no compaction.
Result<bool> IsCompactionDue(const Table& table, const CompactionOptions& options, TimePoint now,
                             TimePoint counted_since);

// Plans the compaction of the slices with the most logs. Returns its instant, or nothing if no slice has any.
Result<std::optional<std::string>> ScheduleCompaction(Committer& committer, const CompactionOptions& options);

// Carries out a plan, whoever made it. Nothing if it is no longer pending, or someone else is at work on it.
// Given a fleet, that writes the files, in tasks of kCompactTasks.
Result<std::optional<CommitSummary>> RunCompaction(Committer& committer, const std::string& time,
                                                   const FileOptions& options, const std::stop_token& stop,
                                                   const Fleet* fleet = nullptr);

inline constexpr std::string_view kCompactTasks = "compact";
Status RunCompactTask(FileTarget& target, const nlohmann::json& task, const FileOptions& options,
                      const Runtime& runtime);

}  // namespace aglet::hudi
