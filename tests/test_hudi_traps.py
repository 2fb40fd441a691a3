"""Fifteen ways to write a table that Hudi's own readers and writers silently get wrong. The files are the judge."""

import datetime
import json
import re
import zoneinfo

import pytest

from tests.support.aglet import with_clause
from tests.support.hudi_files import AVRO_BLOCK, DELETE_BLOCK, INSTANT_KEY, Footer, read_log, read_properties
from tests.support.hudi_table import (
    CLEAN_NOW,
    COW,
    MOR,
    NO_COMPACTION,
    NO_RETENTION,
    ORDERED_COLUMNS,
    PAYLOADS,
    PLANS_ONLY,
    SHORT_TIMELINE,
    Deleted,
    HudiTable,
    every_layout,
    generator,
    layouts,
    updates,
)

META = ["commit_time", "commit_seqno", "record_key", "partition_path", "file_name"]
every_merging_layout = layouts([MOR], (5, 6, 8, 9))


def kill_while_writing(table):
    """Leaves a pending write with more changes than fit in its memory, and returns its instant and files."""
    before = set(table.files())
    job = table.start_job(interval="1h", settings="SET 'aglet.memory' = '32mb';", rate=10**6, v_length=200, id_min=2)
    job.wait_until(lambda: set(table.files()) - before)
    job.kill()
    [pending] = table.pending()
    return pending, set(table.files()) - before


@layouts()
def test_1_committing_past_an_active_metadata_table(aglet, layout):
    table = HudiTable(aglet, layout)
    for change in [lambda: table.write(*updates(2)), lambda: table.command("clean", *CLEAN_NOW)]:
        table.write(*updates(2), options={"compaction.delta_commits": 1})
        (table.path / ".hoodie/metadata/files").mkdir(parents=True)
        with open(table.path / ".hoodie/hoodie.properties", "a") as properties:
            properties.write("hoodie.table.metadata.partitions=files\n")
        assert "switched off Hudi's metadata table" in change().stderr
        assert not table.properties().get("hoodie.table.metadata.partitions")
        assert not (table.path / ".hoodie/metadata").exists()


@layouts()
def test_2_leftovers_of_a_failed_write_becoming_visible_after_archival(aglet, layout):
    table = HudiTable(aglet, layout | SHORT_TIMELINE)
    table.write(*updates(1))
    failed, leftovers = kill_while_writing(table)
    table.write(*updates(8))
    assert table.commits()[0].time > failed.time
    assert not leftovers & set(table.files())


@layouts()
def test_3_archiving_a_replacecommit_while_its_replaced_files_exist(aglet, layout):
    table = HudiTable(aglet, layout | SHORT_TIMELINE)
    table.write([(7, "old", "0")])
    [replaced] = table.files()
    table.write([(1, "new", "0")], verb="OVERWRITE")
    table.write(*updates(8))
    assert replaced.exists()
    assert table.commits()[0].action == "replacecommit"
    waiting = table.commits()[1]
    assert list(waiting.path.parent.glob(waiting.time + "*")) == [waiting.path], "only its pending files have gone"
    table.write(*updates(4), options=NO_RETENTION)
    assert not replaced.exists()
    assert not table.timeline("replacecommit")


@layouts()
def test_4_no_markers(aglet, layout):
    table = HudiTable(aglet, layout)
    table.write(*updates(1))
    pending, files = kill_while_writing(table)
    appends = layout["hoodie.write.table.version"] < 8
    for file in files:
        kind = "APPEND" if appends and ".log." in file.name else "CREATE"
        assert (table.path / ".hoodie/.temp" / pending.time / "0" / f"{file.name}.marker.{kind}").exists()
    assert (table.path / ".hoodie/.heartbeat" / pending.time).exists()
    table.write(*updates(1))
    assert not list((table.path / ".hoodie/.temp").iterdir())


@layouts([MOR])
@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Shanghai"])
def test_5_instants_ahead_of_javas_zone(aglet, layout, zone):
    def now():
        return datetime.datetime.now(zoneinfo.ZoneInfo(zone)).strftime("%Y%m%d%H%M%S%f")[:17]

    table = HudiTable(aglet, layout)
    before = now()
    table.write(*updates(1), env={"TZ": zone})
    assert before <= table.commits()[0].time <= now()
    table.write([(1, "last", "0")], env={"TZ": "Pacific/Honolulu"})
    assert ".log." in table.commits()[-1].stats[0]["path"], "a writer further west must still sort later"


@every_merging_layout
def test_6_a_log_named_after_the_wrong_instant(aglet, layout):
    table = HudiTable(aglet, layout)
    table.write(*updates(2), options=PLANS_ONLY)
    table.write(*updates(1), options=PLANS_ONLY)
    first, second, third = table.commits()
    [compaction] = table.pending()
    named = [re.search(r"_(\d+)\.log\.1_", commit.stats[0]["path"])[1] for commit in (second, third)]
    old = layout["hoodie.write.table.version"] < 8
    assert named == ([first.time, compaction.time] if old else [second.time, third.time])


@layouts()
@pytest.mark.parametrize(("partitioned_by", "folder"), [(None, ""), ("p", "a"), ("p, v", "a/x")])
def test_7_no_partition_metadata_file(aglet, layout, partitioned_by, folder):
    table = HudiTable(aglet, layout, partitioned_by=partitioned_by)
    table.write([(1, "x", "a")])
    [metadata] = table.path.rglob(".hoodie_partition_metadata")
    assert metadata.parent == table.path / folder == table.files()[0].parent
    depth = len(folder.split("/")) if folder else 0
    assert read_properties(metadata) == {"commitTime": table.commits()[0].time, "partitionDepth": str(depth)}


@layouts([MOR])
def test_8_a_wrong_block_length_or_trailer(aglet, layout):
    table = HudiTable(aglet, layout)
    table.write([(n, "a", "0") for n in (1, 2, 3)], [(1, "é" * 70_000, "0"), Deleted((2, "", "0")), (3, None, "0")])
    [log] = table.files(".log.")
    data, deletes = read_log(log)
    assert (data.type, deletes.type) == (AVRO_BLOCK, DELETE_BLOCK)
    assert [(row["id"], row["v"]) for row in data.rows] == [(1, "é" * 70_000), (3, None)]


@every_merging_layout
def test_9_blocks_out_of_instant_order(aglet, layout):
    table = HudiTable(aglet, layout | NO_COMPACTION)
    table.write(*updates(12))

    def javas_order(log):
        instant, version = re.search(r"_(\d+)\.log\.(\d+)_", log.name).groups()
        return instant, int(version)

    blocks = [block for log in sorted(table.files(".log."), key=javas_order) for block in read_log(log)]
    assert [block.header[INSTANT_KEY] for block in blocks] == [commit.time for commit in table.commits()[1:]]
    assert all(set(block.header) == {0, 2, 3} for block in blocks)


@pytest.mark.parametrize("operation", ["upsert", "bulk_insert"])
@pytest.mark.parametrize(
    ("key", "partition", "options", "expected_key", "expected_path"),
    [
        ("n", "d", {}, "7", "20200102"),
        ("n", "t", {}, "7", "2020010203"),
        ("n", "d", {"write.partition.format": "yyyy-MM-dd"}, "7", "2020-01-02"),
        ("n", "s, d", {}, "n:7", "a b:c/2020-01-02"),
        ("m", "e", {}, "1.50", "__HIVE_DEFAULT_PARTITION__"),
        ("t", "s", {"hoodie.datasource.write.partitionpath.urlencode": True}, "1577934245678", "a b%3Ac"),
        (
            "d, e, z",
            "n, z",
            {"hoodie.datasource.write.hive_style_partitioning": True},
            "d:2020-01-02,e:__empty__,z:__null__",
            "n=7/z=__HIVE_DEFAULT_PARTITION__",
        ),
    ],
)
def test_10_key_or_partition_spelling(aglet, operation, key, partition, options, expected_key, expected_path):
    options = options | {"hoodie.datasource.write.recordkey.field": key.replace(" ", ""), "write.operation": operation}
    aglet.sql(f"""
        CREATE TABLE t (n INT, d DATE, t TIMESTAMP(3), m DECIMAL(5, 2), s STRING, e STRING, z STRING)
        PARTITIONED BY ({partition}) {with_clause({"connector": "hudi", "path": "${WAREHOUSE}", **options})};
        INSERT INTO t VALUES (7, DATE '2020-01-02', TIMESTAMP '2020-01-02 03:04:05.678', 1.5, 'a b:c', '', NULL);""")
    [file] = (aglet.warehouse / expected_path).glob("*.parquet")
    footer = Footer(file)
    assert footer.keys["hoodie_min_record_key"] == footer.keys["hoodie_max_record_key"] == expected_key


@layouts([MOR])
def test_11_bucket_count_hash_or_a_second_group_per_bucket(aglet, layout):
    def bucket(key):
        hash_code = 0
        for character in key:
            hash_code = 31 * hash_code + ord(character)
        return ((31 + hash_code) & 0x7FFFFFFF) % 5

    table = HudiTable(aglet, layout | {"index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 5})
    source = generator("g", 2000, first=2_000_000_000, v_length=4, p_max=1)
    for _ in range(2):
        aglet.sql(table.fill(source, {"write.operation": "bulk_insert"}))
    # The table remembers its buckets.
    aglet.sql(table.fill(source, {"index.type": None, "hoodie.bucket.index.num.buckets": None}))
    groups = {(file.parent.name, file.name.lstrip(".").split("_")[0]) for file in table.files()}
    assert sorted((p, file_id[:8]) for p, file_id in groups) == [(p, f"{n:08}") for p in "01" for n in range(5)]
    assert len(table.files(".log.")) == 20
    for log in table.files(".log."):
        assert {bucket(row["_hoodie_record_key"]) for block in read_log(log) for row in block.rows} == {
            int(log.name[1:9])
        }
    other_count = table.ddl({"hoodie.bucket.index.num.buckets": 6}) + table.insert([(1, "", "0")])
    assert "differs from the existing table's, which is 5" in aglet.error(other_count)


@layouts([COW], (5, 6, 8))
def test_12_an_ordering_field_that_can_decrease_or_a_default_payload(aglet, mysql, layout):
    events = HudiTable(aglet, layout, ORDERED_COLUMNS, name="events")
    events.write([(1, "a", "0", 1)])
    assert events.properties()["hoodie.table.precombine.field"] == "ts"
    assert events.properties()["hoodie.compaction.payload.class"] == PAYLOADS + "DefaultHoodieRecordPayload"

    mysql.sql("CREATE TABLE s (id INT PRIMARY KEY, v TEXT, p TEXT, ts BIGINT); INSERT INTO s VALUES (1, 'a', '0', 9)")
    mirror = HudiTable(aglet, layout, ORDERED_COLUMNS)
    aglet.sql(f"""CREATE TABLE s ({ORDERED_COLUMNS}) {with_clause(mysql.cdc_options("s"))}; {mirror.ddl()}
        INSERT INTO t ({mirror.names}) SELECT * FROM s;""")
    assert "hoodie.table.precombine.field" not in mirror.properties()
    assert mirror.properties()["hoodie.compaction.payload.class"] == PAYLOADS + "OverwriteWithLatestAvroPayload"


@layouts([MOR], (5, 6))
@pytest.mark.parametrize(("ordering_field", "kryo_value"), [("no_precombine", b"\x02\x00"), ("ts", b"\x09\x0c")])
def test_13_delete_ordering_values_or_a_delete_after_the_reinsert(aglet, layout, ordering_field, kryo_value):
    table = HudiTable(aglet, layout | {"write.precombine.field": ordering_field}, ORDERED_COLUMNS)
    changes = [Deleted((1, "", "0", 6)), (1, "back", "0", 7), Deleted((2, "", "0", 6))]
    table.write([(1, "a", "0", 5), (2, "b", "0", 5)], changes)
    data, deletes = read_log(*table.files(".log."))
    assert [row["v"] for row in data.rows] == ["back"]
    # Kryo: an array of one, whose record ends with the partition "0", the key "2", and an int 0 or a long 6.
    assert b"DeleteRecord\xbb\x01\x02" in deletes.content
    assert deletes.content.endswith(b"\x01\x820\x01\x822" + kryo_value)


@layouts([MOR])
def test_14_timestamp_units_and_the_order_of_meta_columns(aglet, layout):
    columns = "id INT PRIMARY KEY NOT ENFORCED, t0 TIMESTAMP(0), t3 TIMESTAMP(3), t4 TIMESTAMP(4), t6 TIMESTAMP(6)"
    table = HudiTable(aglet, layout, columns, partitioned_by=None)
    values = ", ".join(["TIMESTAMP '1970-01-01 00:00:01.234567'"] * 4)
    aglet.sql(table.ddl() + f"INSERT INTO t VALUES (1, {values}, FALSE);" * 2)
    footer = Footer(*table.files(".parquet"))
    [row] = read_log(*table.files(".log."))[0].rows
    assert list(footer.columns)[:6] == list(row)[:6] == [f"_hoodie_{name}" for name in META] + ["id"]
    avro = {field["name"]: field["type"] for field in json.loads(footer.keys["parquet.avro.schema"])["fields"]}
    for name, value in {"t0": 1000, "t3": 1234, "t4": 1234500, "t6": 1234567}.items():
        assert row[name] == int.from_bytes(footer.range(name)[0], "little") == value
        unit, parquet_unit = ("millis", 1) if name < "t4" else ("micros", 2)
        assert avro[name][1]["logicalType"] == f"timestamp-{unit}"
        assert list(footer.columns[name][10][8][2]) == [parquet_unit]


@every_layout
def test_15_wrong_stats_or_restamped_commit_times(aglet, layout):
    table = HudiTable(aglet, layout | {"compaction.delta_commits": 2})
    table.write([(1, "a", "x"), (2, "b", "x"), (3, "c", "y")], [(2, "B", "x")])
    first, second, *_ = table.commits()
    rewritten = table.path / table.commits()[-1].stats[0]["path"]
    table.command("cluster", "--schedule", "--sort-columns", "v")
    clustered = table.path / next(s["path"] for s in table.commits()[-1].stats if s["partitionPath"] == "x")
    assert clustered != rewritten
    for file in [rewritten, clustered]:
        assert Footer(file).range("_hoodie_commit_time") == (first.time.encode(), second.time.encode())
    stats = [stat for commit in table.commits() for stat in commit.stats]
    assert {table.path / s["path"]: s["fileSizeInBytes"] for s in stats} == {f: f.stat().st_size for f in table.files()}
    assert all(re.match(rf"{s['partitionPath']}/\.?{s['fileId']}_", s["path"]) for s in stats)
