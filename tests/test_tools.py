"""`./dev mirror` and `./dev bench` work."""

import subprocess
import sys

from tools.bench.measure import measure_process
from tools.bench.workloads import WORKLOADS
from tools.environment import ROOT


def run_tool(name, *arguments):
    command = [sys.executable, "-m", f"tools.{name}", *arguments]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_mirror_follows_mysql():
    output = run_tool("mirror", "--seconds", "2")
    assert "the same 1000 rows" in output
    assert "deletes" in output


def test_every_benchmark_runs_and_gives_the_right_rows():
    output = run_tool("bench", "--no-peers", "--scale", "0.001", "--runs", "1")
    assert sum(line.split()[1:2] == ["Aglet"] for line in output.splitlines()) == len(WORKLOADS), output


def test_a_run_is_not_charged_for_memory_that_the_benchmark_used_before(tmp_path):
    def peak_mb(megabytes):
        return measure_process([sys.executable, "-c", f"b'x' * ({megabytes} << 20)"], None, tmp_path).peak_mb

    before = peak_mb(0)
    used = b"x" * (round(before + 400) << 20)
    del used
    assert peak_mb(0) < before + 200
    assert peak_mb(round(before + 400)) > before + 400
