#include "hudi/format/commit_metadata.h"

#include <ranges>
#include <utility>

#include "hudi/format/archive.h"
#include "hudi/format/avro_json.h"
#include "hudi/format/file_names.h"
#include "hudi/format/json_fields.h"
#include "hudi/format/stored_rows.h"
#include "hudi/format/timeline_schemas.h"

namespace aglet::hudi {
namespace {

// Java's word for the previous commit of a new file group.
constexpr auto kNoCommit = "null";

Json StatToJson(const WriteStat& stat) {
  Json json;
  json["partitionPath"] = stat.partition;
  json["fileId"] = stat.file_id;
  json["path"] = stat.path;
  json["prevCommit"] = stat.previous_commit.empty() ? kNoCommit : stat.previous_commit;
  json["fileSizeInBytes"] = stat.file_size;
  json["totalWriteBytes"] = stat.file_size;
  json["totalWriteErrors"] = stat.write_errors;
  json["numWrites"] = stat.num_writes;
  json["numInserts"] = stat.num_inserts;
  json["numUpdateWrites"] = stat.num_updates;
  json["numDeletes"] = stat.num_deletes;
  if (const auto log = ParseLogFileName(SplitPath(stat.path).second)) {
    json["logVersion"] = log->version;
    json["logOffset"] = 0;
    json["baseFile"] = stat.base_file;
    json["logFiles"] = stat.log_files.empty() ? std::vector{log->name} : stat.log_files;
  }
  return json;
}

WriteStat StatFromJson(const std::string& partition, const Json& json) {
  const std::string previous_commit = Field(json, "prevCommit");
  return {.partition = partition,
          .file_id = Field(json, "fileId"),
          .path = Field(json, "path"),
          .previous_commit = previous_commit == kNoCommit ? "" : previous_commit,
          .file_size = Field<int64_t>(json, "fileSizeInBytes"),
          .num_writes = Field<int64_t>(json, "numWrites"),
          .num_inserts = Field<int64_t>(json, "numInserts"),
          .num_updates = Field<int64_t>(json, "numUpdateWrites"),
          .num_deletes = Field<int64_t>(json, "numDeletes"),
          .base_file = Field(json, "baseFile"),
          .log_files = Field<std::vector<std::string>>(json, "logFiles"),
          .write_errors = Field<int64_t>(json, "totalWriteErrors")};
}

// Whether a commit's schema is the table's. Services repeat whichever their process happened to have.
bool CanChangeSchema(const CommitMetadata& metadata) {
  const std::string& operation = metadata.operation;
  return operation != "CLUSTER" && operation != "COMPACT" && operation != "LOG_COMPACT" && operation != "INDEX";
}

}  // namespace

Json ToJson(const CommitMetadata& metadata) {
  Json json;
  json["operationType"] = metadata.operation;
  json["compacted"] = metadata.compacted;
  Json& extra = json["extraMetadata"] = Json::object();
  for (const auto& [key, value] : metadata.extra) extra[key] = value;
  Json& stats = json["partitionToWriteStats"] = Json::object();
  for (const WriteStat& stat : metadata.stats) stats[stat.partition].push_back(StatToJson(stat));
  json["partitionToReplaceFileIds"] = metadata.replaced_file_ids;
  return json;
}

Result<CommitMetadata> CommitMetadataFromJson(const Json& json) {
  if (!json.is_object()) return Status::IOError("it is not commit metadata");
  return CatchDamage([&]() -> Result<CommitMetadata> {
    CommitMetadata metadata;
    metadata.operation = Field(json, "operationType", metadata.operation);
    metadata.compacted = Field<bool>(json, "compacted");
    for (const auto& [key, value] : Member(json, "extraMetadata").items()) {
      if (!value.is_null()) metadata.extra[key] = value.get<std::string>();
    }
    for (const auto& [partition, stats] : Member(json, "partitionToWriteStats").items()) {
      for (const Json& stat : stats) {
        // Spark records a task that found nothing to write as a stat without a file.
        if (!Member(stat, "path").is_null()) metadata.stats.push_back(StatFromJson(partition, stat));
      }
    }
    metadata.replaced_file_ids = Field<decltype(metadata.replaced_file_ids)>(json, "partitionToReplaceFileIds");
    return metadata;
  });
}

Result<std::string> EncodeCommitMetadata(const TableConfig& config, Action action, const CommitMetadata& metadata) {
  const bool replaces = Instant{.action = action}.is_replace();
  Json json = ToJson(metadata);
  if (!replaces) json.erase("partitionToReplaceFileIds");
  if (!config.has_timeline_v2()) return CatchDamage([&]() -> Result<std::string> { return json.dump(); });
  return EncodeAvroContainer(
      SchemaOf(replaces ? TimelineRecord::kReplaceCommitMetadata : TimelineRecord::kCommitMetadata), json);
}

Result<CommitMetadata> DecodeCommitMetadata(std::string_view content) {
  if (content.empty()) return CommitMetadata();
  if (!IsAvroContainer(content)) {
    return CommitMetadataFromJson(Json::parse(content, nullptr, /*allow_exceptions=*/false));
  }
  ARROW_ASSIGN_OR_RAISE(const Json json, DecodeAvroContainer(content));
  return CommitMetadataFromJson(json);
}

Result<CommitMetadata> ReadCommitMetadata(const Timeline& timeline, const Instant& instant) {
  const Result<std::string> content = timeline.Read(instant, State::kCompleted);
  if (content.status().IsKeyError()) {
    ARROW_ASSIGN_OR_RAISE(auto archived, ReadArchive(timeline, instant.time, ArchiveDetail::kCommitMetadata));
    for (ArchivedInstant& entry : archived) {
      if (entry.instant.time == instant.time && entry.metadata) return std::move(*entry.metadata);
    }
  }
  ARROW_RETURN_NOT_OK(content);
  Result<CommitMetadata> metadata = DecodeCommitMetadata(*content);
  // Java takes this for a commit that replaced nothing, and shows the old rows beside the new.
  if (content->empty() && instant.is_replace()) metadata = Status::IOError("it is empty");
  if (metadata.ok()) return metadata;
  return Damaged(timeline.storage().Describe(timeline.PathOf(instant, State::kCompleted)), metadata.status());
}

Result<std::string> ReadTableSchema(const Timeline& timeline, std::string_view as_of) {
  std::string from_service;
  for (const Instant& instant : timeline.instants() | std::views::reverse) {
    if (!instant.is_completed_write() || (!as_of.empty() && instant.time > as_of)) continue;
    ARROW_ASSIGN_OR_RAISE(const CommitMetadata metadata, ReadCommitMetadata(timeline, instant));
    std::string schema = GetProperty(metadata.extra, kSchemaKey);
    // Spark records Avro's null type for a delete that was given no schema.
    if (schema.empty() || schema == R"("null")") continue;
    if (CanChangeSchema(metadata)) return schema;
    if (from_service.empty()) from_service = schema;
  }
  return from_service.empty() ? timeline.config().create_schema : from_service;
}

}  // namespace aglet::hudi
