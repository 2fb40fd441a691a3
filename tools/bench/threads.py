"""Work that is bound by the CPU: on one core, on two, and as it would go on many."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tools.bench import query_shapes, sweep
from tools.bench.measure import Measurement, measure_process
from tools.bench.parallelism import Parallelism, measure_parallelism
from tools.bench.queries import shop
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.bench.shapes import SHAPES, Shape

AT_LEAST_ON_TWO = 1.7
# Those whose operators no other job has.
STREAMED_SHAPES = ("distinct", "top-n", "top-join", "top-lookup", "top-groups", "sort", "over", "as-of")
MANY_CORES = 16
AT_LEAST_ON_MANY = 10
MEMORY_OF_MANY_CORES = "4gb"


@dataclass(frozen=True)
class Job:
    script: str
    leaves: int | list[Any]  # So many rows, or a query's answer.
    values: dict[str, object] = field(default_factory=dict)
    before: Path | None = None
    tolerance: float = 0  # As a share of the rows, if they are left to chance.

    def check(self, runner: Runner, folder: Path) -> None:
        if isinstance(self.leaves, list):
            query_shapes.require_answer(str(self.values["QUERY"]), folder, self.leaves)
            return
        count = runner.count_with_aglet(folder / "script.sql")
        if abs(count - self.leaves) > self.tolerance * self.leaves:
            require(f"counting the rows of {self.script}", count, self.leaves)


def _script(runner: Runner, job: Job, folder: Path, buckets: int) -> Path:
    """A bucket is one file, so a table needs one for each core."""
    script = runner.script(job.script, folder, **job.values)
    script.write_text(script.read_text().replace("num.buckets' = '4'", f"num.buckets' = '{buckets}'"))
    return script


def _merging_read(runner: Runner, rows: int, buckets: int) -> Job:
    """Of a table that five commits of random upserts have left uncompacted."""
    folder, keys = runner.new_folder(), 2 * rows // 5
    script = _script(runner, Job("upsert", 0, {"ROWS": keys, "KEYS": keys}), folder, buckets)
    for _ in range(5):
        measure_process(runner.command(script, buckets), None, folder)
    return Job("mor-read", keys, before=folder / "target", tolerance=0.02)


def _jobs(runner: Runner, rows: int, buckets: int) -> dict[str, Job]:
    source, orders = shop(runner, rows, rows), max(rows, runner.rows)
    all_orders = source if orders == rows else shop(runner, orders, 1)
    files, _ = sweep.write_inputs(runner, SHAPES["plain"], rows)
    upsert = sweep.script_values(SHAPES["copy-on-write"], files["load"])
    append = sweep.script_values(Shape(options={"write.operation": "bulk_insert"}), files["load"])
    change = sweep.script_values(SHAPES["copy-on-write"], files["change"])
    return {
        "bulk-insert": Job("bulk-insert", 2 * rows, {"ROWS": 2 * rows}),
        "upsert": Job("upsert", 2 * rows // 5, {"ROWS": 2 * rows, "KEYS": 2 * rows // 5}, tolerance=0.02),
        "file append": Job("shape", rows, append),
        "file upsert": Job("shape", rows, upsert),
        "rewrite": Job("shape", rows, change, runner.aglet_once("shape", runner.new_folder(), **upsert).table),
        "merging read": _merging_read(runner, rows, buckets),
        "copy": Job("copy", orders, {"SHOP": all_orders, "CONDITION": "TRUE"}),
        "stream-join": Job("stream-join", rows, {"SHOP": source}),
        "stream-lookup": Job("stream-lookup", rows, {"SHOP": source}),
        "stream-groups": Job("stream-groups", orders // 2, {"SHOP": all_orders}),
        "stream-windows": Job("stream-windows", (orders + 1) // 60_000 * 10_000, {"SHOP": all_orders}),
    } | {
        f"stream-{name}": Job(
            "query", query_shapes.ask_duckdb(source, name)[0], query_shapes.stream_values(source, name)
        )
        for name in STREAMED_SHAPES
    }


def _on_cores(runner: Runner, job: Job, cores: int, folder: Path) -> Measurement:
    with runner.on_cores(cores):
        run = runner.aglet_once(job.script, folder, **job.values)
    job.check(runner, folder)
    # The next run gets the same pages, which a virtual machine's host need not back anew.
    shutil.rmtree(run.table, ignore_errors=True)
    return run


def one_and_two(runner: Runner) -> Result:
    """The quickest run of each side counts, since other work on a shared host slows two cores more often than one."""
    runs: dict[str, Measurement] = {}
    targets = []
    with runner.in_memory():
        for name, job in _jobs(runner, runner.rows // 2, buckets=4).items():
            with runner.passing_folders():
                for cores in (1, 2) * runner.runs:
                    run = _on_cores(runner, job, cores, runner.new_folder(job.before))
                    side = f"{name} on {cores}"
                    runs[side] = min(run, runs.get(side, run), key=lambda each: each.wall_s)
            gain = runs[f"{name} on 1"].wall_s / runs[f"{name} on 2"].wall_s
            found = f"{name}: {gain:.2f}x as fast on two cores"
            targets.append((found, f"at least {AT_LEAST_ON_TWO}x", gain >= AT_LEAST_ON_TWO))
    return Result(runs["bulk-insert on 2"], runs, targets)


def _on_many(runner: Runner, job: Job) -> Parallelism:
    folder = runner.new_folder(job.before)
    script = _script(runner, job, folder, MANY_CORES)
    os.sync()
    command = [*runner.command(script, MANY_CORES), "-D", f"aglet.memory={MEMORY_OF_MANY_CORES}"]
    found = measure_parallelism(command, MANY_CORES, folder)
    job.check(runner, folder)
    return found


def many(runner: Runner) -> Result:
    jobs = _jobs(runner, 2 * runner.rows, MANY_CORES)
    result = Result(runner.aglet_once("bulk-insert", runner.new_folder()))
    for name, job in jobs.items():
        with runner.passing_folders():
            found = _on_many(runner, job)
        text = f"{name}: {found.serial_share:.1%} serial, and {found.gain:.1f}x as fast on {MANY_CORES} cores"
        result.targets.append((text, f"at least {AT_LEAST_ON_MANY}x", found.gain >= AT_LEAST_ON_MANY))
    return result
