"""Real jobs and servers under faults. The table must equal MySQL between two transactions at every commit.

AGLET_TEST_SEEDS=0-9 runs more histories.
"""

import os
import random
from functools import partial

import pytest

from tests.support.chaos import Mirror, create_accounts, sealed_writes
from tests.support.hudi_table import COW, MOR, NO_RETENTION, SHORT_TIMELINE, HudiTable, updates
from tests.support.tap import Tap
from tools.peers.jvm import PeerError

FIRST_SEED, LAST_SEED = map(int, os.environ.get("AGLET_TEST_SEEDS", "0-0").split("-"))
BUSY_SERVICES = {"compaction.delta_commits": 3, "clean.retain_commits": 4}
BUSY_SERVICES |= {"archive.min_commits": 6, "archive.max_commits": 8}
LAYOUTS = [
    {"table.type": MOR},
    {"table.type": COW, "hoodie.write.table.version": 9, "aglet.clean.min-retention": "3s"},
    {"table.type": MOR, "hoodie.write.table.version": 8, "index.type": "BUCKET", "aglet.clean.min-retention": "3s"},
    {"table.type": MOR, "hoodie.write.table.version": 9, "changelog.enabled": True},
    {"table.type": COW},
]
seeds = pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))


@pytest.fixture
def judge(spark):
    return spark("1.2.0")


def layout(seed):
    return LAYOUTS[seed % len(LAYOUTS)] | BUSY_SERVICES


def endure(mirror, seed, faults):
    """Each fault in random order, with a commit between any two, and now and then a live comparison."""
    rng = random.Random(seed)
    with sealed_writes(mirror.database, seed):
        for fault in rng.sample(faults, len(faults)):
            mirror.go_on()
            fault()
            if rng.random() < 0.4:
                mirror.verify()
        mirror.go_on()


@seeds
def test_processes_and_mysql_die_pause_and_compete(aglet, judge, private_mysql, seed):
    create_accounts(database := private_mysql())
    mirror = Mirror(aglet, database, seed, layout(seed))
    faults = [mirror.kill, mirror.pause_past_the_lease, mirror.start_copy] * 3 + [mirror.terminate]
    faults += [mirror.compact] * 3 * (layout(seed)["table.type"] == MOR)
    endure(mirror, seed, [*faults, mirror.restart_mysql, mirror.kill_mysql])
    mirror.judge(judge.read)


@seeds
@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_the_store_fails(aglet, judge, mysql, store, s3, kind, seed):
    create_accounts(mysql)
    place = store(kind, proxied=True)
    mirror = Mirror(aglet, mysql, seed, layout(seed + (kind == "s3")) | place.options, f"{place.path}/target")
    endure(mirror, seed, [partial(mirror.break_store, place.proxy, kind), mirror.kill] * (2 if kind == "s3" else 1))
    session = {f"spark.hadoop.{key}": value for key, value in s3.client_settings.items()}
    mirror.judge(lambda path: judge.request(read=path, columns=[], options={}, session=session))


@seeds
def test_the_metastore_fails(aglet, judge, mysql, hms_service, seed):
    create_accounts(mysql)
    with Tap(hms_service.server.port) as tap:
        sync = {"hive_sync.enable": True, "hive_sync.mode": "hms", "hive_sync.metastore.uris": tap.uri}
        sync |= {"hive_sync.db": hms_service.database, "hive_sync.table": "t", "table.type": COW}
        mirror = Mirror(aglet, mysql, seed, layout(seed) | sync)
        endure(mirror, seed, [partial(mirror.break_metastore, tap), mirror.kill] * 2)
        mirror.judge(judge.read)
    assert {region for (region,) in hms_service.partitions("t")} >= {row[1] for row in mysql.sql("SELECT * FROM t")}


@seeds
def test_spark_writes_beside_the_job(aglet, judge, mysql, seed):
    create_accounts(mysql)
    table_type = [MOR, COW][seed % 2]
    mirror = Mirror(aglet, mysql, seed, {"table.type": table_type, "hoodie.write.table.version": 9})
    options = {
        "hoodie.table.name": "target",
        "hoodie.datasource.write.operation": "upsert",
        "hoodie.write.concurrency.mode": "optimistic_concurrency_control",
        "hoodie.write.lock.provider": "org.apache.hudi.client.transaction.lock.FileSystemBasedLockProvider",
        "hoodie.write.lock.wait_time_ms_between_retry": 20,
        "hoodie.write.lock.client.wait_time_ms_between_retry": 20,
        "hoodie.clean.failed.writes.policy": "LAZY",
        "hoodie.compact.inline": "false",  # Spark fails if it finds the job at work on the plan.
        "hoodie.clean.automatic": "false",  # The judge reads the history.
        "hoodie.metadata.enable": "false",
        "hoodie.embed.timeline.server": "false",
    }
    written = []

    def spark_writes(key, region):
        try:
            judge.write(mirror.path, f"SELECT {key}L AS id, '{region}' AS region, 7L AS balance", options)
            written.append((key, region, 7))
        except PeerError as error:  # It may lose to the job, where they share a file group.
            assert region != "own" and "HoodieWriteConflictException" in str(error), error

    endure(mirror, seed, [partial(spark_writes, -1, "own"), partial(spark_writes, -2, "r0"), mirror.kill])
    mirror.judge(judge.read, written)


def test_a_rollback_of_javas_is_left_to_it_until_it_lapses(aglet):
    """Spark's write failed when the job finished the rollback that Spark was carrying out."""
    table = HudiTable(aglet)
    table.write([(1, "a", "x")])
    meta = table.path / ".hoodie"
    (dead := meta / f"{int(table.commits()[0].time) + 1}.commit.requested").touch()
    os.utime(dead, (0, 0))
    table.write([(1, "b", "x")])
    (plan,) = meta.glob("*.rollback.requested")
    plan.write_bytes(plan.read_bytes().replace(b"aglet.avro.sync.", bytes(16)))
    (completed := plan.with_suffix("")).unlink()
    table.write([(1, "c", "x")])
    assert not completed.exists()
    for file in meta.glob("*.rollback.*"):
        os.utime(file, (0, 0))
    table.write([(1, "d", "x")])
    assert completed.exists()


def test_history_is_refused_once_java_has_archived_its_last_clean(aglet):
    """Time travel gave fewer rows, as nothing active said how far back the table was whole."""
    table = HudiTable(aglet, NO_RETENTION | SHORT_TIMELINE)
    table.write([(1, "a", "x")])
    first = table.commits()[0].time
    table.write(*updates(12))
    for file in table.path.glob(".hoodie/*.clean*"):
        file.unlink()
    assert "cannot be read as of" in aglet.error(table.select({"read.end-commit": first}))


@pytest.mark.parametrize("heals", [False, True])
def test_the_judge_can_fail(aglet, judge, mysql, heals):
    create_accounts(mysql)
    mirror = Mirror(aglet, mysql, 0, {})
    aglet.sql(mirror.target + "UPDATE target SET balance = 1 WHERE id = 100;")
    if heals:
        mysql.sql("UPDATE t SET balance = 2 WHERE id = 100; UPDATE t SET balance = 0 WHERE id = 100")
    with pytest.raises(AssertionError, match="different"):
        mirror.verify()
    with pytest.raises(AssertionError, match="torn before" if heals else "Spark reads other rows"):
        mirror.judge(judge.read)
