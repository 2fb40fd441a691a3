"""The workloads that compute: functions, joins and groups."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from tools.bench import inputs
from tools.bench.measure import measure_process
from tools.bench.result import DEFAULT_BUDGET_MB, Result, check_rows, inserted, require
from tools.bench.runner import Runner
from tools.environment import AGLET
from tools.peers.spark import Spark


def shop(runner: Runner, orders: int, payments: int) -> Path:
    """A folder with the tables `orders` and `payments`."""
    folder = runner.new_folder()
    script = runner.script("shop", folder, ROWS=orders, KEYS=payments, CUSTOMERS=orders // 5)
    measure_process([AGLET, "-f", script], None, folder)
    return folder


def add_views(spark: Spark, source: Path) -> None:
    for table in ("orders", "payments"):
        inputs.add_view(spark, table, source / table)


def expect(runner: Runner, rows: int, source: Path, columns: str, query: str) -> list[Any]:
    """The checksum of what Spark computes from the same tables."""
    if not runner.with_peers:
        return [rows]
    with runner.spark() as spark:
        add_views(spark, source)
        (row,) = spark.sql(f"SELECT {', '.join(inputs.checksum(columns))} FROM ({query})")
    return list(row.values())


def small_join(runner: Runner) -> Result:
    result = Result(runner.aglet("small-join"))
    rows = sorted(
        tuple(json.loads(line).values()) for line in (result.aglet.folder / "stdout").read_text().splitlines()
    )
    require("the query", rows, [(1, 1, "lamp", 20), (2, 2, "desk", 30), (3, 3, "chair", 40)])
    if runner.with_peers:
        result.compare_with_flink(runner.flink("small-join"), 100)
    return result


def filtered_copy(runner: Runner) -> Result:
    source = shop(runner, runner.rows, runner.rows // 2)
    condition = "UPPER(SUBSTRING(note, 1, 3)) <> 'XYZ' AND MOD(id, 1000) > 0 AND amount * 2 + 1 > 0"
    copy = runner.aglet("copy", SHOP=source, CONDITION="TRUE")
    result = Result(runner.aglet("copy", SHOP=source, CONDITION=condition), {"copy": copy})
    columns = "id, customer_id, amount, note"
    expected = expect(runner, runner.rows * 999 // 1000, source, columns, f"SELECT * FROM orders WHERE {condition}")
    check_rows(runner, result.aglet, columns, expected)
    result.limit_ratio(result.aglet.wall_s / copy.wall_s, "the copy's time", 1.3)
    return result


def streamed(runner: Runner, workload: str, orders: int, columns: str, query: str) -> Result:
    source, rows = shop(runner, orders, runner.rows // 2), runner.rows // 2
    result = Result(runner.aglet(workload, SHOP=source))
    check_rows(runner, result.aglet, columns, expect(runner, rows, source, columns, query))
    result.limit_memory(DEFAULT_BUDGET_MB)
    if runner.with_peers:
        result.compare_speed("Flink", runner.flink(workload, partial(inserted, rows), SHOP=source), 10)
    return result


def stream_join(runner: Runner) -> Result:
    query = "SELECT o.id, customer_id, amount, note, method, fee FROM orders o JOIN payments p ON o.id = p.order_id"
    return streamed(runner, "stream-join", runner.rows // 2, "id, customer_id, amount, note, method, fee", query)


def stream_groups(runner: Runner) -> Result:
    query = """SELECT (id + 1) DIV 2 AS basket, count(*) AS items, sum(amount) AS total, max(customer_id) AS customer_id
               FROM orders GROUP BY 1"""
    return streamed(runner, "stream-groups", runner.rows, "basket, items, total, customer_id", query)
