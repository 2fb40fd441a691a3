#include "hudi/services/compaction.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/budget.h"
#include "base/parallel.h"
#include "hudi/format/plans.h"
#include "hudi/format/slice_json.h"
#include "hudi/services/backlog.h"
#include "hudi/write/delegation.h"
#include "hudi/write/group_files.h"

namespace aglet::hudi {
namespace {

// It has no files if there was none.
Result<FileSlice> SliceAsOf(const Table& table, const FileGroupId& id, const std::string& time) {
  ARROW_ASSIGN_OR_RAISE(const auto groups, table.Groups(id.partition));
  const auto group = std::ranges::find(groups, id.file_id, &FileGroup::file_id);
  return group == groups.end() ? FileSlice{} : SnapshotSlice(table.config(), *group, time).value_or(FileSlice{});
}

Status Compact(FileTarget& target, const std::vector<FileSlice>& slices, const FileOptions& options,
               const Runtime& runtime, const std::stop_token& stop) {
  int64_t largest_logs = 0;
  int64_t largest_slice = 0;
  for (const FileSlice& slice : slices) {
    largest_logs = std::max(largest_logs, LogBytes(slice));
    largest_slice = std::max(largest_slice, SliceBytes(slice));
  }
  const MergeBudget budget(runtime, largest_logs);
  const int threads = budget.ThreadsOn(target.table().storage(), largest_slice);
  const int64_t bytes = budget.BytesFor(std::min<size_t>(threads, slices.size()), largest_slice);
  ARROW_ASSIGN_OR_RAISE(const Turn turn, Turn::Await(Turn::For::kService, bytes, runtime, stop));
  return ParallelFor(runtime.threads, threads, slices.size(), [&](size_t index) {
    ARROW_ASSIGN_OR_RAISE(WriteStat stat, RewriteSlice(target, slices[index], slices[index].file_id,
                                                       {.memory_bytes = budget.bytes_each, .stop = stop}, options));
    target.AddStat(std::move(stat));
    return Status::OK();
  });
}

}  // namespace

Result<bool> IsCompactionDue(const Table& table, const CompactionOptions& options, TimePoint now,
                             TimePoint counted_since) {
  int64_t commits = 0;
  TimePoint since = counted_since;
  for (const Instant& instant : table.timeline().instants() | std::views::reverse) {
    if (instant.action != Action::kCompaction && instant.action != Action::kDeltaCommit) continue;
    ARROW_ASSIGN_OR_RAISE(const TimePoint time, ParseInstantTime(table.config(), instant.time));
    if (instant.action == Action::kCompaction) {
      since = time;
      break;
    }
    since = std::min(since, time);
    commits += instant.completed() ? 1 : 0;
  }
  const bool by_commits = commits >= options.delta_commits;
  const bool by_time = commits > 0 && now - since >= std::chrono::seconds(options.delta_seconds);
  return std::array{by_commits, by_time, by_commits && by_time,
                    by_commits || by_time}[static_cast<int>(options.trigger)];
}

Result<std::optional<std::string>> ScheduleCompaction(Committer& committer, const CompactionOptions& options) {
  std::optional<std::string> time;
  ARROW_RETURN_NOT_OK(committer.Locked([&] {
    ARROW_RETURN_NOT_OK(committer.RollBackAbandoned());
    const Table& table = committer.table();
    Backlog backlog(table, "compaction", options.only_changed_partitions);
    ARROW_ASSIGN_OR_RAISE(auto slices, backlog.Snapshot(committer.runtime().threads));
    for (const FileSlice& slice : slices) {
      if (LogBytes(slice) > 0) backlog.Keep(slice.partition);
    }
    ARROW_RETURN_NOT_OK(backlog.Save());
    std::erase_if(slices, [&](const FileSlice& slice) { return LogBytes(slice) == 0 || IsInPlan(table, slice); });
    std::ranges::stable_sort(slices, std::greater{}, LogBytes);
    CompactionPlan plan;
    for (int64_t io_bytes = 0; FileSlice& slice : slices) {
      if (io_bytes >= options.target_io_bytes) break;
      io_bytes += 2 * BaseBytes(slice) + LogBytes(slice);
      plan.slices.push_back(std::move(slice));
    }
    if (plan.slices.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::string content, EncodeCompactionPlan(plan));
    return committer.Request(Action::kCompaction, content).Value(&time);
  }));
  return time;
}

Result<std::optional<CommitSummary>> RunCompaction(Committer& committer, const std::string& time,
                                                   const FileOptions& options, const std::stop_token& stop,
                                                   const Fleet* fleet) {
  ARROW_ASSIGN_OR_RAISE(const auto transaction, Transaction::Claim(committer, time));
  if (!transaction) return std::nullopt;
  const Table& table = transaction->table();
  ARROW_ASSIGN_OR_RAISE(const CompactionPlan plan, ReadCompactionPlan(table.timeline(), *table.timeline().Find(time)));
  std::set<FileGroupId> groups;
  for (const FileSlice& slice : plan.slices) groups.insert({slice.partition, slice.file_id});
  // Listed anew, for the sizes and the check against the commits. Later logs belong to the slice that this begins.
  ARROW_ASSIGN_OR_RAISE(auto listed, table.SlicesOf(groups));
  for (const FileGroupId& id : groups) {
    if (table.StateOf(id).replaced_by.empty()) continue;
    // Readers of the time before the group was overwritten will take the new base file, so it needs the logs too.
    ARROW_ASSIGN_OR_RAISE(listed[id], SliceAsOf(table, id, time));
  }
  // The new base file hides all that came before it, so that is what is merged, whatever files the plan names.
  std::vector<FileSlice> slices;
  for (auto [id, slice] : listed) {
    if (slice.base_instant > time) {
      ARROW_ASSIGN_OR_RAISE(slice, SliceAsOf(table, id, time));
    }
    std::vector<LogFile> earlier;
    for (LogFile& log : slice.log_files) {
      ARROW_ASSIGN_OR_RAISE(const std::string since, table.config().has_timeline_v2()
                                                         ? table.timeline().CompletionTime(log.instant)
                                                         : log.instant);
      if (since < time) earlier.push_back(std::move(log));
    }
    slice.log_files = std::move(earlier);
    if (slice.base_file || !slice.log_files.empty()) slices.push_back(std::move(slice));
  }
  ARROW_RETURN_NOT_OK(
      fleet != nullptr
          ? Delegate(*transaction, *fleet, kCompactTasks, fleet->Pack("slices", slices, SliceBytes)).status()
          : Compact(*transaction, slices, options, committer.runtime(), stop));
  return transaction->Commit({});
}

Status RunCompactTask(FileTarget& target, const nlohmann::json& task, const FileOptions& options,
                      const Runtime& runtime) {
  return Compact(target, task.at("slices"), options, runtime, {});
}

}  // namespace aglet::hudi
