#include "hudi/format/timeline_schemas.h"

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hudi/format/json_fields.h"

namespace aglet::hudi {
namespace {

struct Definition {
  std::string_view name;  // after "Hoodie"
  // Each is "name:type" or "name:type=default". A type is a primitive, a definition's name, "[T" (an array of T),
  // "{T" (a map to T) or "?T" (null or T; null is the default unless one is given).
  // Commit metadata must be nullable wherever Java's is, even where we never write null: hudi-rs insists.
  std::string_view fields;
};

// The first ones are in the order of TimelineRecord.
constexpr auto kDefinitions = std::to_array<Definition>({
    {"CommitMetadata",
     "partitionToWriteStats:?{[WriteStat compacted:?boolean extraMetadata:?{string version:?int=1 "
     "operationType:?string"},
    {"ReplaceCommitMetadata",
     "partitionToWriteStats:?{[WriteStat compacted:?boolean extraMetadata:?{string version:?int=1 "
     "operationType:?string partitionToReplaceFileIds:?{[string"},
    {"CompactionPlan", "operations:?[CompactionOperation extraMetadata:?{string version:int=2"},
    {"RequestedReplaceMetadata",
     "operationType:?string clusteringPlan:?ClusteringPlan extraMetadata:?{string version:int=1"},
    {"CleanerPlan",
     "earliestInstantToRetain:?ActionInstant lastCompletedCommitTimestamp:string policy:string "
     "filesToBeDeletedPerPartition:{[string={} version:int=2 filePathsToBeDeletedPerPartition:?{[CleanFileInfo "
     "partitionsToBeDeleted:[string=[]"},
    {"CleanMetadata",
     "startCleanTime:string timeTakenInMillis:long totalFilesDeleted:int earliestCommitToRetain:string "
     "lastCompletedCommitTimestamp:string=\"\" partitionMetadata:{CleanPartitionMetadata version:int=2 "
     "bootstrapPartitionMetadata:{CleanPartitionMetadata={}"},
    {"RollbackPlan", "instantToRollback:?InstantInfo RollbackRequests:?[RollbackRequest version:int=1"},
    {"RollbackMetadata",
     "startRollbackTime:string timeTakenInMillis:long totalFilesDeleted:int commitsRollback:[string "
     "partitionMetadata:{RollbackPartitionMetadata version:int=1 instantsRollback:[InstantInfo=[]"},
    {"ArchivedMetaEntry",
     "hoodieCommitMetadata:?CommitMetadata hoodieCleanMetadata:?CleanMetadata hoodieRollbackMetadata:?RollbackMetadata "
     "commitTime:?string actionType:?string version:int=1 actionState:?string "
     "hoodieReplaceCommitMetadata:?ReplaceCommitMetadata stateTransitionTime:?string"},
    {"LSMTimelineInstant",
     "instantTime:?string completionTime:?string action:?string metadata:?bytes plan:?bytes "
     "version:int=1"},

    {"WriteStat",
     "fileId:?string path:?string prevCommit:?string numWrites:?long numDeletes:?long numUpdateWrites:?long "
     "totalWriteBytes:?long totalWriteErrors:?long partitionPath:?string totalLogRecords:?long=0 totalLogFiles:?long=0 "
     "totalUpdatedRecordsCompacted:?long=0 numInserts:?long totalLogBlocks:?long=0 totalCorruptLogBlock:?long=0 "
     "totalRollbackBlocks:?long=0 fileSizeInBytes:?long logVersion:?int logOffset:?long baseFile:?string "
     "logFiles:?[string cdcStats:?{long totalLogFilesCompacted:?long=0 totalLogReadTimeMs:?long=0 "
     "totalLogSizeCompacted:?long=0 numUpdates:?long=0"},
    {"CompactionOperation",
     "baseInstantTime:?string deltaFilePaths:?[string dataFilePath:?string fileId:?string partitionPath:?string "
     "metrics:?{double"},
    {"ClusteringPlan",
     "inputGroups:?[ClusteringGroup strategy:?ClusteringStrategy extraMetadata:?{string version:int=1 "
     "preserveHoodieMetadata:?boolean"},
    {"ClusteringGroup", "slices:?[SliceInfo metrics:?{double numOutputFileGroups:int=1 version:int=1"},
    {"ClusteringStrategy", "strategyClassName:?string strategyParams:?{string version:int=1"},
    {"SliceInfo",
     "dataFilePath:?string deltaFilePaths:?[string fileId:?string partitionPath:?string bootstrapFilePath:?string "
     "version:int=1"},
    {"ActionInstant", "timestamp:string action:string state:string"},
    {"CleanFileInfo", "filePath:?string isBootstrapBaseFile:?boolean"},
    {"CleanPartitionMetadata",
     "partitionPath:string policy:string deletePathPatterns:[string successDeleteFiles:[string "
     "failedDeleteFiles:[string=[] isPartitionDeleted:boolean=false"},
    {"InstantInfo", "commitTime:string action:string"},
    {"RollbackRequest",
     "partitionPath:string fileId:?string latestBaseInstant:?string filesToBeDeleted:[string=[] "
     "logBlocksToBeDeleted:{long={}"},
    {"RollbackPartitionMetadata",
     "partitionPath:string successDeleteFiles:[string failedDeleteFiles:[string=[] rollbackLogFiles:{long={} "
     "logFilesFromFailedCommit:{long={}"},
});
constexpr size_t kTopLevelCount = static_cast<size_t>(TimelineRecord::kLsmTimelineInstant) + 1;

// Avro spells a record out once, and from then on names it.
Json Expand(std::string_view type, std::set<std::string_view>& spelled) {
  if (absl::ConsumePrefix(&type, "?")) return Json::array({"null", Expand(type, spelled)});
  if (absl::ConsumePrefix(&type, "[")) return {{"type", "array"}, {"items", Expand(type, spelled)}};
  // Without this hint, the Avro of Flink's Hudi 0.13 hands some of its classes a string type that they cannot take.
  const Json java_string = {"avro.java.string", "String"};
  if (absl::ConsumePrefix(&type, "{")) return {{"type", "map"}, {"values", Expand(type, spelled)}, java_string};
  if (type == "string") return {{"type", type}, java_string};
  const auto* definition = std::ranges::find(kDefinitions, type, &Definition::name);
  if (definition == kDefinitions.end()) return type;
  std::string name = "Hoodie" + std::string(type);
  if (!spelled.insert(type).second) return name;

  Json fields = Json::array();
  for (const std::string_view text : absl::StrSplit(definition->fields, ' ')) {
    const std::vector<std::string_view> parts = absl::StrSplit(text, absl::ByAnyChar(":="));
    Json& field = fields.emplace_back(Json{{"name", parts[0]}, {"type", Expand(parts[1], spelled)}});
    const bool nullable = parts[1].starts_with('?');
    if (parts.size() > 2) {
      field["default"] = Json::parse(parts[2]);
      // A default must be of its union's first type.
      if (nullable) std::swap(field["type"][0], field["type"][1]);
    } else if (nullable) {
      field["default"] = nullptr;
    }
  }
  return {{"type", "record"}, {"name", name}, {"namespace", "org.apache.hudi.avro.model"}, {"fields", fields}};
}

}  // namespace

const Json& SchemaOf(TimelineRecord record) {
  static const auto schemas = [] {
    std::array<Json, kTopLevelCount> expanded;
    for (size_t i = 0; i < expanded.size(); ++i) {
      std::set<std::string_view> spelled;
      expanded[i] = Expand(kDefinitions[i].name, spelled);
    }
    return expanded;
  }();
  return schemas.at(static_cast<size_t>(record));
}

}  // namespace aglet::hudi
