"""The shell's start, and each subcommand that needs no server."""

from pathlib import Path

from tools.bench import sweep
from tools.bench.measure import Measurement, measure_process
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.bench.shapes import SHAPES
from tools.environment import AGLET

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


def _in_order(runner: Runner, factor: float) -> dict[str, Measurement]:
    table = sweep.run_steps(runner, SHAPES["partitions-1"], factor)["change"].aglet.table

    def run(arguments: str, word: str, folder: Path) -> Measurement:
        done = measure_process([AGLET, *(part.format(table=table) for part in arguments.split())], None, folder)
        output = (folder / "stdout").read_text() + (folder / "stderr").read_text()
        require(f"looking for '{word}' in {output[:500]!r}", word in output, True)
        return done

    return {name: run(*command, runner.new_folder()) for name, command in COMMANDS.items()}


def all_commands(runner: Runner) -> Result:
    result = Result(runner.median(lambda folder: measure_process([AGLET, "--version"], None, folder)))
    tenth = _in_order(runner, 0.5)
    result.peers = _in_order(runner, 5)
    for name, run in result.peers.items():
        result.limit_ratio(run.wall_s / tenth[name].wall_s, f"the time of {name} on a tenth of the rows", 12)
    return result
