"""Work that is bound by the CPU, on one core and on two."""

from collections.abc import Callable
from functools import partial

from tools.bench import sweep
from tools.bench.measure import Measurement
from tools.bench.queries import shop
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.bench.shapes import SHAPES, Shape

AT_LEAST = 1.7


def _jobs(runner: Runner) -> dict[str, tuple[Callable[[], Measurement], int]]:
    """Each with the number of rows that it leaves."""
    rows = runner.rows // 2
    source = shop(runner, rows, rows)
    files, _ = sweep.write_inputs(runner, SHAPES["plain"], rows)
    upsert = sweep.script_values(SHAPES["copy-on-write"], files["load"])
    append = sweep.script_values(Shape(options={"write.operation": "bulk_insert"}), files["load"])
    change = sweep.script_values(SHAPES["copy-on-write"], files["change"])
    return {
        "bulk-insert": (partial(runner.aglet, "bulk-insert"), runner.rows),
        "file append": (partial(runner.aglet, "shape", None, **append), rows),
        "file upsert": (partial(runner.aglet, "shape", None, **upsert), rows),
        "rewrite": (partial(runner.aglet, "shape", runner.aglet("shape", None, **upsert).table, **change), rows),
        "copy": (partial(runner.aglet, "copy", SHOP=source, CONDITION="TRUE"), rows),
        "stream-join": (partial(runner.aglet, "stream-join", SHOP=source), rows),
        "stream-groups": (partial(runner.aglet, "stream-groups", SHOP=source), rows // 2),
    }


def one_and_two(runner: Runner) -> Result:
    runs: dict[str, Measurement] = {}
    targets = []
    for name, (job, rows) in _jobs(runner).items():
        for cores in (1, 2):
            with runner.on_cores(cores):
                runs[f"{name} on {cores}"] = run = job()
            require(f"the rows of {name}", runner.count_with_aglet(run.folder / "script.sql"), rows)
        gain = runs[f"{name} on 1"].wall_s / runs[f"{name} on 2"].wall_s
        targets.append((f"{name}: {gain:.2f}x as fast on two cores", f"at least {AT_LEAST}x", gain >= AT_LEAST))
    return Result(runs["bulk-insert on 2"], runs, targets)
