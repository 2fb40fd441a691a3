"""What the driver itself spends on a MySQL load of 10,000 tasks. They run on threads, so Spark's share is left out."""

import importlib
import json
import os
import sys
import time
from pathlib import Path

from tools.bench.measure import measure_process
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.bench.spark_cluster import build_package
from tools.environment import ROOT
from tools.peers.inline_spark import InlineSpark

TASKS = 10_000
MOST_SECONDS = 5


def many_tasks(runner: Runner) -> Result:
    build_package()
    folder = runner.new_folder()
    script = runner.script("snapshot-mor", folder)
    environment = os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT / 'python'}"}
    result = Result(measure_process([sys.executable, "-m", __name__, script], environment, folder))
    require("count(*)", runner.count_with_aglet(script), runner.rows)
    tasks, planning_s, rest_s = json.loads((folder / "stdout").read_text())
    found = f"the driver plans {tasks:,} tasks in {planning_s:.2f} s, and commits them in {rest_s:.2f} s"
    result.targets.append((found, f"under {MOST_SECONDS} s in all", planning_s + rest_s < MOST_SECONDS))
    return result


def main() -> None:
    run = importlib.import_module("aglet.spark").run
    spark = InlineSpark(threads=8)
    began = time.monotonic()
    run(spark, Path(sys.argv[1]).read_text(), tasks=TASKS)
    own_s = time.monotonic() - began - sum(end - start for start, end in spark.spans)
    planning_s = spark.spans[0][0] - began
    print(json.dumps([spark.jobs[0], planning_s, own_s - planning_s]))


if __name__ == "__main__":
    main()
