"""`./dev mirror` and `./dev bench` work."""

import subprocess
import sys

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
