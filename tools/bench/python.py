"""The Python package beside the command line, each in a process of its own."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tools.bench.measure import Measurement, measure_process
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.environment import AGLET

AT_MOST = 1.1
RUNS_OF_A_SHORT_JOB = 10  # Times as many as of the others.

RUN_SCRIPT = """
import aglet, sys
print(aglet.connect(until_caught_up=True).sql(open(sys.argv[1]).read()).progress.rows_written)"""

# Both time only their call, in a process that has its libraries and its frame.
WITH_TABLE = """
import aglet, json, numpy, pandas, pyarrow, sys, time
path, rows = sys.argv[1], int(sys.argv[2])
lake = aglet.connect()
lake.sql(f'''CREATE TABLE target (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, price DOUBLE)
             WITH ('connector' = 'hudi', 'path' = '{path}', 'table.type' = 'MERGE_ON_READ')''')

def frame(step, price):
    ids = numpy.arange(0, rows, step)
    return pandas.DataFrame({"id": ids, "name": pyarrow.array(ids).cast("string").to_pandas(), "price": price})

def upsert(data):
    lake.register("given", data)
    lake.sql("INSERT INTO target SELECT * FROM given")

def timed(call):
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    value = call()
    print(json.dumps([time.perf_counter() - wall_s, time.process_time() - cpu_s]))
    return value
"""
LOAD = WITH_TABLE + "data = frame(1, 1.0); timed(lambda: upsert(data))"
UPSERT = WITH_TABLE + "data = frame(10, 11.0); timed(lambda: upsert(data))"
READ = (
    WITH_TABLE
    + """
table = timed(lambda: lake.query("SELECT * FROM target").to_arrow())
print(json.dumps([len(table), table["price"].to_numpy().sum()]))"""
)


def _beside_the_command(runner: Runner, workload: str, rounds: int, rows: int) -> tuple[Result, float, float]:
    """Also the ratio of the times, with and without that of an interpreter which does nothing."""

    def side(*command: str | Path) -> Callable[[Path], Measurement]:
        return lambda folder: measure_process([*command, runner.script(workload, folder)], None, folder)

    runs = runner.in_turns(
        rounds,
        {
            "Python": side(runner.python, "-c", RUN_SCRIPT),
            "command": side(AGLET, "--until-caught-up", "-f"),
            "bare": side(runner.python, "-c", "pass"),
        },
    )
    python = runs.pop("Python")
    require("the last statement's count of rows", int((python.folder / "stdout").read_text()), rows)
    command_s = runs["command"].wall_s
    return Result(python, runs), python.wall_s / command_s, (python.wall_s - runs["bare"].wall_s) / command_s


def small(runner: Runner) -> Result:
    result, whole, own = _beside_the_command(runner, "small-join", runner.runs * RUNS_OF_A_SHORT_JOB, 3)
    result.limit_ratio(own, f"the command's time without the interpreter's start ({whole:.2f}x with it)", AT_MOST)
    return result


def large(runner: Runner) -> Result:
    result, whole, _ = _beside_the_command(runner, "snapshot-mor", runner.runs, runner.rows)
    require("count(*)", runner.count_with_aglet(result.aglet.folder / "script.sql"), runner.rows)
    result.limit_ratio(whole, "the command's time, with the interpreter's start", AT_MOST)
    return result


def _call(runner: Runner, program: str, copy_of: Path | None = None) -> Measurement:
    def run(folder: Path) -> Measurement:
        process = measure_process([runner.python, "-c", program, folder / "target", str(runner.rows)], None, folder)
        wall_s, cpu_s = json.loads((folder / "stdout").read_text().splitlines()[0])
        return replace(process, wall_s=wall_s, cpu_s=cpu_s)

    return runner.median(run, copy_of)


def _read(runner: Runner, table: Path, total_price: int) -> Measurement:
    read = _call(runner, READ, table)
    found = json.loads((read.folder / "stdout").read_text().splitlines()[1])
    require("the count and the sum of prices", found, [runner.rows, total_price])
    return read


def frame_upsert(runner: Runner) -> Result:
    load = _call(runner, LOAD)
    upsert = _call(runner, UPSERT, load.table)
    _read(runner, upsert.table, runner.rows * 2)
    return Result(upsert, {"load": load})


def to_arrow(runner: Runner) -> Result:
    return Result(_read(runner, _call(runner, LOAD).table, runner.rows))
