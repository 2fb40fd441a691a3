"""Half an hour of commits, one a second, with table services on: nothing that they cost may grow.

Each job's last minutes are held to those of a twin that has just begun, so that the machine is the same for both.
"""

import itertools
import random
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tools.bench.commits import commit_times_s
from tools.bench.large import CHECKSUM, TABLE_TYPES
from tools.bench.measure import BenchmarkError, Measurement, cpu_s_of
from tools.bench.result import Result, require
from tools.bench.runner import FULL_SIZE_ROWS, Runner
from tools.environment import AGLET
from tools.peers.mysql import MySqlServer

FULL_DURATION_S = 1800
LEAST_DURATION_S = 15
TABLE_ROWS = 10_000
TRANSACTIONS_PER_S = 10
# How far a job may exceed its twin, as a factor and then a number that covers the noise of a small figure.
TOLERANCES = {
    "MB": (1.1, 5),
    "open files": (1, 2),
    "threads": (1, 1),
    "ms for a commit": (1.25, 2),
    "ms of CPU for a commit": (1.25, 2),
}


@dataclass(frozen=True)
class Sample:
    resident_mb: float  # Without mapped files, whose idle pages the kernel may take back.
    open_files: int
    threads: int
    cpu_s: float
    commits: int


class Job:
    def __init__(self, script: Path, cleanup: ExitStack) -> None:
        self.script = script
        self.samples: list[Sample] = []
        with (script.parent / "stderr").open("w") as log:
            self._process = subprocess.Popen([AGLET, "-f", script], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        cleanup.enter_context(self._process)
        cleanup.callback(self._process.kill)

    @property
    def log(self) -> str:
        return (self.script.parent / "stderr").read_text()

    def sample(self) -> None:
        if self._process.poll() is not None:
            raise BenchmarkError(f"a job ended: {self.log[-2000:]}")
        process = Path(f"/proc/{self._process.pid}")
        status = dict(re.findall(r"(\w+):\s+(\d+)", (process / "status").read_text()))
        files = len(list((process / "fd").iterdir()))
        cpu_s, commits = cpu_s_of(self._process.pid), self.log.count(": committed ")
        self.samples.append(Sample(int(status["RssAnon"]) / 1024, files, int(status["Threads"]), cpu_s, commits))

    def stop(self) -> None:
        self._process.terminate()
        if self._process.wait() != 0 or "[WARN" in self.log:
            raise BenchmarkError(f"a job failed or warned: {self.log[-2000:]}")

    def figures(self, samples: list[Sample]) -> dict[str, float]:
        """By the names in TOLERANCES. CPU time is all of the process's, so it includes the services."""
        first, last = samples[0], samples[-1]
        if first.commits == last.commits:
            raise BenchmarkError(f"a job has stopped committing: {self.log[-2000:]}")
        return {
            "MB": statistics.median(sample.resident_mb for sample in samples),
            "open files": statistics.median(sample.open_files for sample in samples),
            "threads": min(sample.threads for sample in samples),  # Between commits.
            "ms for a commit": statistics.median(commit_times_s(self.log)[first.commits : last.commits]) * 1000,
            "ms of CPU for a commit": (last.cpu_s - first.cpu_s) / (last.commits - first.commits) * 1000,
        }

    def targets(self, name: str, twin: Self, seconds: int) -> Iterator[tuple[str, str, bool]]:
        early, late = twin.figures(twin.samples[-seconds:]), self.figures(self.samples[-seconds:])
        for unit, (factor, noise) in TOLERANCES.items():
            limit = early[unit] * factor + noise
            yield (
                f"{name}: {late[unit]:.1f} {unit}, and {early[unit]:.1f} for its twin",
                f"at most {limit:.1f}",
                late[unit] <= limit,
            )


def transactions() -> Iterator[str]:
    """Each updates some rows, and replaces the oldest with a new one, so that the table keeps its size."""
    draw = random.Random(0)
    for oldest in itertools.count(1):
        ids = ", ".join(str(oldest + draw.randrange(TABLE_ROWS)) for _ in range(10))
        yield (
            f"BEGIN; UPDATE soak SET name = 'next{oldest}' WHERE id IN ({ids}); DELETE FROM soak WHERE id = {oldest};"
            f"INSERT INTO soak VALUES ({oldest + TABLE_ROWS}, 'last{oldest}'); COMMIT"
        )


def start_jobs(runner: Runner, mysql_port: int, cleanup: ExitStack) -> dict[str, Job]:
    mirrors = {
        name: Job(runner.script("soak-mirror", runner.new_folder(), MYSQL_PORT=mysql_port, TYPE=kind), cleanup)
        for name, kind in TABLE_TYPES.items()
    }
    return mirrors | {"append": Job(runner.script("soak-append", runner.new_folder()), cleanup)}


def soak(runner: Runner) -> Result:
    duration_s = max(LEAST_DURATION_S, FULL_DURATION_S * runner.rows // FULL_SIZE_ROWS)
    # The first minutes fill the timeline up to where archival begins, and the caches with it.
    warm_up_s, compared_s = duration_s // 15, duration_s // 6 + 2
    with ExitStack() as cleanup:
        mysql = cleanup.enter_context(MySqlServer(runner.new_folder() / "mysql"))
        rows = ", ".join(f"({n}, 'test{n}')" for n in range(1, TABLE_ROWS + 1))
        mysql.sql(
            "CREATE DATABASE test; CREATE TABLE test.soak (id BIGINT PRIMARY KEY, name VARCHAR(100));"
            f"INSERT INTO test.soak VALUES {rows}"
        )
        jobs, twins = start_jobs(runner, mysql.port, cleanup), {}
        cursor = cleanup.enter_context(mysql.connect("test")).cursor()
        started = time.monotonic()
        for number, transaction in zip(range(1, duration_s * TRANSACTIONS_PER_S + 1), transactions(), strict=False):
            cursor.execute(transaction)
            time.sleep(max(0, started + number / TRANSACTIONS_PER_S - time.monotonic()))
            if number == (duration_s - compared_s - warm_up_s) * TRANSACTIONS_PER_S:
                twins = start_jobs(runner, mysql.port, cleanup)
            elif number % TRANSACTIONS_PER_S == 0:
                for job in (*jobs.values(), *twins.values()):
                    job.sample()
        for job in (*jobs.values(), *twins.values()):
            job.stop()

        (expected,) = mysql.sql(f"SELECT {CHECKSUM.format('SIGNED')} FROM test.soak")
        for job in (jobs[name] for name in TABLE_TYPES):
            subprocess.run([AGLET, "--until-caught-up", "-f", job.script], capture_output=True, check=True)
            found = runner.query_with_aglet(job.script, CHECKSUM.format("BIGINT"))
            require("the checksum", found, [int(value) for value in expected])
    append = jobs["append"]
    appended = sum(int(count.replace(",", "")) for count in re.findall(r"committed ([\d,]+) row", append.log))
    require("the appended rows", runner.query_with_aglet(append.script, "count(*), count(DISTINCT id)"), [appended] * 2)

    runs = {
        name: Measurement(
            duration_s, job.samples[-1].cpu_s, max(sample.resident_mb for sample in job.samples), job.script.parent
        )
        for name, job in jobs.items()
    }
    targets = [target for name, job in jobs.items() for target in job.targets(name, twins[name], compared_s)]
    return Result(runs.pop("MOR"), runs, targets)
