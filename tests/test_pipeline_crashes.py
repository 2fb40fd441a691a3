"""Many tables under writes and ALTERs, with the process killed again and again.

AGLET_TEST_TABLES=200 runs it at full size.
"""

import os
import random
import threading
import time
from pathlib import Path
from signal import SIGTERM

import pytest

from tests.support.aglet import wait_until
from tests.support.cdc import binlog_readers
from tests.support.pipelines import Pipeline, mysql_rows, same_rows
from tests.support.seeds import SEEDS

TABLES = [f"t{number}" for number in range(int(os.environ.get("AGLET_TEST_TABLES", 20)))]
KILLS = 5
DEFAULT_BUDGET_BYTES = 1 << 30


class Workload(threading.Thread):
    """Changes rows and definitions at random."""

    def __init__(self, mysql, rng):
        super().__init__()
        self._mysql, self._rng = mysql, rng
        self._columns = {table: ["a", "b"] for table in TABLES}
        self.stopping = threading.Event()
        self.alters = 0
        self.failure = None

    def _alteration(self, table):
        rng, columns = self._rng, self._columns[table]
        old, new = rng.choice(columns), f"c{rng.randrange(4)}"
        if new in columns:
            return rng.choice([f"MODIFY {old} BIGINT FIRST", f"MODIFY {old} TEXT", f"DROP {new}, ADD {new} INT"])
        columns.append(new)
        if rng.random() < 0.4:
            columns.remove(old)
            return rng.choice([f"RENAME COLUMN {old} TO {new}", f"DROP {old}, ADD {new} INT"])
        return f"ADD {new} INT {rng.choice(['', 'FIRST', 'NOT NULL DEFAULT 7'])}"

    def _statement(self):
        rng, table = self._rng, self._rng.choice(TABLES)
        if rng.random() < 0.03:
            self.alters += 1
            return f"ALTER TABLE {table} {self._alteration(table)}"
        key, column, value = rng.randrange(60), rng.choice(self._columns[table]), rng.randrange(1000)
        return rng.choice(
            [
                f"REPLACE INTO {table} (id, {column}) VALUES ({key}, {value})",
                f"UPDATE {table} SET {column} = {value} WHERE id BETWEEN {key} AND {key + 3}",
                f"DELETE FROM {table} WHERE id = {key}",
            ]
        )

    def run(self):
        try:
            with self._mysql.connect() as connection, connection.cursor() as cursor:
                while not self.stopping.wait(0.005):
                    cursor.execute(self._statement())
        except Exception as error:
            self.failure = error


def peak_bytes(process):
    (line,) = (line for line in Path(f"/proc/{process.pid}/status").read_text().splitlines() if "VmHWM" in line)
    return int(line.split()[1]) << 10


@pytest.mark.parametrize("seed", SEEDS)
def test_every_table_ends_equal_to_mysql(aglet, private_mysql, spark, seed):
    mysql, rng = private_mysql("--max-connections=151"), random.Random(seed)
    rows = ", ".join(f"({key}, {key}, NULL)" for key in range(50))
    for table in TABLES:
        mysql.sql(f"CREATE TABLE {table} (id INT PRIMARY KEY, a INT, b INT); INSERT INTO {table} VALUES {rows}")
    behavior = ["lenient", "evolve"][seed % 2]
    lake = Pipeline(
        aglet, mysql, pipeline={"execution.checkpointing.interval": "1s", "schema.change.behavior": behavior}
    )
    patience_s = 60 + 2 * len(TABLES)

    workload = Workload(mysql, random.Random(seed))
    workload.start()
    try:
        for kill in range(KILLS):
            job = lake.start()
            commits = rng.randint(1, len(TABLES) * (kill + 1) // 2)
            job.wait_until(lambda: job.stderr.count("committed") >= commits, patience_s)  # noqa: B023
            assert peak_bytes(job) < DEFAULT_BUDGET_BYTES
            job.kill()
            assert "halted" not in job.stderr
        wait_until(lambda: len(binlog_readers(mysql)) == 0)
        job = lake.start()
        dumps = []
        job.wait_until(
            lambda: dumps.append(len(binlog_readers(mysql))) or job.stderr.count("committed") >= len(TABLES), patience_s
        )
    finally:
        workload.stopping.set()
        workload.join()
    assert workload.failure is None
    job.wait_until(lambda: time.sleep(1) or not lake.differing(*TABLES), patience_s)
    assert max(dumps) <= 2  # When the stream goes back for a table, the server takes a moment to end the old one.
    job.wait_until(lambda: len(binlog_readers(mysql)) == 1)
    peak = peak_bytes(job)
    connections = int(mysql.sql("SHOW GLOBAL STATUS LIKE 'Max_used_connections'")[0][1])
    print(
        f"{workload.alters} ALTERs; at most {peak >> 20} MiB, {connections} connections and {max(dumps)} dump threads"
    )
    assert peak < DEFAULT_BUDGET_BYTES
    assert connections < 100
    job.signal(SIGTERM)
    assert "WARNING" not in job.wait(timeout_s=patience_s).stderr
    for table in rng.sample(TABLES, len(TABLES) // 10):
        assert same_rows(spark("1.2.0").read(aglet.warehouse / mysql.name / table), mysql_rows(mysql, table)), table
