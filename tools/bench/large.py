"""Work that is far larger than the memory budget, beside a tenth of it."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

from tools.bench import inputs
from tools.bench.measure import Measurement, measure_process, touch_memory
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.environment import AGLET
from tools.peers.install import installed
from tools.peers.mysql import MySql, MySqlServer

BUDGET_MB = 256
TOUCHED_BYTES_PER_ROW = 60  # More than a run writes, to the table and to scratch.
TABLE_TYPES = {"MOR": "MERGE_ON_READ", "COW": "COPY_ON_WRITE"}
MYSQL_FLAGS = [
    *("--innodb-buffer-pool-size=5G", "--binlog-expire-logs-seconds=0"),
    *("--innodb-doublewrite=OFF", "--performance-schema=OFF", "--innodb-adaptive-hash-index=OFF"),
]
# Depends on every value, in the SQL of both MySQL and Aglet.
CHECKSUM = "count(*), sum(id), sum(MOD(id * CAST(SUBSTRING(name, 5) AS {0}), CAST(1000003 AS {0})))"


def large_mysql(rows: int) -> Path:
    """The cached folder of a server's `data` after mysql/large.sql, with the table's checksum in expected.json."""

    def install(folder: Path) -> None:
        with MySqlServer(folder / "data", MYSQL_FLAGS) as server:
            script = f"SET @rows = {rows};" + (inputs.SCRIPTS / "mysql" / "large.sql").read_text()
            subprocess.run(server.client_command(), input=script.encode(), stderr=subprocess.PIPE, check=True)
            (found,) = server.sql(f"SELECT {CHECKSUM.format('SIGNED')} FROM test.large")
        (folder / "expected.json").write_text(json.dumps([int(value) for value in found]))

    return installed(f"bench-large-{rows}", install)


def _median(runner: Runner, before: Path | None, **values: object) -> Measurement:
    def run(folder: Path) -> Measurement:
        touch_memory(runner.rows * 10 * TOUCHED_BYTES_PER_ROW)
        return runner.aglet_once("large", folder, MEMORY=BUDGET_MB, **values)

    return runner.median(run, before)


def load(runner: Runner, mysql: MySql, rows: int, table_type: str) -> Measurement:
    require("MySQL's count", mysql.sql("SELECT count(name) FROM test.large"), [(rows,)])  # Fills its buffer pool.
    return _median(runner, None, MYSQL_PORT=mysql.port, STARTUP="initial", TYPE=table_type)


def backlog(runner: Runner, mysql: MySql, rows: int, table_type: str) -> Measurement:
    folder = runner.new_folder()
    script = runner.script("large-before", folder, ROWS=rows, TYPE=table_type)
    before = measure_process([AGLET, "-f", script], None, folder).table
    return _median(runner, before, MYSQL_PORT=mysql.port, STARTUP="earliest-offset", TYPE=table_type)


def beside_a_tenth(work: Callable[[Runner, MySql, int, str], Measurement], runner: Runner) -> Result:
    runs: dict[str, Measurement] = {}
    for suffix, rows in {"/10": runner.rows, "": runner.rows * 10}.items():
        source = large_mysql(rows)
        with MySqlServer(source / "data", MYSQL_FLAGS) as mysql:
            for name, table_type in TABLE_TYPES.items():
                runs[name + suffix] = run = work(runner, mysql, rows, table_type)
                found = runner.query_with_aglet(run.folder / "script.sql", CHECKSUM.format("BIGINT"))
                require("the checksum", found, json.loads((source / "expected.json").read_text()))

    idle_mb = measure_process([AGLET, "-e", "SELECT 1"], None, runner.new_folder()).peak_mb
    limit = f"at most {1.5 * BUDGET_MB + idle_mb:.0f} MB, with an idle size of {idle_mb:.0f}"
    result = Result(runs["MOR"], {name: run for name, run in runs.items() if name != "MOR"})
    for name in TABLE_TYPES:
        peak_mb = runs[name].peak_mb
        result.targets.append((f"{peak_mb:.0f} MB for {name}", limit, peak_mb <= 1.5 * BUDGET_MB + idle_mb))
        result.limit_ratio(runs[name].wall_s / runs[f"{name}/10"].wall_s, f"the time of a tenth for {name}", 12)
    return result
