"""What each release stored opens whole, and its jobs go on from there. tests/stored/record.py makes the archives."""

import json
import random
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from tests.stored.record import APPENDED_ROWS, DATABASE
from tests.support import lookups
from tests.support.database import Database
from tests.support.hudi_files import read_positions
from tests.support.streaming import LAST_EVENT, History, rows_by_query
from tools.environment import ROOT
from tools.peers.mysql import MySqlServer

RELEASES = {path.name.removesuffix(".tar.xz"): path for path in Path(__file__).with_name("stored").glob("*.tar.xz")}


def unpack(release, folder):
    with tarfile.open(RELEASES[release]) as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "scripts.json").read_text())


def position_names(warehouse):
    return {table.parent: set(read_positions(table.parent)) for table in warehouse.rglob(".hoodie")}


@pytest.mark.parametrize("release", sorted(RELEASES))
def test_jobs_go_on_from_what_a_release_stored(aglet, tmp_path, release):
    scripts = unpack(release, tmp_path)
    stored_names = position_names(aglet.warehouse)
    server = MySqlServer(tmp_path / "data")
    shutil.copytree(tmp_path / "mysql", tmp_path / "data", dirs_exist_ok=True)
    with server:
        server.sql(f"SET sql_log_bin = 0; CREATE DATABASE {DATABASE}; USE {DATABASE}; {';'.join(scripts['mysql'])}")
        database, env = Database(server, DATABASE), {"MYSQL_PORT": str(server.port)}
        History(database, random.Random(1)).change(10)
        database.sql("UPDATE big SET part = 2 WHERE id % 100 = 1; DELETE FROM big WHERE id % 100 = 2")
        expected = rows_by_query(aglet, scripts["expected"], env=env)
        database.sql(f"INSERT INTO e VALUES ({LAST_EVENT}, 0, 0, {LAST_EVENT})")
        # Only a job that began again would find these.
        database.sql("SET sql_log_bin = 0; INSERT INTO a VALUES (-1, 1, 5, 'x'); INSERT INTO big VALUES (-1, 0)")
        aglet.sql(scripts["load"] + scripts["queries"], env=env)
        for pipeline in tmp_path.glob("*.yaml"):
            aglet.run("pipeline", pipeline, "--until-caught-up", env=env)

    assert len(expected) > 20
    assert rows_by_query(aglet, scripts["actual"]) == expected
    assert position_names(aglet.warehouse) == stored_names


@pytest.mark.parametrize("release", sorted(RELEASES.keys() - {"0.2.0"}))  # That had neither source.
def test_appends_go_on_from_what_a_release_stored(aglet, kafka, tmp_path, release):
    scripts = unpack(release, tmp_path)
    topic = kafka.topic(name=scripts["topic"])
    topic.send(*({"n": n} for n in range(APPENDED_ROWS + 1)))
    # Kafka draws its ids at random, so the positions are given today's.
    for record in aglet.warehouse.glob("appended/.hoodie/.aux/aglet/[0-9]*"):
        for then, now in zip(scripts["kafka_ids"], topic.ids(), strict=True):
            record.write_text(record.read_text().replace(then, now))
    (tmp_path / "in" / "new.csv").write_text(f"{APPENDED_ROWS}\n")

    rows = aglet.query(scripts["appends"] + "SELECT n FROM appended;", env={"KAFKA": kafka.broker.address()})
    assert sorted(row["n"] for row in rows) == sorted([0, *range(-APPENDED_ROWS, APPENDED_ROWS + 1)])


@pytest.mark.parametrize("release", sorted(it for it in RELEASES if tuple(map(int, it.split("."))) >= (0, 4, 4)))
def test_lookups_go_on_with_the_partners_that_a_release_stored(aglet, tmp_path, release):
    scripts = unpack(release, tmp_path)
    lookups.put_inputs(tmp_path / "orders", 1, {3: [7], 4: [7]}, [(lookups.order(n), None) for n in (2, 3, 4)])
    aglet.sql(scripts["lookups"])
    assert (lookups.result(aglet, "rows"), lookups.result(aglet, "sums")) == ({1: 7}, {7: 1})


def test_this_version_has_an_archive():
    assert re.search(r'"(.+)"', (ROOT / "src/base/version.h").read_text())[1] in RELEASES
