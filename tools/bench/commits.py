"""What a running job's small commits cost: with much state, with a long history, and just after a restart."""

import re
import statistics
from pathlib import Path

from tools.bench.measure import Measurement, cpu_s_of, measure_process
from tools.bench.result import DEFAULT_BUDGET_MB, Result, require
from tools.bench.runner import FULL_SIZE_ROWS, Runner
from tools.environment import AGLET
from tools.peers.install import installed

SECONDS_BY_UNIT = {"ms": 0.001, "s": 1.0}
HOT_KEYS = 100  # As in history.sql.
FILES_IN_A_PARTITION = 10
ROWS_IN_A_FILE = 10
MOST_RESTART_S = 5
Costs = dict[str, float]


def commit_times_s(log: str) -> list[float]:
    logged = re.findall(r"committed .* in ([\d.]+) (m?s)\n", log)
    return [float(number) * SECONDS_BY_UNIT[unit] for number, unit in logged]


def _commit_costs(script: Path, skipped: int, wanted: int) -> tuple[Measurement, Costs]:
    """Runs a live job. After its first commits: the median time of one, and the mean of all its CPU time for one."""
    times_s: list[float] = []
    cpu_s_by_commits: dict[int, float] = {}

    def enough(pid: int) -> bool:
        times_s[:] = commit_times_s((script.parent / "stderr").read_text())
        if len(times_s) >= skipped:
            cpu_s_by_commits.setdefault(len(times_s), cpu_s_of(pid))
        return len(times_s) >= skipped + wanted and len(cpu_s_by_commits) > 1

    run = measure_process([AGLET, "-f", script], None, script.parent, until=enough)
    first, *_, last = cpu_s_by_commits
    cpu_s = (cpu_s_by_commits[last] - cpu_s_by_commits[first]) / (last - first)
    return run, {"time": statistics.median(times_s[skipped:]), "CPU time": cpu_s}


def _at_most_twice(large: tuple[Measurement, Costs], small: tuple[Measurement, Costs], small_is: str) -> Result:
    result = Result(large[0], {"small": small[0]})
    for name, large_s in large[1].items():
        small_s = max(small[1][name], 0.001)  # The clocks tick no finer.
        of_what = f"a commit's {name} {small_is} ({large_s * 1000:.0f} and {small_s * 1000:.0f} ms)"
        result.limit_ratio(large_s / small_s, of_what, 2)
    result.limit_memory(DEFAULT_BUDGET_MB)
    return result


def with_much_state(runner: Runner) -> Result:
    def costs(keys: int) -> tuple[Measurement, Costs]:
        interval = max(20, 1000 * runner.rows // FULL_SIZE_ROWS)
        script = runner.script("state-commit", runner.new_folder(), KEYS=keys, INTERVAL=interval)
        found = _commit_costs(script, 1, max(3, 40 * runner.rows // FULL_SIZE_ROWS))
        require("count(*)", runner.count_with_aglet(script), keys)
        return found

    return _at_most_twice(costs(runner.rows), costs(runner.rows // 100), "with a hundredth of the keys")


def with_long_history(runner: Runner) -> Result:
    partitions = commits = runner.rows // 1000
    step = partitions * ROWS_IN_A_FILE

    def age(table: Path) -> None:
        folder = runner.new_folder()
        for first in range(HOT_KEYS + 1, step * FILES_IN_A_PARTITION, step):
            values = {"TABLE": table, "FIRST": first, "LAST": first + step - 1, "PARTITIONS": partitions}
            measure_process([AGLET, "-f", runner.script("history-files", folder, **values)], None, folder)
        _commit_costs(runner.script("history", folder, TABLE=table, INTERVAL=1, RATE=10**6), 1, commits)

    def costs(table: Path, cold_rows: int) -> tuple[Measurement, Costs]:
        script = runner.script("history", runner.new_folder(), TABLE=table, INTERVAL=100, RATE=10_000)
        # By then the index is loaded, and each service has had its first look at the table.
        found = _commit_costs(script, 50, max(10, 200 * runner.rows // FULL_SIZE_ROWS))
        require("count(*)", runner.count_with_aglet(script), HOT_KEYS + cold_rows)
        return found

    old = costs(installed(f"bench-history-{runner.rows}", age), step * FILES_IN_A_PARTITION)
    return _at_most_twice(old, costs(runner.new_folder() / "target", 0), "on a new table")


def after_restart(runner: Runner) -> Result:
    def until_first_commit(folder: Path) -> Measurement:
        command = [str(AGLET), "-f", str(runner.script("sparse-restart", folder))]
        return measure_process(command, None, folder, until=lambda _: "committed" in (folder / "stderr").read_text())

    result = Result(runner.median(until_first_commit, runner.aglet("sparse-load").table))
    require("count(*)", runner.count_with_aglet(result.aglet.folder / "script.sql"), runner.rows * 10)
    wall_s = result.aglet.wall_s
    result.targets.append((f"a first commit after {wall_s:.1f} s", f"{MOST_RESTART_S} s", wall_s <= MOST_RESTART_S))
    return result
