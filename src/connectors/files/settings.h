// A filesystem table's options, and where each column of a scan comes from.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/source.h"
#include "connectors/formats/format.h"

namespace aglet::files {

constexpr std::string_view kRewrittenOption = "aglet.files.rewritten";
constexpr std::string_view kSettleOption = "aglet.files.settle-time";

enum class FileMetadata { kPath, kName, kSize, kModificationTime };

struct OutputColumn {
  enum class From { kContent, kPartition, kFile };

  From from;
  int index;  // into a decoded batch, into `partition_columns`, or a FileMetadata
};

struct Settings {
  // What to do about a file that has changed other than by growing, after some of it was read.
  enum class Rewritten { kFail, kReadAgain, kIgnore };

  static Result<Settings> From(const ScanRequest& request);

  std::string table_name;
  std::string path;
  std::optional<std::string> path_pattern;
  std::optional<Duration> monitor_interval;  // none if the files are read once
  Duration settle_time{0};                   // a file that has not changed for this long is taken to be complete
  Rewritten rewritten = Rewritten::kFail;

  std::vector<Column> partition_columns;
  std::string default_partition;
  std::vector<ColumnFilter> filters;

  std::string format_name;
  std::shared_ptr<const formats::Format> format;  // null for Parquet
  std::vector<Column> stored_columns;             // all that the files hold
  std::vector<int> wanted;                        // as in FormatRequest
  absl::TimeZone parquet_zone;                    // between an instant and a wall-clock time

  std::vector<OutputColumn> outputs;
  std::shared_ptr<arrow::Schema> schema;
};

// Each named by its key.
std::vector<Column> Metadata(const TableDefinition& table);

}  // namespace aglet::files
