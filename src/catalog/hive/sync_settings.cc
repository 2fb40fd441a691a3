#include "catalog/hive/sync_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/secrets.h"
#include "catalog/hive/names.h"

namespace aglet::hive {
namespace {

// What these make of a path follows from the number of partition keys.
constexpr std::string_view kExtractors[] = {"MultiPartKeysValueExtractor",
                                            "SinglePartPartitionValueExtractor",
                                            "HiveStylePartitionValueExtractor",
                                            "SlashEncodedDayPartitionValueExtractor",
                                            "SlashEncodedHourPartitionValueExtractor",
                                            "NonPartitionedExtractor"};

Status Read(const Options& options, std::string_view key, bool& value) {
  return options.GetBool(key, value).Value(&value);
}

// One key=value on each line.
Result<metastore::Parameters> GetProperties(const Options& options, std::string_view key) {
  const std::string text = options.GetString(key, "");
  metastore::Parameters properties;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) return Status::Invalid("option '", key, "' must have key=value on each line");
    const std::string name(absl::StripAsciiWhitespace(line.substr(0, equals)));
    const std::string_view value = absl::StripAsciiWhitespace(line.substr(equals + 1));
    if (HoldsSecret(name, value)) {
      return Status::Invalid("option '", key, "' would publish '", name,
                             "', which looks like a secret, in the catalog");
    }
    properties[name] = value;
  }
  return properties;
}

Status CheckChoices(const Options& options) {
  // All three end in the metastore, so Aglet goes there directly.
  ARROW_RETURN_NOT_OK(options.GetChoice("hive_sync.mode", {"hms", "jdbc", "hiveql"}));
  const std::string extractor = options.GetString("hive_sync.partition_extractor_class", "");
  const auto names = [&](std::string_view name) { return extractor == absl::StrCat("org.apache.hudi.hive.", name); };
  if (extractor.empty() || std::ranges::any_of(kExtractors, names)) return Status::OK();
  return Status::NotImplemented("'hive_sync.partition_extractor_class' can name only Hudi's own classes, not ",
                                extractor);
}

}  // namespace

Result<SyncSettings> ParseSyncSettings(const Options& options, const std::string& table) {
  SyncSettings settings;
  ARROW_RETURN_NOT_OK(Read(options, "hive_sync.enable", settings.enabled));
  if (!settings.enabled) return settings;
  ARROW_RETURN_NOT_OK(CheckChoices(options));
  settings.database = options.GetString("hive_sync.db", "default");
  settings.table = options.GetString("hive_sync.table", table);
  ARROW_RETURN_NOT_OK(Annotate(CheckName(settings.database), "'hive_sync.db'"));
  ARROW_RETURN_NOT_OK(Annotate(CheckName(settings.table), "'hive_sync.table'"));
  ARROW_ASSIGN_OR_RAISE(const int strategy, options.GetChoice("hive_sync.table.strategy", {"ALL", "RO", "RT"}));
  settings.strategy = static_cast<SyncSettings::Strategy>(strategy);
  const std::pair<std::string_view, bool&> switches[] = {
      {"hive_sync.ignore_exceptions", settings.ignore_errors},
      {"hive_sync.auto_create_db", settings.create_database},
      {"hive_sync.skip_ro_suffix", settings.skip_ro_suffix},
      {"hive_sync.support_timestamp", settings.timestamps},
      {"hoodie.meta.sync.sync_snapshot_with_table_name", settings.plain_name},
      {"hoodie.meta.sync.incremental", settings.incremental},
      {"hoodie.datasource.hive_sync.create_managed_table", settings.managed},
      {"hoodie.datasource.hive_sync.sync_comment", settings.avro_comments},
      {"hoodie.datasource.hive_sync.sync_as_datasource", settings.spark_properties}};
  for (const auto& [key, value] : switches) ARROW_RETURN_NOT_OK(Read(options, key, value));
  ARROW_ASSIGN_OR_RAISE(const bool omit, options.GetBool("hoodie.datasource.hive_sync.omit_metadata_fields", false));
  settings.meta_columns = !omit;
  settings.partition_fields =
      absl::StrSplit(options.GetString("hive_sync.partition_fields", ""), absl::ByAnyChar(", \t"), absl::SkipEmpty());
  settings.spark_version = options.GetString("hoodie.meta_sync.spark.version", "");
  ARROW_ASSIGN_OR_RAISE(settings.spark_part_bytes,
                        options.GetInt("hoodie.datasource.hive_sync.schema_string_length_thresh",
                                       settings.spark_part_bytes, 1, INT32_MAX));
  ARROW_ASSIGN_OR_RAISE(settings.table_properties, GetProperties(options, "hive_sync.table_properties"));
  ARROW_ASSIGN_OR_RAISE(settings.serde_properties, GetProperties(options, "hive_sync.serde_properties"));
  return settings;
}

}  // namespace aglet::hive
