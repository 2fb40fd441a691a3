"""The sync of tables that are declared by path, in a job and by `aglet sync`."""

import json
import random
import shutil
import time
import zlib
from collections import Counter

import pytest

from tests.support.aglet import with_clause
from tests.support.catalogs import COW_FORMAT, REAL_TIME_FORMAT, use
from tests.support.tap import Tap
from tools.peers.metastore import hive_types
from tools.peers.server import free_ports, write_site_file

META = [f"_hoodie_{name}" for name in ("commit_time", "commit_seqno", "record_key", "partition_path", "file_name")]
MOR = {"table.type": "MERGE_ON_READ"}
VIEWS = ["t", "t_ro", "t_rt"]


def declare(service, options=None, columns="id INT PRIMARY KEY NOT ENFORCED, p STRING", by="p"):
    sync = {"hive_sync.enable": True, "hive_sync.db": service.database, "hive_sync.conf.dir": service.conf_dir}
    options = {"connector": "hudi", "path": "${WAREHOUSE}/t", **sync, **(options or {})}
    return f"CREATE TABLE t ({columns}) {f'PARTITIONED BY ({by})' if by else ''} {with_clause(options)};\n"


def insert(*partitions, how="INTO t"):
    return f"INSERT {how} VALUES " + ", ".join(f"({zlib.crc32(p.encode()) >> 1}, '{p}')" for p in partitions) + ";\n"


def commits(aglet):
    return sorted(file.name.split(".")[0] for file in (aglet.warehouse / "t" / ".hoodie").glob("2*commit"))


def names(service, table):
    return sorted("/".join(values) for values in service.partitions(table))


def sync(aglet, service, *flags, path="t", **how):
    flags = ("--base-path", aglet.warehouse / path, "--database", service.database, *flags)
    return aglet.run("sync", *flags, env={"HIVE_CONF_DIR": str(service.conf_dir)}, **how)


def endless(partition="CAST(id AS STRING)"):
    """A job that commits five times a second, with a new partition for each row."""
    return f"""SET 'execution.checkpointing.interval' = '200ms';
    CREATE TABLE g (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '5', 'fields.id.min' = '0');
    INSERT INTO t SELECT id, {partition} FROM g;"""


def test_a_merge_on_read_table_gets_three_entries_that_follow_it(aglet, service):
    options = MOR | {"hive_sync.table_properties": "team = a=b\nkept=", "hive_sync.serde_properties": "x=1"}
    aglet.sql(declare(service, options) + insert("a", "b"))
    assert service.table_names() == VIEWS
    columns = "id INT PRIMARY KEY NOT ENFORCED, p STRING, `Price` DECIMAL(9, 2)"
    aglet.sql(declare(service, options, columns) + "INSERT INTO t VALUES (1, 'c', 1.5);")
    path = str(aglet.warehouse / "t")
    for name in VIEWS:
        entry = service.entry(name)
        assert (entry.type, entry.location, entry.parameters["EXTERNAL"]) == ("EXTERNAL_TABLE", path, "TRUE")
        assert entry.formats[0] == (COW_FORMAT if name == "t_ro" else REAL_TIME_FORMAT)
        assert entry.serde_parameters["hoodie.query.as.ro.table"] == str(name == "t_ro").lower()
        assert entry.columns[5:] == [("id", "int", ""), ("price", "decimal(9,2)", "")]
        assert entry.partition_keys == [("p", "string", "")]
        assert entry.parameters["last_commit_time_sync"] == commits(aglet)[-1]
        assert (entry.parameters["team"], entry.serde_parameters["x"]) == ("a=b", "1")
        spark = json.loads(entry.parameters["spark.sql.sources.schema.part.0"])
        assert [field["name"] for field in spark["fields"]] == [*META, "id", "Price", "p"]
        assert service.partitions(name) == {(p,): (f"{path}/{p}", [*META, "id", "price"]) for p in "abc"}


@pytest.mark.parametrize(
    ("options", "read_optimized"),
    [
        ({"hive_sync.mode": "jdbc", "hive_sync.table": "Other"}, {"other": False}),
        (MOR | {"hive_sync.skip_ro_suffix": True}, {"t": True, "t_rt": False}),
        (MOR | {"hive_sync.table.strategy": "RO"}, {"t": True}),
        (MOR | {"hive_sync.table.strategy": "rt", "hive_sync.mode": "hiveql"}, {"t": False}),
        (MOR | {"hoodie.meta.sync.sync_snapshot_with_table_name": False}, {"t_ro": True, "t_rt": False}),
        (MOR | {"hive_sync.enable": False}, {}),
    ],
)
def test_options_choose_the_entries(aglet, dlf_service, options, read_optimized):
    aglet.sql(declare(dlf_service, options) + insert("a"))
    entries = {name: dlf_service.entry(name).serde_parameters for name in dlf_service.table_names()}
    assert {name: serde["hoodie.query.as.ro.table"] == "true" for name, serde in entries.items()} == read_optimized


def test_a_catalogs_table_can_turn_the_sync_off(aglet, dlf_service):
    for name in ("hive_sync.enable", "hive_sync.enabled"):
        table = f"CREATE TABLE t (uuid INT) {with_clause(MOR | {name: False})}; INSERT INTO t VALUES (1);"
        aglet.sql(use(dlf_service) + "DROP TABLE IF EXISTS t;" + table)
        assert dlf_service.table_names() == ["t"]


HIVE_STYLE = {"hoodie.datasource.write.hive_style_partitioning": True}
ENCODED = {"hoodie.datasource.write.partitionpath.urlencode": True}


@pytest.mark.parametrize(
    ("columns", "row", "options", "expected"),
    [
        ("a STRING", "'x/y=z %20+'", {}, ("x/y=z %20+",)),
        ("a STRING", "CAST(NULL AS STRING)", HIVE_STYLE, ("__HIVE_DEFAULT_PARTITION__",)),
        ("a STRING, b STRING", "'x/y=%+', '10:30'", HIVE_STYLE | ENCODED, ("x/y=%+", "10:30")),
        ("a STRING, b STRING", "'x/y', 'z/w'", HIVE_STYLE, ("x/y", "z/w")),
        ("a STRING, b INT", "'x/y', -3", {}, ("x/y", "-3")),
        ("a DATE", "DATE '2024-01-31'", {}, ("2024-01-31",)),
        ("a DATE", "DATE '2024-01-31'", {"write.partition.format": "dd/MM/yyyy"}, ("2024-01-31",)),
        ("a DATE, b INT", "DATE '2024-01-31', 1", {}, ("2024-01-31", "1")),
        ("a TIMESTAMP(3)", "TIMESTAMP '2024-01-31 10:30:00'", {}, ("2024-01-31 10:00:00",)),
        ("a TIMESTAMP(3), b INT", "TIMESTAMP '2024-01-31 10:30:00.5', 1", {}, ("2024-01-31 10:30:00.5", "1")),
        (
            "a DATE",
            "DATE '2024-01-31'",
            {"write.partition.format": "yyyy/MM/dd", "hive_sync.partition_fields": "y,m,d"},
            ("2024", "01", "31"),
        ),
        (
            "a DATE",
            "DATE '2024-01-31'",
            {"write.partition.format": "yyyy/MM/dd", "hive_sync.partition_fields": "dt"},
            ("2024-01-31",),
        ),
    ],
)
def test_a_partition_has_the_values_of_its_rows(aglet, hms_service, columns, row, options, expected):
    by = ", ".join(column.split()[0] for column in columns.split(", "))
    aglet.sql(declare(hms_service, options, f"uuid INT, {columns}", by) + f"INSERT INTO t VALUES (1, {row});")
    (folder,) = {str(file.parent) for file in aglet.warehouse.rglob("*.parquet")}
    assert {values: place for values, (place, _) in hms_service.partitions("t").items()} == {expected: folder}


def test_a_folder_that_hudi_registered_under_another_value_is_not_read_twice(aglet, hms_service):
    script = declare(hms_service, {}, "uuid INT, d DATE", "d") + "INSERT INTO t VALUES (1, DATE '2024-01-31');"
    aglet.sql(script)
    with hms_service.server.client() as client:
        (partition,) = client.get_partitions(hms_service.database, "t", -1)
        partition.values = ["20240131"]
        client.add_partition(partition)
    aglet.sql(script)
    assert names(hms_service, "t") == ["2024-01-31"]


@pytest.mark.parametrize("seed", range(2))
def test_partitions_follow_any_history(aglet, dlf_service, seed):
    """Writes with and without the sync, overwrites, and archival that passes the last synced commit."""
    chance = random.Random(seed)
    brief = {
        "archive.min_commits": 2,
        "archive.max_commits": 3,
        "clean.retain_commits": 1,
        "aglet.clean.min-retention": "0s",
    }
    live = set()
    for _ in range(10):
        synced = chance.random() < 0.5
        script = declare(dlf_service, MOR | brief | {"hive_sync.enable": synced, "compaction.delta_commits": 2})
        for _ in range(chance.randint(1, 4)):
            partitions = chance.sample("abcdefgh", 2)
            overwrite = chance.random() < 0.25
            live = {*partitions} if overwrite else {*partitions, *live}
            script += insert(*partitions, how="OVERWRITE t" if overwrite else "INTO t")
        aglet.sql(script)
        if synced:
            assert [names(dlf_service, name) for name in VIEWS] == [sorted(live)] * 3
            assert dlf_service.entry("t_ro").parameters["last_commit_time_sync"] == commits(aglet)[-1]


def test_calls_do_not_grow_with_the_table(aglet, dlf_service):
    def calls_for_one_commit(partition):
        dlf_service.server.requests.clear()
        aglet.sql(declare(dlf_service) + insert(partition))
        requests = dlf_service.server.requests
        assert sum(len(request.fields.get("PartitionInputs", [])) for request in requests) == 1
        return Counter(request.action for request in requests if "Partition" in request.action)

    aglet.sql(declare(dlf_service) + insert("first"))
    small = calls_for_one_commit("x")
    aglet.sql(declare(dlf_service) + insert(*(f"p{i}" for i in range(300))))
    assert calls_for_one_commit("y") == small == {"BatchCreatePartitions": 1}
    assert len(dlf_service.partitions("t")) == 303


def test_commits_that_change_nothing_for_hive_are_recorded_together(aglet, dlf_service):
    job = aglet.start(sql=declare(dlf_service) + endless("'only'"))
    job.wait_until(lambda: len(commits(aglet)) >= 12)
    job.stop()
    assert sum(request.action == "UpdateTable" for request in dlf_service.server.requests) < len(commits(aglet)) / 2
    assert dlf_service.entry("t").parameters["last_commit_time_sync"] == commits(aglet)[-1]


def test_an_outage_delays_the_sync_and_not_the_job(aglet, hms_service):
    def folders():
        return {folder.name for folder in (aglet.warehouse / "t").glob("[0-9]*")}

    def goes_on():
        before = job.stderr.count("committed")
        job.wait_until(lambda: job.stderr.count("committed") >= before + 6, timeout_s=10)

    with Tap(hms_service.server.port) as tap:
        job = aglet.start(sql=declare(hms_service, {"hive_sync.metastore.uris": tap.uri}) + endless())
        job.wait_until(lambda: commits(aglet) and names(hms_service, "t"))
        tap.silent = True
        goes_on()
        tap.refusing = True
        tap.hang_up()
        job.wait_until(lambda: "is delayed" in job.stderr)
        goes_on()
        missed = folders() - set(names(hms_service, "t"))
        assert missed
        tap.silent = tap.refusing = False
        job.wait_until(lambda: "has caught up" in job.stderr and missed <= set(names(hms_service, "t")))
        tap.silent = True
        goes_on()
        stopping = time.monotonic()
        job.stop()
        assert time.monotonic() - stopping < 15
    assert job.stderr.count("is delayed") == 1
    command = job.stderr.split("so does: aglet ")[1].split("\n")[0].split()
    aglet.run(*command, env={"HIVE_CONF_DIR": str(hms_service.conf_dir)})
    assert set(names(hms_service, "t")) == folders()


def test_a_bounded_job_that_cannot_sync_keeps_its_commit_and_says_so(aglet, dlf_service):
    dlf_service.server.fail("NoPermission", "BatchCreatePartitions", times=1000)
    process = aglet.sql(declare(dlf_service) + insert("a") + "SELECT p FROM t;", "--format", "json")
    assert process.rows == [{"p": "a"}] and "the rows are committed, but Hive may lack" in process.stderr


@pytest.fixture
def no_metastore(tmp_path):
    """A folder whose hive-site.xml names none, in place of this machine's."""
    write_site_file(tmp_path / "empty" / "hive-site.xml", {})
    return tmp_path / "empty"


def test_bad_settings_fail_before_anything_is_written(aglet, dlf_service, no_metastore):
    dead = f"thrift://127.0.0.1:{free_ports(1)[0]}"
    empty = {"hive_sync.conf.dir": no_metastore}
    for options, message in [
        (empty, "no metastore is named: set 'hive_sync.metastore.uris'"),
        (empty | {"hive_sync.metastore.uris": dead}, "'hive_sync.metastore.uris'"),
        (empty | {"hive_sync.jdbc_url": "jdbc:mysql://me:hunter2@h"}, "'hive_sync.jdbc_url'"),
        ({"hive_sync.conf.dir": aglet.warehouse}, "hive-site.xml"),
        ({"hive_sync.mode": "glue"}, "'hive_sync.mode' must be one of"),
        ({"hive_sync.table": "a.b"}, "'hive_sync.table'"),
        ({"hive_sync.table_properties": "password=hunter2"}, "looks like a secret"),
        ({"hive_sync.partition_extractor_class": "com.example.Mine"}, "com.example.Mine"),
    ]:
        error = aglet.error(declare(dlf_service, options) + insert("a"))
        assert message in error and "hunter2" not in error and not (aglet.warehouse / "t").exists()
    error = aglet.error(declare(dlf_service, {"hive_sync.auto_create_db": False}) + insert("a"))
    assert "'hive_sync.auto_create_db'" in error and not commits(aglet)


def test_the_sync_never_takes_over_another_table(aglet, hms_service):
    aglet.sql(use(hms_service) + "CREATE TABLE t (uuid INT);")
    types = hive_types()
    storage = types.StorageDescriptor([types.FieldSchema("a", "int")], serdeInfo=types.SerDeInfo())
    with hms_service.server.client() as client:
        client.create_table(types.Table("plain", hms_service.database, sd=storage))
    assert "that is the table at" in aglet.error(declare(hms_service) + insert("a"))
    assert "not a Hudi table" in aglet.error(declare(hms_service, {"hive_sync.table": "plain"}) + insert("a"))
    assert not commits(aglet)
    ignoring = aglet.sql(declare(hms_service, {"hive_sync.ignore_exceptions": True}) + insert("a"))
    assert "that is the table at" in ignoring.stderr and commits(aglet)


def test_the_command_mends_partitions_and_follows_a_moved_table(aglet, service):
    aglet.sql(declare(service, MOR | {"hive_sync.enable": False}) + insert("a", "b", "c"))
    flags = "--user hive --pass hunter2 --sync-mode hms --partitioned-by p --support-timestamp"
    flags += " --use-jdbc --batch-sync-num 9"
    process = sync(
        aglet,
        service,
        *flags.split(),
        "--partition-value-extractor",
        "org.apache.hudi.hive.MultiPartKeysValueExtractor",
    )
    assert f"{service.database}.t_ro" in process.stderr and "hunter2" not in process.stderr
    shutil.rmtree(aglet.warehouse / "t" / "c")
    sync(aglet, service)
    assert names(service, "t_rt") == ["a", "b"]
    (aglet.warehouse / "t").rename(aglet.warehouse / "moved")
    assert "now names" in sync(aglet, service, "--sync-incremental", path="moved").stderr
    assert [place for place, _ in service.partitions("t_ro").values()] == [f"{aglet.warehouse}/moved/{p}" for p in "ab"]
    assert sync(aglet, service, check=False).returncode == 1
    assert "partitioned by (p) there" in sync(aglet, service, "--partitioned-by", "q", path="moved", check=False).stderr


def test_given_only_a_jdbc_url_the_command_finds_the_metastore_on_that_host(aglet, hms_service, no_metastore):
    aglet.sql(declare(hms_service, {"hive_sync.enable": False}) + insert("a"))
    # The port is given, so the test takes an address of its own on loopback.
    host = "127." + ".".join(str(random.randint(2, 250)) for _ in range(3))
    with Tap(hms_service.server.port, host, 9083):
        flags = (
            "--base-path",
            aglet.warehouse / "t",
            "--database",
            hms_service.database,
            "--hive-conf-dir",
            no_metastore,
        )
        process = aglet.run("sync", "--jdbc-url", f"jdbc:hive2://{host}:10000/default;password=hunter2", *flags)
    assert f"thrift://{host}:9083, on the JDBC URL's host" in process.stderr and "hunter2" not in process.stderr
    assert names(hms_service, "t") == ["a"]
