"""Write operations, indexes and merge rules, for each table type and version."""

import random

import pytest

from tests.support.hudi_files import Footer
from tests.support.hudi_table import (
    COLUMNS,
    COW,
    MOR,
    ORDERED_COLUMNS,
    PAYLOADS,
    Deleted,
    HudiTable,
    generator,
    layouts,
)

BUCKETS = {"index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 3}


def assert_rows(table, expected):
    """Both before and after a compaction."""
    assert table.rows() == expected
    if table.options["table.type"] == MOR:
        table.command("compact", "--schedule")
        assert table.rows({"hoodie.datasource.query.type": "read_optimized"}) == expected


@layouts()
@pytest.mark.parametrize("index", [{}, {"index.global.enabled": False}, BUCKETS], ids=["global", "local", "bucket"])
@pytest.mark.parametrize("ordered", [False, True], ids=["arrival", "event-time"])
def test_random_upserts_moves_and_deletes(aglet, layout, index, ordered):
    rng = random.Random(repr((layout, index, ordered)))
    options = {"write.precombine.field": "ts" if ordered else "no_precombine", "compaction.delta_commits": 4}
    table = HudiTable(aglet, layout | index | options, ORDERED_COLUMNS)
    model, commits = {}, []
    for commit in range(10):
        rows = [(rng.randrange(15), f"{commit}-{n}", rng.choice("ab"), commit + rng.randrange(6)) for n in range(12)]
        # Hudi keeps no tombstones, so what a late row does after a delete depends on compaction. Leave those out.
        rows = [Deleted(row) if rng.random() < 0.2 and (not ordered or commit == 9) else row for row in rows]
        commits.append(rows)
        for row in rows:
            key = (row[0], row[2]) if index else row[0]
            if not ordered or key not in model or row[3] >= model[key][3]:
                model[key] = row
    table.write(*commits)
    assert_rows(table, sorted(row for row in model.values() if not isinstance(row, Deleted)))


@layouts()
def test_a_late_move_or_delete_loses_and_a_timely_move_leaves_no_copy(aglet, layout):
    table = HudiTable(aglet, layout, ORDERED_COLUMNS)
    table.write([(n, "old", "a", 5) for n in range(4)])
    table.write([(0, "late", "b", 4), (1, "moved", "b", 5), Deleted((2, "", "a", 4)), Deleted((3, "", "elsewhere", 6))])
    table.write([(1, "late", "a", 4)])
    assert_rows(table, [(0, "old", "a", 5), (1, "moved", "b", 5), (2, "old", "a", 5)])


# Key 1 gets a late row, key 2 a timely one with a NULL, key 3 two rows out of order in one commit.
LATEST = [(1, "late", "x", 4), (2, None, "x", 6), (3, "first", None, 9)]
GREATEST = [(1, None, "old", 5), (2, None, "x", 6), (3, "first", None, 9)]


@pytest.mark.parametrize(("kind", "version"), [(COW, 5), (MOR, 6), (MOR, 8), (COW, 9)])
@pytest.mark.parametrize(
    ("option", "value", "expected"),
    [
        ("payload.class", PAYLOADS + "EventTimeAvroPayload", GREATEST),
        ("write.payload.class", PAYLOADS + "DefaultHoodieRecordPayload", GREATEST),
        ("write.payload.class", PAYLOADS + "OverwriteWithLatestAvroPayload", LATEST),
        (
            "write.payload.class",
            PAYLOADS + "OverwriteNonDefaultsWithLatestAvroPayload",
            [(1, "late", "x", 4), (2, "old", "x", 6), (3, "first", "second", 9)],
        ),
        (
            "write.payload.class",
            PAYLOADS + "PartialUpdateAvroPayload",
            [(1, "late", "old", 5), (2, "old", "x", 6), (3, "first", "second", 9)],
        ),
        ("hoodie.write.record.merge.mode", "EVENT_TIME_ORDERING", GREATEST),
        ("hoodie.write.record.merge.mode", "COMMIT_TIME_ORDERING", [*LATEST[:2], (3, None, "second", 8)]),
        ("write.precombine.field", "no_precombine", [*LATEST[:2], (3, None, "second", 8)]),
    ],
    ids=lambda value: value.removeprefix(PAYLOADS) if isinstance(value, str) else "",
)
def test_payloads_and_merge_modes(aglet, kind, version, option, value, expected):
    layout = {"table.type": kind, "hoodie.write.table.version": version}
    table = HudiTable(aglet, layout, ORDERED_COLUMNS, partitioned_by=None)
    table.write([(1, None, "old", 5), (2, "old", "old", 5)], options={option: value})
    # The table remembers its rule.
    table.write([(1, "late", "x", 4), (2, None, "x", 6), (3, "first", None, 9), (3, None, "second", 8)])
    # Hudi 1.x takes these payloads for commit time ordering, within a commit too.
    if version >= 8 and "OverwriteWithLatest" in value:
        expected = [*expected[:2], (3, None, "second", 8)]
    elif version == 9 and "OverwriteNonDefaults" in value:
        expected = [*expected[:2], (3, "first", "second", 8)]
    assert_rows(table, expected)


@layouts(versions=[9])
def test_several_ordering_fields(aglet, layout):
    table = HudiTable(aglet, layout | {"ordering.fields": "ts,v"}, ORDERED_COLUMNS)
    table.write([(n, "m", "a", 5) for n in range(4)])
    table.write([(0, "a", "a", 5), (1, "z", "a", 5), (2, "z", "a", 4), Deleted((3, "a", "a", 5))])
    assert_rows(table, [(0, "m", "a", 5), (1, "z", "a", 5), (2, "m", "a", 5), (3, "m", "a", 5)])


@layouts()
@pytest.mark.parametrize("operation", ["insert", "BULK_INSERT"])
def test_appends_keep_duplicates_and_an_upsert_finds_their_keys(aglet, layout, operation):
    table = HudiTable(aglet, layout)
    table.write([(1, "a", "x"), (1, "b", "x"), (2, "c", "y")], [(1, "d", "x")], options={"write.operation": operation})
    table.write([(2, "moved", "x")])
    assert_rows(table, [(1, "a", "x"), (1, "b", "x"), (1, "d", "x"), (2, "moved", "x")])


def test_a_bulk_insert_of_many_partitions_in_random_order_gives_each_whole_files(aglet):
    table = HudiTable(aglet, {"write.operation": "bulk_insert"})
    source = generator("g", 150_000, v_length=150, p_max=149)
    aglet.sql("SET 'aglet.memory' = '32mb'; SET 'aglet.threads' = '1';" + table.fill(source))
    footers = {file.parent.name: Footer(file) for file in table.files()}
    assert len(footers) == len(table.files()) == 150
    assert sum(footer.row_count for footer in footers.values()) == 150_000
    assert all(footer.range("p") == (name.encode(),) * 2 for name, footer in footers.items())


@layouts(versions=[6])
def test_an_upsert_of_many_buffers_gives_each_partition_one_file(aglet, layout):
    table = HudiTable(aglet, layout)
    source = generator("g", 150_000, v_length=150, p_max=39)
    repeated = "INSERT INTO t (id, v, p) SELECT MOD(id, 100000), v, CAST(p AS STRING) FROM g;"
    aglet.sql("SET 'aglet.memory' = '32mb'; SET 'aglet.threads' = '1';" + table.ddl() + source + repeated)
    assert len(table.files()) == 40
    assert (table.count(), len(table.rows(where="id < 100"))) == (100_000, 100)


@layouts(versions=[6])
@pytest.mark.parametrize("operation", ["upsert", "bulk_insert"])
def test_files_roll_over_at_their_size_and_stay_indexed(aglet, layout, operation):
    table = HudiTable(aglet, layout | {"write.parquet.max.file.size": 2})
    aglet.sql(table.fill(generator("g", 60_000), {"write.operation": operation}))
    sizes = [file.stat().st_size for file in table.files()]
    assert len(sizes) >= 3
    assert max(sizes) < 2.2 * 2**20
    table.write([(n, "new", "0") for n in range(1, 60_000, 5000)])
    assert (table.count(), len(table.rows(where="v = 'new'"))) == (60_000, 12)


@layouts(versions=(5, 8))
@pytest.mark.parametrize("index", [{}, BUCKETS], ids=["global", "bucket"])
def test_overwrite_replaces_logs_too_and_later_upserts_see_only_the_new_rows(aglet, layout, index):
    table = HudiTable(aglet, layout | index)
    table.write([(1, "a", "x"), (2, "b", "y"), (3, "c", "y")], [(2, "logged", "y")])
    aglet.sql(table.ddl() + "INSERT OVERWRITE t PARTITION (p = 'y') VALUES (4, 'd', FALSE), (4, 'D', FALSE);")
    table.write([(2, "again", "y")])
    assert table.rows() == [(1, "a", "x"), (2, "again", "y"), (4, "D", "y")]
    table.write([(5, "e", "z")], verb="OVERWRITE")
    table.write([(1, "again", "x"), (5, "E", "z")])
    assert_rows(table, [(1, "again", "x"), (5, "E", "z")])


@layouts()
def test_added_and_widened_columns(aglet, layout):
    narrow = HudiTable(aglet, layout, COLUMNS + ", n INT, f FLOAT")
    narrow.write([(1, "a", "x", 1, 0.5), (2, "b", "x", 2, 0.5)], [(2, "logged", "x", -2, 1.5)])
    wide = HudiTable(aglet, layout, COLUMNS + ", n BIGINT, f DOUBLE, extra STRING")
    wide.write([(3, "c", "x", 2**40, 0.1, "new")])
    assert_rows(
        wide, [(1, "a", "x", 1, 0.5, None), (2, "logged", "x", -2, 1.5, None), (3, "c", "x", 2**40, 0.1, "new")]
    )
    assert "`n`" in aglet.error(narrow.select()), "a value that does not fit the declaration is not cut"
    assert "'extra'" in aglet.error(narrow.ddl() + narrow.insert([(1, "a", "x", 1, 0.5)]))


@pytest.mark.parametrize("table_type", [COW, MOR])
@pytest.mark.parametrize("index", [{}, BUCKETS], ids=["global", "bucket"])
def test_two_writers_at_once_lose_and_double_nothing(aglet, table_type, index):
    table = HudiTable(aglet, {"table.type": table_type, "compaction.delta_commits": 3} | index)
    writers = [
        aglet.start(
            sql=table.ddl() + "".join(table.insert([(n, "both", "x"), (own + n, "own", "x")]) for n in range(12))
        )
        for own in (100, 200)
    ]
    for writer in writers:
        assert "WARNING" not in writer.wait().stderr
    assert [row[0] for row in table.rows()] == [start + n for start in (0, 100, 200) for n in range(12)]


def test_options_that_only_tune_the_jvm_pass_silently(aglet):
    tuning = ["write.tasks", "compaction.max_memory", "write.retry.times", "hadoop.fs.trash.interval", "read.tasks"]
    table = HudiTable(aglet, dict.fromkeys(tuning, 4) | {"index.bootstrap.enabled": True, "hive_sync.db": "d"})
    assert "WARNING" not in table.write([(1, "a", "x")]).stderr
    assert "[WARNING]" in table.write([(1, "a", "x")], options={"write.task": 4}).stderr
