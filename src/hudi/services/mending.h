#pragma once

#include <span>

#include "hudi/read/slice_reader.h"
#include "hudi/write/committer.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

// Makes one commit after which the table holds, under some of `keys`, exactly their `rows`, and takes those out of
// `keys`. It rewrites the base files that have them, so neither an ordering field nor a second copy, wherever it lies,
// has a say. `rows` have the plan's schema, and at most one for each key.
//
// Call it under Committer::Locked. It takes on only as much as is written well within the lock's lifetime. Conflict if
// a compaction or clustering is to rewrite the same files.
Status MendKeys(Committer& committer, const WritePlan& plan, const FileOptions& options, KeySet& keys,
                std::span<const RecordBatchPtr> rows);

}  // namespace aglet::hudi
