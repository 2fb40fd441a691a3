#include "hudi/format/table_config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>
#include <utility>

#include "hudi/format/file_names.h"
#include "hudi/format/instant.h"
#include "hudi/format/key_generators.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kPropertiesPath = ".hoodie/hoodie.properties";
constexpr std::string_view kBackupPath = ".hoodie/hoodie.properties.backup";
constexpr std::string_view kMetadataTableFolder = ".hoodie/metadata";

constexpr auto kName = "hoodie.table.name";
constexpr auto kDatabase = "hoodie.database.name";
constexpr auto kChecksum = "hoodie.table.checksum";
constexpr auto kType = "hoodie.table.type";
constexpr auto kVersion = "hoodie.table.version";
constexpr auto kRecordKeyFields = "hoodie.table.recordkey.fields";
constexpr auto kPartitionFields = "hoodie.table.partition.fields";
constexpr auto kKeyGeneratorClass = "hoodie.table.keygenerator.class";
constexpr auto kKeyGeneratorType = "hoodie.table.keygenerator.type";
constexpr auto kHiveStyle = "hoodie.datasource.write.hive_style_partitioning";
constexpr auto kUrlEncode = "hoodie.datasource.write.partitionpath.urlencode";
constexpr auto kDropPartitionColumns = "hoodie.datasource.write.drop.partition.columns";
constexpr auto kPrecombineField = "hoodie.table.precombine.field";
constexpr auto kOrderingFields = "hoodie.table.ordering.fields";
constexpr auto kPayloadClass = "hoodie.compaction.payload.class";
constexpr auto kLegacyPayloadClass = "hoodie.table.legacy.payload.class";
constexpr auto kMergeMode = "hoodie.record.merge.mode";
constexpr auto kMergeStrategy = "hoodie.record.merge.strategy.id";
constexpr auto kOldMergeStrategy = "hoodie.compaction.record.merger.strategy";
constexpr auto kPartialUpdateMode = "hoodie.table.partial.update.mode";
constexpr auto kCreateSchema = "hoodie.table.create.schema";
constexpr auto kBaseFileFormat = "hoodie.table.base.file.format";
constexpr auto kPopulateMetaFields = "hoodie.populate.meta.fields";
constexpr auto kTimezone = "hoodie.table.timeline.timezone";
constexpr auto kCdcEnabled = "hoodie.table.cdc.enabled";
constexpr std::array kMetadataTableKeys = {"hoodie.table.metadata.partitions",
                                           "hoodie.table.metadata.partitions.inflight"};

constexpr auto kEventTimeMode = "EVENT_TIME_ORDERING";
constexpr auto kCommitTimeMode = "COMMIT_TIME_ORDERING";
constexpr auto kIgnoreDefaults = "IGNORE_DEFAULTS";
constexpr auto kEventTimeStrategy = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5";
constexpr auto kCommitTimeStrategy = "ce9acb64-bde0-424c-9b91-f6ebba25356d";
constexpr auto kPayloadStrategy = "00000000-0000-0000-0000-000000000000";

struct Payload {
  std::string_view name;
  MergeMode mode;
};
// The first of each mode is the usual one.
constexpr std::array<Payload, 5> kPayloads = {{
    {"org.apache.hudi.common.model.OverwriteWithLatestAvroPayload", MergeMode::kCommitTime},
    {"org.apache.hudi.common.model.DefaultHoodieRecordPayload", MergeMode::kEventTime},
    {"org.apache.hudi.common.model.EventTimeAvroPayload", MergeMode::kEventTime},
    {"org.apache.hudi.common.model.OverwriteNonDefaultsWithLatestAvroPayload", MergeMode::kOverwriteNonDefaults},
    {"org.apache.hudi.common.model.PartialUpdateAvroPayload", MergeMode::kPartialUpdate},
}};

std::string KeyGeneratorOf(const Properties& properties) {
  return GetProperty(properties, kKeyGeneratorClass, ClassOfGeneratorType(GetProperty(properties, kKeyGeneratorType)));
}

// The CRC-32 of "<database>.<name>", in decimal.
std::string ChecksumOf(const Properties& properties) {
  uint32_t crc = ~0U;
  for (const char c : GetProperty(properties, kDatabase) + "." + GetProperty(properties, kName)) {
    crc ^= static_cast<uint8_t>(c);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320U);
  }
  return std::to_string(~crc);
}

bool GetFlag(const Properties& properties, std::string_view key, std::string_view fallback = "false") {
  return absl::EqualsIgnoreCase(GetProperty(properties, key, fallback), "true");
}

// Without the ":TYPE" that a custom key generator's partition fields have.
std::vector<std::string> SplitFields(std::string_view list) {
  std::vector<std::string> fields;
  for (const std::string_view field : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    fields.emplace_back(absl::StripAsciiWhitespace(field.substr(0, field.find(':'))));
  }
  return fields;
}

Status Refuse(std::string_view key, std::string_view value) {
  return Status::NotImplemented("tables with ", key, "=", value, " are not supported");
}

Status CheckSupported(const Properties& properties) {
  const std::initializer_list<std::pair<std::string_view, std::string_view>> only_values = {
      {kBaseFileFormat, "PARQUET"},
      {kDropPartitionColumns, "false"},
      {"hoodie.table.multiple.base.file.formats.enable", "false"},
      {"hoodie.datasource.write.slash.separated.date.partitioning", "false"},
      {"hoodie.table.format", "native"},
      {"hoodie.bootstrap.base.path", ""},
      {"hoodie.record.merge.property.hoodie.payload.delete.field", ""},
  };
  for (const auto& [key, only] : only_values) {
    const std::string value = GetProperty(properties, key, only);
    if (!absl::EqualsIgnoreCase(value, only)) return Refuse(key, value);
  }
  return Status::OK();
}

// Before version 9 the payload class decides. From then on the merge mode and the partial update mode do, and the class
// is kept only as the "legacy" one, for a downgrade.
Status ReadMerging(const Properties& properties, TableConfig& config) {
  const std::string ordering = GetProperty(properties, kOrderingFields, GetProperty(properties, kPrecombineField));
  if (ordering != "no_precombine") config.ordering_fields = SplitFields(ordering);  // Flink's word for none

  const std::string strategy = GetProperty(properties, kMergeStrategy, GetProperty(properties, kOldMergeStrategy));
  if (!strategy.empty() && strategy != kEventTimeStrategy && strategy != kCommitTimeStrategy &&
      strategy != kPayloadStrategy) {
    return Status::NotImplemented("the custom record merger ", strategy, " is not supported");
  }
  config.payload_class = GetProperty(properties, kPayloadClass, GetProperty(properties, kLegacyPayloadClass));
  const auto* payload = std::ranges::find(kPayloads, config.payload_class, &Payload::name);
  const bool has_payload = payload != kPayloads.end();
  if (!has_payload && !config.payload_class.empty()) return MergeModeOfPayload(config.payload_class).status();

  const std::string mode =
      GetProperty(properties, kMergeMode, config.ordering_fields.empty() ? kCommitTimeMode : kEventTimeMode);
  const std::string partial = GetProperty(properties, kPartialUpdateMode, "NONE");
  if (partial != "NONE" && partial != kIgnoreDefaults) return Refuse(kPartialUpdateMode, partial);
  if (has_payload && (config.version < 9 || mode == "CUSTOM")) {
    config.merge_mode = payload->mode;
    if (payload->mode == MergeMode::kCommitTime && config.version < 8 && !config.ordering_fields.empty()) {
      config.merge_mode = MergeMode::kOverwriteWithLatest;
    }
  } else if (mode == kEventTimeMode) {
    config.merge_mode = partial == kIgnoreDefaults ? MergeMode::kPartialUpdate : MergeMode::kEventTime;
  } else if (mode == kCommitTimeMode) {
    config.merge_mode = partial == kIgnoreDefaults ? MergeMode::kOverwriteNonDefaults : MergeMode::kCommitTime;
    // Under this mode Hudi never looks at them, but kOverwriteNonDefaults would.
    if (partial == kIgnoreDefaults) config.ordering_fields.clear();
  } else {
    return Refuse(kMergeMode, mode);
  }
  return Status::OK();
}

Result<TableConfig> Interpret(Properties properties) {
  TableConfig config;
  const std::string version = GetProperty(properties, kVersion, "0");
  if (!absl::SimpleAtoi(version, &config.version) || config.version < 5 || config.version == 7 || config.version > 9) {
    return Status::NotImplemented("table version ", version, " is not supported; 5, 6, 8 and 9 are");
  }
  const std::string type = GetProperty(properties, kType, "COPY_ON_WRITE");
  if (type != "COPY_ON_WRITE" && type != "MERGE_ON_READ") return Refuse(kType, type);
  config.type = type == "COPY_ON_WRITE" ? TableType::kCopyOnWrite : TableType::kMergeOnRead;
  ARROW_RETURN_NOT_OK(ReadMerging(properties, config));
  ARROW_RETURN_NOT_OK(CheckSupported(properties));
  config.name = GetProperty(properties, kName);
  config.database = GetProperty(properties, kDatabase);
  config.record_key_fields = SplitFields(GetProperty(properties, kRecordKeyFields));
  config.partition_fields = SplitFields(GetProperty(properties, kPartitionFields));
  config.key_generator_class = KeyGeneratorOf(properties);
  config.hive_style_partitioning = GetFlag(properties, kHiveStyle);
  config.url_encode_partitions = GetFlag(properties, kUrlEncode);
  config.create_schema = GetProperty(properties, kCreateSchema);
  config.populate_meta_fields = GetFlag(properties, kPopulateMetaFields, "true");
  config.utc_timeline = GetProperty(properties, kTimezone) == "UTC";
  config.cdc_enabled = GetFlag(properties, kCdcEnabled);
  config.has_metadata_table = !GetProperty(properties, kMetadataTableKeys[0]).empty();
  config.properties = std::move(properties);
  return config;
}

void SetOrErase(Properties& properties, const char* key, std::string_view value) {
  if (value.empty()) {
    properties.erase(key);
  } else {
    properties[key] = value;
  }
}

void WriteMerging(const TableConfig& config, Properties& properties) {
  for (const char* key : {kPrecombineField, kOrderingFields, kPayloadClass, kLegacyPayloadClass, kMergeMode,
                          kMergeStrategy, kOldMergeStrategy, kPartialUpdateMode}) {
    properties.erase(key);
  }
  // With an ordering field, the payload of kCommitTime would mean kOverwriteWithLatest to Hudi 0.x.
  if (config.merge_mode != MergeMode::kCommitTime || config.version >= 8) {
    SetOrErase(properties, config.version < 9 ? kPrecombineField : kOrderingFields,
               absl::StrJoin(config.ordering_fields, ","));
  }
  const MergeMode mode =
      config.merge_mode == MergeMode::kOverwriteWithLatest ? MergeMode::kCommitTime : config.merge_mode;
  const auto* payload = std::ranges::find(kPayloads, config.payload_class, &Payload::name);
  if (payload == kPayloads.end() || payload->mode != mode) payload = std::ranges::find(kPayloads, mode, &Payload::mode);

  const bool partial = mode == MergeMode::kPartialUpdate || mode == MergeMode::kOverwriteNonDefaults;
  const bool event_time = mode == MergeMode::kEventTime || mode == MergeMode::kPartialUpdate;
  if (config.version < 9) properties[kPayloadClass] = payload->name;
  if (config.version < 8) return;
  const bool by_payload = partial && config.version == 8;
  properties[kMergeMode] = by_payload ? "CUSTOM" : event_time ? kEventTimeMode : kCommitTimeMode;
  if (config.version == 8) {
    properties[kMergeStrategy] = by_payload ? kPayloadStrategy : event_time ? kEventTimeStrategy : kCommitTimeStrategy;
  } else if (partial) {
    properties[kLegacyPayloadClass] = payload->name;
    properties[kPartialUpdateMode] = kIgnoreDefaults;
  }
}

Properties ToProperties(const TableConfig& config) {
  Properties properties = config.properties;
  const auto set_flag = [&](const char* key, bool value) { properties[key] = value ? "true" : "false"; };
  properties[kName] = config.name;
  SetOrErase(properties, kDatabase, config.database);
  properties[kChecksum] = ChecksumOf(properties);
  properties[kType] = config.type == TableType::kCopyOnWrite ? "COPY_ON_WRITE" : "MERGE_ON_READ";
  properties[kVersion] = std::to_string(config.version);
  SetOrErase(properties, kRecordKeyFields, absl::StrJoin(config.record_key_fields, ","));
  if (SplitFields(GetProperty(properties, kPartitionFields)) != config.partition_fields) {
    SetOrErase(properties, kPartitionFields, absl::StrJoin(config.partition_fields, ","));
  }
  if (KeyGeneratorOf(properties) != config.key_generator_class) {
    properties.erase(kKeyGeneratorType);
    SetOrErase(properties, kKeyGeneratorClass, config.key_generator_class);
  }
  set_flag(kHiveStyle, config.hive_style_partitioning);
  set_flag(kUrlEncode, config.url_encode_partitions);
  set_flag(kPopulateMetaFields, config.populate_meta_fields);
  set_flag(kCdcEnabled, config.cdc_enabled);
  SetOrErase(properties, kCreateSchema, config.create_schema);
  properties[kTimezone] = config.utc_timeline ? "UTC" : "LOCAL";
  return properties;
}

Result<Properties> ParseChecked(const Storage& storage, std::string_view path, const std::string& text) {
  Result<Properties> properties = ParseProperties(text);
  const auto damaged = [&](std::string_view why) {
    return Status::IOError(storage.Describe(path), " is damaged: ", why);
  };
  if (!properties.ok()) return damaged(properties.status().message());
  if (!properties->contains(kName)) return damaged("it has no table name");
  const std::string checksum = ChecksumOf(*properties);
  if (GetProperty(*properties, kChecksum, checksum) != checksum) return damaged("its checksum is wrong");
  return properties;
}

// Java updates the file by making a backup, deleting the file, writing it anew and deleting the backup.
Result<Properties> ReadProperties(Storage& storage) {
  for (const std::string_view path : {kPropertiesPath, kBackupPath}) {
    const Result<std::string> text = storage.Read(path);
    if (text.status().IsKeyError()) continue;
    ARROW_RETURN_NOT_OK(text);
    if (Result<Properties> properties = ParseChecked(storage, path, *text); properties.ok()) return properties;
  }
  // Listed first, since a table that is being created gets its properties before any instant.
  ARROW_ASSIGN_OR_RAISE(const auto entries, storage.List(kMetaFolder));
  ARROW_ASSIGN_OR_RAISE(const auto timeline, storage.List(JoinPath(kMetaFolder, "timeline")));
  const Result<std::string> text = storage.Read(kPropertiesPath);
  if (text.ok()) return ParseChecked(storage, kPropertiesPath, *text);
  if (!text.status().IsKeyError()) return text.status();
  const auto is_instant = [](const FileEntry& entry) { return ParseInstantFileName(entry.name).has_value(); };
  if (std::ranges::any_of(entries, is_instant) || std::ranges::any_of(timeline, is_instant)) {
    return Status::IOError(storage.Describe(kPropertiesPath), " is missing, though the table has a timeline");
  }
  return Status::KeyError("there is no Hudi table at ", storage.location());
}

// Replacing is atomic, so no backup is needed; one that Java left would be out of date.
Status ReplaceProperties(Storage& storage, const Properties& properties) {
  ARROW_RETURN_NOT_OK(storage.Replace(kPropertiesPath, FormatProperties(properties), Durability::kSynced));
  return storage.Delete(kBackupPath, Durability::kUnsynced);
}

}  // namespace

Result<MergeMode> MergeModeOfPayload(std::string_view payload_class) {
  const auto* payload = std::ranges::find(kPayloads, payload_class, &Payload::name);
  if (payload == kPayloads.end())
    return Status::NotImplemented("the payload class ", payload_class, " is not supported");
  return payload->mode == MergeMode::kCommitTime ? MergeMode::kOverwriteWithLatest : payload->mode;
}

Result<TableConfig> LoadTableConfig(Storage& storage) {
  ARROW_ASSIGN_OR_RAISE(Properties properties, ReadProperties(storage));
  ARROW_ASSIGN_OR_RAISE(TableConfig config,
                        Annotate(Interpret(std::move(properties)), storage.Describe(kPropertiesPath)));
  config.logs_are_shared = storage.traits().appendable && !config.has_timeline_v2();
  return config;
}

Result<TableConfig> CreateTable(Storage& storage, const TableConfig& config) {
  if (config.name.empty()) return Status::Invalid("a Hudi table needs a name");
  Properties properties = ToProperties(config);
  WriteMerging(config, properties);
  properties["hoodie.timeline.layout.version"] = config.has_timeline_v2() ? "2" : "1";
  properties.emplace(kBaseFileFormat, "PARQUET");
  properties.emplace(kDropPartitionColumns, "false");
  properties.emplace(kArchiveFolderKey, config.has_timeline_v2() ? "history" : "archived");
  if (config.has_timeline_v2()) {
    properties["hoodie.table.initial.version"] = properties[kVersion];
    properties.emplace(kTimelineFolderKey, "timeline");
    properties.emplace(kHistoryFolderKey, "history");
  }
  ARROW_ASSIGN_OR_RAISE(TableConfig created, Interpret(std::move(properties)));

  const Status existing = ReadProperties(storage).status();
  if (existing.ok()) return Status::AlreadyExists("there is already a Hudi table at ", storage.location());
  if (!existing.IsKeyError()) return existing;
  // Java lists it without asking whether it exists.
  ARROW_RETURN_NOT_OK(storage.MakeFolder(ArchiveFolder(created)));
  ARROW_RETURN_NOT_OK(
      storage.CreateIfAbsent(kPropertiesPath, FormatProperties(created.properties), Durability::kSynced));
  return created;
}

Status UpdateTableConfig(Storage& storage, const TableConfig& config) {
  ARROW_ASSIGN_OR_RAISE(const TableConfig current, LoadTableConfig(storage));
  if (current.version != config.version) {
    return Status::Invalid(storage.location(), " has table version ", current.version, ", not ", config.version);
  }
  Properties properties = ToProperties(config);
  const auto merging = [](const TableConfig& of) {
    return std::tie(of.merge_mode, of.ordering_fields, of.payload_class);
  };
  ARROW_ASSIGN_OR_RAISE(const TableConfig loaded, Interpret(properties));
  if (merging(config) != merging(loaded)) WriteMerging(config, properties);
  // A config loaded earlier must not bring back a metadata table that has been deleted since.
  for (const char* key : kMetadataTableKeys) SetOrErase(properties, key, GetProperty(current.properties, key));
  return ReplaceProperties(storage, properties);
}

Result<bool> DisableMetadataTable(Storage& storage) {
  Properties properties;
  std::vector<FileEntry> in_folder;
  ARROW_RETURN_NOT_OK(storage.Together({[&] { return ReadProperties(storage).Value(&properties); },
                                        [&] { return storage.List(kMetadataTableFolder).Value(&in_folder); }}));
  const bool listed =
      std::ranges::any_of(kMetadataTableKeys, [&](const char* key) { return !GetProperty(properties, key).empty(); });
  if (listed) {
    for (const char* key : kMetadataTableKeys) properties[key] = "";
    ARROW_RETURN_NOT_OK(ReplaceProperties(storage, properties));
  }
  const bool has_folder = !in_folder.empty();
  if (has_folder) {
    // Once this file is gone, what a crash leaves of the folder is no table to Java.
    ARROW_RETURN_NOT_OK(storage.Delete(JoinPath(kMetadataTableFolder, kPropertiesPath), Durability::kSynced));
    ARROW_RETURN_NOT_OK(storage.DeleteFolder(kMetadataTableFolder));
  }
  return listed || has_folder;
}

}  // namespace aglet::hudi
