// Undoing what a pending instant wrote.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "hudi/format/plans.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

// Durably.
Status DeleteFiles(Storage& storage, const PartitionFiles& files);

// Durably undoes what the instant wrote, and deletes its markers. On a local disk, where markers may not survive a
// power cut, it lists the whole table.
Status DeleteFilesOf(const Table& table, std::string_view instant);
// The same for a writer that knows the paths of its files.
Status UndoFiles(const Table& table, const std::string& instant, std::span<const std::string> paths);

// Removes a pending write, and records that as a rollback instant. Call under the table lock, with a fresh `table`.
Status RollBack(const Table& table, const Instant& target, const Clock& clock);

// Finishes a pending rollback instant, likewise.
Status FinishRollback(const Table& table, const Instant& rollback, const Clock& clock);

// Removes the markers and heartbeats of instants that are no longer pending, and the marked files of those that never
// completed: a writer can go on writing after it has been rolled back. Call under the table lock.
Status SweepLeftovers(const Table& stale);

}  // namespace aglet::hudi
