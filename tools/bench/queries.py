"""The workloads that compute: functions, joins and groups, with their state."""

import json
import re
import statistics
from functools import partial
from pathlib import Path
from typing import Any

from tools.bench import inputs
from tools.bench.measure import Measurement, cpu_s_of, measure_process
from tools.bench.result import DEFAULT_BUDGET_MB, Result, check_rows, inserted, require
from tools.bench.runner import FULL_SIZE_ROWS, Runner
from tools.environment import AGLET

SECONDS_BY_UNIT = {"ms": 0.001, "s": 1.0}


def shop(runner: Runner, orders: int) -> Path:
    """A folder with the tables `orders` and `payments`, which has half the full number of rows."""
    folder = runner.new_folder()
    script = runner.script("shop", folder, ROWS=orders, KEYS=runner.rows // 2)
    measure_process([AGLET, "-f", script], None, folder)
    return folder


def expect(runner: Runner, rows: int, source: Path, columns: str, query: str) -> list[Any]:
    """The checksum of what Spark computes from the same tables."""
    if not runner.with_peers:
        return [rows]
    with runner.spark() as spark:
        for table in ("orders", "payments"):
            spark.sql(f"CREATE TEMPORARY VIEW {table} USING hudi OPTIONS (path '{source / table}')")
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
    source = shop(runner, runner.rows)
    condition = "UPPER(SUBSTRING(note, 1, 3)) <> 'XYZ' AND MOD(id, 1000) > 0 AND amount * 2 + 1 > 0"
    copy = runner.aglet("copy", SHOP=source, CONDITION="TRUE")
    result = Result(runner.aglet("copy", SHOP=source, CONDITION=condition), {"copy": copy})
    columns = "id, customer_id, amount, note"
    expected = expect(runner, runner.rows * 999 // 1000, source, columns, f"SELECT * FROM orders WHERE {condition}")
    check_rows(runner, result.aglet, columns, expected)
    result.limit_ratio(result.aglet.wall_s / copy.wall_s, "the copy's time", 1.3)
    return result


def streamed(runner: Runner, workload: str, orders: int, columns: str, query: str) -> Result:
    source, rows = shop(runner, orders), runner.rows // 2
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


def commit_times_s(log: str) -> list[float]:
    logged = re.findall(r"committed .* in ([\d.]+) (m?s)\n", log)
    return [float(number) * SECONDS_BY_UNIT[unit] for number, unit in logged]


def commit_cost(runner: Runner, keys: int) -> tuple[Measurement, dict[str, float]]:
    """A live job, and what a commit takes once it has its keys: the median time, and the mean of all its CPU time."""
    folder = runner.new_folder()
    wanted = max(3, 40 * runner.rows // FULL_SIZE_ROWS)
    script = runner.script("state-commit", folder, KEYS=keys, INTERVAL=max(20, 1000 * runner.rows // FULL_SIZE_ROWS))
    times_s: list[float] = []
    cpu_s_by_commits: dict[int, float] = {}

    def enough(pid: int) -> bool:
        times_s[:] = commit_times_s((folder / "stderr").read_text())
        if times_s:
            cpu_s_by_commits.setdefault(len(times_s), cpu_s_of(pid))
        return len(times_s) > wanted and len(cpu_s_by_commits) > 1

    run = measure_process([AGLET, "-f", script], None, folder, until=enough)
    require("count(*)", runner.count_with_aglet(script), keys)
    first, *_, last = cpu_s_by_commits
    cpu_s = (cpu_s_by_commits[last] - cpu_s_by_commits[first]) / (last - first)
    return run, {"time": statistics.median(times_s[1:]), "CPU time": cpu_s}


def state_commit(runner: Runner) -> Result:
    small, small_costs = commit_cost(runner, runner.rows // 100)
    large, large_costs = commit_cost(runner, runner.rows)
    result = Result(large, {"small": small})
    for name, large_s in large_costs.items():
        small_s = max(small_costs[name], 0.001)  # The clocks tick no finer.
        of_what = f"a commit's {name} with a hundredth of the keys ({large_s * 1000:.0f} and {small_s * 1000:.0f} ms)"
        result.limit_ratio(large_s / small_s, of_what, 2)
    result.limit_memory(DEFAULT_BUDGET_MB)
    return result
