"""Times Aglet beside its peers, checks the rows, and says which targets hold.

Exits with 1 if a run fails or its rows are wrong, and with 3 if a target is missed at full size.
"""

import argparse
import fnmatch
import os
import re
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tools.bench import chart
from tools.bench.measure import BenchmarkError
from tools.bench.result import Result
from tools.bench.runner import FULL_SIZE_ROWS, Runner
from tools.bench.workloads import SLOW_WORKLOADS, WORKLOADS
from tools.environment import CACHE
from tools.peers.jvm import PeerError

LINE = "{:<23}{:<20}{:>8}{:>8}{:>9}{:>9}"


def report(workload: str, result: Result) -> None:
    for engine, run in {"Aglet": result.aglet, **result.peers}.items():
        figures = f"{run.wall_s:.2f}", f"{run.cpu_s:.2f}", f"{run.peak_mb:.0f}", f"{run.disk_mb:.0f}"
        print(LINE.format(workload, engine, *figures))
    for found, target, holds in result.targets:
        print(f"    {found}; target {target}: {'holds' if holds else 'MISSED'}")


def describe_method(runner: Runner) -> None:
    processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["unknown"]
    print(
        f"{len(os.sched_getaffinity(0))} cores ({processors[0]}), load {os.getloadavg()[0]:.1f}, {runner.rows:,} rows."
    )
    print(f"Aglet and the drain: the median of {runner.runs}, from process start to exit.")
    if runner.with_peers:
        print("Flink and hudi-rs: one run, from process start. Spark: one run, in a warm JVM. Spark checks the rows.")
    else:
        print("No peers: only row counts are checked, by Aglet itself.")
    print(LINE.format("workload", "engine", "wall s", "CPU s", "peak MB", "disk MB"), flush=True)


def main() -> int:
    workloads = WORKLOADS | SLOW_WORKLOADS
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="or a pattern: " + ", ".join(workloads))
    parser.add_argument("--no-peers", action="store_true", help="time only Aglet and the drain")
    parser.add_argument("--runs", type=int, default=3, help="how many runs Aglet's median is taken of (default: 3)")
    parser.add_argument("--scale", type=float, default=1, help="the share of the full size, from 0.001 to 1")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the times beside the peers', as SVG")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads if not fnmatch.filter(workloads, name)]:
        parser.error(f"unknown workload {unknown[0]}; there are {', '.join(workloads)}")
    if not 0.001 <= arguments.scale <= 1 or arguments.runs < 1:
        parser.error("--scale must be from 0.001 to 1, and --runs at least 1")

    failed = missed = False
    results: dict[str, Result] = {}
    with ExitStack() as cleanup:
        # Under the cache, because the temporary folder may be in memory, where syncing costs nothing.
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bench-", dir=CACHE)))
        rows = round(FULL_SIZE_ROWS * arguments.scale / 1000) * 1000
        runner = Runner(cleanup, scratch, rows, arguments.runs, with_peers=not arguments.no_peers)
        describe_method(runner)
        named = [name for pattern in arguments.workloads for name in fnmatch.filter(workloads, pattern)]
        for name in named or WORKLOADS:
            try:
                results[name] = result = workloads[name](runner)
                report(name, result)
                missed |= rows == FULL_SIZE_ROWS and not all(holds for _, _, holds in result.targets)
            except (BenchmarkError, PeerError) as error:
                print(f"{name} FAILED: {error}")
                failed = True
            sys.stdout.flush()
            runner.discard_folders()
    if arguments.chart:
        arguments.chart.write_text(chart.draw(results))
    return 1 if failed else 3 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
