// Undoing what a pending instant wrote. Call Committer::MarkUndone first: it is what makes these safe for a caller that
// is paused and loses the lock.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "hudi/format/plans.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

// Where executors write for the instant. Java takes every file in the instant's own marker folder for a marker.
std::string StagingFolder(std::string_view instant);

// Durably.
Status DeleteFiles(Storage& storage, const PartitionFiles& files);

// Durably undoes what the instant wrote, and deletes its markers. On a local disk, where markers may not survive a
// power cut, it lists the whole table. The files of attempts that come after the undone ones stay.
Status DeleteFilesOf(const Table& table, std::string_view instant);
// The same for a writer that knows the paths of its files.
Status UndoFiles(const Table& table, const std::string& instant, std::span<const std::string> paths);

// Removes a pending write, and records that as a rollback instant at `time`.
Status RollBack(const Table& table, const Instant& target, const std::string& time, const Clock& clock);

// Finishes a pending rollback instant. Of its stored plan only the target is used.
Status FinishRollback(const Table& table, const Instant& rollback, const RollbackPlan& stored, const Clock& clock);

// Removes the markers, heartbeats and staged files of instants that have ended. Returns those that have markers but are
// not on the timeline: a writer can go on writing after it has been rolled back.
Result<std::vector<std::string>> SweepLeftovers(const Table& stale, TimePoint now);

// Deletes whatever undone writers have written since, for the sake of Java's readers. It lists the whole table.
Status DeleteUndoneFiles(const Table& table);
// Does that a last time for the notes that are too old or too many, and deletes them.
Status ExpireUndone(const Table& table, TimePoint now);

}  // namespace aglet::hudi
