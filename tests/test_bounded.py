"""Bounded queries, judged by SQLite. AGLET_TEST_SEEDS=0-99 runs more of the random ones."""

import os
import sqlite3
from collections import Counter
from contextlib import closing
from random import Random
from signal import SIGINT

import pytest

from tests.support.random_queries import TABLES, QueryMaker, random_rows

FIRST_SEED, LAST_SEED = map(int, os.environ.get("AGLET_TEST_SEEDS", "0-1").split("-"))
BATCH = "SET 'execution.runtime-mode' = 'batch';\n"


def numbers(count):
    return f"""CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
        'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{count}');\n"""


@pytest.fixture
def oracle():
    with closing(sqlite3.connect(":memory:")) as database:
        yield database


def check_all(aglet, oracle, definitions, queries):
    script = "".join(f"SELECT {i} AS `query`, * FROM ({query}) AS answer;\n" for i, query in enumerate(queries))
    answers = [Counter() for _ in queries]
    for row in aglet.query(BATCH + definitions + script):
        answers[row.pop("query")][tuple(row.values())] += 1
    for query, answer in zip(queries, answers, strict=True):
        assert answer == Counter(oracle.execute(query)), query
    assert sum(map(bool, answers)) > len(queries) / 2


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_random_queries(aglet, oracle, seed):
    def literal(value, type_name):
        return f"CAST({'NULL' if value is None else repr(value)} AS {type_name})"

    random = Random(seed)
    views = ""
    for table in TABLES:
        rows = random_rows(random, random.randint(4, 12))
        values = ", ".join(f"({', '.join(map(literal, row, ('INT', 'INT', 'STRING')))})" for row in rows)
        kept = table != "vacant"
        views += f"CREATE VIEW {table} AS SELECT * FROM (VALUES {values}) AS v (a, b, s) WHERE {kept} OR a > 9;\n"
        oracle.execute(f"CREATE TABLE {table} (a INT, b INT, s TEXT)")
        oracle.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", rows if kept else [])
    check_all(aglet, oracle, views, [QueryMaker(random).query(random.randint(1, 3)) for _ in range(60)])


def test_many_batches_on_several_threads(aglet, oracle):
    count = 100_000
    view = """CREATE VIEW t AS SELECT n, n * 7919 % 1009 AS k, NULLIF(n % 5, 0) AS v,
        'a text that is long ' || CAST(n * 31 % 997 AS VARCHAR(9)) AS s FROM numbers;"""
    oracle.execute("CREATE TABLE numbers (n INT)")
    oracle.executemany("INSERT INTO numbers VALUES (?)", zip(range(1, count + 1)))
    oracle.execute(view)
    queries = [
        "SELECT s, COUNT(*) AS c, SUM(v) AS v, COUNT(DISTINCT k) AS k FROM t GROUP BY s",
        "SELECT x.v, MAX(y.s) AS s, SUM(x.n - y.k) AS d FROM t x LEFT JOIN numbers ON numbers.n = x.n * 2 "
        "JOIN t y ON y.n = x.k + x.v AND x.s || 'z' > y.s GROUP BY x.v",
        "SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY s ORDER BY k, n DESC) AS r FROM t) AS o WHERE r = 1",
        "SELECT * FROM (SELECT n, SUM(v) OVER (PARTITION BY k ORDER BY n) AS v FROM t) AS o WHERE n % 99 = 0",
        "SELECT * FROM t ORDER BY s DESC, n LIMIT 50 OFFSET 70000",
        "SELECT k FROM t WHERE n NOT IN (SELECT n + v FROM t WHERE v > 1) AND k < 9",
    ]
    check_all(aglet, oracle, f"SET 'aglet.threads' = '4';\n{numbers(count)}{view}\n", queries)


def test_a_join_on_equal_or_both_null_does_not_try_every_pair(aglet):
    join = """CREATE VIEW t AS SELECT NULLIF(n, 7) AS wide, CAST(NULLIF(n, 7) AS INT) AS narrow FROM numbers;
        SELECT COUNT(*) AS pairs, COUNT(x.wide) AS known FROM t x JOIN t y ON x.wide IS NOT DISTINCT FROM y.narrow;"""
    assert aglet.query(BATCH + numbers(1_000_000) + join) == [{"pairs": 1_000_000, "known": 999_999}]


def test_order_holds_over_many_batches(aglet):
    """Readers in parallel must not disturb the order of arrival, nor a subquery that of a sort."""
    script = f"""{BATCH}SET 'aglet.threads' = '4'; {numbers(300_000)}
        SELECT FIRST_VALUE(n) AS a, LAST_VALUE(n) AS b FROM numbers GROUP BY n % 2 ORDER BY 1;
        SELECT n AS a FROM (SELECT n, ROW_NUMBER() OVER (ORDER BY n / 200000 DESC) AS r FROM numbers) WHERE r = 1;
        SELECT n, n IN (SELECT 5) AS five FROM numbers WHERE n % 5 = 0 ORDER BY n DESC;"""
    rows = aglet.query(script)
    assert rows[:3] == [{"a": 1, "b": 299_999}, {"a": 2, "b": 300_000}, {"a": 200_000}]
    assert [row["n"] for row in rows[3:]] == list(range(300_000, 0, -5))


def test_groups_that_keep_text_may_outgrow_memory(aglet):
    """DuckDB's hash tables cannot spill the texts of MAX and LAST_VALUE."""
    script = f"""{BATCH}SET 'aglet.memory' = '64mb'; {numbers(600_000)}
        CREATE VIEW t AS SELECT n, RPAD(CAST(n AS STRING), 100, '.') AS s FROM numbers;
        SELECT COUNT(*) AS `groups`, SUM(c) AS c, SUM(CAST(TRIM('.' FROM l) AS BIGINT) - k) AS ahead, MIN(m) AS m
        FROM (SELECT MIN(n) AS k, COUNT(DISTINCT n) AS c, MAX(s) AS m, LAST_VALUE(s) AS l FROM t GROUP BY n % 500000)"""
    expected = {"groups": 500_000, "c": 600_000, "ahead": 100_000 * 500_000, "m": "100001".ljust(100, ".")}
    assert aglet.query(script) == [expected]


def test_ctrl_c_stops_a_long_query_and_leaves_no_files(aglet, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    query = "SELECT MAX(x.n * y.n % 1000003) FROM numbers x, numbers y;"
    process = aglet.start(sql=BATCH + numbers(1_000_000) + query, env={"TMPDIR": str(scratch), "HOME": str(scratch)})
    process.wait_until(lambda: any(scratch.iterdir()))
    process.signal(SIGINT)
    process.wait(check=False, timeout_s=5)
    assert process.returncode > 0
    assert "interrupted" in process.stderr
    assert list(scratch.iterdir()) == []
