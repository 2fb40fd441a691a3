"""Whatever the changes, commits and restarts, a streaming query ends equal to itself run once on the final tables.

The two are computed by different engines: incremental operators, and DuckDB. AGLET_TEST_SEEDS=a-b runs more histories.
"""

import os
import random

import pytest

from tests.support.cdc import TABLE_TYPES
from tests.support.streaming import (
    BATCH_ANSWERS,
    LAST_EVENT,
    QUERIES,
    RESULTS,
    History,
    inserts,
    mirrored_tables,
    mysql_tables,
    result_tables,
    rows_by_query,
)

FIRST_SEED, LAST_SEED = map(int, os.environ.get("AGLET_TEST_SEEDS", "0-2").split("-"))
SOURCES = ["mysql", "hudi", "hudi-changelog"]


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_streaming_ends_equal_to_batch(aglet, private_mysql, seed):
    mysql = private_mysql("--max-connections=500")  # Each scan of each job has its own.
    rng = random.Random(seed)
    history = History(mysql, rng)
    history.change(15)
    source = SOURCES[seed % len(SOURCES)]
    sources = mysql_tables(mysql) if source == "mysql" else mirrored_tables(mysql, source == "hudi-changelog")
    results = result_tables(lambda: {"table.type": rng.choice(TABLE_TYPES)})

    def script():
        shuffled = rng.sample(inserts(), len(QUERIES))
        interval = rng.choice([20, 100, 400])
        threads = rng.choice([1, 2, 5])  # State keeps the shards that it began with.
        settings = f"SET 'execution.checkpointing.interval' = '{interval}ms'; SET 'aglet.threads' = '{threads}';"
        return f"{settings} {sources} {results} {''.join(shuffled)}"

    for _ in range(3):
        process = aglet.start(sql=script())
        started = rng.randint(len(QUERIES) // 2, len(QUERIES))
        process.wait_until(lambda process=process, started=started: process.stderr.count("background") >= started)
        history.change(rng.randint(5, 20), pause_s=0.08)
        assert process.returncode is None, process.stderr
        process.kill() if rng.random() < 0.8 else process.stop()
        history.change(rng.randint(0, 5))
    aglet.sql(script())
    mysql.sql(f"INSERT INTO e VALUES ({LAST_EVENT}, 0, 0, {LAST_EVENT})")
    aglet.sql(script())

    expected = rows_by_query(aglet, mysql_tables(mysql) + BATCH_ANSWERS)
    assert len(expected) >= len(QUERIES) - 3, "too many results are empty to prove much"
    assert rows_by_query(aglet, results + RESULTS) == expected
