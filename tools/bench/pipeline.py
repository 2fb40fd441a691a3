"""A pipeline of 200 tables: its first load, and what it costs while nothing changes."""

import json
import subprocess
import time
from pathlib import Path

from tools.bench.measure import Measurement, cpu_s_of, measure_process
from tools.bench.result import DEFAULT_BUDGET_MB, Result, require
from tools.bench.runner import Runner, last_row
from tools.environment import AGLET
from tools.peers.mysql import PASSWORD, USER, MySqlServer

TABLES = [f"t{number}" for number in range(200)]
IDLE_S = 10
TOTALS = "COUNT(*), SUM(id), SUM(CHAR_LENGTH(name))"


def _command(server: MySqlServer, folder: Path) -> list[str | Path]:
    source = {"type": "mysql", "hostname": "127.0.0.1", "port": server.port, "username": USER, "password": PASSWORD}
    sections = {"source": source | {"tables": r"many.\.*"}, "sink": {"type": "hudi", "path": str(folder / "target")}}
    (folder / "pipeline.yaml").write_text(json.dumps(sections))  # JSON is YAML.
    return [AGLET, "pipeline", folder / "pipeline.yaml"]


def _idle_share(server: MySqlServer, folder: Path) -> tuple[Measurement, float]:
    """Resumes the pipeline in the folder. Gives the share of one core that it uses once it has caught up."""
    samples: list[tuple[float, float]] = []

    def has_idled(pid: int) -> bool:
        if samples or "caught up" in (folder / "stderr").read_text():
            samples.append((time.monotonic(), cpu_s_of(pid)))
        return bool(samples) and samples[-1][0] - samples[0][0] >= IDLE_S

    run = measure_process(_command(server, folder), None, folder, until=has_idled)
    return run, (samples[-1][1] - samples[0][1]) / (samples[-1][0] - samples[0][0])


def many_tables(runner: Runner) -> Result:
    rows = runner.rows // len(TABLES)
    with MySqlServer(runner.new_folder() / "data") as server:
        server.sql(f"""CREATE DATABASE many; USE many; SET sql_log_bin = 0, cte_max_recursion_depth = {rows};
            CREATE TABLE t0 (id BIGINT PRIMARY KEY, name VARCHAR(100));
            INSERT INTO t0 WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < {rows})
            SELECT n, CONCAT('test', n) FROM r""")
        for table in TABLES[1:]:
            server.sql(f"SET sql_log_bin = 0; CREATE TABLE {table} LIKE t0; INSERT INTO {table} TABLE t0", "many")
        expected = [int(total) for total in server.sql(f"SELECT {TOTALS} FROM t0", "many")[0]]
        load = runner.median(
            lambda folder: measure_process([*_command(server, folder), "--until-caught-up"], None, folder)
        )
        idle, share = _idle_share(server, load.folder)

    script = f"CREATE CATALOG lake WITH ('type' = 'hudi', 'catalog.path' = '{load.table}');"
    script += "".join(f"SELECT {TOTALS} FROM lake.many.{table};" for table in TABLES)
    output = subprocess.run([AGLET, "--format", "json", "-e", script], capture_output=True, text=True).stdout
    require("each table's totals", [last_row(line) for line in output.splitlines()], [expected] * len(TABLES))
    result = Result(load, {"idle": idle})
    result.limit_memory(DEFAULT_BUDGET_MB)
    result.targets.append((f"{share:.1%} of a core while idle", "at most 10%", share <= 0.1))
    return result
