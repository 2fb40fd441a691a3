#include "connectors/files/settings.h"

#include <algorithm>
#include <utility>

#include "base/java_regex.h"
#include "base/known_options.h"
#include "connectors/files/declared_options.h"
#include "storage/access_options.h"

namespace aglet::files {
namespace {

constexpr std::string_view kMonitorOption = "source.monitor-interval";
constexpr std::string_view kPatternOption = "source.path.regex-pattern";
constexpr std::string_view kUtcOption = "parquet.utc-timezone";
constexpr Duration kDefaultSettleTime{10'000};

// In the order of FileMetadata.
std::vector<Column> FileColumns() {
  const SqlType text{TypeKind::kVarchar, SqlType::kUnlimited};
  return {{"file.path", text},
          {"file.name", text},
          {"file.size", {TypeKind::kBigInt}},
          {"file.modification-time", {TypeKind::kTimestampLtz, 3}}};
}

Status CheckOptions(const Options& options, const std::string& format) {
  Options own;
  for (const auto& [key, value] : options.entries()) {
    if (!IsAccessOption(key)) own.Set(key, value);
  }
  return RejectUnknownOptions(own, OptionNames(DeclaredOptions()), {format + ".", "aglet." + format + "."});
}

Status ReadOptions(const ScanRequest& request, Settings& settings) {
  const Options& options = request.table.options;
  ARROW_ASSIGN_OR_RAISE(settings.path, options.Require("path"));
  if (settings.path.empty()) return Status::Invalid("option 'path' is empty");
  ARROW_ASSIGN_OR_RAISE(settings.format_name, options.Require("format"));
  ARROW_RETURN_NOT_OK(CheckOptions(options, settings.format_name));
  settings.path_pattern = options.Find(kPatternOption);
  if (settings.path_pattern) {
    ARROW_RETURN_NOT_OK(Annotate(JavaRegex::Make(*settings.path_pattern), kPatternOption));
    settings.path_pattern = "\\A(?:" + *settings.path_pattern + ")\\z";
  }
  ARROW_ASSIGN_OR_RAISE(const Duration interval, options.GetDuration(kMonitorOption, Duration(1)));
  if (interval.count() == 0) return Status::Invalid("option '", kMonitorOption, "' must be more than 0");
  if (options.Find(kMonitorOption) && !request.batch_mode) settings.monitor_interval = interval;
  ARROW_ASSIGN_OR_RAISE(settings.settle_time, options.GetDuration(kSettleOption, kDefaultSettleTime));
  ARROW_ASSIGN_OR_RAISE(const int rewritten, options.GetChoice(kRewrittenOption, {"fail", "read-again", "ignore"}));
  settings.rewritten = static_cast<Settings::Rewritten>(rewritten);
  settings.default_partition = options.GetString("partition.default-name", "__DEFAULT_PARTITION__");
  ARROW_ASSIGN_OR_RAISE(const bool utc, options.GetBool(kUtcOption, false));
  settings.parquet_zone = utc ? absl::UTCTimeZone() : request.runtime.time_zone;
  return Status::OK();
}

}  // namespace

Result<Settings> Settings::From(const ScanRequest& request) {
  const TableDefinition& table = request.table;
  Settings settings{.table_name = table.name, .filters = request.filters};
  ARROW_RETURN_NOT_OK(ReadOptions(request, settings));
  for (const Column& column : table.columns) {
    const bool is_partition = std::ranges::count(table.partition_keys, column.name) > 0;
    (is_partition ? settings.partition_columns : settings.stored_columns).push_back(column);
  }
  if (settings.stored_columns.empty()) return Status::Invalid("the files need a column that is not a partition's");

  using enum OutputColumn::From;
  std::vector<Column> columns;
  std::vector<Column> format_metadata;
  const auto want = [&](size_t index) {
    settings.outputs.push_back({kContent, static_cast<int>(settings.wanted.size())});
    settings.wanted.push_back(static_cast<int>(index));
  };
  for (const size_t index : request.columns) {
    if (index < table.columns.size()) {
      const Column& column = columns.emplace_back(table.columns[index]);
      if (const auto partition = FindColumn(settings.partition_columns, column.name)) {
        settings.outputs.push_back({kPartition, *partition});
      } else {
        want(FindColumn(settings.stored_columns, column.name).value_or(0));
      }
      continue;
    }
    const MetadataColumn& metadata = table.metadata[index - table.columns.size()];
    columns.push_back(metadata.column);
    if (const auto own = FindColumn(FileColumns(), metadata.key)) {
      settings.outputs.push_back({kFile, *own});
    } else {
      want(settings.stored_columns.size() + format_metadata.size());
      format_metadata.push_back({metadata.key, metadata.column.type});
    }
  }
  settings.schema = ToArrowSchema(columns);
  if (settings.format_name == "parquet") return settings;
  ARROW_ASSIGN_OR_RAISE(settings.format, formats::OpenFormat({settings.format_name, settings.format_name + ".",
                                                              table.options, settings.stored_columns, settings.wanted,
                                                              format_metadata, request.runtime}));
  return settings;
}

std::vector<Column> Metadata(const TableDefinition& table) {
  std::vector<Column> columns = FileColumns();
  for (Column& column : formats::FormatMetadata(table.options.GetString("format", "")))
    columns.push_back(std::move(column));
  return columns;
}

}  // namespace aglet::files
