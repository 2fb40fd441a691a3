#include "connectors/hudi/option_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <vector>

#include "base/log.h"
#include "catalog/hive/sync_settings.h"
#include "storage/access_options.h"

namespace aglet::hudi {
namespace {

// Each is the usual name, then any others.
constexpr std::string_view kImplemented[] = {
    "connector",
    "path",
    "table.type hoodie.table.type hoodie.datasource.write.table.type",
    "hoodie.table.name",
    "hoodie.write.table.version write.table.version",
    "hoodie.table.timeline.timezone",
    "hoodie.datasource.write.recordkey.field",
    "hoodie.datasource.write.partitionpath.field",
    "hoodie.datasource.write.hive_style_partitioning",
    "hoodie.datasource.write.partitionpath.urlencode",
    "hoodie.datasource.write.keygenerator.class",
    "hoodie.datasource.write.keygenerator.type",
    "partition.default_name",
    "write.partition.format",
    ("write.precombine.field precombine.field ordering.fields hoodie.table.ordering.fields "
     "hoodie.datasource.write.precombine.field"),
    "write.payload.class payload.class hoodie.datasource.write.payload.class hoodie.compaction.payload.class",
    "hoodie.write.record.merge.mode hoodie.record.merge.mode",
    "write.operation hoodie.datasource.write.operation",
    "write.precombine",
    "write.insert.cluster",
    "changelog.enabled",
    "index.type hoodie.index.type",
    "index.global.enabled",
    "hoodie.bucket.index.num.buckets",
    "hoodie.bucket.index.hash.field",
    "hoodie.parquet.compression.codec",
    "hoodie.parquet.small.file.limit",
    "hoodie.parquet.max.file.size",
    "write.parquet.max.file.size",
    "read.streaming.enabled",
    "read.streaming.check-interval",
    "lookup.join.cache.ttl",
    "read.start-commit",
    "read.end-commit as.of.instant",
    "hoodie.datasource.query.type",
    "aglet.read.skip-lost-history",
    "aglet.overwrite-schema",
    "compaction.schedule.enabled",
    "compaction.async.enabled",
    "compaction.trigger.strategy",
    "compaction.delta_commits",
    "compaction.delta_seconds",
    "compaction.target_io",
    "clustering.schedule.enabled",
    "clustering.async.enabled",
    "clustering.delta_commits",
    "clustering.plan.strategy.sort.columns",
    "clustering.plan.strategy.small.file.limit",
    "clustering.plan.strategy.target.file.max.bytes",
    "clustering.plan.strategy.max.num.groups",
    "clean.async.enabled hoodie.clean.automatic",
    "clean.policy",
    "clean.retain_commits",
    "clean.retain_file_versions",
    "clean.retain_hours",
    "aglet.clean.min-retention",
    "hoodie.archive.automatic",
    "archive.min_commits",
    "archive.max_commits",
    "hive_sync.enable hive_sync.enabled",
    "hive_sync.mode",
    "hive_sync.db",
    "hive_sync.table",
    "hive_sync.metastore.uris",
    "hive_sync.conf.dir",
    "hive_sync.jdbc_url",
    "hive_sync.auto_create_db",
    "hive_sync.ignore_exceptions",
    "hive_sync.table.strategy",
    "hive_sync.skip_ro_suffix",
    "hive_sync.support_timestamp",
    "hive_sync.partition_fields",
    "hive_sync.partition_extractor_class",
    "hive_sync.table_properties",
    "hive_sync.serde_properties",
    "hoodie.meta.sync.sync_snapshot_with_table_name",
    "hoodie.meta.sync.incremental",
    "hoodie.meta_sync.spark.version spark.version",
    "hoodie.datasource.hive_sync.create_managed_table",
    "hoodie.datasource.hive_sync.omit_metadata_fields",
    "hoodie.datasource.hive_sync.schema_string_length_thresh",
    "hoodie.datasource.hive_sync.sync_as_datasource",
    "hoodie.datasource.hive_sync.sync_comment",
};

// These tune the JVM, turn on what Aglet always does, or allow it to lose rows, which it never does.
constexpr std::string_view kIgnored =
    "write.tasks compaction.tasks read.tasks clustering.tasks write.bucket_assign.tasks write.index_bootstrap.tasks "
    "write.task.max.size write.batch.size write.merge.max_memory write.sort.memory compaction.max_memory "
    "compaction.timeout.seconds write.commit.ack.timeout write.rate.limit write.log.max.size write.log_block.size "
    "write.parquet.block.size write.parquet.page.size write.bulk_insert.shuffle_input write.bulk_insert.sort_input "
    "write.bulk_insert.sort_input_by_record_key write.ignore.failed read.source-v2.enabled read.data.skipping.enabled "
    "read.streaming.skip_compaction read.streaming.skip_clustering read.commits.limit read.splits.limit "
    "index.bootstrap.enabled index.state.ttl metadata.enabled hoodie.metadata.enable metadata.compaction.delta_commits "
    "hoodie.database.name hoodie.write.auto.upgrade hoodie.write.concurrency.mode hoodie.cleaner.policy.failed.writes "
    "hoodie.clean.failed.writes.policy hoodie.embed.timeline.server hoodie.logfile.data.block.format "
    "hoodie.datasource.write.table.name hoodie.schema.on.read.enable hive_sync.username hive_sync.password "
    "hive_sync.use_jdbc hive_sync.assume_date_partitioning";
constexpr std::string_view kIgnoredPrefixes[] = {"write.retry.",      "write.buffer.",   "properties.",
                                                 "hoodie.memory.",    "hoodie.metrics.", "hoodie.metadata.",
                                                 "hoodie.write.lock."};
// Read by the key generator and by the sync.
constexpr std::string_view kImplementedPrefixes[] = {"hoodie.keygen.timebased.",
                                                     "hoodie.deltastreamer.keygen.timebased.", hive::kDlfPrefix};

// Implemented only with this value, or if it is empty, with none.
struct FixedOption {
  std::string_view name;
  std::string_view value;
};
constexpr FixedOption kFixed[] = {
    {"cdc.enabled", "false"},
    {"hoodie.table.cdc.enabled", "false"},
    {"read.utc-timezone", "true"},
    {"write.utc-timezone", "true"},
    {"index.partition.regex", ".*"},
    {"read.streaming.skip_insertoverwrite", "false"},
    {"hoodie.datasource.merge.type", "payload_combine"},
    {"hoodie.populate.meta.fields", "true"},
    {"hoodie.table.base.file.format", "parquet"},
    {"hoodie.index.bucket.engine", "simple"},
    {"hoodie.datasource.write.drop.partition.columns", "false"},
    {"hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled", "false"},
    {"write.partition.overwrite.mode", "static"},
    {"clustering.plan.partition.filter.mode", "none"},
    {"hive_sync.file_format", "parquet"},
    {"record.merger.impls", ""},
    {"hoodie.write.record.merge.custom.implementation.classes", ""},
    {"source.avro-schema", ""},
    {"source.avro-schema.path", ""},
};

std::vector<std::string_view> Words(std::string_view text) { return absl::StrSplit(text, ' '); }

// A statement is opened again after a conflict, and a table is often both read and written.
void WarnOnce(const std::string& message) {
  static std::mutex mutex;
  static std::set<std::string> given;
  const std::lock_guard lock(mutex);
  if (given.insert(message).second) Log(LogLevel::kWarning, message);
}

bool Lists(std::string_view names, std::string_view key) { return std::ranges::count(Words(names), key) > 0; }

bool HasPrefix(std::string_view key, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return key.starts_with(prefix); });
}

const std::string_view* FindSpellings(std::string_view key) {
  const auto* found = std::ranges::find_if(kImplemented, [&](std::string_view names) { return Lists(names, key); });
  return found == std::end(kImplemented) ? nullptr : found;
}

bool IsIgnored(std::string_view key) { return Lists(kIgnored, key) || HasPrefix(key, kIgnoredPrefixes); }

std::string DescribeUnknown(const std::string& key) {
  std::vector<std::string_view> names = Words(kIgnored);
  for (const std::string_view spellings : kImplemented) std::ranges::copy(Words(spellings), std::back_inserter(names));
  for (const FixedOption& option : kFixed) names.push_back(option.name);
  const auto nearest = NearestName(key, names);
  return fmt::format("the option '{}' is unknown and has no effect{}", key,
                     nearest ? fmt::format("; did you mean '{}'?", *nearest) : "");
}

}  // namespace

bool IsImplementedOption(std::string_view key) {
  return FindSpellings(key) != nullptr || HasPrefix(key, kImplementedPrefixes) || IsAccessOption(key);
}

bool IsKnownOption(std::string_view key) {
  return IsImplementedOption(key) || IsIgnored(key) || std::ranges::count(kFixed, key, &FixedOption::name) > 0;
}

std::string_view UsualName(std::string_view key) {
  const std::string_view* spellings = FindSpellings(key);
  return spellings == nullptr ? key : spellings->substr(0, spellings->find(' '));
}

Options Overlay(Options general, const Options& specific) {
  for (const auto& [key, value] : specific.entries()) general.Set(key, value);
  return general;
}

Result<Options> NormalizeOptions(const Options& given, std::vector<OptionNote>& notes) {
  Options normalized;
  for (const auto& [key, value] : given.entries()) {
    if (IsImplementedOption(key)) {
      const std::string usual(UsualName(key));
      if (usual == key || !given.Find(usual)) normalized.Set(usual, value);
    } else if (const auto* fixed = std::ranges::find(kFixed, key, &FixedOption::name); fixed != std::end(kFixed)) {
      if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(value), fixed->value)) {
        return Status::NotImplemented(
            "option '", key, "' is not supported",
            fixed->value.empty() ? "" : fmt::format(" with any value but '{}'", fixed->value));
      }
    } else {
      notes.push_back(
          {key, IsIgnored(key) ? fmt::format("Aglet has no use for the option '{}'", key) : DescribeUnknown(key)});
    }
  }
  return normalized;
}

Result<Options> NormalizeOptions(const std::string& table, const Options& given) {
  std::vector<OptionNote> notes;
  Result<Options> normalized = NormalizeOptions(given, notes);
  for (const OptionNote& note : notes) {
    if (!IsIgnored(note.key)) WarnOnce(fmt::format("table `{}`: {}", table, note.message));
  }
  return normalized;
}

}  // namespace aglet::hudi
