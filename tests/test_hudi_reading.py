"""Snapshot, read-optimised, incremental, time travel and streaming reads."""

import datetime
import json
import random
import signal
import subprocess

import pytest

from tests.support.hudi_files import Footer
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
    STREAM,
    Deleted,
    HudiTable,
    generator,
    layouts,
    updates,
)
from tools.environment import AGLET, ROOT

HISTORY = [
    [(1, "a", "x"), (2, "b", "x"), (3, "c", "y")],
    [(2, "B", "x"), (4, "d", "y")],
    [Deleted((1, "", "x")), (3, "C", "x")],
]
FINAL = [(2, "B", "x"), (3, "C", "x"), (4, "d", "y")]
EARLIEST = STREAM | {"read.start-commit": "earliest"}


def write_history(aglet, options):
    table = HudiTable(aglet, options)
    table.write(*HISTORY)
    return table, [commit.time for commit in table.commits()]


def copy_script(source, target, options=None):
    return f"""SET 'execution.checkpointing.interval' = '10ms'; {source.ddl(EARLIEST | (options or {}))} {target.ddl()}
        INSERT INTO {target.name} SELECT * FROM {source.name};"""


@layouts()
def test_incremental_reads_and_time_travel_before_and_after_services(aglet, layout):
    table, (first, second, third) = write_history(aglet, layout)
    for after_services in [False, True]:
        if after_services:
            table.command("compact", "--schedule")
            table.command("cluster", "--schedule", "--sort-columns", "v")
        assert table.rows() == table.rows({"read.start-commit": "earliest"}) == FINAL
        assert table.rows({"read.end-commit": "20000101"}) == []
        assert table.rows({"read.end-commit": first}) == HISTORY[0]
        assert table.rows({"as.of.instant": second}) == [(1, "a", "x"), (2, "B", "x"), (3, "c", "y"), (4, "d", "y")]
        assert table.rows({"read.start-commit": second, "read.end-commit": second}) == HISTORY[1]
        assert table.rows({"read.start-commit": third}) == [(3, "C", "x")]
        assert table.rows({"hoodie.datasource.query.type": "incremental"}) == [(3, "C", "x")]
    table.command("clean", *CLEAN_NOW)
    assert f"cannot be read as of {first}" in aglet.error(table.select({"read.end-commit": first}))
    assert table.rows({"read.start-commit": second}) == FINAL


@layouts([MOR])
def test_a_read_optimised_query_sees_base_files_only(aglet, layout):
    table = HudiTable(aglet, layout | PLANS_ONLY)
    table.write(HISTORY[0], [(2, "B", "x")], [Deleted((1, "", "x"))])
    final = [(2, "B", "x"), (3, "c", "y")]
    optimised = {"hoodie.datasource.query.type": "read_optimized"}
    assert (table.rows(optimised), table.rows()) == (HISTORY[0], final)
    table.command("compact", "--schedule")
    assert table.rows(optimised) == final


@layouts()
def test_meta_columns(aglet, layout):
    table, (first, second, third) = write_history(aglet, layout)
    names = ["record_key", "commit_time", "partition_path", "commit_seqno", "file_name"]
    rows = HudiTable(aglet, columns=", ".join([*(f"_hoodie_{name} STRING" for name in names), "p STRING"])).rows()
    assert [row[:3] for row in rows] == [("2", second, "x"), ("3", third, "x"), ("4", second, "y")]
    for _, time, partition, sequence_number, file_name, _ in rows:
        assert sequence_number.startswith(time + "_")
        assert list((table.path / partition).glob(file_name.split("_")[0] + "*"))


def scramble(file, offsets):
    data = bytearray(file.read_bytes())
    data[offsets.start : offsets.stop] = b"\xff" * len(offsets)
    file.write_bytes(data)


@layouts(versions=[6])
def test_pruned_partitions_row_groups_and_columns_are_not_read(aglet, layout):
    table = HudiTable(aglet, layout | {"write.operation": "insert"})
    table.write([(3, "c", "y")], [(20, "b", "x")], [(1, "a", "x")])
    other, high, _ = (table.path / commit.stats[0]["path"] for commit in table.commits())
    scramble(other, range(other.stat().st_size))
    scramble(high, Footer(high).pages("v"))
    assert table.rows(what="id", where="p = 'x'") == [(1,), (20,)]
    assert table.rows(where="p IN ('x', 'z') AND id < 10") == [(1, "a", "x")]
    assert high.name in aglet.error(table.select(where="p = 'x'"))
    assert other.name in aglet.error(table.select(what="id"))


@layouts([MOR])
def test_a_filter_does_not_let_a_late_logged_row_through(aglet, layout):
    table = HudiTable(aglet, layout, ORDERED_COLUMNS)
    table.write([(1, "kept", "x", 5), (2, "old", "x", 5)], [(1, "wanted", "x", 4), (2, "wanted", "x", 6)])
    assert table.rows(where="v = 'wanted'") == [(2, "wanted", "x", 6)]
    assert table.rows(where="v = 'old'") == []


def test_logs_larger_than_memory_are_merged(aglet):
    table = HudiTable(aglet, {"table.type": MOR, "index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 1})
    aglet.sql(table.fill(generator("g", 1000)))
    aglet.sql(table.fill(generator("g", 150_000, first=501, v_length=200)))
    query = table.select(what="count(*) AS n, min(id) AS low, max(id) AS high")
    assert aglet.query("SET 'aglet.memory' = '32mb';" + query) == [{"n": 150_500, "low": 1, "high": 150_500}]


@layouts(versions=(5, 8))
@pytest.mark.parametrize("changelog", [False, True])
def test_a_stream_gives_deletes_updates_and_moves(aglet, layout, changelog):
    table, (_, _, third) = write_history(aglet, layout | {"changelog.enabled": changelog})
    changes = table.changes(third)
    assert sorted((op, key) for op, key, *_ in changes) == [("+I", 3), ("-D", 1), ("-D", 3)]
    assert changes[-1] == ("+I", 3, "C", "x"), "a key leaves its old group first"
    if not changelog:
        assert sorted(changes[:2]) == [("-D", 1, "a", "x"), ("-D", 3, "c", "y")]
        table.write([(4, "D", "y")])
        assert table.changes(None) == [("-U", 4, "d", "y"), ("+U", 4, "D", "y")]


def test_forms_of_the_start_commit(aglet):
    table, (first, _, third) = write_history(aglet, {})
    spaced = datetime.datetime.strptime(third, "%Y%m%d%H%M%S%f").isoformat(" ", "milliseconds")
    assert table.changes(None) == table.changes(third) == table.changes(spaced)
    for start in ["EARLIEST", first, first[:14], "20000101", "2000-01-01"]:
        assert sorted(table.changes(start)) == [("+I", *row) for row in FINAL]
    assert table.changes("29990101000000") == []
    assert "'read.start-commit' must be an instant time" in aglet.error(table.select({"read.start-commit": "today"}))
    # With an end, or in batch mode, there is nothing to wait for.
    for script in [
        table.select(STREAM | {"read.end-commit": third}),
        "SET 'execution.runtime-mode' = 'batch';" + table.select(STREAM),
    ]:
        assert len(aglet.run("--format", "json", sql=script).rows) == len(FINAL)


@layouts()
def test_a_live_query_sees_an_overwrite_and_nothing_of_services(aglet, layout):
    table, _ = write_history(aglet, layout)
    query = aglet.start("--format", "json", sql=table.select(EARLIEST))
    query.wait_until(lambda: len(query.rows) == 3)
    table.command("compact", "--schedule")
    table.command("cluster", "--schedule", "--sort-columns", "v")
    table.write([(2, "only", "z")], verb="OVERWRITE")
    query.wait_until(lambda: query.rows[-1]["v"] == "only")
    changes = [tuple(row.values()) for row in query.stop(signal.SIGINT).rows[3:]]
    assert sorted(changes) == [("+I", 2, "only", "z"), *(("-D", *row) for row in FINAL)]


@layouts([MOR])
def test_a_stream_retracts_logged_rows_that_are_overwritten_under_a_pending_compaction(aglet, layout):
    source, _ = write_history(aglet, layout | PLANS_ONLY)
    target = HudiTable(aglet, name="target")
    aglet.sql(copy_script(source, target))
    source.write([(9, "only", "z")], verb="OVERWRITE")
    source.command("compact")
    aglet.sql(copy_script(source, target))
    assert target.rows() == [(9, "only", "z")]


@layouts()
def test_a_stream_sees_what_a_late_partial_update_fills_in(aglet, layout):
    options = layout | {"write.payload.class": PAYLOADS + "PartialUpdateAvroPayload"}
    table = HudiTable(aglet, options, ORDERED_COLUMNS)
    table.write([(1, None, "x", 5)], [(1, "filled", "x", 4)])
    assert table.changes(None) == [("-U", 1, None, "x", 5), ("+U", 1, "filled", "x", 5)]


def random_commit(rng):
    rows = [(rng.randrange(20), str(rng.random()), rng.choice("abc")) for _ in range(rng.randint(1, 6))]
    return [Deleted(row) if rng.random() < 0.3 else row for row in rows]


@pytest.mark.parametrize(
    ("kind", "version", "live"), [(COW, 6, False), (MOR, 5, False), (MOR, 8, False), (COW, 9, True), (MOR, 6, True)]
)
def test_a_chain_of_tables_ends_equal(aglet, kind, version, live):
    layout = {"table.type": kind, "hoodie.write.table.version": version}
    rng = random.Random(repr((layout, live)))
    first = HudiTable(aglet, layout | SHORT_TIMELINE | {"changelog.enabled": live}, name="first")
    second = HudiTable(aglet, SHORT_TIMELINE | {"table.type": MOR, "changelog.enabled": not live}, name="second")
    third = HudiTable(aglet, {"table.type": COW}, partitioned_by=None, name="third")
    links = [copy_script(first, second), copy_script(second, third)]
    first.write([(0, "", "a")])
    for link in links:
        aglet.sql(link)
    jobs = [aglet.start(sql=link) for link in links if live]
    for step in range(5):
        first.write(*(random_commit(rng) for _ in range(rng.randint(1, 9))))
        if step == 2:
            first.command("compact")
            first.command("cluster", "--schedule", "--sort-columns", "v")
        elif step == 3:
            first.write(random_commit(rng), verb="OVERWRITE")
        for link in [] if live else links:
            aglet.sql(link)
        expected = first.rows()
        if live:
            jobs[1].wait_until(lambda expected=expected: third.rows() == expected, timeout_s=20)
        assert second.rows() == third.rows() == expected
    for job in jobs:
        assert "WARNING" not in job.stop().stderr


@layouts()
def test_resuming_reads_only_what_is_new_and_lost_history_is_an_error(aglet, layout):
    source, _ = write_history(aglet, layout | {"compaction.delta_commits": 1})
    target = HudiTable(aglet, name="target")
    aglet.sql(copy_script(source, target))
    aglet.sql(copy_script(source, target))
    assert len(target.commits()) == 1
    [position] = target.inspect()["positions"].values()
    assert position["instant"] == source.commits()[-1].time

    source.write([Deleted((2, "", "x"))], [(3, "new", "x")], [(5, "e", "y")], [(5, "E", "y")])
    source.command("clean", *CLEAN_NOW)
    assert "'aglet.read.skip-lost-history'" in aglet.error(copy_script(source, target))
    assert target.rows() == FINAL
    assert (
        "which rows were deleted"
        in aglet.sql(copy_script(source, target, {"aglet.read.skip-lost-history": True})).stderr
    )
    assert target.rows() == [(2, "B", "x"), *source.rows()]


@layouts([COW], [6])
def test_streams_notice_lost_history_once_java_has_archived_its_last_clean(aglet, layout):
    source, times = write_history(aglet, layout | NO_RETENTION | SHORT_TIMELINE)
    target = HudiTable(aglet, name="target")
    aglet.sql(copy_script(source, target))
    source.write([Deleted((2, "", "x"))], *([(3, f"v{n}", "x")] for n in range(12)))
    for file in source.path.glob(".hoodie/**/*.clean*"):
        file.unlink()
    assert "'aglet.read.skip-lost-history'" in aglet.error(copy_script(source, target))
    assert [change[:3] for change in sorted(source.changes(times[1]))] == [("+I", 3, "v11"), ("+I", 4, "d")]
    assert source.rows({"read.start-commit": times[1]}) == source.rows()


@layouts([MOR])
def test_no_history_is_lost_by_cleaning_up_after_a_compaction(aglet, layout):
    source, _ = write_history(aglet, layout | NO_COMPACTION)
    target = HudiTable(aglet, name="target")
    aglet.sql(copy_script(source, target))
    source.command("compact", "--schedule")
    source.write([Deleted((2, "", "x"))])
    assert "cleaned" in source.command("clean", *CLEAN_NOW).stderr
    aglet.sql(copy_script(source, target))
    assert target.rows() == FINAL[1:]


@layouts()
def test_no_history_is_lost_if_rows_were_only_appended(aglet, layout):
    options = {"write.operation": "insert", "clustering.async.enabled": True}
    source = HudiTable(aglet, layout | SHORT_TIMELINE | NO_RETENTION | options)
    target = HudiTable(aglet, name="target")
    for start in (0, 12):
        source.write(*([(n, "v", "x")] for n in range(start, start + 12)))
        aglet.sql(copy_script(source, target))
    assert len(source.files()) < 12
    assert target.rows() == [(n, "v", "x") for n in range(24)]


@layouts()
def test_a_stream_that_began_on_an_empty_table_outlasts_cleaning(aglet, layout):
    source = HudiTable(aglet, layout | SHORT_TIMELINE | NO_RETENTION)
    target = HudiTable(aglet, name="target")
    aglet.sql(source.ddl() + "INSERT INTO t SELECT 1, '', '', FALSE WHERE FALSE;")
    aglet.sql(copy_script(source, target))
    source.write(*HISTORY, *([(4, "d", "y")] for _ in range(8)))
    aglet.sql(copy_script(source, target))
    assert target.rows() == FINAL


def test_a_reader_that_the_cleaner_overtakes_in_its_backlog_stops(aglet):
    table = HudiTable(aglet, SHORT_TIMELINE | {"changelog.enabled": True})
    table.write([(1, "a", "x")], [(2, "b" * 2**21, "y")])
    start = table.commits()[-1].time
    table.write([Deleted((1, "", "x"))], *updates(6))
    # The query waits at its first row, which is more than the pipe holds.
    command = [
        ROOT / AGLET,
        "--until-caught-up",
        "--format",
        "csv",
        "-e",
        table.select(STREAM | {"read.start-commit": start}),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as query:
        query.stdout.read(1000)
        table.command("clean", *CLEAN_NOW)
        errors = query.communicate()[1]
    assert (query.returncode, "which rows were deleted" in errors) == (1, True), errors


def record_schemas(table, *versions):
    """As Spark does under hoodie.schema.on.read.enable. A version is its column names by number."""
    schemas = [
        {
            "version_id": number,
            "type": "record",
            "fields": [{"id": n, "name": name, "type": "string"} for n, name in names.items()],
        }
        for number, names in enumerate(versions)
    ]
    (table.path / ".hoodie/.schema").mkdir(exist_ok=True)
    (table.path / f".hoodie/.schema/{table.commits()[-1].time}.schemacommit").write_text(
        json.dumps({"schemas": schemas[::-1]})
    )


def test_columns_that_were_renamed_by_schema_on_read_are_refused(aglet):
    table, _ = write_history(aglet, {})
    record_schemas(table, {5: "id", 6: "dropped"}, {5: "id", 7: "v"})
    assert table.rows() == FINAL
    for earlier, message in [({7: "w"}, "'w' was renamed to 'v'"), ({6: "v"}, "'v' was dropped and added again")]:
        record_schemas(table, earlier, {7: "v"})
        assert message in aglet.error(table.select())
        assert "hoodie.schema.on.read.enable" in aglet.error(table.ddl() + table.insert(FINAL))
        assert message in table.command("cluster", "--schedule", check=False).stderr
