// The instants that have left the active timeline.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/commit_metadata.h"
#include "hudi/format/timeline.h"

namespace aglet::hudi {

// Adds completed instants, given in order of time, to the archive, deletes their active files oldest first, and merges
// small archive files. After a crash at any step, calling it again finishes the job. Call under the table lock.
//
// The caller chooses them: the oldest writes, never the newest one, and none at or past a pending instant, a savepoint,
// or a replacecommit whose replaced files remain.
Status ArchiveInstants(const Timeline& timeline, std::span<const Instant> instants);

// Its last step, for instants that are in the archive.
Status DeleteActiveFiles(const Timeline& timeline, std::span<const Instant> instants);

struct ArchivedInstant {
  Instant instant;                         // completed, with its stored action: a compaction is a kCommit
  std::optional<CommitMetadata> metadata;  // of a write, if asked for
};

enum class ArchiveDetail { kInstants, kCommitMetadata };

// The archived instants whose time is `since` or later, in order and each once. After a crash some may also be active.
// Before version 8 the search ends at the first older write, so a clean or rollback archived before that is missed.
Result<std::vector<ArchivedInstant>> ReadArchive(const Timeline& timeline, std::string_view since,
                                                 ArchiveDetail detail);

}  // namespace aglet::hudi
