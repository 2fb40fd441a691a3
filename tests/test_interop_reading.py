"""Every Java reader of a table version, and hudi-rs, sees what Aglet wrote."""

import pytest

from tests.support.aglet import with_clause
from tests.support.engines import (
    FLINK,
    NATIVE_WRITERS,
    QUERY_TYPE,
    READERS,
    SPARK_SHORT_RETENTION,
    AgletEngine,
    Table,
    tuples,
)
from tests.support.hudi_table import COW, MOR

every_version = pytest.mark.parametrize("version", READERS)
STREAMING = {
    "read.streaming.enabled": True,
    "read.streaming.check-interval": 1,
    "read.start-commit": "earliest",
    "read.tasks": 1,
}
SHORT_RETENTION = {"clean.retain_commits": 2, "archive.min_commits": 3, "archive.max_commits": 4}
both_types = pytest.mark.parametrize("table_type", [COW, MOR])


def write_history(table, engine):
    """Leaves, in a merge-on-read table, an older file slice and a latest one with data and delete blocks."""
    table.upsert(engine, range(12))
    table.upsert(engine, compaction="run" if table.type == MOR else None)
    table.delete(engine)
    table.upsert(engine)
    table.delete(engine)


@both_types
@every_version
def test_every_reader_sees_our_rows(ours, peer, tmp_path, version, table_type):
    table = Table(tmp_path / "t", table_type, version)
    write_history(table, ours)
    ours.upsert(table, [(id, ts - 1, "late, so it loses", part) for id, ts, _, part in table.rows])
    table.check(ours, *map(peer, READERS[version]))


def write_in_zone(aglet, table, zone, options=None):
    """Leaves a file slice that is many hours old, and a latest one with a log. Returns the rows without that log."""
    writer = AgletEngine(aglet, zone, options)
    table.upsert(AgletEngine(aglet, "Etc/GMT+12", options), range(12))
    table.delete(writer)
    table.upsert(writer, sorted(table.model)[:6], compaction="run")
    compacted = table.rows
    table.upsert(writer, sorted(table.model)[3:])
    return compacted


# Instant times are in the writer's zone, and the peers are in UTC.
@pytest.mark.parametrize(
    ("version", "zone"),
    [*((version, "America/Los_Angeles") for version in READERS), (8, "Asia/Shanghai"), (9, "Asia/Shanghai")],
)
def test_readers_in_another_time_zone(aglet, ours, peer, tmp_path, version, zone):
    table = Table(tmp_path / "t", MOR, version)
    write_in_zone(aglet, table, zone)
    table.check(ours, *map(peer, READERS[version]))


@pytest.mark.parametrize("version", [5, 6])
def test_hudi_1_needs_a_utc_timeline_to_read_old_versions_from_a_zone_behind(aglet, ours, peer, tmp_path, version):
    """A limit of the format. Hudi 1.x gives a log to the slice that began before its base instant's file time, which it
    renders in its own zone: so to an older slice."""
    table = Table(tmp_path / "local", MOR, version)
    without_the_log = write_in_zone(aglet, table, "Asia/Shanghai")
    table.check(ours, peer(FLINK), peer("0.15.0"))
    assert peer("1.0.2").read(table, {}) == peer("1.2.0").read(table, {}) == without_the_log

    table = Table(tmp_path / "utc", MOR, version)
    write_in_zone(aglet, table, "Asia/Shanghai", {"hoodie.table.timeline.timezone": "UTC"})
    table.check(ours, *map(peer, READERS[version]))


@every_version
def test_continuing_a_table_whose_instants_lie_in_our_future(aglet, peer, tmp_path, version):
    table, java = Table(tmp_path / "t", MOR, version), peer(NATIVE_WRITERS[version])
    ours = AgletEngine(aglet, "America/Los_Angeles")
    table.upsert(java, range(12))
    table.upsert(java)
    table.check(ours)
    write_history(table, ours)
    table.check(ours, java)


@both_types
@every_version
def test_java_continues_after_our_cleaning_and_archival(aglet, peer, tmp_path, version, table_type):
    table, java = Table(tmp_path / "t", table_type, version), peer(NATIVE_WRITERS[version])
    ours = AgletEngine(aglet, options=SHORT_RETENTION | {"aglet.clean.min-retention": "0s"})
    table.upsert(ours, range(12))
    (first_instant,), first_files = table.instants("commit"), list(table.path.glob("p*/*.parquet"))
    for _ in range(3):
        write_history(table, ours)
    ours.command("clean", table)
    assert first_instant not in table.instants("commit")
    assert first_files and not any(path.exists() for path in first_files)
    table.check(*map(peer, READERS[version]))

    table.upsert(java)
    table.check(ours)


@both_types
@every_version
def test_java_continues_after_our_clustering(ours, peer, tmp_path, version, table_type):
    table, java = Table(tmp_path / "t", table_type, version), peer(NATIVE_WRITERS[version])
    for start in (0, 10, 20):
        table.upsert(ours, range(start, start + 10), options={"write.operation": "bulk_insert"})
    ours.command("cluster", table, "--schedule")
    assert table.instants(".replacecommit")
    table.check(*map(peer, READERS[version]))
    table.upsert(java)
    table.check(ours)


@pytest.mark.parametrize("version", [6, 9])
def test_spark_archives_a_timeline_that_we_thinned(aglet, peer, tmp_path, version):
    """While a clustering's old files hold archival up, commits that are due lose their requested and inflight files."""
    table = Table(tmp_path / "t", COW, version)
    ours = AgletEngine(aglet, options=SHORT_RETENTION | {"write.operation": "insert"})
    for id in range(12):
        table.upsert(ours, [id])
        if id == 3:
            ours.command("cluster", table, "--schedule")
    thinned = set(table.instants(".commit")) - set(table.instants(".commit.requested"))
    assert thinned

    spark = peer(NATIVE_WRITERS[version], SPARK_SHORT_RETENTION)
    table.check(spark)
    for _ in range(3):
        table.upsert(spark)
    assert thinned.isdisjoint(table.instants(".commit"))
    table.check(ours, spark)


@both_types
@pytest.mark.parametrize(("version", "release"), [(6, "0.15.0"), (6, "1.2.0"), (8, "1.0.2"), (9, "1.2.0")])
def test_sparks_incremental_query_sees_each_commit(ours, peer, tmp_path, version, release, table_type):
    table = Table(tmp_path / "t", table_type, version)
    table.upsert(ours, range(12))
    for _ in range(3):
        # The bound is a start time before table version 8, and a completion time from then on.
        latest = max(path.name for path in table.timeline.glob("[0-9]*commit"))
        after = int(latest.split(".")[0].split("_")[-1]) + (version >= 8)
        written = table.upsert(ours)
        options = {QUERY_TYPE: "incremental", "hoodie.datasource.read.begin.instanttime": after}
        assert peer(release).read(table, options) == sorted(written)


@pytest.mark.parametrize(
    ("version", "table_type", "skip_compaction"), [(5, COW, False), (5, MOR, False), (5, MOR, True), (6, MOR, True)]
)
def test_flinks_streaming_reader_sees_each_commit(ours, flink, tmp_path, version, table_type, skip_compaction):
    table = Table(tmp_path / "t", table_type, version)

    def expect(written):
        assert tuples(row for _, row in flink.next_changes(len(written))) == sorted(written)

    def expect_deletes(deleted):
        changes = flink.next_changes(len(deleted))
        assert sorted((kind, row["id"]) for kind, row in changes) == [("-D", row[0]) for row in sorted(deleted)]

    written = table.upsert(ours, range(12))
    options = STREAMING | {"read.streaming.skip_compaction": skip_compaction}
    flink.start_query(table.flink_ddl(options), "SELECT * FROM t")
    expect(written)
    expect(table.upsert(ours, range(6, 18)))  # Old and new keys.
    expect(table.upsert(ours, range(18, 22)))  # Only new keys.
    if table_type == MOR:
        expect_deletes(table.delete(ours))
        expect(table.upsert(ours, range(26), compaction="run" if skip_compaction else None))
        expect(table.upsert(ours, range(24, 28)))
        expect_deletes(table.delete(ours))


def test_flinks_streaming_reader_sees_the_changelog_of_a_mirror(aglet, mysql, flink):
    columns = "(id INT PRIMARY KEY NOT ENFORCED, name STRING)"
    hudi = {"connector": "hudi", "path": aglet.warehouse / "t", "table.type": MOR, "changelog.enabled": True}
    script = f"""
        CREATE TABLE source {columns} {with_clause(mysql.cdc_options("t"))};
        CREATE TABLE t {columns} {with_clause(hudi)};
        INSERT INTO t SELECT * FROM source;"""
    mysql.sql("CREATE TABLE t (id INT PRIMARY KEY, name TEXT); INSERT INTO t VALUES (1, 'b'), (2, 'b')")
    aglet.sql(script)
    flink.start_query(f"CREATE TABLE t {columns} {with_clause(hudi | STREAMING)}", "SELECT * FROM t")

    def changes(count):
        return [(kind, row["id"], row["name"]) for kind, row in flink.next_changes(count)]

    assert sorted(changes(2)) == [("+I", 1, "b"), ("+I", 2, "b")]
    for statement, expected in [
        ("INSERT INTO t VALUES (3, 'c')", [("+I", 3, "c")]),
        ("UPDATE t SET name = 'a' WHERE id = 1", [("-U", 1, "b"), ("+U", 1, "a")]),
        ("DELETE FROM t WHERE id = 2", [("-D", 2, "b")]),
    ]:
        mysql.sql(statement)
        aglet.sql(script)
        assert changes(len(expected)) == expected
