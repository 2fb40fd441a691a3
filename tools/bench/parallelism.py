"""How many threads of a process could run at each moment, seen on a machine that has too few cores for them.

The threads share one core in very short turns. While k of them are ready, k cores would do the work k times as fast, so
the sum of each moment's length over its k is the time on many cores. That leaves out waits for the disk, and whatever
real cores would compete for, such as memory's bandwidth.
"""

import ctypes
import os
import platform
import struct
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tools.bench.measure import BenchmarkError

SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
TURN_NS = 100_000
# The kernel ends a turn only at a tick, or when it next schedules, which this makes it do.
TICKER = "import time\nwhile True: time.sleep(0.0002)"


@dataclass(frozen=True)
class Parallelism:
    gain: float  # On so many cores, over one.
    serial_share: float  # Of the work, what was done while no other thread was ready.


def _take_short_turns(core: int) -> None:
    """Kernels before 6.12 ignore the length."""
    os.sched_setaffinity(0, {core})
    attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_BATCH, 0, 0, 0, TURN_NS, 0, 0)
    if ctypes.CDLL(None).syscall(SCHED_SETATTR[platform.machine()], 0, attributes, 0) != 0:
        raise OSError("sched_setattr failed")


def _tick(core: int) -> None:
    os.sched_setaffinity(0, {core})
    with suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))


def _ready_threads(pid: int) -> int:
    count = 0
    for thread in os.listdir(f"/proc/{pid}/task"):
        with suppress(OSError), open(f"/proc/{pid}/task/{thread}/stat", "rb", buffering=0) as stat:
            count += stat.read(64).rpartition(b") ")[2].startswith(b"R")
    return count


def measure_parallelism(command: Sequence[str | Path], cores: int, folder: Path) -> Parallelism:
    """Needs a second core, from which to watch."""
    core = min(os.sched_getaffinity(0))
    work_s = span_s = serial_s = 0.0
    with (
        open(folder / "stdout", "w") as out,
        open(folder / "stderr", "w") as err,
        subprocess.Popen([sys.executable, "-c", TICKER], preexec_fn=lambda: _tick(core)) as ticker,
    ):
        try:
            process = subprocess.Popen(command, stdout=out, stderr=err, preexec_fn=lambda: _take_short_turns(core))
            then = time.monotonic()
            while process.poll() is None:
                ready, now = _ready_threads(process.pid), time.monotonic()
                if ready:
                    work_s += now - then
                    span_s += (now - then) / min(ready, cores)
                    serial_s += now - then if ready == 1 else 0
                then = now
        finally:
            ticker.kill()
    if process.returncode != 0:
        raise BenchmarkError(
            f"{command[0]} exited with {process.returncode}: {(folder / 'stderr').read_text()[-2000:]}"
        )
    return Parallelism(work_s / span_s, serial_s / work_s)
