// The archive's two layouts, behind archive.h.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/archive.h"

namespace aglet::hudi {

// Each Append adds completed active instants (at least one, in order of time) durably and all at once. Each Read gives
// those from `since` on, in any order and perhaps twice, or a KeyError if a file went meanwhile.
//
// The caller may have been paused and lost the lock. So an Append overwrites nothing, and takes the next number only if
// that is free.

// Before table version 8.
Status AppendToArchiveLog(const Timeline& timeline, std::span<const Instant> instants);
Result<std::vector<ArchivedInstant>> ReadArchiveLog(const Timeline& timeline, std::string_view since,
                                                    ArchiveDetail detail);

// From table version 8 on.
Status AppendToHistory(const Timeline& timeline, std::span<const Instant> instants);
Result<std::vector<ArchivedInstant>> ReadHistory(const Timeline& timeline, std::string_view since,
                                                 ArchiveDetail detail);
// Java's readers know of an Append only after this.
Status PointJavaToHistory(const Timeline& timeline);

}  // namespace aglet::hudi
