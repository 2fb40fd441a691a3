"""Wall time, CPU time and peak memory of a process, or of one request to a warm Spark."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.peers.spark import Spark

TIME_LIMIT_S = 1800
POLL_INTERVAL_S = 0.2


class BenchmarkError(Exception):
    """A run failed or gave a wrong result, so its time does not count."""


@dataclass(frozen=True)
class Measurement:
    wall_s: float
    cpu_s: float
    peak_mb: float
    folder: Path  # Holds the run's table, `target`, and what it printed, `stdout` and `stderr`.

    @property
    def table(self) -> Path:
        return self.folder / "target"

    @property
    def disk_mb(self) -> float:
        return sum(path.stat().st_size for path in self.table.rglob("*") if path.is_file()) / 2**20


def median(runs: Sequence[Measurement]) -> Measurement:
    return sorted(runs, key=lambda run: run.wall_s)[len(runs) // 2]


def cpu_s_of(pid: int) -> float:
    user_ticks, system_ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def touch_memory(size: int) -> None:
    """A virtual machine's host backs a page only when it is first used. A small run finds enough pages that were just
    used and a large one does not, so before runs that are compared, enough for the largest are touched and freed."""
    subprocess.run([sys.executable, "-c", f"b'x' * {size}"], check=True)


def measure_process(
    command: Sequence[str | Path],
    environment: Mapping[str, str] | None,
    folder: Path,
    *,
    until: Callable[[int], bool] | None = None,
    discard_output: bool = False,
) -> Measurement:
    """From the start of the process to its end, or to when `until` holds for its id, at which it is killed.

    The peak memory is never below the present size of this process.
    """
    os.sync()  # So that this run does not pay for writing an earlier one's files.
    Path("/proc/self/clear_refs").write_text("5")  # Forgets this process's own peak, which a child would inherit.
    with open(os.devnull if discard_output else folder / "stdout", "w") as out, open(folder / "stderr", "w") as err:
        started = time.monotonic()
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
    # The thread leaves the process to be reaped below, so its id stays ours until then.
    waiter = threading.Thread(target=os.waitid, args=(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT))
    waiter.start()
    try:
        while True:
            waiter.join(POLL_INTERVAL_S)
            if (ended := not waiter.is_alive()) or (until and until(process.pid)):
                break
            if time.monotonic() - started > TIME_LIMIT_S:
                raise BenchmarkError(f"{command[0]} still ran after {TIME_LIMIT_S} s")
        wall_s = time.monotonic() - started
    finally:
        os.kill(process.pid, signal.SIGKILL)
        waiter.join()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if ended and process.returncode != 0:
        raise BenchmarkError(
            f"{command[0]} exited with {process.returncode}: {(folder / 'stderr').read_text()[-2000:]}"
        )
    return Measurement(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, folder)


def measure_spark(spark: Spark, folder: Path, work: Callable[[], object]) -> Measurement:
    """Leaves out the JVM's start and warm-up."""
    (child,) = Path(f"/proc/{spark.pid}/task/{spark.pid}/children").read_text().split()
    jvm = Path("/proc") / child

    os.sync()
    started, cpu_before_s = time.monotonic(), cpu_s_of(int(child))
    work()
    wall_s = time.monotonic() - started
    (peak_kb,) = re.findall(r"VmHWM:\s*(\d+)", (jvm / "status").read_text())
    return Measurement(wall_s, cpu_s_of(int(child)) - cpu_before_s, int(peak_kb) / 1024, folder)
