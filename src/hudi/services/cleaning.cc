#include "hudi/services/cleaning.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "hudi/format/archive.h"
#include "hudi/format/inventory.h"
#include "hudi/format/plans.h"
#include "hudi/services/backlog.h"
#include "hudi/write/rollback.h"

namespace aglet::hudi {
namespace {

using Policy = CleanOptions::Policy;

class CleanPlanner {
 public:
  CleanPlanner(const Table& table, const CleanOptions& options, TimePoint now)
      : table_(table), timeline_(table.timeline()), options_(options), now_(now) {}

  Result<CleanPlan> Plan(int threads) {
    const std::vector<Instant> writes = timeline_.CompletedWrites();
    if (writes.empty()) return plan_;
    ARROW_ASSIGN_OR_RAISE(plan_.earliest_retained, table_.EarliestRetained());
    ARROW_ASSIGN_OR_RAISE(horizon_, Horizon(writes));
    if (horizon_.empty()) return plan_;
    plan_.policy = std::array{"KEEP_LATEST_COMMITS", "KEEP_LATEST_FILE_VERSIONS",
                              "KEEP_LATEST_BY_HOURS"}[static_cast<int>(options_.policy)];
    plan_.last_completed_commit = writes.back().time;
    Backlog backlog(table_, "cleaning", options_.only_changed_partitions);
    ARROW_ASSIGN_OR_RAISE(const auto partitions, backlog.List(threads));
    for (const PartitionListing& partition : partitions) {
      ARROW_ASSIGN_OR_RAISE(const auto groups,
                            BuildFileGroups(timeline_, table_.states(), partition.path, partition.files));
      for (const FileGroup& group : groups) ARROW_RETURN_NOT_OK(PlanGroup(group, partition.files, backlog));
    }
    ARROW_RETURN_NOT_OK(backlog.Save());
    return plan_;
  }

 private:
  struct Superseded {
    const FileSlice* slice;
    std::string by;
    const FileSlice* successor;  // null if the group was replaced
  };

  // The newest commit that is not among the retained ones; empty if it has been cleaned up to, or there is none.
  Result<std::string> LatestNotRetained(const std::vector<Instant>& writes) const {
    int64_t to_skip = options_.retain_commits - std::ssize(writes);
    if (to_skip < 0) return writes[-to_skip - 1].time;
    // Another process may archive sooner than this one would.
    ARROW_ASSIGN_OR_RAISE(const auto archived,
                          ReadArchive(timeline_, plan_.earliest_retained, ArchiveDetail::kInstants));
    for (const ArchivedInstant& old : archived | std::views::reverse) {
      if (old.instant.is_write() && timeline_.IsArchived(old.instant.time) && to_skip-- == 0) return old.instant.time;
    }
    return "";
  }

  // Only what was superseded up to this time may go.
  Result<std::string> Horizon(const std::vector<Instant>& writes) const {
    std::string horizon = writes.back().time;
    if (options_.policy == Policy::kLatestByHours) {
      horizon = FormatInstantTime(table_.config(), now_ - std::chrono::hours(options_.retain_hours));
    } else if (options_.policy == Policy::kLatestCommits) {
      ARROW_ASSIGN_OR_RAISE(horizon, LatestNotRetained(writes));
    }
    // A writer at work reads the table as it was when it began.
    for (const Instant& pending : timeline_.Pending()) {
      if (pending.is_write() && pending.state == State::kInflight) horizon = std::min(horizon, pending.time);
    }
    return horizon;
  }

  // A file's own time backs up the instant's, which may be in another writer's zone.
  Result<bool> TookOverLongAgo(const std::string& instant, const FileSlice* successor,
                               const std::vector<FileEntry>& files) const {
    if (instant > horizon_) return false;
    if (options_.min_retention == Duration::zero()) return true;
    const TimePoint cutoff = now_ - options_.min_retention;
    if (successor != nullptr) {
      const auto file = std::ranges::lower_bound(files, successor->base_file->name, {}, &FileEntry::name);
      if (file->modified - table_.storage().clock_offset() > cutoff) return false;
    }
    ARROW_ASSIGN_OR_RAISE(const std::string completed, timeline_.CompletionTime(instant));
    return completed <= FormatInstantTime(table_.config(), cutoff);
  }

  Status PlanGroup(const FileGroup& group, const std::vector<FileEntry>& files, Backlog& backlog) {
    std::set<std::string> saved;
    for (const Instant& savepoint : timeline_.instants()) {
      if (savepoint.action != Action::kSavepoint) continue;
      if (const auto slice = SnapshotSlice(table_.config(), group, savepoint.time)) saved.insert(slice->base_instant);
    }
    std::vector<Superseded> candidates;
    std::string superseded_by = group.state.replaced_by;
    const FileSlice* successor = nullptr;
    int64_t versions = 0;
    for (const FileSlice& slice : group.slices) {
      const bool kept_by_count = options_.policy == Policy::kLatestFileVersions && group.state.replaced_by.empty() &&
                                 versions < options_.retain_file_versions;
      const bool is_planned_for = !group.state.pending_compaction.empty() && successor == nullptr;
      if (!superseded_by.empty() && !kept_by_count && !is_planned_for) {
        backlog.Keep(group.partition);
        if (!saved.contains(slice.base_instant)) candidates.push_back({&slice, superseded_by, successor});
      }
      // A slice without a base file, as under a pending compaction, supersedes nothing.
      if (!slice.base_file) continue;
      superseded_by = slice.base_instant;
      successor = &slice;
      ++versions;
    }
    // Oldest first, so that one reading of the archive gives all the completion times.
    for (const Superseded& old : candidates | std::views::reverse) {
      ARROW_ASSIGN_OR_RAISE(const bool expired, TookOverLongAgo(old.by, old.successor, files));
      if (expired) Delete(*old.slice, old.by);
    }
    return Status::OK();
  }

  void Delete(const FileSlice& slice, const std::string& superseded_by) {
    std::vector<std::string>& names = plan_.files[slice.partition];
    if (slice.base_file) names.push_back(slice.base_file->name);
    for (const LogFile& log : slice.log_files) names.push_back(log.name);
    names.insert(names.end(), slice.unread_files.begin(), slice.unread_files.end());
    plan_.earliest_retained = std::max(plan_.earliest_retained, superseded_by);
  }

  const Table& table_;
  const Timeline& timeline_;
  const CleanOptions& options_;
  TimePoint now_;
  std::string horizon_;
  CleanPlan plan_;
};

// A stored plan is not trusted. What stays of it lies in this table's partitions, and is neither current nor being
// written.
Result<PartitionFiles> OnlySuperseded(const Table& table, const PartitionFiles& planned) {
  const auto paths = planned | std::views::keys;
  ARROW_ASSIGN_OR_RAISE(const auto partitions, ListThese(table.storage(), 1, {paths.begin(), paths.end()}));
  PartitionFiles superseded;
  for (const PartitionListing& partition : partitions) {
    ARROW_ASSIGN_OR_RAISE(const auto groups,
                          BuildFileGroups(table.timeline(), table.states(), partition.path, partition.files));
    std::set<std::string> current;
    for (const FileGroup& group : groups) {
      const FileSlice slice = SnapshotSlice(table.config(), group).value_or(FileSlice{});
      if (slice.base_file) current.insert(slice.base_file->name);
      for (const LogFile& log : slice.log_files) current.insert(log.name);
    }
    for (const std::string& name : planned.at(partition.path)) {
      const std::optional<std::string> writer = WriterOf(table.config(), name);
      const bool is_settled = !writer || table.timeline().IsCommitted(*writer) || table.timeline().IsUndoneFile(name);
      if ((ParseBaseFileName(name) || ParseLogFileName(name)) && is_settled && !current.contains(name)) {
        superseded[partition.path].push_back(name);
      }
    }
  }
  return superseded;
}

// Any number of writers may do this at once, or again. `own` is the plan, if this writer has just made it.
Result<int64_t> RunClean(Committer& committer, const std::string& time, const CleanPlan* own = nullptr) {
  const TimePoint started = committer.runtime().clock->Now();
  const auto if_pending = [&](const std::function<Status(const Timeline&, const Instant&)>& step) {
    return committer.Locked([&] {
      const Timeline& timeline = committer.table().timeline();
      const Instant* instant = timeline.Find(time);
      return instant == nullptr || instant->completed() ? Status::OK() : step(timeline, *instant);
    });
  };
  CleanPlan plan;
  ARROW_RETURN_NOT_OK(if_pending([&](const Timeline& timeline, const Instant& instant) {
    ARROW_RETURN_NOT_OK(SwitchOffMetadataTable(committer.table().storage()));
    ARROW_ASSIGN_OR_RAISE(plan, ReadCleanPlan(timeline, instant));
    ARROW_ASSIGN_OR_RAISE(const std::string content, timeline.Read(instant, State::kRequested));
    return timeline.Start(instant, content).status();
  }));
  ARROW_ASSIGN_OR_RAISE(plan.files, own != nullptr ? own->files : OnlySuperseded(committer.table(), plan.files));
  int64_t deleted = 0;
  for (const auto& [partition, names] : plan.files) deleted += names.size();
  ARROW_RETURN_NOT_OK(DeleteFiles(committer.table().storage(), plan.files));
  ARROW_RETURN_NOT_OK(if_pending([&](const Timeline& timeline, const Instant& instant) {
    ARROW_ASSIGN_OR_RAISE(const std::string result,
                          EncodeCleanMetadata(plan, time, committer.runtime().clock->Now() - started));
    ARROW_ASSIGN_OR_RAISE(std::string completion, committer.NextTime());
    ARROW_RETURN_NOT_OK(timeline.Publish(instant, std::move(completion), result));
    return committer.Reload();
  }));
  return deleted;
}

// The other services count commits on the active timeline, so it must keep more than they wait for.
int64_t CommitsToKeep(const ServiceOptions& options) {
  return std::max({options.archive.min_commits, options.clean.retain_commits + 1, options.compaction.delta_commits + 1,
                   options.clustering.delta_commits + 1});
}

// Once a replacecommit is archived, nothing hides the groups that it replaced.
Result<bool> ReplacedFilesRemain(const Table& table, const Instant& instant) {
  ARROW_ASSIGN_OR_RAISE(const auto metadata, table.Metadata(instant));
  for (const auto& [partition, file_ids] : metadata->replaced_file_ids) {
    ARROW_ASSIGN_OR_RAISE(const auto groups, table.Groups(partition));
    if (std::ranges::any_of(groups, [&](const FileGroup& g) { return g.state.replaced_by == instant.time; }))
      return true;
  }
  return false;
}

Result<std::vector<Instant>> ChooseToArchive(const Table& table, const ServiceOptions& options) {
  if (!IsArchivalDue(table, options)) return std::vector<Instant>();
  const Timeline& timeline = table.timeline();
  const std::vector<Instant> writes = timeline.CompletedWrites();
  const bool is_cleaning = !timeline.Pending(Action::kClean).empty();
  std::string bound = writes[writes.size() - CommitsToKeep(options)].time;
  for (const Instant& instant : timeline.instants()) {
    if (instant.time >= bound) break;
    bool blocks = !instant.completed() || instant.action == Action::kSavepoint;
    if (!blocks && instant.is_replace()) {
      // A power cut may bring back what an unfinished clean has deleted.
      ARROW_ASSIGN_OR_RAISE(blocks, is_cleaning ? true : ReplacedFilesRemain(table, instant));
    }
    if (blocks) bound = instant.time;
  }
  // The latest clean tells readers how far back the table is whole.
  const std::vector<Instant> cleans = timeline.Completed(Action::kClean);
  std::vector<Instant> chosen;
  std::ranges::copy_if(timeline.instants(), std::back_inserter(chosen), [&](const Instant& instant) {
    return instant.time < bound && (instant.is_write() || instant.action == Action::kRollback ||
                                    (instant.action == Action::kClean && instant != cleans.back()));
  });
  return chosen;
}

bool PassesUndone(const Timeline& timeline, const std::vector<Instant>& chosen) {
  const std::vector<Instant> writes = timeline.CompletedWrites();
  const auto first_kept = std::ranges::upper_bound(writes, chosen.back().time, {}, &Instant::time);
  return std::ranges::any_of(timeline.undone(), [&](const Undone& note) {
    return note.instant >= writes.front().time && note.instant < first_kept->time;
  });
}

// A clustering holds archival up for as long as the cleaner keeps its files, and meanwhile every commit lists the
// timeline. So the plain commits that are due take archival's first step now, and lose their two pending files.
Status ThinOut(const Table& table, const ServiceOptions& options) {
  const Timeline& timeline = table.timeline();
  if (!IsArchivalDue(table, options) || !timeline.Completed(Action::kSavepoint).empty()) return Status::OK();
  const std::vector<Instant> writes = timeline.CompletedWrites();
  for (const Instant& instant : writes | std::views::reverse | std::views::drop(CommitsToKeep(options))) {
    if (instant.action != Action::kCommit && instant.action != Action::kDeltaCommit) continue;
    const std::string inflight = timeline.PathOf(instant, State::kInflight);
    ARROW_ASSIGN_OR_RAISE(const bool has_pending_files, table.storage().Exists(inflight));
    if (!has_pending_files) break;
    ARROW_RETURN_NOT_OK(table.storage().Delete(timeline.PathOf(instant, State::kRequested), Durability::kUnsynced));
    ARROW_RETURN_NOT_OK(table.storage().Delete(inflight, Durability::kUnsynced));
  }
  return Status::OK();
}

}  // namespace

Result<int64_t> Clean(Committer& committer, const CleanOptions& options) {
  ARROW_RETURN_NOT_OK(committer.Reload());
  int64_t deleted = 0;
  for (const Instant& pending : committer.table().timeline().Pending(Action::kClean)) {
    ARROW_ASSIGN_OR_RAISE(const int64_t count, RunClean(committer, pending.time));
    deleted += count;
  }
  const Table table = committer.table();
  ARROW_ASSIGN_OR_RAISE(
      const CleanPlan plan,
      CleanPlanner(table, options, committer.runtime().clock->Now()).Plan(committer.runtime().threads));
  if (plan.files.empty()) return deleted;
  std::string time;
  ARROW_RETURN_NOT_OK(committer.Locked([&] {
    ARROW_ASSIGN_OR_RAISE(const std::string content, EncodeCleanPlan(table.timeline(), plan));
    return committer.Request(Action::kClean, content).Value(&time);
  }));
  ARROW_ASSIGN_OR_RAISE(const int64_t count, RunClean(committer, time, &plan));
  return deleted + count;
}

bool IsArchivalDue(const Table& table, const ServiceOptions& options) {
  const int64_t slack = std::max<int64_t>(options.archive.max_commits - options.archive.min_commits, 0);
  return std::cmp_greater(table.timeline().CompletedWrites().size(), CommitsToKeep(options) + slack);
}

Result<int64_t> Archive(Committer& committer, const ServiceOptions& options) {
  // Archival may be held up for long, and finding that out must not keep writers from the lock.
  ARROW_RETURN_NOT_OK(committer.Reload());
  ARROW_ASSIGN_OR_RAISE(std::vector<Instant> chosen, ChooseToArchive(committer.table(), options));
  if (chosen.empty()) {
    ARROW_RETURN_NOT_OK(ThinOut(committer.table(), options));
    return 0;
  }
  ARROW_RETURN_NOT_OK(committer.Locked([&] {
    ARROW_RETURN_NOT_OK(committer.RollBackAbandoned());
    // To Java, the files of an instant that archival has passed count as committed.
    ARROW_RETURN_NOT_OK(committer.Sweep());
    ARROW_ASSIGN_OR_RAISE(chosen, ChooseToArchive(committer.table(), options));
    if (chosen.empty()) return Status::OK();
    ARROW_RETURN_NOT_OK(SwitchOffMetadataTable(committer.table().storage()));
    if (PassesUndone(committer.table().timeline(), chosen)) ARROW_RETURN_NOT_OK(DeleteUndoneFiles(committer.table()));
    ARROW_RETURN_NOT_OK(Inventory::PrepareArchival(committer.table().timeline(), chosen));
    ARROW_RETURN_NOT_OK(ArchiveInstants(committer.table().timeline(), chosen));
    return committer.Reload();
  }));
  return chosen.size();
}

}  // namespace aglet::hudi
