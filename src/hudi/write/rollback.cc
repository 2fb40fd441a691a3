#include "hudi/write/rollback.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "hudi/format/log_file.h"
#include "hudi/format/markers.h"

namespace aglet::hudi {
namespace {

constexpr int kListingThreads = 4;
constexpr std::string_view kStagingPrefix = "staged-";
// A writer that wakes later than this, or after so many other failures, may leave a file that counts.
constexpr Duration kUndoneLifetime = std::chrono::days(7);
constexpr size_t kMostUndone = 64;
constexpr Duration kOrphanHeartbeatAge = std::chrono::minutes(5);

// Java appends to logs that hold committed blocks too, so its blocks are cancelled by a later one.
Status CancelAppendedBlocks(const Table& table, const RollbackPlan& plan, const std::string& rollback_time) {
  for (const FileSlice& appended : plan.appended_slices) {
    ARROW_ASSIGN_OR_RAISE(const auto listed, ListThese(table.storage(), 1, {appended.partition}));
    if (listed.empty()) continue;
    int last_version = 0;
    bool has_foreign_logs = false;
    for (const FileEntry& file : listed[0].files) {
      const auto log = ParseLogFileName(file.name);
      if (!log || log->file_id != appended.file_id || log->instant != appended.base_instant) continue;
      // A slice that the target began holds nothing else.
      if (log->instant == plan.target_time) {
        ARROW_RETURN_NOT_OK(table.storage().Delete(JoinPath(appended.partition, file.name), Durability::kSynced));
        continue;
      }
      last_version = std::max(last_version, log->version);
      has_foreign_logs = has_foreign_logs || !WriterOf(table.config(), file.name);
    }
    if (!has_foreign_logs) continue;
    // Its name says that the slice's own instant wrote it, so that it counts for as long as the slice does.
    const LogFile log = MakeLogFile(appended.file_id, appended.base_instant, last_version + 1, appended.base_instant);
    ARROW_ASSIGN_OR_RAISE(const auto file,
                          LogFileWriter::Create(table.storage(), {.path = JoinPath(appended.partition, log.name),
                                                                  .instant = rollback_time}));
    ARROW_RETURN_NOT_OK(file->RollBack(plan.target_time));
    ARROW_RETURN_NOT_OK(file->Close());
  }
  return Status::OK();
}

void AddAppended(const FileSlice& slice, RollbackPlan& plan) {
  if (std::ranges::count(plan.appended_slices, slice) == 0) plan.appended_slices.push_back(slice);
}

// Notes the file's slice if it is a log that must be cancelled and not deleted.
bool AddIfShared(const Table& table, std::string_view partition, std::string_view name, RollbackPlan& plan) {
  const auto log = table.config().logs_are_shared ? ParseLogFileName(name) : std::nullopt;
  if (log) AddAppended({std::string(partition), log->file_id, log->instant}, plan);
  return log.has_value();
}

Status Undo(const Table& table, const RollbackPlan& plan, const std::string& rollback_time) {
  ARROW_RETURN_NOT_OK(DeleteFiles(table.storage(), plan.files));
  ARROW_RETURN_NOT_OK(CancelAppendedBlocks(table, plan, rollback_time));
  return DeleteMarkers(table.storage(), plan.target_time);
}

Status Execute(const Table& table, Instant rollback, const RollbackPlan& plan, const Clock& clock) {
  const Timeline& timeline = table.timeline();
  const TimePoint started = clock.Now();
  ARROW_ASSIGN_OR_RAISE(rollback, timeline.Start(std::move(rollback)));
  ARROW_RETURN_NOT_OK(Undo(table, plan, rollback.time));
  if (const Instant* target = timeline.Find(plan.target_time)) {
    ARROW_RETURN_NOT_OK(target->action == Action::kCompaction ? timeline.RevertToRequested(*target)
                                                              : timeline.DeletePending(*target));
  }
  ARROW_RETURN_NOT_OK(table.storage().Delete(HeartbeatPath(plan.target_time), Durability::kUnsynced));
  ARROW_ASSIGN_OR_RAISE(const std::string result,
                        EncodeRollbackMetadata(timeline, plan, rollback.time, clock.Now() - started));
  ARROW_ASSIGN_OR_RAISE(std::string completion, timeline.NextTime(clock.Now(), rollback.time));
  return timeline.Publish(std::move(rollback), std::move(completion), result).status();
}

void AddListedFiles(const Table& table, std::span<const PartitionListing> partitions, RollbackPlan& plan) {
  const int undone = table.timeline().UndoneAttempts(plan.target_time);
  const bool keeps_plan = undone > 0 && undone != Undone::kWholeInstant;
  for (const PartitionListing& partition : partitions) {
    for (const FileEntry& file : partition.files) {
      // A compaction writes no logs. Those that bear its time are other commits', on the slice that it begins.
      if (keeps_plan && !ParseBaseFileName(file.name)) continue;
      if (WriterOf(table.config(), file.name) == plan.target_time) {
        if (!keeps_plan || AttemptOf(file.name).value_or(0) < undone) plan.files[partition.path].push_back(file.name);
      } else if (const auto log = ParseLogFileName(file.name);
                 log && *log == MakeLogFile(log->file_id, log->instant, log->version, plan.target_time)) {
        AddIfShared(table, partition.path, file.name, plan);
      }
    }
  }
}

// What is deleted comes from the table's own listing, whatever a stored plan says.
Result<RollbackPlan> MakePlan(const Table& table, const std::string& time, Action action) {
  Storage& storage = table.storage();
  RollbackPlan plan{.target_time = time, .target_action = action};
  // Or executors could move more files in after the listing.
  ARROW_RETURN_NOT_OK(storage.DeleteFolder(StagingFolder(time)));
  ARROW_ASSIGN_OR_RAISE(const auto marked, ListMarkedFiles(storage, time));
  std::set<std::string> marked_partitions;
  for (const MarkedFile& file : marked) {
    marked_partitions.insert(file.partition);
    if (file.name.empty()) AddAppended({file.partition, file.file_id, file.base_instant}, plan);
    AddIfShared(table, file.partition, file.name, plan);
  }
  ARROW_ASSIGN_OR_RAISE(const auto partitions, storage.traits().remote && !marked.empty()
                                                   ? ListThese(storage, kListingThreads, marked_partitions)
                                                   : ListPartitions(storage, kListingThreads));
  AddListedFiles(table, partitions, plan);
  return plan;
}

Status DeleteLateFiles(const Table& table, std::span<const Undone> notes) {
  ARROW_ASSIGN_OR_RAISE(const auto partitions, ListPartitions(table.storage(), kListingThreads));
  for (const Undone& note : notes) {
    RollbackPlan plan{.target_time = note.instant};
    AddListedFiles(table, partitions, plan);
    for (auto& [partition, names] : plan.files) {
      std::erase_if(names, [&](const std::string& name) { return !table.timeline().IsUndoneFile(name); });
    }
    ARROW_RETURN_NOT_OK(DeleteFiles(table.storage(), plan.files));
    if (!table.timeline().IsCommitted(note.instant))
      ARROW_RETURN_NOT_OK(CancelAppendedBlocks(table, plan, note.instant));
  }
  return Status::OK();
}

}  // namespace

std::string StagingFolder(std::string_view instant) { return JoinPath(kMarkersFolder, kStagingPrefix).append(instant); }

Status DeleteFiles(Storage& storage, const PartitionFiles& files) {
  std::vector<std::pair<std::string, Durability>> paths;
  for (const auto& [partition, names] : files) {
    for (const std::string& name : names) paths.emplace_back(JoinPath(partition, name), Durability::kUnsynced);
    // The last deletion syncs the folder for them all.
    if (!names.empty()) paths.back().second = Durability::kSynced;
  }
  return ParallelFor(storage.Threads(), paths.size(),
                     [&](size_t i) { return storage.Delete(paths[i].first, paths[i].second); });
}

Status DeleteFilesOf(const Table& table, std::string_view instant) {
  ARROW_ASSIGN_OR_RAISE(const RollbackPlan plan, MakePlan(table, std::string(instant), Action::kCommit));
  return Undo(table, plan, plan.target_time);
}

Status UndoFiles(const Table& table, const std::string& instant, std::span<const std::string> paths) {
  RollbackPlan plan{.target_time = instant};
  for (const std::string& path : paths) {
    const auto [partition, name] = SplitPath(path);
    if (!AddIfShared(table, partition, name, plan)) plan.files[std::string(partition)].emplace_back(name);
  }
  return Undo(table, plan, instant);
}

Status RollBack(const Table& table, const Instant& target, const std::string& time, const Clock& clock) {
  ARROW_ASSIGN_OR_RAISE(const RollbackPlan plan, MakePlan(table, target.time, target.action));
  ARROW_ASSIGN_OR_RAISE(const std::string content, EncodeRollbackPlan(table.timeline(), plan));
  ARROW_ASSIGN_OR_RAISE(Instant rollback, table.timeline().Request(time, Action::kRollback, content));
  return Execute(table, std::move(rollback), plan, clock);
}

Status FinishRollback(const Table& table, const Instant& rollback, const RollbackPlan& stored, const Clock& clock) {
  ARROW_ASSIGN_OR_RAISE(const RollbackPlan plan, MakePlan(table, stored.target_time, stored.target_action));
  return Execute(table, rollback, plan, clock);
}

Status DeleteUndoneFiles(const Table& table) { return DeleteLateFiles(table, table.timeline().undone()); }

Status ExpireUndone(const Table& table, TimePoint now) {
  Storage& storage = table.storage();
  const std::vector<Undone>& notes = table.timeline().undone();
  const std::string long_ago = FormatInstantTime(table.config(), now - kUndoneLifetime);
  std::vector<Undone> expired;
  for (const Undone& note : notes) {
    const Instant* instant = table.timeline().Find(note.instant);
    if (instant != nullptr && !instant->completed()) continue;
    if (notes.size() - expired.size() <= kMostUndone) {
      if (note.instant > long_ago) break;
      const Result<FileEntry> file = storage.Stat(UndonePath(table.config(), note));
      if (!file.ok() || now + storage.clock_offset() - file->modified < kUndoneLifetime) continue;
    }
    expired.push_back(note);
  }
  if (!expired.empty()) ARROW_RETURN_NOT_OK(DeleteLateFiles(table, expired));
  for (const Undone& note : expired) {
    ARROW_RETURN_NOT_OK(storage.Delete(UndonePath(table.config(), note), Durability::kUnsynced));
  }
  return Status::OK();
}

Result<std::vector<std::string>> SweepLeftovers(const Table& stale, TimePoint now) {
  Storage& storage = stale.storage();
  std::vector<FileEntry> heartbeats;
  std::vector<FileEntry> marker_folders;
  ARROW_RETURN_NOT_OK(storage.Together({[&] { return storage.List(kHeartbeatFolder).Value(&heartbeats); },
                                        [&] { return storage.List(kMarkersFolder).Value(&marker_folders); }}));
  for (const FileEntry& heartbeat : heartbeats) {
    const Instant* instant = stale.timeline().Find(heartbeat.name);
    if (!IsDigits(heartbeat.name) || (instant != nullptr && !instant->completed())) continue;
    // A writer's heartbeat may come just before its instant.
    if (instant == nullptr && now + storage.clock_offset() - heartbeat.modified < kOrphanHeartbeatAge) continue;
    ARROW_RETURN_NOT_OK(storage.Delete(HeartbeatPath(heartbeat.name), Durability::kUnsynced));
  }
  std::vector<std::string> vanished;
  if (marker_folders.empty()) return vanished;
  // Java starts instants without the lock, but always before their markers.
  ARROW_ASSIGN_OR_RAISE(const Table table, stale.Reload());
  for (const FileEntry& folder : marker_folders) {
    if (folder.name.starts_with(kStagingPrefix)) {
      const Instant* instant = table.timeline().Find(folder.name.substr(kStagingPrefix.size()));
      // An attempt that has lost may be writing there still, and then the next sweep tries again.
      if (instant == nullptr || instant->completed())
        std::ignore = storage.DeleteFolder(JoinPath(kMarkersFolder, folder.name));
    }
    if (!ParseInstantTime(table.config(), folder.name).ok()) continue;
    if (table.timeline().IsCommitted(folder.name)) {
      ARROW_RETURN_NOT_OK(DeleteMarkers(storage, folder.name));
    } else if (table.timeline().Find(folder.name) == nullptr) {
      vanished.push_back(folder.name);
    }
  }
  return vanished;
}

}  // namespace aglet::hudi
