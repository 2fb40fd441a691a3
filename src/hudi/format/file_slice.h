// From a partition's listing to its file groups, and from a group to the files that a query reads.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/file_names.h"
#include "hudi/format/timeline.h"
#include "storage/storage.h"

namespace aglet::hudi {

struct FileSlice {
  std::string partition;
  std::string file_id;
  std::string base_instant;
  std::optional<BaseFile> base_file;
  // In reading order. A log may be empty. Java's logs before version 8 may hold uncommitted blocks, so readers check
  // each block's instant with Timeline::IsCommitted.
  std::vector<LogFile> log_files;
  // Names that no query reads but that are cleaned with the slice: CDC logs, and leftovers of failed attempts.
  std::vector<std::string> unread_files;

  bool operator==(const FileSlice&) const = default;
};

struct FileGroupId {
  std::string partition;
  std::string file_id;

  auto operator<=>(const FileGroupId&) const = default;
};

// What the timeline says about a file group. Each is an instant time, or empty.
struct GroupState {
  std::string replaced_by;
  std::string pending_compaction;
  std::string pending_clustering;
};
using GroupStates = std::map<FileGroupId, GroupState>;

struct FileGroup {
  std::string partition;
  std::string file_id;
  GroupState state;
  // Newest first, never empty. Under a pending compaction the first has that instant, no base file and perhaps no logs.
  std::vector<FileSlice> slices;
};

// The groups that have committed files among `files`, replaced ones included, sorted by file id. List the folder after
// loading the timeline. It touches storage only if Timeline::CompletionTime does.
Result<std::vector<FileGroup>> BuildFileGroups(const Timeline& timeline, const GroupStates& states,
                                               std::string_view partition, std::span<const FileEntry> files);

// What a snapshot query reads, now or as of an instant time; nothing if the group is replaced or did not exist yet.
// Across a pending compaction it is the slice being compacted, with the later logs added. With `as_of`, readers still
// skip newer blocks.
std::optional<FileSlice> SnapshotSlice(const TableConfig& config, const FileGroup& group, std::string_view as_of = {});

// The new log file that `instant` writes next to a group. `slice` is the group's snapshot slice, plus any logs that
// `instant` has already written to it; for a group that `instant` begins, its base instant is `instant`.
// `pending_compaction` is as in the group's state.
LogFile NextLogFile(const TableConfig& config, const FileSlice& slice, std::string_view instant,
                    std::string_view pending_compaction);

}  // namespace aglet::hudi
