"""Keeps what this version of Aglet stores, for test_stored.py: `python -m tests.stored.record`, once for each release.

An archive holds tables of each type and version with their positions and state, the scripts that go on filling and
that check them, and what it takes to bring back the sources that those positions point into.
"""

import itertools
import json
import random
import shutil
import tarfile
import tempfile
from pathlib import Path

from tests.support import lookups, streaming
from tests.support.aglet import Aglet, with_clause
from tests.support.cdc import TABLE_TYPES
from tests.support.database import Database
from tests.support.hudi_files import read_positions
from tests.support.kafka import Cluster
from tests.support.pipelines import pipeline_text
from tools.peers.kafka import Kafka
from tools.peers.mysql import MySqlServer

DATABASE = "shop"
HERE = "/proc/self/cwd"  # Positions name their tables by path, and this one holds wherever the archive is unpacked.
BIG_ROWS = 3000
APPENDED_ROWS = 140  # More files than a position lists by itself.
SHORT_HISTORY = {
    "compaction.delta_commits": 2,
    "clean.retain_commits": 1,
    "aglet.clean.min-retention": "0s",
    "archive.min_commits": 3,
    "archive.max_commits": 4,
}


class LoggedDatabase(Database):
    def __init__(self, server):
        server.sql(f"CREATE DATABASE {DATABASE}")
        super().__init__(server, DATABASE)
        self.log = []

    def sql(self, statements):
        self.log.append(statements)
        return super().sql(statements)

    def cdc_options(self, table):
        return {**super().cdc_options(table), "port": "${env:MYSQL_PORT}"}


def scripts(database):
    """The jobs read `a` from MySQL and the others through Hudi tables. `big` goes into a catalog's table."""
    kinds = itertools.cycle(itertools.product([5, 6, 8, 9], TABLE_TYPES))
    names = ["hoodie.write.table.version", "table.type"]
    results = streaming.result_tables(lambda: {**dict(zip(names, next(kinds), strict=True)), **SHORT_HISTORY})
    sources = streaming.mirrored_tables(database, changelog=True) + "DROP TABLE a; ALTER TABLE mysql_a RENAME TO a;"
    small_chunks = {**database.cdc_options("big"), "aglet.snapshot.chunk-rows": 5}
    big = f"CREATE TABLE big (id INT PRIMARY KEY, part INT) {with_clause(small_chunks)};"
    lake = "CREATE CATALOG lake WITH ('type' = 'hudi', 'catalog.path' = '${WAREHOUSE}/lake');"
    texts = {
        "create": f"{lake} CREATE TABLE lake.`default`.big (id INT PRIMARY KEY, part INT) PARTITIONED BY (part);",
        "load": f"{lake} {big} INSERT INTO lake.`default`.big SELECT * FROM big;",
        "queries": sources + results + "".join(streaming.inserts()),
        "expected": streaming.mysql_tables(database)
        + big
        + streaming.BATCH_ANSWERS
        + streaming.labelled({"big": "SELECT * FROM big", "piped": "SELECT * FROM a"}),
        "actual": lake
        + results
        + streaming.RESULTS
        + streaming.labelled({"big": "SELECT * FROM lake.`default`.big", "piped": "SELECT * FROM lake.shop.a"}),
    }
    return {name: text.replace("${WAREHOUSE}", f"{HERE}/warehouse") for name, text in texts.items()}


def fill_by_appends(aglet, folder, version):
    """A table without a key takes the numbers from a monitored folder, and their negatives from a topic."""
    (folder / "in").mkdir()
    for n in range(APPENDED_ROWS):
        (folder / "in" / f"{n}.csv").write_text(f"{n}\n")
    files = {"connector": "filesystem", "path": f"{HERE}/in", "format": "csv", "source.monitor-interval": "1s"}
    table = {"connector": "hudi", "path": f"{HERE}/warehouse/appended", "write.operation": "insert"}
    with Kafka(Path(tempfile.mkdtemp(dir=folder))) as broker:
        topic = Cluster(broker).topic(name=f"stored-{version}")
        topic.send(*({"n": n} for n in range(APPENDED_ROWS)))
        script = f"""
            CREATE TABLE files (n INT) {with_clause({**files, "aglet.files.settle-time": "0s"})};
            {topic.table("n INT", {"properties.bootstrap.servers": "${env:KAFKA}"}, "topic")}
            CREATE TABLE appended (n INT) {with_clause(table)};
            INSERT INTO appended SELECT n FROM files; INSERT INTO appended SELECT -n FROM topic;"""
        aglet.sql(script, env={"KAFKA": broker.address()})
        return {"appends": script, "topic": topic.name, "kafka_ids": topic.ids()}


def fill_by_lookups(aglet, folder):
    """The partners are all the state of one job, and a part of the other's."""
    script = f"""{lookups.tables(Path(HERE, "orders"))} {lookups.result_table("rows")} {lookups.result_table("sums")}
        SET 'table.exec.sink.upsert-materialize' = 'none';
        INSERT INTO `rows` SELECT id, region {lookups.INNER};
        INSERT INTO sums SELECT region, SUM(id) {lookups.INNER} GROUP BY region;"""
    lookups.put_inputs(folder / "orders", 0, {1: [7], 2: [7], 3: [8]}, [(None, lookups.order(n)) for n in (1, 2, 3, 4)])
    aglet.sql(script)
    return {"lookups": script}


def stop_amid_first_load(aglet, script, env):
    table = aglet.warehouse / "lake" / "default" / "big"
    job = aglet.start(sql=f"SET 'execution.checkpointing.interval' = '1ms'; {script}", env=env)
    job.wait_until(lambda: job.stderr.count("committed") >= 2)
    job.stop()
    [position] = read_positions(table).values()
    assert 0 < json.loads(position)["load"]["rows"] < BIG_ROWS


def fill(aglet, folder):
    with MySqlServer(folder / "data") as server:
        database = LoggedDatabase(server)
        history = streaming.History(database, random.Random(0))
        database.sql(f"""
            CREATE TABLE big (id INT PRIMARY KEY, part INT);
            INSERT INTO big VALUES {", ".join(f"({n}, {n % 2})" for n in range(BIG_ROWS))}""")
        texts, env = scripts(database), {"MYSQL_PORT": str(server.port)}
        aglet.sql(texts.pop("create"))
        stop_amid_first_load(aglet, texts["load"], env)
        source = {"port": "${env:MYSQL_PORT}", "tables": f"{DATABASE}.a"}
        pipeline = pipeline_text(aglet, database, source, {"path": f"{HERE}/warehouse/lake"})
        (folder / "pipeline.yaml").write_text(pipeline)
        for _ in range(6):
            history.change(6)
            aglet.sql(texts["queries"], env=env)
            aglet.run("pipeline", "pipeline.yaml", "--until-caught-up", env=env)
        history.change(3)
    (folder / "mysql").mkdir()
    for path in [folder / "data" / "auto.cnf", *(folder / "data").glob("binlog.*")]:
        shutil.copy(path, folder / "mysql")
    return {**texts, "mysql": database.log}


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        aglet = Aglet(folder)
        version = aglet.run("--version").stdout.split()[-1]
        texts = fill(aglet, folder) | fill_by_appends(aglet, folder, version) | fill_by_lookups(aglet, folder)
        (folder / "scripts.json").write_text(json.dumps(texts))
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "w:xz") as archive:
            for name in ("scripts.json", "pipeline.yaml", "mysql", "in", "orders", "warehouse"):
                archive.add(folder / name, name, filter=lambda entry: entry.replace(uname="", gname="", deep=False))


if __name__ == "__main__":
    main()
