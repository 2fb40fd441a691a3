#include "hudi/write/table_setup.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/time/clock.h>
#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "hudi/format/default_fields.h"
#include "hudi/read/slice_reader.h"
#include "hudi/write/lost_parts.h"

namespace aglet::hudi {
namespace {

constexpr int kDefaultBuckets = 4;
// Hudi's writers are told these each time. Aglet records them, so that a later script cannot get them wrong.
constexpr std::string_view kIndexTypeKey = "hoodie.index.type";
constexpr std::string_view kBucketCountKey = "hoodie.bucket.index.num.buckets";
constexpr std::string_view kBucketFieldsKey = "hoodie.bucket.index.hash.field";

std::string List(const std::vector<std::string>& names) { return "(" + absl::StrJoin(names, ", ") + ")"; }

bool FillsNulls(MergeMode mode) {
  return mode == MergeMode::kPartialUpdate || mode == MergeMode::kOverwriteNonDefaults;
}

// Partial updates are there to combine several sources, so no one of them sets the order.
bool Mirrors(const TableDeclaration& declared, const TableConfig& config) {
  return declared.operation == Operation::kUpsert && !FillsNulls(config.merge_mode) && !declared.ordered_key.empty() &&
         std::ranges::is_permutation(declared.ordered_key, config.record_key_fields);
}

void UseArrivalOrder(TableConfig& config) {
  config.ordering_fields.clear();
  config.merge_mode = MergeMode::kCommitTime;
  config.payload_class.clear();
}

void NoticeArrivalOrder(const Storage& storage, const std::vector<std::string>& ordering) {
  if (ordering.empty()) return;
  Log(LogLevel::kNotice,
      fmt::format(
          "{} follows the order of its source's changes, not the ordering field {}, which would lose any update "
          "that lowers it",
          storage.location(), absl::StrJoin(ordering, ", ")));
}

Status CheckColumnsExist(const TableDeclaration& declared, const std::vector<std::string>& names,
                         std::string_view role) {
  for (const std::string& name : names) {
    if (!FindColumn(declared.columns, name))
      return Status::Invalid("the ", role, " '", name, "' is not a declared column");
  }
  return Status::OK();
}

std::vector<std::string> IfDeclared(const TableDeclaration& declared, std::string_view name) {
  return FindColumn(declared.columns, name) ? std::vector{std::string(name)} : std::vector<std::string>{};
}

Result<TableConfig> NewConfig(const Storage& storage, const TableDeclaration& declared) {
  ARROW_ASSIGN_OR_RAISE(const auto schema, TableSchema::FromColumns(declared.columns, declared.changelog));
  TableConfig config{
      .name = declared.name,
      .type = declared.type.value_or(TableType::kCopyOnWrite),
      .version = declared.version.value_or(6),
      .record_key_fields = declared.key_fields.empty() ? IfDeclared(declared, kImplicitKey) : declared.key_fields,
      .partition_fields = declared.partition_fields,
      .hive_style_partitioning = declared.keys.hive_style,
      .url_encode_partitions = declared.keys.url_encode,
      .ordering_fields = declared.ordering_fields.value_or(IfDeclared(declared, kImplicitOrdering)),
      .payload_class = declared.payload_class,
      .create_schema = schema->avro(),
      .utc_timeline = declared.utc_timeline};
  if (config.record_key_fields.empty() && (declared.operation == Operation::kUpsert || declared.bucket_index)) {
    return Status::Invalid(
        "it needs a PRIMARY KEY, the option 'hoodie.datasource.write.recordkey.field' or a column "
        "named uuid, unless 'write.operation' is 'insert'");
  }
  ARROW_RETURN_NOT_OK(CheckColumnsExist(declared, config.record_key_fields, "record key field"));
  ARROW_RETURN_NOT_OK(CheckColumnsExist(declared, config.partition_fields, "partition field"));
  ARROW_RETURN_NOT_OK(CheckColumnsExist(declared, config.ordering_fields, "ordering field"));
  config.merge_mode = declared.merge_mode.value_or(MergeMode::kEventTime);
  if (config.ordering_fields.empty() && !FillsNulls(config.merge_mode)) UseArrivalOrder(config);
  if (config.ordering_fields.size() > 1 && config.version < 9) {
    return Status::Invalid("several ordering fields need 'hoodie.write.table.version' = '9'");
  }
  ARROW_RETURN_NOT_OK(OrderingFields(config, *schema));

  KeyOptions keys = declared.keys;
  keys.key_fields = config.record_key_fields;
  keys.partition_fields = config.partition_fields;
  keys.table_version = config.version;
  ARROW_ASSIGN_OR_RAISE(keys, ChooseKeyGenerator(std::move(keys), *schema));
  ARROW_RETURN_NOT_OK(KeyGenerator::Make(keys, *schema));
  config.key_generator_class = keys.generator;
  config.properties.insert(keys.properties.begin(), keys.properties.end());
  if (declared.bucket_index) {
    const int count = declared.bucket_count.value_or(kDefaultBuckets);
    ARROW_RETURN_NOT_OK(BucketIndex::Make(config.record_key_fields, declared.bucket_fields, count, config.version));
    config.properties.emplace(kIndexTypeKey, "BUCKET");
    config.properties.emplace(kBucketCountKey, std::to_string(count));
    config.properties.emplace(
        kBucketFieldsKey,
        absl::StrJoin(declared.bucket_fields.empty() ? config.record_key_fields : declared.bucket_fields, ","));
  }
  if (Mirrors(declared, config)) {
    NoticeArrivalOrder(storage, config.ordering_fields);
    UseArrivalOrder(config);
  }
  return config;
}

// Some Java readers misread these tables without an error, whichever engine wrote them.
void NoticeReaderFaults(const Storage& storage, const TableConfig& config) {
  if (config.type == TableType::kCopyOnWrite && absl::StrContains(config.key_generator_class, "TimestampBased")) {
    Log(LogLevel::kNotice,
        fmt::format("{} gets Flink's folder names for dates and times, from which Spark with Hudi 0.15 reads "
                    "`{}` as NULL; 'write.partition.format' = 'yyyy-MM-dd' avoids that for a DATE",
                    storage.location(), config.partition_fields[0]));
  }
  const bool east_of_utc = absl::LocalTimeZone().At(absl::Now()).offset > 0;
  if (config.type == TableType::kMergeOnRead && !config.has_timeline_v2() && !config.utc_timeline && east_of_utc) {
    Log(LogLevel::kNotice,
        fmt::format("{} has commit times in this machine's zone. Hudi 1.x can miss its latest changes if it runs "
                    "in a zone further west, such as UTC; 'hoodie.write.table.version' = '8' avoids that",
                    storage.location()));
  }
}

Status CheckWritable(const TableConfig& config) {
  if (!config.populate_meta_fields)
    return Status::NotImplemented("tables with hoodie.populate.meta.fields=false are read-only");
  if (config.cdc_enabled) return Status::NotImplemented("tables with hoodie.table.cdc.enabled=true are read-only");
  return Status::OK();
}

// Readers go by what the table records, so a writer that did otherwise would make them disagree.
void WarnOfIgnoredSettings(const TableDeclaration& declared, const Table& table, bool mirrors) {
  const TableConfig& config = table.config();
  const auto warn = [&](std::string_view what) {
    Log(LogLevel::kWarning, fmt::format("{} exists, and keeps its own {}", table.storage().location(), what));
  };
  if (declared.version && declared.version != config.version) warn(fmt::format("table version, {}", config.version));
  if (mirrors) return;
  if (declared.ordering_fields && declared.ordering_fields != config.ordering_fields) {
    warn("ordering fields " + List(config.ordering_fields));
  }
  const auto in_hudi_1 = [](MergeMode mode) {
    return mode == MergeMode::kOverwriteWithLatest ? MergeMode::kCommitTime : mode;
  };
  if (declared.merge_mode && in_hudi_1(*declared.merge_mode) != in_hudi_1(config.merge_mode) &&
      (!config.ordering_fields.empty() || FillsNulls(*declared.merge_mode))) {
    warn("payload or merge mode");
  }
}

Result<TableSchemaPtr> EvolveSchema(const TableDeclaration& declared, const Table& table,
                                    const TableSchemaPtr& stored) {
  if (declared.changelog && !stored->has_operation()) {
    Log(LogLevel::kWarning, table.storage().location() + " was made without 'changelog.enabled', and stays so");
  }
  if (declared.operation == Operation::kUpsert) {
    for (const Column& column : stored->columns()) {
      const std::optional<int> index = FindColumn(declared.columns, column.name);
      // A payload fills only whole columns.
      if (!index && (FillsNulls(table.config().merge_mode) || column.name == kIsDeletedColumn)) continue;
      const auto lost = index ? FindUndeclaredField(column, declared.columns[*index].type) : column;
      if (!lost) continue;
      return Status::Invalid("the existing table has the column '", lost->name, "' ", lost->type.ToString(),
                             ", which updates would erase unless it is declared");
    }
  }
  return stored->Evolve(declared.columns);
}

Result<TableSchemaPtr> SchemaToWrite(const TableDeclaration& declared, const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr stored, table.Schema());
  if (stored && !table.timeline().CompletedWrites().empty() && !declared.replaces_schema) {
    Result<TableSchemaPtr> evolved = EvolveSchema(declared, table, stored);
    if (evolved.ok() || !IsKnownEmpty(table).ValueOr(false)) return evolved;
  }
  return TableSchema::FromColumns(declared.columns, declared.changelog);
}

Status RecordPayload(Storage& storage, const TableDeclaration& declared) {
  ARROW_ASSIGN_OR_RAISE(TableConfig config, LoadTableConfig(storage));
  config.payload_class = declared.payload_class;
  config.merge_mode = *declared.merge_mode;
  return UpdateTableConfig(storage, config);
}

}  // namespace

Result<std::optional<BucketIndex>> BucketsOf(const TableDeclaration& declared, const TableConfig& config,
                                             const std::optional<Table::Sample>& sample) {
  const bool recorded = absl::EqualsIgnoreCase(GetProperty(config.properties, kIndexTypeKey), "BUCKET");
  const int sample_bucket = sample ? BucketOfFileId(sample->file_id).value_or(-1) : -1;
  if (!recorded && !declared.bucket_index) {
    if (!sample || !LooksLikeBucket(sample->file_id)) return std::nullopt;
    return Status::Invalid("the existing table has a bucket index; declare 'index.type' = 'BUCKET' and its '",
                           kBucketCountKey, "'");
  }
  if (GetProperty(config.properties, "hoodie.index.bucket.engine", "SIMPLE") != "SIMPLE") {
    return Status::NotImplemented("only the SIMPLE bucket engine can be written");
  }
  int count = declared.bucket_count.value_or(kDefaultBuckets);
  std::vector<std::string> fields = declared.bucket_fields;
  if (recorded) {
    const Options stored{
        {std::string(kBucketCountKey), GetProperty(config.properties, kBucketCountKey, std::to_string(count))}};
    ARROW_ASSIGN_OR_RAISE(count, stored.GetInt(kBucketCountKey, count, 1, INT32_MAX));
    if (declared.bucket_count && declared.bucket_count != count) {
      return Status::Invalid("'", kBucketCountKey, "' differs from the existing table's, which is ", count);
    }
    fields = absl::StrSplit(GetProperty(config.properties, kBucketFieldsKey, absl::StrJoin(fields, ",")), ',',
                            absl::SkipEmpty());
  }
  ARROW_ASSIGN_OR_RAISE(BucketIndex buckets,
                        BucketIndex::Make(config.record_key_fields, fields, count, config.version));
  if (sample && sample->keys &&
      !std::ranges::all_of(buckets.Buckets(*sample->keys), [&](int bucket) { return bucket == sample_bucket; })) {
    return Status::Invalid("the existing table's keys are not where a bucket index of ", count,
                           " buckets puts them; check 'index.type', '", kBucketCountKey, "' and '", kBucketFieldsKey,
                           "'");
  }
  return buckets;
}

Result<KeyGenerator> KeysOf(const TableDeclaration& declared, const Table& table, const TableSchema& schema,
                            const std::optional<Table::Sample>& sample) {
  KeyOptions key_options = table.key_options();
  key_options.properties.insert(declared.keys.properties.begin(), declared.keys.properties.end());
  key_options.partition_format = declared.keys.partition_format;
  key_options.default_partition = declared.keys.default_partition;
  ARROW_ASSIGN_OR_RAISE(KeyGenerator keys, KeyGenerator::Make(key_options, schema));
  if (keys.keys_are_ambiguous() && sample && sample->keys) keys.SettleKeys(sample->keys->GetView(0));
  return keys;
}

Result<WritePlan> MakePlan(const TableDeclaration& declared, const Table& table) {
  ARROW_ASSIGN_OR_RAISE(TableSchemaPtr schema, SchemaToWrite(declared, table));
  ARROW_RETURN_NOT_OK(OrderingFields(table.config(), *schema));
  ARROW_ASSIGN_OR_RAISE(const auto sample, table.ReadSample());
  ARROW_ASSIGN_OR_RAISE(KeyGenerator keys, KeysOf(declared, table, *schema, sample));
  ARROW_ASSIGN_OR_RAISE(auto buckets, BucketsOf(declared, table.config(), sample));
  const bool global = table.config().partition_fields.empty() || (declared.global_index && !buckets);
  return WritePlan{std::move(schema), std::move(keys), std::move(buckets), global, Mirrors(declared, table.config())};
}

Status CheckAgreement(const TableDeclaration& declared, const TableConfig& config) {
  if (declared.type && declared.type != config.type) {
    return Status::Invalid("'table.type' differs from the existing table's, which is ",
                           config.type == TableType::kCopyOnWrite ? "COPY_ON_WRITE" : "MERGE_ON_READ");
  }
  if (!declared.key_fields.empty() && !std::ranges::is_permutation(declared.key_fields, config.record_key_fields)) {
    return Status::Invalid("the key is declared as ", List(declared.key_fields), ", but the existing table's is ",
                           List(config.record_key_fields));
  }
  if (config.record_key_fields.empty() && declared.operation == Operation::kUpsert) {
    return Status::Invalid("the existing table has no record key, so 'write.operation' must be 'insert'");
  }
  if (!declared.partition_fields.empty() && declared.partition_fields != config.partition_fields) {
    return Status::Invalid("it is declared as partitioned by ", List(declared.partition_fields),
                           ", but the existing table is partitioned by ", List(config.partition_fields));
  }
  ARROW_RETURN_NOT_OK(CheckColumnsExist(declared, config.record_key_fields, "existing table's key field"));
  return CheckColumnsExist(declared, config.partition_fields, "existing table's partition field");
}

Result<bool> IsKnownEmpty(const Table& table) {
  const std::vector<Instant> writes = table.timeline().CompletedWrites();
  if (writes.empty()) return true;
  ARROW_ASSIGN_OR_RAISE(const auto latest, table.Metadata(writes.back()));
  return latest->operation == "INSERT_OVERWRITE_TABLE" && latest->stats.empty();
}

Result<Committer> OpenForWriting(const std::shared_ptr<Storage>& storage, const Runtime& runtime) {
  ARROW_ASSIGN_OR_RAISE(Table table, Table::Open(storage));
  ARROW_RETURN_NOT_OK(CheckWritable(table.config()));
  return Committer(std::move(table), runtime);
}

Result<WritableTable> SetUpTable(const std::shared_ptr<Storage>& storage, const TableDeclaration& declared,
                                 const Runtime& runtime) {
  if (LoadTableConfig(*storage).status().IsKeyError()) {
    ARROW_ASSIGN_OR_RAISE(const TableConfig config, NewConfig(*storage, declared));
    const Status created = CreateTable(*storage, config).status();
    if (!created.IsAlreadyExists()) ARROW_RETURN_NOT_OK(created);
    NoticeReaderFaults(*storage, config);
  }
  ARROW_ASSIGN_OR_RAISE(Committer committer, OpenForWriting(storage, runtime));
  ARROW_RETURN_NOT_OK(CheckAgreement(declared, committer.table().config()));
  bool converted = false;
  ARROW_RETURN_NOT_OK(committer.Locked([&] {
    ARROW_RETURN_NOT_OK(committer.RollBackAbandoned());
    const TableConfig& config = committer.table().config();
    converted = Mirrors(declared, config) && !config.ordering_fields.empty() &&
                committer.table().timeline().CompletedWrites().empty();
    if (converted) {
      NoticeArrivalOrder(*storage, config.ordering_fields);
      return FollowArrivalOrder(*storage);
    }
    // Hudi 0.x records no payload for a copy-on-write table, as only its writers need one.
    converted = config.version < 8 && config.payload_class.empty() && !declared.payload_class.empty() &&
                !committer.table().merge_on_read();
    return converted ? RecordPayload(*storage, declared) : Status::OK();
  }));
  if (converted) return SetUpTable(storage, declared, runtime);
  ARROW_ASSIGN_OR_RAISE(WritePlan plan, MakePlan(declared, committer.table()));
  WarnOfIgnoredSettings(declared, committer.table(), plan.mirrors);
  return WritableTable{std::move(committer), std::move(plan)};
}

Status FollowArrivalOrder(Storage& storage) {
  ARROW_ASSIGN_OR_RAISE(TableConfig config, LoadTableConfig(storage));
  UseArrivalOrder(config);
  return UpdateTableConfig(storage, config);
}

}  // namespace aglet::hudi
