"""A first load and a compaction on a Spark cluster that writes to HDFS: by Aglet's tasks, and by Hudi's own."""

import re
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tools.bench import inputs
from tools.bench.measure import TIME_LIMIT_S, Measurement, cpu_s_of, measure_process
from tools.bench.result import QUERY_TYPE, Result, require
from tools.bench.runner import Runner
from tools.environment import AGLET, ROOT
from tools.peers.hdfs import Hdfs
from tools.peers.mysql import PASSWORD, USER
from tools.peers.spark_cluster import SparkCluster

TIMES_SPARK = 4
WARM_UP_SHARE = 4
UPDATE = "UPDATE target SET quantity = CAST(quantity + 1 AS SMALLINT) WHERE MOD(id, 5) = 0;"
COLUMNS = "id, customer_id, status, amount, {quantity}, floor(weight * 1000000), token, note, `day`"


def build_package() -> None:
    subprocess.run([ROOT / "dev", "build", "python_module"], check=True)


class Bench:
    def __init__(self, runner: Runner, cluster: SparkCluster, hdfs: Hdfs) -> None:
        self._runner = runner
        self._cluster = cluster
        self._hdfs = hdfs
        self._namenode = f"localhost:{hdfs.http_port}"
        self.rows = runner.rows // 5

    def _path(self, folder: Path) -> str:
        return f"{self._hdfs.uri}/{folder.name}"

    def _measure(self, folder: Path, work: Callable[[], object]) -> Measurement:
        """CPU time and peak memory are those of the driver and the executors together."""

        def cpu_s() -> dict[int, float]:
            used = {}
            for pid in self._cluster.processes():
                with suppress(FileNotFoundError):
                    used[pid] = cpu_s_of(pid)
            return used

        before, started = cpu_s(), time.monotonic()
        work()
        wall_s, after = time.monotonic() - started, cpu_s()
        status = "".join(Path(f"/proc/{pid}/status").read_text() for pid in after)
        peak_mb = sum(map(int, re.findall(r"VmHWM:\s*(\d+)", status))) / 1024
        return Measurement(wall_s, sum(used - before.get(pid, 0) for pid, used in after.items()), peak_mb, folder)

    def load(self, folder: Path, rows: int) -> Measurement:
        script = self._runner.script("spark-cluster", folder, PATH=self._path(folder), NAMENODE=self._namenode)
        text = script.read_text().replace("FROM source", f"FROM source WHERE id <= {rows}")
        return self._measure(folder, lambda: self._cluster.aglet("run", text))

    def load_with_hudi(self, folder: Path, rows: int) -> Measurement:
        """Streamed over JDBC in one range for each core. Unlike Aglet's, this load has no binlog position."""
        jdbc = {
            "url": f"jdbc:mysql://127.0.0.1:{self._runner.mysql.port}/test?useSSL=false&allowPublicKeyRetrieval=true",
            "driver": "com.mysql.cj.jdbc.Driver",
            "user": USER,
            "password": PASSWORD,
            "dbtable": "orders",
            "fetchsize": 10_000,
            "useCursorFetch": "true",
            "partitionColumn": "id",
            "lowerBound": 1,
            "upperBound": rows,
            "numPartitions": self._cluster.cores,
        }
        options = inputs.BULK_INSERT | {"hoodie.datasource.write.table.type": "MERGE_ON_READ"}
        query = f"SELECT * FROM source WHERE id <= {rows}"
        driver = self._cluster.driver
        return self._measure(
            folder, lambda: driver.request(jdbc=jdbc, write=self._path(folder), sql=query, options=options)
        )

    def _update(self, folder: Path, rows: int) -> None:
        self.load(folder, rows)
        definitions = (folder / "script.sql").read_text().partition("INSERT INTO")[0]
        measure_process([AGLET, "-e", definitions + UPDATE], None, folder)

    def compact(self, folder: Path, rows: int) -> Measurement:
        self._update(folder, rows)
        options = {"hadoop.dfs.namenode.http-address": self._namenode}
        return self._measure(folder, lambda: self._cluster.aglet("compact", self._path(folder), options))

    def compact_with_hudi(self, folder: Path, rows: int) -> Measurement:
        self._update(folder, rows)
        return self._measure(folder, lambda: inputs.compact(self._cluster.driver, self._path(folder)))

    def check(self, run: Measurement, quantity: str) -> None:
        sums = ", ".join(inputs.checksum(COLUMNS.format(quantity=quantity)))
        (expected,) = self._runner.mysql.sql(f"SELECT {sums} FROM test.orders")
        found = inputs.aggregate(
            self._cluster.driver,
            self._path(run.folder),
            *inputs.checksum(COLUMNS.format(quantity="quantity")),
            options={QUERY_TYPE: "read_optimized"},
        )
        require("Spark's count and checksum", found, [int(value) for value in expected])


def load_and_compaction(runner: Runner) -> Result:
    build_package()
    updated = "quantity + (id % 5 = 0)"
    with Hdfs(runner.new_folder()) as hdfs, SparkCluster(runner.new_folder(), {}, full_speed=True) as cluster:
        cluster.driver.timeout_s = TIME_LIMIT_S
        bench = Bench(runner, cluster, hdfs)

        def timed(work: Callable[[Path, int], Measurement], quantity: str, *, once: bool = False) -> Measurement:
            work(runner.new_folder(), bench.rows // WARM_UP_SHARE)
            run = work(runner.new_folder(), bench.rows) if once else runner.median(lambda it: work(it, bench.rows))
            bench.check(run, quantity)
            return run

        result = Result(timed(bench.load, "quantity"))
        result.peers["compact"] = compaction = timed(bench.compact, updated)
        if runner.with_peers:
            result.compare_speed("Spark", timed(bench.load_with_hudi, "quantity", once=True), TIMES_SPARK)
            result.peers["by Spark"] = theirs = timed(bench.compact_with_hudi, updated, once=True)
            ratio = theirs.wall_s / compaction.wall_s
            found = f"compacts {ratio:.1f}x as fast as Spark"
            result.targets.append((found, f"at least {TIMES_SPARK}x", ratio >= TIMES_SPARK))
    return result
