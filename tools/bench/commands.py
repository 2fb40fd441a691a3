"""The shell's start, and each subcommand that needs no server."""

import shutil
from pathlib import Path

from tools.bench import sweep
from tools.bench.measure import Measurement, measure_process, median, touch_memory
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.bench.shapes import SHAPES
from tools.environment import AGLET

TOUCHED_BYTES_PER_ROW = 300
# What each takes, and a word by which its output shows that it did the work.
COMMANDS = {
    "shell": ("-e SELECT(6*7)", "42"),
    "options": ("options", "aglet.memory"),
    "check": ("check {table}/../script.sql", "can run"),
    "inspect": ("inspect {table}", "MERGE_ON_READ"),
    "verify": ("verify {table}", "rows"),
    "compact": ("compact {table} --schedule", "wrote"),
    "cluster": ("cluster {table} --schedule --sort-columns customer", "wrote"),
    "clean": ("clean {table} --clean-retain-commits 1 --min-retention 0s", "cleaned"),
    "reset": ("reset {table} --empty", "removed"),
}


def _in_order(runner: Runner, table: Path, copy: Path) -> dict[str, Measurement]:
    """On a copy of the table and its script."""
    shutil.copytree(table.parent, copy, dirs_exist_ok=True)
    table = copy / table.name

    def run(arguments: str, word: str, folder: Path) -> Measurement:
        touch_memory(runner.rows * TOUCHED_BYTES_PER_ROW if "{table}" in arguments else 0)
        done = measure_process([AGLET, *(part.format(table=table) for part in arguments.split())], None, folder)
        output = (folder / "stdout").read_text() + (folder / "stderr").read_text()
        require(f"looking for '{word}' in {output[:500]!r}", word in output, True)
        return done

    return {name: run(*command, runner.new_folder()) for name, command in COMMANDS.items()}


def _medians(runner: Runner, factor: float) -> dict[str, Measurement]:
    table = sweep.run_steps(runner, SHAPES["partitions-1"], factor)["change"].aglet.table
    rounds = [_in_order(runner, table, runner.new_folder()) for _ in range(runner.runs)]
    return {name: median([each[name] for each in rounds]) for name in COMMANDS}


def all_commands(runner: Runner) -> Result:
    result = Result(runner.median(lambda folder: measure_process([AGLET, "--version"], None, folder)))
    tenth = _medians(runner, 0.5)
    result.peers = _medians(runner, 5)
    for name, run in result.peers.items():
        result.limit_ratio(run.wall_s / tenth[name].wall_s, f"the time of {name} on a tenth of the rows", 12)
    return result
