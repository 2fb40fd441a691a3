"""Work that is bound by the CPU: on one core, on two, and as it would go on many."""

import os
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tools.bench import sweep
from tools.bench.measure import Measurement, touch_memory
from tools.bench.parallelism import Parallelism, measure_parallelism
from tools.bench.queries import shop
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.bench.shapes import SHAPES, Shape

AT_LEAST_ON_TWO = 1.7
TOUCHED_BYTES_PER_ROW = 200
MANY_CORES = 16
AT_LEAST_ON_MANY = 10
MEMORY_OF_MANY_CORES = "4gb"


@dataclass(frozen=True)
class Job:
    script: str
    rows: int  # That it leaves.
    values: dict[str, object] = field(default_factory=dict)
    before: Path | None = None
    tolerance: float = 0  # As a share of the rows, if they are left to chance.

    def check(self, runner: Runner, folder: Path) -> None:
        count = runner.count_with_aglet(folder / "script.sql")
        if abs(count - self.rows) > self.tolerance * self.rows:
            require(f"counting the rows of {self.script}", count, self.rows)


def _jobs(runner: Runner, rows: int) -> dict[str, Job]:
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
        "copy": Job("copy", orders, {"SHOP": all_orders, "CONDITION": "TRUE"}),
        "stream-join": Job("stream-join", rows, {"SHOP": source}),
        "stream-groups": Job("stream-groups", orders // 2, {"SHOP": all_orders}),
        "stream-windows": Job("stream-windows", (orders + 1) // 60_000 * 10_000, {"SHOP": all_orders}),
    }


def _on_cores(runner: Runner, job: Job, cores: int, folder: Path) -> Measurement:
    touch_memory(runner.rows * TOUCHED_BYTES_PER_ROW)
    with runner.on_cores(cores):
        return runner.aglet_once(job.script, folder, **job.values)


def one_and_two(runner: Runner) -> Result:
    runs: dict[str, Measurement] = {}
    targets = []
    with runner.in_memory():
        for name, job in _jobs(runner, runner.rows // 2).items():
            with runner.passing_folders():
                sides = {f"{name} on {cores}": partial(_on_cores, runner, job, cores) for cores in (1, 2)}
                for side, run in runner.in_turns(runner.runs, dict(sides), job.before).items():
                    runs[side] = run
                    job.check(runner, run.folder)
            gain = runs[f"{name} on 1"].wall_s / runs[f"{name} on 2"].wall_s
            found = f"{name}: {gain:.2f}x as fast on two cores"
            targets.append((found, f"at least {AT_LEAST_ON_TWO}x", gain >= AT_LEAST_ON_TWO))
    return Result(runs["bulk-insert on 2"], runs, targets)


def _on_many(runner: Runner, job: Job) -> Parallelism:
    folder = runner.new_folder(job.before)
    script = runner.script(job.script, folder, **job.values)
    # A bucket is one file, so a table needs one for each core.
    script.write_text(script.read_text().replace("num.buckets' = '4'", f"num.buckets' = '{MANY_CORES}'"))
    os.sync()
    command = [*runner.command(script, MANY_CORES), "-D", f"aglet.memory={MEMORY_OF_MANY_CORES}"]
    found = measure_parallelism(command, MANY_CORES, folder)
    job.check(runner, folder)
    return found


def many(runner: Runner) -> Result:
    jobs = _jobs(runner, 2 * runner.rows)
    result = Result(runner.aglet_once("bulk-insert", runner.new_folder()))
    for name, job in jobs.items():
        with runner.passing_folders():
            found = _on_many(runner, job)
        text = f"{name}: {found.serial_share:.1%} serial, and {found.gain:.1f}x as fast on {MANY_CORES} cores"
        result.targets.append((text, f"at least {AT_LEAST_ON_MANY}x", found.gain >= AT_LEAST_ON_MANY))
    return result
