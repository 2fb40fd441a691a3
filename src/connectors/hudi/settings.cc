#include "connectors/hudi/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "catalog/hive/sync_settings.h"
#include "connectors/hudi/declared_fields.h"
#include "hudi/format/default_fields.h"
#include "hudi/read/change_reader.h"

namespace aglet::hudi {
namespace {

constexpr int64_t kMegabyte = int64_t{1} << 20;
constexpr int64_t kLargest = int64_t{1} << 40;
constexpr int64_t kMostBuckets = 9999;

// Each leaves `value` as it is if the option is absent.
Status Read(const Options& options, std::string_view key, bool& value) {
  return options.GetBool(key, value).Value(&value);
}

Status Read(const Options& options, std::string_view key, int64_t& value, int64_t unit = 1) {
  if (!options.Find(key)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(value, options.GetInt(key, 0, 1, kLargest));
  value *= unit;
  return Status::OK();
}

template <typename Enum>
Status ReadChoice(const Options& options, std::string_view key, std::initializer_list<std::string_view> names,
                  Enum& value) {
  if (!options.Find(key)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const int choice, options.GetChoice(key, names));
  value = static_cast<Enum>(choice);
  return Status::OK();
}

// yyyyMMddHHmmss[SSS], or a date or timestamp with its separators.
Result<std::string> GetInstant(const Options& options, std::string_view key) {
  const std::string text(absl::StripAsciiWhitespace(options.GetString(key, "")));
  std::string digits = text;
  std::erase_if(digits, [](char c) { return std::string_view("-: .T").find(c) != std::string_view::npos; });
  if (text.empty()) return digits;
  if (digits.size() == 8) digits += "000000";
  if ((digits.size() == 14 || digits.size() == 17) && ParseInstantTime({}, digits).ok()) return digits;
  return Status::Invalid("option '", key, "' must be an instant time such as 20240131235959000, not '", text, "'");
}

constexpr int kFirstOverwrite = 3;

// An Operation, or from kFirstOverwrite on, an Overwrite.
Result<int> ChooseOperation(const Options& options) {
  return options.GetChoice("write.operation",
                           {"upsert", "insert", "bulk_insert", "insert_overwrite", "insert_overwrite_table"});
}

Status ReadOperation(const Options& options, TableDeclaration& declared) {
  ARROW_ASSIGN_OR_RAISE(const int choice, ChooseOperation(options));
  if (choice < kFirstOverwrite) declared.operation = static_cast<Operation>(choice);
  ARROW_ASSIGN_OR_RAISE(const bool precombine, options.GetBool("write.precombine", false));
  ARROW_ASSIGN_OR_RAISE(const bool joins_files, options.GetBool("write.insert.cluster", false));
  // Flink's plain appends pass over the option.
  if (precombine && declared.operation == Operation::kInsert &&
      (joins_files || declared.type == TableType::kMergeOnRead)) {
    return Status::NotImplemented(
        "'write.precombine' is not supported with 'write.operation' = 'insert'; use 'upsert'");
  }
  return Status::OK();
}

Status ReadMerging(const Options& options, TableDeclaration& declared) {
  if (options.Find("write.precombine.field")) {
    declared.ordering_fields = FieldList(options, "write.precombine.field");
    std::erase(*declared.ordering_fields, "no_precombine");
    // Hudi's default, which it passes over when there is no such column.
    if (!FindColumn(declared.columns, kImplicitOrdering)) std::erase(*declared.ordering_fields, kImplicitOrdering);
    // Flink's appends do not look for the column either.
    if (declared.operation == Operation::kInsert) {
      std::erase_if(*declared.ordering_fields, [&](const auto& name) { return !FindColumn(declared.columns, name); });
    }
  }
  ARROW_ASSIGN_OR_RAISE(const int mode, options.GetChoice("hoodie.write.record.merge.mode",
                                                          {"CUSTOM", "EVENT_TIME_ORDERING", "COMMIT_TIME_ORDERING"}));
  if (mode > 0) declared.merge_mode = mode == 1 ? MergeMode::kEventTime : MergeMode::kCommitTime;
  declared.payload_class = absl::StripAsciiWhitespace(options.GetString("write.payload.class", ""));
  if (declared.payload_class.empty()) return Status::OK();
  return MergeModeOfPayload(declared.payload_class).Value(&declared.merge_mode);
}

Status ReadKeys(const TableDefinition& table, const Options& options, TableDeclaration& declared) {
  declared.key_fields = NamedKeyFields(table, options);
  declared.partition_fields = NamedPartitionFields(table, options);
  KeyOptions& keys = declared.keys;
  keys.generator = options.GetString("hoodie.datasource.write.keygenerator.class",
                                     options.GetString("hoodie.datasource.write.keygenerator.type", ""));
  // Flink's default, which it replaces to suit the fields.
  if (absl::EqualsIgnoreCase(keys.generator, "SIMPLE")) keys.generator.clear();
  keys.default_partition = options.GetString("partition.default_name", keys.default_partition);
  keys.partition_format = options.GetString("write.partition.format", "");
  for (const auto& [key, value] : options.entries()) {
    if (absl::StrContains(key, ".keygen.timebased.")) keys.properties.emplace(key, value);
  }
  ARROW_RETURN_NOT_OK(Read(options, "hoodie.datasource.write.hive_style_partitioning", keys.hive_style));
  return Read(options, "hoodie.datasource.write.partitionpath.urlencode", keys.url_encode);
}

Status ReadIndex(const Options& options, TableDeclaration& declared) {
  ARROW_ASSIGN_OR_RAISE(const int type,
                        options.GetChoice("index.type", {"FLINK_STATE", "INMEMORY", "GLOBAL_SIMPLE", "GLOBAL_BLOOM",
                                                         "GLOBAL_RECORD_LEVEL_INDEX", "RECORD_LEVEL_INDEX", "SIMPLE",
                                                         "BLOOM", "BUCKET"}));
  constexpr int kRecordLevel = 5;
  constexpr int kBucket = 8;
  declared.bucket_index = type == kBucket;
  declared.global_index = type != kRecordLevel;
  ARROW_RETURN_NOT_OK(Read(options, "index.global.enabled", declared.global_index));
  if (options.Find("hoodie.bucket.index.num.buckets")) {
    ARROW_ASSIGN_OR_RAISE(declared.bucket_count, options.GetInt("hoodie.bucket.index.num.buckets", 0, 1, kMostBuckets));
  }
  declared.bucket_fields = FieldList(options, "hoodie.bucket.index.hash.field");
  return Status::OK();
}

Status ReadFiles(const Options& options, FileOptions& files) {
  if (const auto codec = options.Find("hoodie.parquet.compression.codec")) {
    ARROW_ASSIGN_OR_RAISE(files.codec, ParseCodec(*codec));
  }
  ARROW_RETURN_NOT_OK(Read(options, "write.parquet.max.file.size", files.max_file_bytes, kMegabyte));
  ARROW_RETURN_NOT_OK(Read(options, "hoodie.parquet.max.file.size", files.max_file_bytes));
  if (!options.Find("hoodie.parquet.small.file.limit")) return Status::OK();
  return options.GetInt("hoodie.parquet.small.file.limit", 0, 0).Value(&files.small_file_bytes);
}

Status ReadCompaction(const Options& options, CompactionOptions& compaction) {
  ARROW_RETURN_NOT_OK(Read(options, "compaction.schedule.enabled", compaction.schedule));
  ARROW_RETURN_NOT_OK(Read(options, "compaction.async.enabled", compaction.execute));
  ARROW_ASSIGN_OR_RAISE(const int trigger, options.GetChoice("compaction.trigger.strategy",
                                                             {"num_commits", "time_elapsed", "num_and_time",
                                                              "num_or_time", "num_commits_after_last_request"}));
  // The last is what the first means here, as commits are counted from the latest plan.
  compaction.trigger = static_cast<CompactionOptions::Trigger>(trigger % 4);
  ARROW_RETURN_NOT_OK(Read(options, "compaction.delta_commits", compaction.delta_commits));
  ARROW_ASSIGN_OR_RAISE(compaction.delta_seconds,
                        options.GetInt("compaction.delta_seconds", compaction.delta_seconds, 1, INT32_MAX));
  return Read(options, "compaction.target_io", compaction.target_io_bytes, kMegabyte);
}

Status ReadClustering(const Options& options, ClusteringOptions& clustering) {
  ARROW_RETURN_NOT_OK(Read(options, "clustering.async.enabled", clustering.execute));
  clustering.schedule = clustering.execute;
  ARROW_RETURN_NOT_OK(Read(options, "clustering.schedule.enabled", clustering.schedule));
  ARROW_RETURN_NOT_OK(Read(options, "clustering.delta_commits", clustering.delta_commits));
  ARROW_RETURN_NOT_OK(
      Read(options, "clustering.plan.strategy.small.file.limit", clustering.small_file_bytes, kMegabyte));
  ARROW_RETURN_NOT_OK(Read(options, "clustering.plan.strategy.target.file.max.bytes", clustering.target_file_bytes));
  clustering.sort_columns = FieldList(options, "clustering.plan.strategy.sort.columns");
  return Read(options, "clustering.plan.strategy.max.num.groups", clustering.most_groups);
}

Status ReadHistory(const Options& options, CleanOptions& clean, ArchiveOptions& archive) {
  ARROW_RETURN_NOT_OK(Read(options, "clean.async.enabled", clean.enabled));
  ARROW_RETURN_NOT_OK(ReadChoice(options, "clean.policy",
                                 {"KEEP_LATEST_COMMITS", "KEEP_LATEST_FILE_VERSIONS", "KEEP_LATEST_BY_HOURS"},
                                 clean.policy));
  ARROW_RETURN_NOT_OK(Read(options, "clean.retain_commits", clean.retain_commits));
  ARROW_RETURN_NOT_OK(Read(options, "clean.retain_file_versions", clean.retain_file_versions));
  ARROW_ASSIGN_OR_RAISE(clean.retain_hours, options.GetInt("clean.retain_hours", clean.retain_hours, 0, 1'000'000));
  ARROW_ASSIGN_OR_RAISE(clean.min_retention, options.GetDuration("aglet.clean.min-retention", clean.min_retention));
  ARROW_RETURN_NOT_OK(Read(options, "hoodie.archive.automatic", archive.enabled));
  ARROW_RETURN_NOT_OK(Read(options, "archive.min_commits", archive.min_commits));
  return Read(options, "archive.max_commits", archive.max_commits);
}

}  // namespace

Result<ReadSettings> ParseReadSettings(const Options& options) {
  ReadSettings settings;
  ARROW_RETURN_NOT_OK(Read(options, "read.streaming.enabled", settings.streaming));
  ARROW_RETURN_NOT_OK(Read(options, "aglet.read.skip-lost-history", settings.skip_lost_history));
  ARROW_ASSIGN_OR_RAISE(const int64_t seconds, options.GetInt("read.streaming.check-interval", 60, 0, 86'400));
  settings.check_interval = std::chrono::seconds(seconds);
  ARROW_ASSIGN_OR_RAISE(
      const int type, options.GetChoice("hoodie.datasource.query.type", {"snapshot", "read_optimized", "incremental"}));
  settings.read_optimized = type == 1;
  if (absl::EqualsIgnoreCase(options.GetString("read.start-commit", ""), "earliest")) {
    settings.start = kBeginningOfTime;
  } else {
    ARROW_ASSIGN_OR_RAISE(settings.start, GetInstant(options, "read.start-commit"));
  }
  ARROW_ASSIGN_OR_RAISE(settings.end, GetInstant(options, "read.end-commit"));
  settings.incremental = type == 2 || !settings.start.empty();
  // With an end, there is nothing to wait for.
  settings.streaming = settings.streaming && settings.end.empty();
  if (settings.streaming && settings.read_optimized) {
    return Status::Invalid(
        "'read.streaming.enabled' and a read_optimized 'hoodie.datasource.query.type' exclude each other");
  }
  return settings;
}

Result<TableDeclaration> ParseDeclaration(const TableDefinition& table, const Options& options) {
  TableDeclaration declared{.name = options.GetString("hoodie.table.name", table.name), .columns = table.columns};
  if (options.Find("table.type")) {
    ARROW_RETURN_NOT_OK(ReadChoice(options, "table.type", {"COPY_ON_WRITE", "MERGE_ON_READ"}, declared.type.emplace()));
  }
  if (options.Find("hoodie.write.table.version")) {
    ARROW_ASSIGN_OR_RAISE(const int choice, options.GetChoice("hoodie.write.table.version", {"5", "6", "8", "9"}));
    declared.version = std::array{5, 6, 8, 9}[choice];
  }
  ARROW_RETURN_NOT_OK(ReadChoice(options, "hoodie.table.timeline.timezone", {"LOCAL", "UTC"}, declared.utc_timeline));
  ARROW_RETURN_NOT_OK(ReadOperation(options, declared));
  ARROW_RETURN_NOT_OK(Read(options, "changelog.enabled", declared.changelog));
  ARROW_RETURN_NOT_OK(ReadKeys(table, options, declared));
  ARROW_RETURN_NOT_OK(ReadMerging(options, declared));
  ARROW_RETURN_NOT_OK(ReadIndex(options, declared));
  return declared;
}

Result<Overwrite> ParseOverwrite(const Options& options) {
  ARROW_ASSIGN_OR_RAISE(const int choice, ChooseOperation(options));
  if (choice < kFirstOverwrite) return Overwrite::kNothing;
  return choice == kFirstOverwrite ? Overwrite::kPartitions : Overwrite::kTable;
}

Result<ServiceOptions> ParseServiceOptions(const Options& options) {
  ServiceOptions services;
  ARROW_RETURN_NOT_OK(ReadFiles(options, services.files));
  ARROW_RETURN_NOT_OK(ReadCompaction(options, services.compaction));
  ARROW_RETURN_NOT_OK(ReadClustering(options, services.clustering));
  ARROW_RETURN_NOT_OK(ReadHistory(options, services.clean, services.archive));
  return services;
}

Status CheckValues(const TableDefinition& table, const Options& options) {
  ARROW_RETURN_NOT_OK(ParseReadSettings(options));
  ARROW_RETURN_NOT_OK(ParseDeclaration(table, options));
  ARROW_RETURN_NOT_OK(ParseServiceOptions(options));
  return hive::ParseSyncSettings(options, table.name).status();
}

}  // namespace aglet::hudi
