"""`aglet verify` on the first load of the narrow MySQL table."""

from tools.bench.measure import Measurement, measure_process
from tools.bench.result import DEFAULT_BUDGET_MB, Result, require
from tools.bench.runner import Runner
from tools.environment import AGLET


def _verify(runner: Runner, *, with_script: bool) -> tuple[Result, Measurement]:
    load = runner.aglet("snapshot-mor")
    script = ["-f", str(load.folder / "script.sql")] if with_script else []
    result = Result(runner.median(lambda folder: measure_process([AGLET, "verify", load.table, *script], None, folder)))
    printed = (result.aglet.folder / "stdout").read_text()
    require("counting the sides with all rows", printed.count(f" {runner.rows:,} rows"), 2 if with_script else 1)
    result.peers["load"] = load
    result.limit_memory(DEFAULT_BUDGET_MB)
    return result, load


def alone(runner: Runner) -> Result:
    result, load = _verify(runner, with_script=False)
    result.limit_ratio(result.aglet.wall_s / load.wall_s, "the load's time", 1)
    return result


def against_mysql(runner: Runner) -> Result:
    result, load = _verify(runner, with_script=True)
    result.limit_ratio(result.aglet.wall_s / load.wall_s, "the load's time", 3)
    return result
