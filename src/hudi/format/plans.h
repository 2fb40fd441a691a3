// The plans and results of table services: Avro containers in every table version.
//
// Encode gives the content for Timeline::Request or Publish. Read takes an instant in any state that has the file, and
// its errors name that file. Slices that are read from a plan have files of kUnknownSize.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "hudi/format/file_slice.h"
#include "hudi/format/timeline.h"

namespace aglet::hudi {

// File names by partition.
using PartitionFiles = std::map<std::string, std::vector<std::string>>;

struct CompactionPlan {
  std::vector<FileSlice> slices;
};

Result<std::string> EncodeCompactionPlan(const CompactionPlan& plan);
Result<CompactionPlan> ReadCompactionPlan(const Timeline& timeline, const Instant& instant);

// Slices that are rewritten together into new file groups.
struct ClusteringGroup {
  std::vector<FileSlice> slices;
  int output_files = 1;
};

struct ClusteringPlan {
  std::vector<ClusteringGroup> groups;
  std::vector<std::string> sort_columns;
};

// For Action::kClustering.
Result<std::string> EncodeClusteringPlan(const Storage& storage, const ClusteringPlan& plan);
// For an instant that is_replace. Nothing if it is not a clustering but, say, an INSERT OVERWRITE.
Result<std::optional<ClusteringPlan>> ReadClusteringPlan(const Timeline& timeline, const Instant& instant);
// The plan of any other kReplaceCommit. `operation` is as in CommitMetadata.
Result<std::string> EncodeReplaceRequest(std::string_view operation);

struct CleanPlan {
  std::string policy = "KEEP_LATEST_COMMITS";
  std::string earliest_retained;  // the oldest instant that can still be queried; empty if the policy has none
  std::string last_completed_commit;
  PartitionFiles files;
};

// The content of both the requested and the inflight file.
Result<std::string> EncodeCleanPlan(const Timeline& timeline, const CleanPlan& plan);
Result<CleanPlan> ReadCleanPlan(const Timeline& timeline, const Instant& instant);
// The result of a clean at `time` that deleted all that its plan names.
Result<std::string> EncodeCleanMetadata(const CleanPlan& plan, std::string_view time, Duration taken);
// What a completed clean did: `files` are the deleted ones.
Result<CleanPlan> ReadCleanMetadata(const Timeline& timeline, const Instant& instant);

struct RollbackPlan {
  std::string target_time;
  Action target_action = Action::kCommit;
  PartitionFiles files;  // to delete
  // Slices (partition, file id and base instant only) that need a rollback block: see WriterOf.
  std::vector<FileSlice> appended_slices;
};

Result<std::string> EncodeRollbackPlan(const Timeline& timeline, const RollbackPlan& plan);
Result<RollbackPlan> ReadRollbackPlan(const Timeline& timeline, const Instant& instant);
// The result of a rollback at `time` that carried out its plan.
Result<std::string> EncodeRollbackMetadata(const Timeline& timeline, const RollbackPlan& plan, std::string_view time,
                                           Duration taken);

}  // namespace aglet::hudi
