"""Loading, changing and reading tables of many shapes, each beside its floor and at three sizes."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools.bench import inputs
from tools.bench.measure import Measurement, measure_spark
from tools.bench.result import DEFAULT_BUDGET_MB, Result, require
from tools.bench.runner import Runner
from tools.bench.shapes import Shape
from tools.peers import parquet

CHECKSUM = ("count(*)", "sum(n)")  # Every change has an n of its own, so this shows which rows won.


@dataclass(frozen=True)
class Step:
    input: Path
    before: Path | None  # The table that it began with.
    aglet: Measurement


def write_inputs(runner: Runner, shape: Shape, keys: int) -> tuple[dict[str, Path], list[int]]:
    """The file of each step, and the checksum after both."""
    folder = runner.new_folder()
    files = {"load": folder / "load.parquet", "change": folder / "change.parquet"}
    values = ", ".join(f"{value} AS {name}" for name, (_, value) in shape.columns.items())
    numbered = f"SELECT range AS n, (hash(range) >> 1)::BIGINT AS r, {keys} AS total FROM range"
    rows = {
        "load": f"SELECT *, n AS k FROM ({numbered}({keys}))",
        "change": f"SELECT *, {shape.changed_key} AS k FROM ({numbered}({keys}, {keys + keys // 5}))",
    }
    group_rows = max(2048, int(shape.share * 500_000))
    expected = parquet.query(
        *(f"COPY (SELECT {values} FROM ({rows[s]})) TO '{files[s]}' (ROW_GROUP_SIZE {group_rows})" for s in files),
        f"SELECT {', '.join(CHECKSUM)} FROM (SELECT max(n) AS n FROM ({' UNION ALL '.join(rows.values())}) GROUP BY k)",
    )
    return files, expected


def script_values(shape: Shape, source: Path) -> dict[str, object]:
    return {
        "COLUMNS": ", ".join(f"{name} {kind}" for name, (kind, _) in shape.columns.items()),
        "KEY": ", ".join(shape.key),
        "PARTITIONS": "PARTITIONED BY (part)" if shape.partitions else "",
        "OPTIONS": "".join(f", '{key}' = '{value}'" for key, value in shape.options.items()),
        "INPUT": source,
    }


def _checksum(runner: Runner, steps: dict[str, Step]) -> list[int]:
    return runner.query_with_aglet(steps["change"].aglet.folder / "script.sql", ", ".join(CHECKSUM))


def run_steps(runner: Runner, shape: Shape, factor: float) -> dict[str, Step]:
    files, expected = write_inputs(runner, shape, max(10, round(runner.rows * shape.share * factor)))
    steps: dict[str, Step] = {}
    before = None
    for name, source in files.items():
        steps[name] = Step(source, before, runner.aglet("shape", before, **script_values(shape, source)))
        before = steps[name].aglet.table
    require("the checksum", _checksum(runner, steps), expected)
    return steps


def _floor_s(runner: Runner, step: Step) -> float:
    def files(table: Path | None) -> set[Path]:
        return {path.relative_to(table) for path in table.rglob("*") if path.is_file()} if table else set()

    table = step.aglet.table
    written = [table / path for path in files(table) - files(step.before)]
    return parquet.floor_s(step.input, table, written, runner.new_folder())


def _peers(runner: Runner, shape: Shape, steps: dict[str, Step]) -> dict[str, dict[str, Measurement]]:
    """By step and engine. Each goes on from its own table, and Spark has done a tenth of the work before."""
    runs: dict[str, dict[str, Measurement]] = {name: {} for name in steps}
    before = None
    for name, step in steps.items() if shape.with_flink else ():
        runs[name]["Flink"] = runner.flink("shape", None, before, **script_values(shape, step.input))
        before = runs[name]["Flink"].table
    options = inputs.SPARK_OPTIONS | {
        "hoodie.datasource.write.table.type": shape.options.get("table.type", "COPY_ON_WRITE"),
        "hoodie.datasource.write.recordkey.field": ",".join(shape.key),
        "hoodie.datasource.write.partitionpath.field": "part" if shape.partitions else "",
        **shape.spark_options,
    }
    spark = runner.lasting_spark
    for condition in ("n % 10 = 0", "TRUE"):
        folder = runner.new_folder()
        for name, step in steps.items():
            query = f"SELECT * FROM parquet.`{step.input}` WHERE {condition}"
            runs[name]["Spark"] = measure_spark(spark, folder, partial(spark.write, folder / "target", query, options))
    expected = _checksum(runner, steps)
    for engine, run in {"Aglet": steps["change"].aglet, **runs["change"]}.items():
        found = inputs.aggregate(spark, run.table, *CHECKSUM)
        # Of two changes to a key in one input, the peers keep either.
        known = len(CHECKSUM) if engine == "Aglet" else 1
        require(f"Spark's checksum of {engine}'s table", found[:known], expected[:known])
    return runs


def sweep(shape: Shape, runner: Runner) -> Result:
    steps = run_steps(runner, shape, 1)
    peers = _peers(runner, shape, steps) if runner.with_peers else {}
    small, tenfold = run_steps(runner, shape, 0.01), run_steps(runner, shape, 10)
    result = Result(steps["load"].aglet, {"change": steps["change"].aglet})
    for name, step in steps.items():
        result.limit_gap(name, step.aglet, _floor_s(runner, step), peers.get(name, {}))
        result.peers |= {f"{name}/100": small[name].aglet, f"{name}*10": (large := tenfold[name].aglet)}
        result.limit_ratio(large.wall_s / step.aglet.wall_s, f"the time for ten times the {name}", 12)
    peak_mb = max(run.peak_mb for run in result.peers.values())
    result.targets.append((f"{peak_mb:.0f} MB", f"at most {DEFAULT_BUDGET_MB} MB", peak_mb <= DEFAULT_BUDGET_MB))
    return result
