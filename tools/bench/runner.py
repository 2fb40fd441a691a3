"""Runs one engine on one workload, each time in a fresh folder."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any

from tools.bench import inputs
from tools.bench.measure import TIME_LIMIT_S, BenchmarkError, Measurement, measure_process, median
from tools.environment import AGLET, ROOT
from tools.package.virtual_environment import make_environment
from tools.peers import flink
from tools.peers.install import installed
from tools.peers.mysql import MySql, server_home
from tools.peers.spark import Spark

FULL_SIZE_ROWS = 10_000_000
WriteStats = list[dict[str, Any]]


def last_row(output: str) -> list[Any]:
    return list(json.loads(output.splitlines()[-1]).values())


class Runner:
    def __init__(self, cleanup: ExitStack, scratch: Path, rows: int, runs: int, with_peers: bool) -> None:
        self.rows = rows
        self.runs = runs
        self.with_peers = with_peers
        self._cleanup = cleanup
        self._scratch = scratch
        self._folders: list[Path] = []

    def new_folder(self, copy_of: Path | None = None) -> Path:
        """A folder that lasts until `discard_folders`, with a copy of that table as its `target`."""
        self._folders.append(folder := Path(tempfile.mkdtemp(dir=self._scratch)))
        if copy_of:
            shutil.copytree(copy_of, folder / "target")
        return folder

    def discard_folders(self, keep: int = 0) -> None:
        while len(self._folders) > keep:
            shutil.rmtree(self._folders.pop())

    @contextmanager
    def passing_folders(self) -> Iterator[None]:
        """The folders that are made meanwhile go at its end."""
        before = len(self._folders)
        yield
        self.discard_folders(keep=before)

    @contextmanager
    def in_memory(self) -> Iterator[None]:
        """The folders that are made meanwhile are on no disk."""
        on_disk = self._scratch
        self._scratch = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        try:
            yield
        finally:
            self._scratch = on_disk

    @contextmanager
    def on_cores(self, count: int) -> Iterator[None]:
        """Confines what is started meanwhile."""
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(allowed)[:count])
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)

    @cached_property
    def mysql(self) -> MySql:
        data = server_home() / "store" if self.rows == FULL_SIZE_ROWS else self._scratch / "mysql"
        return self._cleanup.enter_context(inputs.loaded_mysql(data, self.rows))

    @cached_property
    def python(self) -> Path:
        """The interpreter of a plain virtual environment, into which pip has installed this checkout."""
        return make_environment(self._scratch / "venv", ROOT) / "python"

    @contextmanager
    def spark(self, folder: Path | None = None) -> Iterator[Spark]:
        """A JVM that is gone at its end, and so competes with no later run."""
        spark = Spark("1.2.0", folder or self.new_folder(), full_speed=True)
        spark.timeout_s = TIME_LIMIT_S
        try:
            spark.sql("SELECT 1")  # Waits for its start.
            yield spark
        finally:
            spark.stop()

    @cached_property
    def lasting_spark(self) -> Spark:
        """One JVM for many workloads, which only gets warmer. It idles while others are timed."""
        return self._cleanup.enter_context(self.spark(Path(tempfile.mkdtemp(dir=self._scratch))))

    def spark_input(self, write: Callable[[Spark, Path, int], None]) -> tuple[Path, dict[str, list[Any]]]:
        """The cached folder that `write` fills, and its expected.json."""

        def install(folder: Path) -> None:
            with self.spark() as spark:
                write(spark, folder, self.rows)

        folder = installed(f"bench-{write.__name__.removeprefix('write_')}-{self.rows}", install)
        return folder, json.loads((folder / "expected.json").read_text())

    def script(self, workload: str, folder: Path, **values: object) -> Path:
        template = Template((inputs.SCRIPTS / f"{workload}.sql").read_text())
        if "PORT" in template.get_identifiers():
            values["PORT"] = self.mysql.port
        path = folder / "script.sql"
        path.write_text(template.substitute({"ROWS": self.rows, "KEYS": self.rows // 5} | values, WAREHOUSE=folder))
        return path

    def median(self, run: Callable[[Path], Measurement], copy_of: Path | None = None) -> Measurement:
        return median([run(self.new_folder(copy_of)) for _ in range(self.runs)])

    def in_turns(self, rounds: int, sides: dict[str, Callable[[Path], Measurement]]) -> dict[str, Measurement]:
        """The median of each. They alternate, so that a change in the machine's load favours none."""
        runs = [{name: run(self.new_folder()) for name, run in sides.items()} for _ in range(rounds)]
        return {name: median([each[name] for each in runs]) for name in sides}

    def aglet(self, workload: str, copy_of: Path | None = None, **values: object) -> Measurement:
        return self.median(lambda folder: self.aglet_once(workload, folder, **values), copy_of)

    def command(self, script: Path, threads: int) -> list[str | Path]:
        return [AGLET, "-D", f"aglet.threads={threads}", "--until-caught-up", "--format", "json", "-f", script]

    def aglet_once(self, workload: str, folder: Path, **values: object) -> Measurement:
        script = self.script(workload, folder, **values)
        return measure_process(self.command(script, len(os.sched_getaffinity(0))), None, folder)

    def count_with_aglet(self, script: Path, options: str = "") -> int:
        return int(self.query_with_aglet(script, "count(*)", options)[0])

    def query_with_aglet(self, script: Path, aggregates: str, options: str = "") -> list[Any]:
        """Aggregates over the table `target` that the script declares."""
        statements = script.read_text().split(";\n")
        definition = next(statement for statement in statements if "CREATE TABLE target" in statement)
        query = f"SET 'execution.runtime-mode' = 'batch'; {definition[:-1]}{options}); SELECT {aggregates} FROM target;"
        done = subprocess.run([AGLET, "--format", "json", "-e", query], capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchmarkError(f"Aglet cannot read its rows: {done.stderr}")
        return last_row(done.stdout)

    def drain(self, table: str) -> Measurement:
        """One client printing the table's rows and writing nothing."""
        command = [*self.mysql.client_command(), "--quick", "--skip-column-names", "-e", f"SELECT * FROM test.{table}"]
        return self.median(lambda folder: measure_process(command, None, folder, discard_output=True))

    def flink(
        self,
        workload: str,
        committed: Callable[[WriteStats], bool] | None = None,
        copy_of: Path | None = None,
        **values: object,
    ) -> Measurement:
        """One run. An endless job is killed once the statistics of its commits satisfy `committed`."""
        folder = self.new_folder(copy_of)
        commits: dict[Path, WriteStats] = {}  # Kept, because archival removes their files.

        def finished() -> bool:
            if "[ERROR]" in (output := (folder / "stdout").read_text(errors="replace")):
                raise BenchmarkError(f"Flink failed: {output[-2000:]}")
            for path in set(folder.glob("target/.hoodie/*commit")) - commits.keys():
                with suppress(FileNotFoundError, json.JSONDecodeError):  # Being archived, or half written.
                    partitions = json.loads(path.read_text())["partitionToWriteStats"].values()
                    commits[path] = [stats for partition in partitions for stats in partition]
            written = [stats for commit in commits.values() for stats in commit]
            if any(stats["totalWriteErrors"] for stats in written):  # Flink commits those too, and reports success.
                raise BenchmarkError("Flink failed to write some of its rows")
            return committed is not None and committed(written)

        script = self.script(workload, folder, **values)
        measurement = measure_process(*flink.sql_client(script, folder), folder, until=lambda _: finished())
        if not (finished() or committed is None and any(folder.glob("**/.hoodie/*commit"))):
            raise BenchmarkError("Flink ended before committing its rows")
        return measurement
