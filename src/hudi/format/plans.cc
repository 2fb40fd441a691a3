#include "hudi/format/plans.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "hudi/format/avro_json.h"
#include "hudi/format/json_fields.h"
#include "hudi/format/stored_rows.h"
#include "hudi/format/timeline_schemas.h"

namespace aglet::hudi {
namespace {

constexpr auto kSortColumns = "hoodie.clustering.plan.strategy.sort.columns";
constexpr double kBytesPerMegabyte = 1 << 20;

// Decodes an instant's file and gives it to `interpret`.
template <typename T>
Result<T> ReadRecord(const Timeline& timeline, const Instant& instant, State state,
                     Result<T> (*interpret)(const Json&)) {
  ARROW_ASSIGN_OR_RAISE(const std::string content, timeline.Read(instant, state));
  Result<T> result = CatchDamage([&]() -> Result<T> {
    // Java requests some replacecommits with an empty file.
    if (content.empty() && instant.is_replace()) return interpret(Json());
    ARROW_ASSIGN_OR_RAISE(const Json record, DecodeAvroContainer(content));
    return interpret(record);
  });
  if (result.ok()) return result;
  return Damaged(timeline.storage().Describe(timeline.PathOf(instant, state)), result.status());
}

// Plans hold names or absolute paths by their age. Only the name is used, so a table can be moved.
std::string NameOf(const Json& path) { return std::string(SplitPath(path.get_ref<const std::string&>()).second); }

void AddNames(const Json& paths, const std::string& partition, PartitionFiles& files) {
  for (const Json& path : paths) files[partition].push_back(NameOf(path));
}

Json AbsolutePaths(const Storage& storage, const std::string& partition, const std::vector<std::string>& names) {
  Json paths = Json::array();
  for (const std::string& name : names) paths.push_back(storage.Describe(JoinPath(partition, name)));
  return paths;
}

size_t CountFiles(const PartitionFiles& files) {
  size_t count = 0;
  for (const auto& [partition, names] : files) count += names.size();
  return count;
}

// What a compaction's operation and a clustering's slice have in common. `folder` goes before each file's name.
Json SliceToJson(const FileSlice& slice, std::string_view folder) {
  Json json;
  json["partitionPath"] = slice.partition;
  json["fileId"] = slice.file_id;
  if (slice.base_file) json["dataFilePath"] = JoinPath(folder, slice.base_file->name);
  Json& logs = json["deltaFilePaths"] = Json::array();
  for (const LogFile& log : slice.log_files) logs.push_back(JoinPath(folder, log.name));
  return json;
}

Result<FileSlice> SliceFromJson(const Json& json) {
  FileSlice slice{.partition = Field(json, "partitionPath"), .file_id = Field(json, "fileId")};
  if (!Field(json, "dataFilePath").empty()) {
    slice.base_file = ParseBaseFileName(NameOf(json.at("dataFilePath")));
    if (!slice.base_file) return Status::IOError(NameOf(json.at("dataFilePath")), " is not a base file");
  }
  for (const Json& path : Member(json, "deltaFilePaths")) {
    std::optional<LogFile> log = ParseLogFileName(NameOf(path));
    if (!log) return Status::IOError(NameOf(path), " is not a log file");
    if (!log->is_cdc) slice.log_files.push_back(std::move(*log));
  }
  std::ranges::sort(slice.log_files, LogOrder);
  if (!slice.log_files.empty()) slice.base_instant = slice.log_files.front().instant;
  if (slice.base_file) slice.base_instant = slice.base_file->instant;
  slice.base_instant = Field(json, "baseInstantTime", slice.base_instant);
  return slice;
}

// Java's executors copy these estimates into their statistics, and fail without them.
Json MetricsOf(std::span<const FileSlice> slices) {
  double base_bytes = 0;
  double log_bytes = 0;
  size_t log_count = 0;
  for (const FileSlice& slice : slices) {
    if (slice.base_file) base_bytes += static_cast<double>(std::max<int64_t>(slice.base_file->size, 0));
    for (const LogFile& log : slice.log_files) log_bytes += static_cast<double>(std::max<int64_t>(log.size, 0));
    log_count += slice.log_files.size();
  }
  Json metrics;
  metrics["TOTAL_LOG_FILES"] = log_count;
  metrics["TOTAL_LOG_FILES_SIZE"] = log_bytes;
  metrics["TOTAL_IO_READ_MB"] = (base_bytes + log_bytes) / kBytesPerMegabyte;
  metrics["TOTAL_IO_WRITE_MB"] = base_bytes / kBytesPerMegabyte;
  metrics["TOTAL_IO_MB"] = (2 * base_bytes + log_bytes) / kBytesPerMegabyte;
  return metrics;
}

Json RollbackTarget(const TableConfig& config, const RollbackPlan& plan) {
  return {{"commitTime", plan.target_time},
          {"action", ActionName(StoredAction(config, plan.target_action, State::kInflight))}};
}

Result<std::string> Encode(TimelineRecord record, const Json& json) {
  return EncodeAvroContainer(SchemaOf(record), json);
}

}  // namespace

Result<std::string> EncodeCompactionPlan(const CompactionPlan& plan) {
  Json json;
  Json& operations = json["operations"] = Json::array();
  for (const FileSlice& slice : plan.slices) {
    Json& operation = operations.emplace_back(SliceToJson(slice, ""));
    operation["baseInstantTime"] = slice.base_instant;
    operation["metrics"] = MetricsOf({&slice, 1});
  }
  return Encode(TimelineRecord::kCompactionPlan, json);
}

Result<CompactionPlan> ReadCompactionPlan(const Timeline& timeline, const Instant& instant) {
  return ReadRecord<CompactionPlan>(timeline, instant, State::kRequested,
                                    [](const Json& json) -> Result<CompactionPlan> {
                                      CompactionPlan plan;
                                      for (const Json& operation : Member(json, "operations")) {
                                        ARROW_ASSIGN_OR_RAISE(plan.slices.emplace_back(), SliceFromJson(operation));
                                      }
                                      return plan;
                                    });
}

Result<std::string> EncodeClusteringPlan(const Storage& storage, const ClusteringPlan& plan) {
  Json json;
  json["operationType"] = "CLUSTER";
  json["extraMetadata"] = Json::object();
  Json& clustering = json["clusteringPlan"];
  clustering["extraMetadata"] = Json::object();
  clustering["preserveHoodieMetadata"] = true;
  Json& strategy = clustering["strategy"];
  strategy["strategyClassName"] = "org.apache.hudi.client.clustering.run.strategy.SparkSortAndSizeExecutionStrategy";
  strategy["strategyParams"] = Json::object();
  if (!plan.sort_columns.empty()) strategy["strategyParams"][kSortColumns] = absl::StrJoin(plan.sort_columns, ",");
  Json& groups = clustering["inputGroups"] = Json::array();
  for (const ClusteringGroup& group : plan.groups) {
    Json& entry = groups.emplace_back();
    entry["numOutputFileGroups"] = group.output_files;
    entry["metrics"] = MetricsOf(group.slices);
    for (const FileSlice& slice : group.slices) {
      Json& info = entry["slices"].emplace_back(SliceToJson(slice, storage.Describe(slice.partition)));
      info.emplace("dataFilePath", "");
      info["bootstrapFilePath"] = "";
    }
  }
  return Encode(TimelineRecord::kRequestedReplaceMetadata, json);
}

Result<std::optional<ClusteringPlan>> ReadClusteringPlan(const Timeline& timeline, const Instant& instant) {
  using MaybePlan = std::optional<ClusteringPlan>;
  return ReadRecord<MaybePlan>(timeline, instant, State::kRequested, [](const Json& json) -> Result<MaybePlan> {
    const Json& clustering = Member(json, "clusteringPlan");
    if (clustering.is_null()) return MaybePlan();
    ClusteringPlan plan;
    const std::string columns = Field(Member(Member(clustering, "strategy"), "strategyParams"), kSortColumns);
    plan.sort_columns = absl::StrSplit(columns, absl::ByAnyChar(", "), absl::SkipEmpty());
    for (const Json& entry : Member(clustering, "inputGroups")) {
      ClusteringGroup& group = plan.groups.emplace_back();
      group.output_files = Field(entry, "numOutputFileGroups", 1);
      for (const Json& slice : Member(entry, "slices")) {
        ARROW_ASSIGN_OR_RAISE(group.slices.emplace_back(), SliceFromJson(slice));
      }
    }
    return MaybePlan(std::move(plan));
  });
}

Result<std::string> EncodeReplaceRequest(std::string_view operation) {
  return Encode(TimelineRecord::kRequestedReplaceMetadata, {{"operationType", operation}});
}

Result<std::string> EncodeCleanPlan(const Timeline& timeline, const CleanPlan& plan) {
  Json json;
  json["policy"] = plan.policy;
  json["lastCompletedCommitTimestamp"] = plan.last_completed_commit;
  if (!plan.earliest_retained.empty()) {
    const Instant* earliest = timeline.Find(plan.earliest_retained);
    const Action action = earliest != nullptr ? earliest->action : Action::kCommit;
    json["earliestInstantToRetain"] = {
        {"timestamp", plan.earliest_retained},
        {"action", ActionName(StoredAction(timeline.config(), action, State::kCompleted))},
        {"state", StateName(State::kCompleted)}};
  }
  Json& partitions = json["filePathsToBeDeletedPerPartition"] = Json::object();
  for (const auto& [partition, names] : plan.files) {
    for (const Json& path : AbsolutePaths(timeline.storage(), partition, names)) {
      partitions[partition].push_back({{"filePath", path}, {"isBootstrapBaseFile", false}});
    }
  }
  return Encode(TimelineRecord::kCleanerPlan, json);
}

Result<CleanPlan> ReadCleanPlan(const Timeline& timeline, const Instant& instant) {
  return ReadRecord<CleanPlan>(timeline, instant, State::kRequested, [](const Json& json) -> Result<CleanPlan> {
    CleanPlan plan{.policy = Field(json, "policy"),
                   .earliest_retained = Field(Member(json, "earliestInstantToRetain"), "timestamp"),
                   .last_completed_commit = Field(json, "lastCompletedCommitTimestamp")};
    for (const auto& [partition, names] : Member(json, "filesToBeDeletedPerPartition").items()) {
      AddNames(names, partition, plan.files);
    }
    for (const auto& [partition, files] : Member(json, "filePathsToBeDeletedPerPartition").items()) {
      for (const Json& file : files) plan.files[partition].push_back(NameOf(file.at("filePath")));
    }
    return plan;
  });
}

Result<std::string> EncodeCleanMetadata(const CleanPlan& plan, std::string_view time, Duration taken) {
  Json json;
  json["startCleanTime"] = time;
  json["timeTakenInMillis"] = taken.count();
  json["totalFilesDeleted"] = CountFiles(plan.files);
  json["earliestCommitToRetain"] = plan.earliest_retained;
  json["lastCompletedCommitTimestamp"] = plan.last_completed_commit;
  Json& partitions = json["partitionMetadata"] = Json::object();
  for (const auto& [partition, names] : plan.files) {
    partitions[partition] = {{"partitionPath", partition},
                             {"policy", plan.policy},
                             {"deletePathPatterns", names},
                             {"successDeleteFiles", names}};
  }
  return Encode(TimelineRecord::kCleanMetadata, json);
}

Result<CleanPlan> ReadCleanMetadata(const Timeline& timeline, const Instant& instant) {
  return ReadRecord<CleanPlan>(timeline, instant, State::kCompleted, [](const Json& json) -> Result<CleanPlan> {
    CleanPlan done{.earliest_retained = Field(json, "earliestCommitToRetain"),
                   .last_completed_commit = Field(json, "lastCompletedCommitTimestamp")};
    for (const auto& [partition, result] : Member(json, "partitionMetadata").items()) {
      done.policy = Field(result, "policy");
      AddNames(Member(result, "successDeleteFiles"), partition, done.files);
    }
    return done;
  });
}

Result<std::string> EncodeRollbackPlan(const Timeline& timeline, const RollbackPlan& plan) {
  Json json;
  json["instantToRollback"] = RollbackTarget(timeline.config(), plan);
  Json& requests = json["RollbackRequests"] = Json::array();
  for (const auto& [partition, names] : plan.files) {
    requests.push_back({{"partitionPath", partition},
                        {"fileId", ""},
                        {"latestBaseInstant", ""},
                        {"filesToBeDeleted", AbsolutePaths(timeline.storage(), partition, names)}});
  }
  for (const FileSlice& slice : plan.appended_slices) {
    Json& request = requests.emplace_back(
        Json{{"partitionPath", slice.partition}, {"fileId", slice.file_id}, {"latestBaseInstant", slice.base_instant}});
    // Java writes a rollback block only if some log is named. Name and size matter only to its metadata table.
    request["logBlocksToBeDeleted"][MakeLogFile(slice.file_id, slice.base_instant, 1, plan.target_time).name] = 1;
  }
  return Encode(TimelineRecord::kRollbackPlan, json);
}

Result<RollbackPlan> ReadRollbackPlan(const Timeline& timeline, const Instant& instant) {
  return ReadRecord<RollbackPlan>(timeline, instant, State::kRequested, [](const Json& json) -> Result<RollbackPlan> {
    const Json& target = json.at("instantToRollback");
    const std::optional<Action> action = ParseAction(Field(target, "action"));
    if (!action) return Status::IOError("unknown action '", Field(target, "action"), "'");
    RollbackPlan plan{.target_time = Field(target, "commitTime"), .target_action = *action};
    for (const Json& request : Member(json, "RollbackRequests")) {
      const FileSlice slice{.partition = Field(request, "partitionPath"),
                            .file_id = Field(request, "fileId"),
                            .base_instant = Field(request, "latestBaseInstant")};
      AddNames(Member(request, "filesToBeDeleted"), slice.partition, plan.files);
      if (!Member(request, "logBlocksToBeDeleted").empty() && std::ranges::count(plan.appended_slices, slice) == 0) {
        plan.appended_slices.push_back(slice);
      }
    }
    return plan;
  });
}

Result<std::string> EncodeRollbackMetadata(const Timeline& timeline, const RollbackPlan& plan, std::string_view time,
                                           Duration taken) {
  Json json;
  json["startRollbackTime"] = time;
  json["timeTakenInMillis"] = taken.count();
  json["totalFilesDeleted"] = CountFiles(plan.files);
  json["commitsRollback"].push_back(plan.target_time);
  json["instantsRollback"].push_back(RollbackTarget(timeline.config(), plan));
  Json& partitions = json["partitionMetadata"] = Json::object();
  for (const auto& [partition, names] : plan.files) {
    partitions[partition] = {{"partitionPath", partition},
                             {"successDeleteFiles", AbsolutePaths(timeline.storage(), partition, names)}};
  }
  return Encode(TimelineRecord::kRollbackMetadata, json);
}

}  // namespace aglet::hudi
