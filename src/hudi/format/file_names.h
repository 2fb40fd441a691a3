// The names of a table's files and folders, other than the instants'.
//
//   base file  <file id>_<write token>_<instant>.parquet
//   log file   .<file id>_<instant>.log.<version>_<write token>[.cdc]
//
// From version 8 on, the instant in a log's name wrote it. Before, it is the base instant of the log's slice, and Java
// records the writer only in the blocks. A write token is any three integers, so Aglet's logs carry their writer there,
// as yyyyMMdd-HHmmssSSS-0: they too can be left out, and rolled back, by name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "hudi/format/table_config.h"

namespace aglet::hudi {

inline constexpr std::string_view kMetaFolder = ".hoodie";
inline constexpr std::string_view kAuxFolder = ".hoodie/.aux";
inline constexpr std::string_view kAgletFolder = ".hoodie/.aux/aglet";
inline constexpr std::string_view kHeartbeatFolder = ".hoodie/.heartbeat";
inline constexpr std::string_view kMarkersFolder = ".hoodie/.temp";  // holds a folder for each instant
inline constexpr std::string_view kPartitionMetadataName = ".hoodie_partition_metadata";

// The table properties that can rename folders.
inline constexpr std::string_view kTimelineFolderKey = "hoodie.timeline.path";
inline constexpr std::string_view kHistoryFolderKey = "hoodie.timeline.history.path";
inline constexpr std::string_view kArchiveFolderKey = "hoodie.archivelog.folder";

std::string TimelineFolder(const TableConfig& config);
std::string ArchiveFolder(const TableConfig& config);
std::string HeartbeatPath(std::string_view instant);

// A path's folder, which may be empty, and its last name.
std::pair<std::string_view, std::string_view> SplitPath(std::string_view path);
// Whether the text is one or more digits, as instant times are.
bool IsDigits(std::string_view text);

// The size of a file that is known only by name.
inline constexpr int64_t kUnknownSize = -1;

struct BaseFile {
  std::string name;
  std::string file_id;
  std::string instant;
  int64_t size = kUnknownSize;

  bool operator==(const BaseFile&) const = default;
};

struct LogFile {
  std::string name;
  std::string file_id;
  std::string instant;
  int version = 1;
  std::string write_token;
  bool is_cdc = false;
  int64_t size = kUnknownSize;

  bool operator==(const LogFile&) const = default;
};

// A random UUID with "-0" after it.
std::string NewFileId();
// A random UUID whose first eight characters are the bucket's number.
std::string NewBucketFileId(int bucket);
std::optional<int> BucketOfFileId(std::string_view file_id);
// Whether a bucket index named the group. Java's random ids pass for that twice in a million times, and ours never.
bool LooksLikeBucket(std::string_view file_id);

// Attempts at a plan are counted from 0, and the write token keeps their files apart.
std::string BaseFileName(std::string_view file_id, std::string_view instant, int attempt = 0);
// Nothing for another engine's base file.
std::optional<int> AttemptOf(std::string_view base_file_name);
// `instant` is the one in the name, `writer` the one that writes the file. NextLogFile chooses these.
LogFile MakeLogFile(std::string_view file_id, std::string_view instant, int version, std::string_view writer);

// Nothing if the name is of another kind.
std::optional<BaseFile> ParseBaseFileName(std::string_view name);
std::optional<LogFile> ParseLogFileName(std::string_view name);

// The order in which a slice's logs are read.
bool LogOrder(const LogFile& left, const LogFile& right);

// The instant that wrote a base or log file. Nothing for other files, and for Java's logs before version 8: those may
// hold blocks of several instants, ListMarkedFiles finds their slices, and only a rollback block undoes a write to
// them.
std::optional<std::string> WriterOf(const TableConfig& config, std::string_view file_name);
std::optional<std::string> WriterOf(const TableConfig& config, const LogFile& log);

}  // namespace aglet::hudi
