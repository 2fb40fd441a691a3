"""Damage gives an error that names the file, and never fewer rows."""

import pytest

from tests.support.hudi_files import Footer, read_log
from tests.support.hudi_table import (
    MOR,
    NO_COMPACTION,
    PLANS_ONLY,
    SHORT_TIMELINE,
    STREAM,
    Deleted,
    HudiTable,
    layouts,
    updates,
)


def cut(file, size):
    file.write_bytes(file.read_bytes()[:size])


def flip(file, offset):
    data = bytearray(file.read_bytes())
    data[offset] ^= 0x55
    file.write_bytes(data)


def lose(file):
    file.unlink()


def empty(file):
    cut(file, 0)


def keep_first_block(file):
    cut(file, read_log(file)[0].end)


ANY_FILE = [
    lose,
    empty,
    lambda file: cut(file, file.stat().st_size // 2),
    lambda file: flip(file, -1),
]
BASE_FILE = [*ANY_FILE, lambda file: flip(file, Footer(file).pages("_hoodie_record_key")[-1])]
LOG_FILE = [
    *ANY_FILE,
    keep_first_block,
    lambda file: flip(file, 0),
    lambda file: flip(file, 21),
    lambda file: flip(file, file.read_bytes().find(read_log(file)[0].content) + 40),
]
GARBAGE = [lambda file: cut(file, file.stat().st_size // 2), lambda file: file.write_bytes(b"\xff\x00garbage")]


def each_damage(file, damages):
    """Damages the file in each way in turn, and mends it afterwards."""
    content = file.read_bytes()
    for number, damage in enumerate(damages):
        damage(file)
        yield number
        file.write_bytes(content)


def read(table):
    return table.aglet.sql(table.select(), check=False)


def upsert(table):
    return table.aglet.sql(table.ddl() + table.insert([(2, "moved", "z")]), check=False)


def compact(table):
    return table.command("compact", "--schedule", check=False)


def assert_refused(run, file, damage=None):
    assert (run.returncode, file.name in run.stderr) == (1, True), f"damage {damage} to {file}:\n{run.stderr}"


def make_table(aglet, options, later_commits=0):
    table = HudiTable(aglet, options | NO_COMPACTION)
    table.write([(2, "a", "x"), (3, "b", "x"), (4, "c", "x")], [(2, "A", "x"), Deleted((3, "", "x"))])
    files = [table.path / commit.stats[0]["path"] for commit in table.commits()]
    if later_commits:
        table.write(*updates(later_commits))
    return table, files if options["table.type"] == MOR else files[1:]


def assert_damage_is_refused(table, files, base_damages, log_damages):
    aglet, rows = table.aglet, table.rows()
    keyed = HudiTable(aglet, columns="_hoodie_record_key STRING, p STRING")
    for file in files:
        for damage in each_damage(file, base_damages if file.suffix == ".parquet" else log_damages):
            assert_refused(aglet.sql(keyed.select(), check=False), file, damage)
            assert_refused(upsert(table), file, damage)
            if len(files) > 1:
                assert_refused(compact(table), file, damage)
    compact(table).wait()
    assert table.rows() == rows


@layouts()
def test_a_damaged_data_file(aglet, layout):
    assert_damage_is_refused(*make_table(aglet, layout), BASE_FILE, LOG_FILE)


@layouts()
@pytest.mark.parametrize(
    ("options", "later_commits"),
    [(SHORT_TIMELINE, 8), ({"hoodie.archive.automatic": False}, 65)],
    ids=["archived", "active"],
)
def test_an_old_file_that_is_lost_or_cut_between_blocks(aglet, layout, options, later_commits):
    table, files = make_table(aglet, layout | options, later_commits)
    assert_damage_is_refused(table, files, [lose], [lose, keep_first_block])


@layouts()
def test_a_stream_stops_at_a_damaged_file(aglet, layout):
    table, files = make_table(aglet, layout)
    for file in files:
        for damage in each_damage(file, [lose, empty]):
            assert_refused(aglet.sql(table.select(STREAM), check=False), file, damage)


@layouts()
def test_a_partition_that_lost_its_metadata_file(aglet, layout):
    table, _ = make_table(aglet, layout)
    (table.path / "x/.hoodie_partition_metadata").unlink()
    assert f"{table.path}/x/" in aglet.error(table.select())


@layouts([MOR])
def test_a_damaged_timeline(aglet, layout):
    table, _ = make_table(aglet, layout)
    aglet.sql(table.ddl() + "INSERT OVERWRITE t PARTITION (p = 'y') VALUES (9, '', FALSE);")
    table.write([(2, "again", "x")], options=PLANS_ONLY | {"compaction.schedule.enabled": True})
    first, _, overwrite, _ = table.commits()
    [plan] = table.pending()
    for instant in [first, overwrite, plan]:
        emptied = [empty] if instant in (overwrite, plan) else []
        for damage in each_damage(instant.path, GARBAGE + emptied):
            for use in [read, upsert, compact]:
                assert_refused(use(table), instant.path, damage)
    assert table.rows() == [(2, "again", "x"), (4, "c", "x"), (9, "", "y")]


@layouts()
def test_a_lost_commit_file_is_not_taken_for_a_write_that_failed(aglet, layout):
    table, _ = make_table(aglet, layout, later_commits=2)
    rows, files = table.rows(), table.files()
    lost = table.commits()[1]
    for _ in each_damage(lost.path, [lose]):
        for use in [read, upsert, compact]:
            run = use(table)
            assert (run.returncode, lost.time in run.stderr) == (1, True), run.stderr
    assert (table.rows(), table.files()) == (rows, files)


@layouts([MOR], [6])
def test_damaged_files_of_aglets_own(aglet, layout):
    table, _ = make_table(aglet, layout | SHORT_TIMELINE, later_commits=4)
    *_, record, inventory = sorted(path for path in (table.path / ".hoodie/.aux/aglet").iterdir() if path.is_file())
    for damage in each_damage(record, [*GARBAGE, empty]):
        for run in [upsert(table), compact(table), table.command("inspect", check=False)]:
            assert_refused(run, record, damage)
        assert table.count() == 3
    for damage in each_damage(inventory, GARBAGE):
        assert_refused(read(table), inventory, damage)
    inventory.unlink()
    assert table.count() == 3


@layouts([MOR], [9])
def test_damaged_properties_and_unknown_versions(aglet, layout):
    table, _ = make_table(aglet, layout)
    properties = table.path / ".hoodie/hoodie.properties"
    version = f"hoodie.table.version={layout['hoodie.write.table.version']}"

    def edit(old, new):
        return lambda file: file.write_text(file.read_text().replace(old, new))

    damages = [*GARBAGE, lose, empty, edit("table.name=t", "table.name=u"), edit(MOR, "OTHER")]
    damages += [edit(version, f"hoodie.table.version={other}") for other in ["4", "10", "six"]]
    damages += [lambda file: cut(file, file.read_text().index(version))]
    for damage in each_damage(properties, damages):
        for use in [read, upsert]:
            assert_refused(use(table), properties, damage)
    assert table.count() == 2
