"""Queries of many shapes over Hudi tables, as batches and as streams, beside DuckDB on the same files and Spark."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tools.bench.measure import Measurement, measure_spark
from tools.bench.queries import add_views, shop
from tools.bench.result import Result, require
from tools.bench.runner import Runner, last_row
from tools.peers import parquet

STREAMED = ", 'read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest'"
REPEATS = 4
RANKED = "(SELECT {}, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY amount DESC, id) AS place FROM orders)"
AS_LOOKUP = "/*+ OPTIONS('read.streaming.enabled' = 'false') */ FOR SYSTEM_TIME AS OF o.seen AS p"
# In the SQL of Aglet, Spark and DuckDB alike. Each gives a column `v`.
SHAPES = {
    "filter": "SELECT id AS v FROM orders WHERE note LIKE 'a%' AND amount > 10",
    "text": "SELECT id AS v FROM orders WHERE UPPER(CONCAT(note, CAST(id AS STRING))) LIKE '%A1%'",
    "few-groups": "SELECT MAX(customer_id) AS v FROM orders GROUP BY MOD(id, 100)",
    "many-groups": "SELECT MAX(id) AS v FROM orders GROUP BY customer_id",
    "distinct": "SELECT COUNT(DISTINCT note) AS v FROM orders",
    "join": "SELECT fee + customer_id AS v FROM orders o JOIN payments p ON o.id = p.order_id",
    "left-join": "SELECT COALESCE(fee, 1) AS v FROM orders o LEFT JOIN payments p ON o.id = p.order_id",
    "in": "SELECT id AS v FROM orders WHERE id IN (SELECT order_id FROM payments WHERE fee > 250)",
    "except": "SELECT id AS v FROM orders EXCEPT SELECT order_id FROM payments",
    "top-n": f"SELECT id AS v FROM {RANKED.format('id')} ranked WHERE place <= 2",
    # As streams, these three give the later steps changes that have an order.
    "top-join": f"""SELECT fee AS v FROM {RANKED.format("id")} ranked
        JOIN payments p ON ranked.id = p.order_id WHERE place <= 2""",
    "top-lookup": f"""SELECT COUNT(*) AS v FROM {RANKED.format("customer_id")} o
        JOIN payments p ON o.customer_id = p.id WHERE place <= 2 GROUP BY fee""",
    "top-groups": """SELECT basket AS v FROM (
        SELECT basket, ROW_NUMBER() OVER (PARTITION BY MOD(basket, 10000) ORDER BY total DESC, basket) AS place FROM (
            SELECT id - MOD(id, 2) AS basket, SUM(amount) AS total FROM orders GROUP BY id - MOD(id, 2)) baskets) ranked
        WHERE place <= 3""",
    "sort": "SELECT id AS v FROM orders ORDER BY amount, id LIMIT 1000",
    "over": "SELECT SUM(id) OVER (PARTITION BY customer_id ORDER BY id) AS v FROM orders",
    "lookup": "SELECT fee AS v FROM orders o JOIN payments p ON o.customer_id = p.id",
    "as-of": "SELECT fee AS v FROM orders o JOIN payments p ON o.customer_id = p.id AND 2 * p.id <= o.id",
}
# The same results, where a stream needs a time for them.
AS_STREAMS = SHAPES | {
    "over": "SELECT SUM(id) OVER (PARTITION BY customer_id ORDER BY placed) AS v FROM orders",
    "lookup": f"SELECT fee AS v FROM orders o JOIN payments {AS_LOOKUP} ON CAST(o.customer_id AS BIGINT) = p.id",
    "top-lookup": f"""SELECT COUNT(*) AS v FROM {RANKED.format("customer_id, seen")} o
        JOIN payments {AS_LOOKUP} ON CAST(o.customer_id AS BIGINT) = p.id WHERE place <= 2 GROUP BY fee""",
    "as-of": """SELECT fee AS v FROM orders o
        JOIN payments FOR SYSTEM_TIME AS OF o.placed AS p ON CAST(o.customer_id AS BIGINT) = p.id""",
}


def _totals(name: str, shapes: dict[str, str] = SHAPES) -> str:
    return f"SELECT COUNT(*) AS n, SUM(CAST(v AS BIGINT)) AS total FROM ({shapes[name]}) found"


def stream_values(source: Path, name: str) -> dict[str, object]:
    return {"SHOP": source, "OPTIONS": STREAMED, "QUERY": _totals(name, AS_STREAMS)}


def ask_duckdb(source: Path, name: str, runs: int = 1) -> tuple[list[Any], float]:
    """Its answer and its time."""
    views = [f"CREATE VIEW {table} AS FROM '{source / table}/*.parquet'" for table in ("orders", "payments")]
    return parquet.timed_query(*views, _totals(name), runs=runs)


def require_answer(what: str, folder: Path, expected: list[Any]) -> None:
    require(what, last_row((folder / "stdout").read_text())[-2:], expected)


def _started(runner: Runner, source: Path, name: str, once: Measurement) -> Measurement:
    """What each further time adds, if a script asks the same again. Nothing of a query is kept for the next."""
    again = runner.aglet("query", SHOP=source, OPTIONS="", QUERY=";".join([_totals(name)] * (1 + REPEATS)))
    return replace(again, wall_s=(again.wall_s - once.wall_s) / REPEATS, cpu_s=(again.cpu_s - once.cpu_s) / REPEATS)


def _run(runner: Runner, source: Path, name: str) -> tuple[dict[str, Measurement], float]:
    """Aglet's runs by mode, and DuckDB's time. DuckDB's answer checks them."""
    expected, floor_s = ask_duckdb(source, name, runner.runs)
    runs = {
        "batch": runner.aglet("query", SHOP=source, OPTIONS="", QUERY=_totals(name)),
        "stream": runner.aglet("query", None, **stream_values(source, name)),
    }
    for mode, run in runs.items():
        require_answer(f"{name} as a {mode}", run.folder, expected)
    return runs, floor_s


def sweep(runner: Runner) -> Result:
    source, tenth = shop(runner, runner.rows // 2, runner.rows // 4), shop(runner, runner.rows // 20, runner.rows // 40)
    by_spark: dict[str, Measurement] = {}
    if runner.with_peers:
        with runner.spark() as spark:
            for tables in (tenth, source):
                add_views(spark, tables)
                by_spark = {name: measure_spark(spark, tables, partial(spark.sql, _totals(name))) for name in SHAPES}
    timed = {name: _run(runner, source, name) for name in SHAPES}
    result = Result(timed["filter"][0]["batch"])
    for name, (runs, floor_s) in timed.items():
        result.peers[f"{name} started"] = started = _started(runner, source, name, runs["batch"])
        label = f"{name} ({runs['batch'].wall_s / floor_s:.2f}x with Aglet's start)"
        result.limit_gap(label, started, floor_s, {"Spark": by_spark[name]} if by_spark else {})
        for mode, small in _run(runner, tenth, name)[0].items():
            result.peers[f"{name} {mode}"] = runs[mode]
            result.limit_ratio(runs[mode].wall_s / small.wall_s, f"the time of a tenth for {name} as a {mode}", 12)
    return result
