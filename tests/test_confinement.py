"""Whatever a stored file or a catalog's entry says, services and DROP keep to the table and spare its live files."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.aglet import with_clause
from tests.support.catalogs import use
from tests.support.hudi_files import write_avro
from tests.support.hudi_table import CLEAN_NOW, MOR, NO_COMPACTION, STREAM, HudiTable

ROWS = [(1, "new", "a"), (2, "old", "b")]
LATER = "20990101000000000"
LONG_AGO = "20200101000000000"
BAIT = f"bait-0_0-0-0_{LONG_AGO}.parquet"


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in Path(folder).rglob("*") if path.is_file()}


class Site:
    """A table with a neighbour, another table inside it, and files in its timeline that pass for data files."""

    def __init__(self, aglet):
        self.table = HudiTable(aglet, {"table.type": MOR, **NO_COMPACTION})
        self.table.write([(1, "old", "a"), ROWS[1]], [ROWS[0]])
        self.path = self.table.path
        self.outside = aglet.warehouse / "outside"
        self.foreign = [self.outside, self.path / "inner", self.path / ".hoodie/archived"]
        for folder in (self.outside, self.path / "inner/p", self.path / "inner", self.foreign[2]):
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.table.files(".parquet")[0], folder / BAIT)
            shutil.copy(self.path / "a/.hoodie_partition_metadata", folder)
        (self.path / "inner/.hoodie").mkdir()
        self.partitions = ["../outside", str(self.outside), "a/../../outside", "inner", "inner/p", ".hoodie/archived"]
        self.before = contents(*self.foreign)

    def plan(self, action, record):
        """As left long ago by another engine."""
        write_avro(file := self.path / ".hoodie" / f"{LATER}.{action}.requested", record)
        os.utime(file, (0, 0))

    def check(self):
        assert contents(*self.foreign) == self.before
        assert self.table.rows() == ROWS


@pytest.fixture
def site(aglet):
    return Site(aglet)


def test_a_clean_plan_deletes_only_superseded_files_of_its_own_table(site):
    live = [path for path in site.table.files() if path.parent.name in "ab"]
    site.table.command("compact", "--schedule")
    superseded = [path for path in live if path.parent.name == "a"]
    named = {partition: [BAIT, str(site.outside / BAIT), f"../../outside/{BAIT}"] for partition in site.partitions}
    named |= {p: [*map(str, (site.path / p).iterdir()), str(site.outside / BAIT)] for p in ("a", "b", ".hoodie")}
    site.plan("clean", {"policy": "KEEP_LATEST_COMMITS", "filesToBeDeletedPerPartition": named})
    site.table.command("clean")
    assert superseded and not any(path.exists() for path in superseded) and not site.table.pending()
    site.check()


def test_a_backlog_cannot_send_a_jobs_cleaner_elsewhere(site):
    for name in site.before:
        if name.name == BAIT:
            shutil.copy(name, name.with_name(BAIT.replace("2020", "2021")))
    site.before = contents(*site.foreign)
    backlog = {"version": 1, "through": site.table.commits()[-1].time, "partitions": site.partitions}
    (site.path / ".hoodie/.aux/aglet/backlog").mkdir(exist_ok=True)
    (site.path / ".hoodie/.aux/aglet/backlog/cleaning.json").write_text(json.dumps(backlog))
    run = site.table.write([ROWS[0]], options={"clean.retain_commits": 1, "aglet.clean.min-retention": "0s"})
    assert "failed" not in run.stderr
    site.check()


@pytest.mark.parametrize("command", ["compact", "cluster"])
def test_a_plan_rewrites_its_own_tables_groups_whole_and_nothing_else(site, command):
    base = site.table.files(".parquet")[0]
    slices = [{"partitionPath": p, "fileId": "bait-0", "dataFilePath": BAIT} for p in site.partitions]
    slices.append({"partitionPath": "a", "fileId": "../../outside/bait-0", "dataFilePath": base.name})
    # This leaves out the group's log.
    slices.append({"partitionPath": "a", "fileId": base.name.split("_")[0], "dataFilePath": base.name})
    if command == "compact":
        site.plan("compaction", {"operations": slices})
    else:
        site.plan("replacecommit", {"clusteringPlan": {"inputGroups": [{"slices": [one]} for one in slices]}})
    site.table.command(command)
    assert [stat["partitionPath"] for stat in site.table.commits()[-1].stats] == ["a"]
    site.table.write([ROWS[0]])
    site.table.command("clean", *CLEAN_NOW)
    site.check()


def test_a_rollback_deletes_only_what_its_instant_wrote_in_the_table(site):
    live = [str(path.relative_to(site.path)) for path in site.table.files()]
    markers = [f"{p}/{BAIT}.marker.{kind}" for p in site.partitions for kind in ("CREATE", "APPEND")]
    (site.path / ".hoodie/.temp" / LONG_AGO).mkdir(parents=True)
    (site.path / ".hoodie/.temp" / LONG_AGO / "MARKERS0").write_text(
        "\n".join(markers + [f"{path}.marker.CREATE" for path in live])
    )
    for state in ("requested", "inflight"):
        (site.path / ".hoodie" / f"{LONG_AGO}.deltacommit.{state}").touch()
    shutil.copy(site.outside / BAIT, site.path / "b")
    request = {"partitionPath": "../outside", "filesToBeDeleted": [str(site.outside / BAIT), *live]}
    target = {"commitTime": LONG_AGO, "action": "deltacommit"}
    site.plan("rollback", {"instantToRollback": target, "RollbackRequests": [request]})
    site.table.write([ROWS[0]])
    assert not (site.path / "b" / BAIT).exists() and not site.table.pending()
    site.check()


@pytest.mark.parametrize("target", ["", "..", "../../a", "active", "archived"])
def test_a_rollback_of_what_is_no_unfinished_commit_is_refused(aglet, site, target):
    times = {"active": site.table.commits()[-1].time, "archived": site.table.commits()[0].time}
    if target == "archived":
        site.table.write(*[[ROWS[0]]] * 8)
        site.table.command("clean", "--archive-min-commits", 2, "--archive-max-commits", 3, "--clean-retain-commits", 1)
        assert site.table.commits()[0].time > times[target]
        site.before = contents(*site.foreign)
    site.plan("rollback", {"instantToRollback": {"commitTime": times.get(target, target), "action": "deltacommit"}})
    assert f"rollback {LATER}" in aglet.error(site.table.ddl() + site.table.insert([ROWS[0]]))
    site.check()


def test_nothing_is_written_or_cleaned_through_a_link(aglet, site):
    site.table.command("compact", "--schedule")
    site.table.write([ROWS[1]])
    moved = (site.path / "a").rename(site.outside / "a")
    (site.path / "a").symlink_to(moved)
    site.before = contents(*site.foreign)
    assert "a is a symbolic link" in aglet.error(site.table.ddl() + site.table.insert([(1, "newer", "a")]))
    assert "a is a symbolic link" in site.table.command("clean", *CLEAN_NOW, check=False).stderr
    site.check()


def test_a_states_manifest_cannot_delete_other_files(aglet, site):
    sums = HudiTable(aglet, columns="p STRING PRIMARY KEY NOT ENFORCED, n BIGINT", partitioned_by=None, name="sums")
    script = site.table.ddl(STREAM | {"read.start-commit": "earliest"}) + sums.ddl()
    script += "INSERT INTO sums (p, n) SELECT p, count(*) FROM t GROUP BY p;"
    aglet.sql(script)
    record_file = max((sums.path / ".hoodie/.aux/aglet").glob("[0-9]*"))
    (folder,) = (sums.path / ".hoodie/.aux/aglet/state").iterdir()
    (folder / "notes.txt").write_text("precious")
    record = json.loads(record_file.read_text())
    ((name, text),) = record["positions"].items()
    position = json.loads(text)
    names = [position["state"]["files"][0]["name"], "notes.txt", "../../../../hoodie.properties", site.outside / BAIT]
    position["state"]["retired"] = [{"name": str(name), "save": -100} for name in names]
    record_file.write_text(json.dumps(record | {"positions": {name: json.dumps(position)}}))
    for key in (3, 4):
        site.table.write([(key, "v", "a")])
        aglet.sql(script)
    assert sums.rows() == [("a", 3), ("b", 1)] and (folder / "notes.txt").exists()
    assert contents(*site.foreign) == site.before


TABLE = "CREATE TABLE {} (uuid INT) {}; INSERT INTO {} VALUES (1);"


def create(name, path=None):
    return TABLE.format(name, with_clause({"connector": "hudi", "path": path}), name)


def test_drop_follows_no_link(aglet, dfs_service):
    aglet.sql(use(dfs_service) + create("t") + create("u"))
    database = Path(dfs_service.warehouse, dfs_service.database)
    (aglet.warehouse / "notes.txt").write_text("precious")
    for link in ("t/link", "t/.hoodie/link", "link"):
        (database / link).symlink_to(aglet.warehouse)
    aglet.sql(use(dfs_service) + f"DROP TABLE t; USE `default`; DROP DATABASE {dfs_service.database} CASCADE;")
    assert not database.exists() and (aglet.warehouse / "notes.txt").exists()


def test_drop_refuses_a_folder_that_holds_another_table(aglet, dfs_service):
    inner = Path(dfs_service.warehouse, dfs_service.database, "t/deep/inner")
    aglet.sql(use(dfs_service) + create("t"))
    aglet.sql(create("inner_table", inner))
    before = contents(dfs_service.warehouse)
    assert "holds another table, deep/inner" in aglet.error(use(dfs_service) + "DROP TABLE t;")
    assert contents(dfs_service.warehouse) == before


@pytest.mark.parametrize("parent_is_table", [False, True])
def test_drop_leaves_the_files_of_an_entry_whose_location_is_a_parent_folder(aglet, service, parent_is_table):
    parent = aglet.warehouse / "parent"
    aglet.sql(use(service) + create("t", parent) + create("kept", parent / "kept"))
    if not parent_is_table:
        shutil.rmtree(parent / ".hoodie")
    before = contents(parent)
    assert "are left in place" in aglet.sql(use(service) + "DROP TABLE t;").stderr
    assert service.table_names() == ["kept"] and contents(parent) == before
