#include "hudi/services/lost_commits.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "hudi/write/commit_log.h"

namespace aglet::hudi {
namespace {

// A writer that died leaves its heartbeat and markers, and one that completed removes them.
Result<bool> WasTidiedUp(Storage& storage, const std::string& time) {
  ARROW_ASSIGN_OR_RAISE(const bool has_heartbeat, storage.Exists(HeartbeatPath(time)));
  ARROW_ASSIGN_OR_RAISE(const auto markers, storage.List(JoinPath(kMarkersFolder, time)));
  return !has_heartbeat && markers.empty();
}

// The latest record does not count, as its commit may have yet to be published.
Result<std::optional<std::string>> RecordedCompletion(Storage& storage, const std::string& time) {
  ARROW_ASSIGN_OR_RAISE(const auto sequences, ListCommitRecords(storage));
  for (size_t i = 0; i + 1 < sequences.size(); ++i) {
    const Result<CommitRecord> record = ReadCommitRecord(storage, sequences[i]);
    if (record.ok() && record->commit && record->commit->instant == time) return record->commit->completion_time;
  }
  return std::nullopt;
}

}  // namespace

Status CheckNoCommitIsLost(const Table& table) {
  Storage& storage = table.storage();
  for (Instant instant : table.timeline().Pending()) {
    if (!instant.is_write() || instant.state != State::kInflight) continue;
    if (table.timeline().UndoneAttempts(instant.time) > 0) continue;
    ARROW_ASSIGN_OR_RAISE(const bool tidied_up, WasTidiedUp(storage, instant.time));
    ARROW_ASSIGN_OR_RAISE(auto completion, tidied_up ? RecordedCompletion(storage, instant.time) : std::nullopt);
    if (!completion) continue;
    // It may have completed, or be on its way back, since the listing.
    ARROW_ASSIGN_OR_RAISE(const Timeline now, table.timeline().Reload());
    const Instant* current = now.Find(instant.time);
    if (current == nullptr || *current != instant || !now.Pending(Action::kRollback).empty()) continue;
    instant.completion_time = *std::move(completion);
    return Status::IOError(storage.Describe(now.PathOf(instant, State::kCompleted)),
                           " is missing, though its commit completed. Restore it, or to give the commit up, delete ",
                           storage.Describe(now.PathOf(instant, State::kInflight)));
  }
  return Status::OK();
}

Result<std::vector<std::string>> CommitsWithLostRows(const Table& table) {
  std::vector<std::string> times;
  for (const Instant& instant : table.timeline().CompletedWrites()) {
    const auto metadata = table.Metadata(instant);
    if (metadata.status().IsKeyError()) continue;  // archived since the listing
    ARROW_RETURN_NOT_OK(metadata.status());
    if (std::ranges::any_of((*metadata)->stats, [](const WriteStat& stat) { return stat.write_errors > 0; })) {
      times.push_back(instant.time);
    }
  }
  return times;
}

}  // namespace aglet::hudi
