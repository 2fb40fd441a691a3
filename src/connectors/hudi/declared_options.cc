#include "connectors/hudi/declared_options.h"

namespace aglet::hudi {
namespace {

constexpr DeclaredOption kTable[] = {
    {"connector", "", "`hudi`. A catalog's table may leave it out"},
    {"path", "required", "A folder on [any store](storage.md)"},
    {"table.type hoodie.table.type hoodie.datasource.write.table.type", "`COPY_ON_WRITE`", "Or `MERGE_ON_READ`"},
    {"hoodie.table.name", "the declared name", ""},
    {"hoodie.write.table.version write.table.version", "6",
     "Or 5, 8, 9: see [which releases read them](on-disk.md#which-releases-read-and-write-what)"},
    {"hoodie.table.timeline.timezone", "`LOCAL`", "Or `UTC`"},
    {"hoodie.datasource.write.recordkey.field", "`uuid`, if there is such a column", "`PRIMARY KEY` wins"},
    {"hoodie.datasource.write.partitionpath.field", "", "`PARTITIONED BY` wins"},
    {"hoodie.datasource.write.hive_style_partitioning", "`false`", "Folders are named `column=value`"},
    {"hoodie.datasource.write.partitionpath.urlencode", "`false`",
     "Escapes `/` and other special characters in their names"},
    {"hoodie.datasource.write.keygenerator.class", "as Flink chooses", "Hudi's own generators only"},
    {"hoodie.datasource.write.keygenerator.type", "", "The same, by a short name"},
    {"hoodie.keygen.timebased.* hoodie.deltastreamer.keygen.timebased.*", "",
     "For the generator of partitions from times"},
    {"partition.default_name", "`__HIVE_DEFAULT_PARTITION__`", "For NULL and empty values"},
    {"write.partition.format", "`yyyyMMdd`, `yyyyMMddHH`",
     "Of a lone DATE or TIMESTAMP partition, under a key of one field"},
    {"write.precombine.field precombine.field ordering.fields hoodie.table.ordering.fields "
     "hoodie.datasource.write.precombine.field",
     "`ts`, if there is such a column",
     "The [ordering field](hudi.md#ordering-and-mirrors), or `no_precombine` for none. Several need version 9"},
    {"write.payload.class payload.class hoodie.datasource.write.payload.class hoodie.compaction.payload.class",
     "event time", "Which version of a row [wins](hudi.md#ordering-and-mirrors)"},
    {"hoodie.write.record.merge.mode hoodie.record.merge.mode", "",
     "The same, as `EVENT_TIME_ORDERING` or `COMMIT_TIME_ORDERING`"},
    {"changelog.enabled", "`false`", "Merge-on-read logs keep every change, with `_hoodie_operation`"},
    {"index.type hoodie.index.type", "`FLINK_STATE`", "Or `BUCKET`: see [indexes](hudi.md#indexes)"},
    {"index.global.enabled", "`true`", "Whether a key is unique in the table, or only in its partition"},
    {"hoodie.bucket.index.num.buckets", "4", ""},
    {"hoodie.bucket.index.hash.field", "the key", ""},
};

constexpr DeclaredOption kWriting[] = {
    {"write.operation hoodie.datasource.write.operation", "`upsert`", "Or [another operation](hudi.md#writing)"},
    {"write.precombine", "`false`",
     "`true` is refused with `insert` into a merge-on-read table, or with the next option"},
    {"write.insert.cluster", "`false`", "Has no other effect"},
    {"write.parquet.max.file.size", "120", "Megabytes at which a new file is begun"},
    {"hoodie.parquet.max.file.size", "", "The same in bytes, which wins"},
    {"hoodie.parquet.small.file.limit", "chosen for each commit", "Bytes below which a file group takes new keys"},
    {"hoodie.parquet.compression.codec", "`snappy`", "Or `gzip`, `zstd`, `uncompressed`"},
    {"aglet.overwrite-schema", "`false`",
     "An overwrite of the whole table also replaces its columns by the declared ones"},
};

constexpr DeclaredOption kReading[] = {
    {"hoodie.datasource.query.type", "`snapshot`", "Or `read_optimized`, `incremental`"},
    {"read.start-commit", "", "Inclusive: `20240131235959000`, `2024-01-31 23:59:59`, a date, or `earliest`"},
    {"read.end-commit as.of.instant", "", "Inclusive, and spelt likewise"},
    {"read.streaming.enabled", "`false`", "Gives [a changelog](hudi.md#streaming) without end"},
    {"read.streaming.check-interval", "60", "In seconds, and 0 means at once"},
    {"aglet.read.skip-lost-history", "`false`",
     "Lets a stream that has fallen behind the cleaner go on without the deletes that it missed"},
    {"lookup.join.cache.ttl", "one commit interval",
     "How long a [lookup join](streaming.md#lookup-joins) keeps its copy"},
};

constexpr DeclaredOption kServices[] = {
    {"compaction.schedule.enabled", "`true`", "Plan the merging of logs into base files"},
    {"compaction.async.enabled", "`true`", "Carry the plans out. If `false`, they wait for `aglet compact`"},
    {"compaction.trigger.strategy", "`num_commits`",
     "Or `time_elapsed`, `num_and_time`, `num_or_time`, counted from the last plan"},
    {"compaction.delta_commits", "5", ""},
    {"compaction.delta_seconds", "3600", ""},
    {"compaction.target_io", "512000", "Megabytes that a plan may read and write. The largest logs go first"},
    {"clustering.async.enabled", "[only tiny files](services.md#in-a-job)",
     "Rewrite small files into large ones. For appends without buckets only"},
    {"clustering.schedule.enabled", "the same", "Plan that"},
    {"clustering.delta_commits", "4", "Commits between plans"},
    {"clustering.plan.strategy.small.file.limit", "600", "Megabytes below which a file is rewritten"},
    {"clustering.plan.strategy.target.file.max.bytes", "1073741824", "The size of new files"},
    {"clustering.plan.strategy.sort.columns", "", "Columns to sort by, with commas"},
    {"clustering.plan.strategy.max.num.groups", "30", "New files in a plan, at most"},
    {"clean.async.enabled hoodie.clean.automatic", "`true`", "Delete superseded files"},
    {"clean.policy", "`KEEP_LATEST_COMMITS`", "Or `KEEP_LATEST_FILE_VERSIONS`, `KEEP_LATEST_BY_HOURS`"},
    {"clean.retain_commits", "30", "Commits that stay readable"},
    {"clean.retain_file_versions", "5", "Versions kept of each file group"},
    {"clean.retain_hours", "24", "Hours that stay readable"},
    {"aglet.clean.min-retention", "1 h",
     "Whatever the policy, no file goes that was current so recently. A job cleans 12 times in this period"},
    {"hoodie.archive.automatic", "`true`", "Move old instants off the active timeline"},
    {"archive.max_commits", "50", "Archive once there are more"},
    {"archive.min_commits", "40", "Leave so many, or what the other services count"},
};

constexpr DeclaredOption kSync[] = {
    {"hive_sync.enable hive_sync.enabled", "`false`",
     "[Keep entries](catalogs.md#the-hive-sync) for a table that is not a catalog's"},
    {"hive_sync.db", "`default`", ""},
    {"hive_sync.table", "the declared name", ""},
    {"hive_sync.metastore.uris", "", "The first of these four that is given says where the metastore is"},
    {"aglet.dlf.*", "", "The options of a [DLF catalog](#catalogs-dlf)"},
    {"hive_sync.conf.dir", "as a catalog's `hive.conf.dir`",
     "Its `hive-site.xml` also has the Kerberos settings, and may select DLF"},
    {"hive_sync.jdbc_url", "", "Port 9083 on its host, with its `principal`"},
    {"hive_sync.mode", "`hms`", "`jdbc` and `hiveql` go to the metastore too"},
    {"hive_sync.table.strategy", "`ALL`", "Or `RO` or `RT`, for only that view, under the plain name"},
    {"hive_sync.skip_ro_suffix", "`false`", "The plain name is the read-optimised view"},
    {"hoodie.meta.sync.sync_snapshot_with_table_name", "`true`",
     "With `false`, a merge-on-read table has only `_ro` and `_rt`"},
    {"hive_sync.auto_create_db", "`true`", ""},
    {"hive_sync.support_timestamp", "`true`", "Else a new timestamp column is a `bigint` in Hive"},
    {"hive_sync.partition_fields", "the table's",
     "Other keys, such as `y,m,d` for folders like `2024/01/31`, or `dt` for `2024-01-31`"},
    {"hive_sync.partition_extractor_class", "", "Hudi's own classes are accepted. The values follow from the keys"},
    {"hive_sync.table_properties", "", "`key=value` on each line"},
    {"hive_sync.serde_properties", "", "The same"},
    {"hive_sync.ignore_exceptions", "`false`", "Start the job even if the entries cannot be made"},
    {"hoodie.meta.sync.incremental", "`true`", "Look only at the commits since the last sync"},
    {"hoodie.datasource.hive_sync.create_managed_table", "`false`", "Let `DROP TABLE` delete the files"},
    {"hoodie.datasource.hive_sync.omit_metadata_fields", "`false`", "Hide the `_hoodie` columns"},
    {"hoodie.datasource.hive_sync.sync_comment", "`false`", "Copy the comments in the table's schema"},
    {"hoodie.datasource.hive_sync.sync_as_datasource", "`true`", "Add the properties by which Spark reads the table"},
    {"hoodie.datasource.hive_sync.schema_string_length_thresh", "4000", "The bytes of the schema in each of them"},
    {"hoodie.meta_sync.spark.version spark.version", "", "The version that they name"},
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
    "hive_sync.use_jdbc hive_sync.assume_date_partitioning write.retry.* write.buffer.* properties.* hoodie.memory.* "
    "hoodie.metrics.* hoodie.metadata.* hoodie.write.lock.*";

constexpr DeclaredOption kFixed[] = {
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

constexpr OptionList kLists[] = {
    {"hudi", kTable, kIgnored, kFixed},  {"hudi: writing", kWriting},    {"hudi: reading", kReading},
    {"hudi: table services", kServices}, {"hudi: the Hive sync", kSync},
};

}  // namespace

OptionLists DeclaredOptions() { return kLists; }

}  // namespace aglet::hudi
