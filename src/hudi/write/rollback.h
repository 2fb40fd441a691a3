// Undoing what a pending instant wrote.
#pragma once

#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "hudi/format/plans.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

// Durably.
Status DeleteFiles(Storage& storage, const PartitionFiles& files);

// Durably deletes the data files that the instant wrote, and its markers. It finds them by listing the whole table,
// since markers may not have survived a power cut.
Status DeleteFilesOf(const Table& table, std::string_view instant);

// Removes a pending write, and records that as a rollback instant. Call under the table lock, with a fresh `table`.
Status RollBack(const Table& table, const Instant& target, const Clock& clock);

// Finishes a pending rollback instant, likewise.
Status FinishRollback(const Table& table, const Instant& rollback, const Clock& clock);

// Removes the markers and heartbeats of instants that are no longer pending, and the marked files of those that never
// completed: a writer can go on writing after it has been rolled back. Call under the table lock.
Status SweepLeftovers(const Table& stale);

}  // namespace aglet::hudi
