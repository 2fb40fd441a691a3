// What a completed write records: JSON before version 8, then an Avro container.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/timeline.h"

namespace aglet::hudi {

// The key in CommitMetadata::extra of the table's schema: Avro JSON without meta columns.
inline constexpr std::string_view kSchemaKey = "schema";

// One file that a commit wrote. Incremental readers trust `path` and `file_size`.
struct WriteStat {
  std::string partition;
  std::string file_id;
  std::string path;             // relative to the table
  std::string previous_commit;  // the base instant of the slice that was rewritten or logged to; empty for a new group
  int64_t file_size = 0;
  int64_t num_writes = 0;  // all records in the file, copied ones too
  int64_t num_inserts = 0;
  int64_t num_updates = 0;
  int64_t num_deletes = 0;
  // Only for a log file: the names of its slice's base file, if any, and of the slice's logs up to this one. The
  // latter defaults to this log alone.
  std::string base_file;
  std::vector<std::string> log_files;
  int64_t write_errors = 0;  // Java's writers can commit despite records that they failed to write, and count a sample

  bool operator==(const WriteStat&) const = default;
};

struct CommitMetadata {
  // Hudi's WriteOperationType: "UPSERT", "INSERT", "BULK_INSERT", "INSERT_OVERWRITE", "INSERT_OVERWRITE_TABLE",
  // "COMPACT", "CLUSTER" and others.
  std::string operation = "UNKNOWN";
  std::vector<WriteStat> stats;  // decoded in order of partition
  bool compacted = false;
  std::map<std::string, std::string, std::less<>> extra;
  std::map<std::string, std::vector<std::string>> replaced_file_ids;  // by partition

  bool operator==(const CommitMetadata&) const = default;
};

// Hudi's JSON form.
nlohmann::json ToJson(const CommitMetadata& metadata);
Result<CommitMetadata> CommitMetadataFromJson(const nlohmann::json& json);

// The content for Timeline::Publish of an instant of `action`.
Result<std::string> EncodeCommitMetadata(const TableConfig& config, Action action, const CommitMetadata& metadata);
// Takes either form. Empty content is a commit that wrote nothing.
Result<CommitMetadata> DecodeCommitMetadata(std::string_view content);

// Of a completed write, even if it has been archived since the timeline was loaded. Errors name the file.
Result<CommitMetadata> ReadCommitMetadata(const Timeline& timeline, const Instant& instant);

// The table's schema as Avro JSON: that of the newest commit that has one (up to `as_of`, if given), else the create
// schema. Empty if there is neither, which leaves the data files to ask. Old writers included the meta columns.
Result<std::string> ReadTableSchema(const Timeline& timeline, std::string_view as_of = {});

}  // namespace aglet::hudi
