"""Jobs that follow a MySQL while it changes: how soon a change can be read, huge and tiny transactions, many tables."""

import bisect
import json
import re
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from tools.bench.measure import BenchmarkError, Measurement, measure_process
from tools.bench.result import DEFAULT_BUDGET_MB, TIMES_THE_FLOOR, Result, require
from tools.bench.runner import FULL_SIZE_ROWS, Runner
from tools.environment import AGLET
from tools.peers.mysql import MySql, MySqlServer

CHANGES_PER_S = 20_000
TRANSACTION_ROWS = 20  # Half inserts, and half updates of rows anywhere in the table.
FULL_SIZE_S = 60
TABLES = 200
CHECKSUM = "count(*), sum(id), sum(step)"
COMMIT_FILE = re.compile(r"\d{17}(_\d{17})?\.(deltacommit|commit)")


@contextmanager
def live_mysql(runner: Runner) -> Iterator[MySql]:
    flags = ["--innodb-buffer-pool-size=1G", "--innodb-redo-log-capacity=1G", "--performance-schema=OFF"]
    with MySqlServer(runner.new_folder() / "mysql", flags) as mysql:
        mysql.sql("""
            CREATE DATABASE test; USE test; CREATE TABLE live (id BIGINT PRIMARY KEY, name VARCHAR(100), step BIGINT);
            CREATE TABLE thousand (n INT PRIMARY KEY);
            INSERT INTO thousand
            WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 999) TABLE r""")
        yield mysql


def insert_rows(count: int, table: str = "live") -> str:
    """The ids from 0 on, for a count that is a multiple of 1000."""
    thousands = f"WITH RECURSIVE r(m) AS (SELECT 0 UNION ALL SELECT m + 1 FROM r WHERE m + 1 < {count // 1000})"
    return f"""
        SET cte_max_recursion_depth = {count};
        INSERT INTO test.{table} {thousands} SELECT m * 1000 + n, UUID(), 0 FROM r STRAIGHT_JOIN test.thousand;"""


def check(runner: Runner, mysql: MySql, script: Path) -> None:
    (expected,) = mysql.sql(f"SELECT {CHECKSUM} FROM test.live")
    require("the checksum", runner.query_with_aglet(script, CHECKSUM), [int(value) for value in expected])


class Commits:
    """When each of a table's commits was completed, and how far into the binlog it reaches."""

    def __init__(self, table: Path) -> None:
        self._timeline = table / ".hoodie"
        self.found: dict[str, tuple[float, int]] = {}

    def reach(self) -> int:
        """The number of the last transaction that can be read. Call it often, since commits are archived."""
        for path in self._timeline.glob("2*commit"):
            if COMMIT_FILE.fullmatch(path.name) and path.name not in self.found:
                with suppress(FileNotFoundError):
                    metadata = json.dumps(json.loads(path.read_text())["extraMetadata"])
                    if gtid := re.search(r'gtids\\*":\\*"[0-9a-f-]+:1-(\d+)', metadata):
                        self.found[path.name] = (path.stat().st_ctime, int(gtid[1]))
        return max((number for _, number in self.found.values()), default=0)


def last_gtid(mysql: MySql) -> int:
    return int(mysql.sql("SELECT @@global.gtid_executed")[0][0].rpartition("-")[2])


def write_steadily(mysql: MySql, rows: int, seconds: float) -> list[float]:
    """Returns when each transaction was sent, which is just before its commit."""
    half, sent = TRANSACTION_ROWS // 2, []
    with mysql.connect("test") as connection, connection.cursor() as cursor:
        start = time.time()
        for step in range(round(seconds * CHANGES_PER_S / TRANSACTION_ROWS)):
            time.sleep(max(0, start + step * TRANSACTION_ROWS / CHANGES_PER_S - time.time()))
            first = rows + step * half
            ids = [*range(first, first + half), *((step * half + i) * 7919 % rows for i in range(half))]
            values = ", ".join(f"({id_}, 'changed in step {step}', {step + 1})" for id_ in ids)
            sent.append(time.time())
            cursor.execute(f"INSERT INTO live VALUES {values} AS new ON DUPLICATE KEY UPDATE step = new.step")
    return sent


def latency(runner: Runner) -> Result:
    rows, seconds = runner.rows // 10_000 * 1000 or 1000, max(5, FULL_SIZE_S * runner.rows / FULL_SIZE_ROWS)
    with live_mysql(runner) as mysql, ThreadPoolExecutor(1) as writer:
        mysql.sql(insert_rows(rows))
        before, folder = last_gtid(mysql), runner.new_folder()
        script, commits = runner.script("live", folder, MYSQL_PORT=mysql.port), Commits(folder / "target")
        writing: list[Future[list[float]]] = []

        def finished(_: int) -> bool:
            if commits.reach() >= before and not writing:
                writing.append(writer.submit(write_steadily, mysql, rows, seconds))
            return bool(writing) and writing[0].done() and commits.reach() >= before + len(writing[0].result())

        result = Result(measure_process([AGLET, "-f", script], None, folder, until=finished))
        check(runner, mysql, script)

    sent = writing[0].result()
    times, reaches = zip(*sorted(commits.found.values()), strict=True)
    delays = sorted(times[bisect.bisect_left(reaches, before + 1 + i)] - at for i, at in enumerate(sent))
    rate, slow = len(sent) * TRANSACTION_ROWS / (sent[-1] - sent[0]), delays[len(delays) * 99 // 100]
    result.targets.append((f"{rate:,.0f} changes a second", f"{CHANGES_PER_S:,}", rate >= CHANGES_PER_S * 0.99))
    found = f"half readable within {delays[len(delays) // 2]:.2f} s, 99% within {slow:.2f} s"
    result.targets.append((found, "99% within 2 s", slow <= 2))
    return result


def huge_transaction(runner: Runner) -> Result:
    rows = runner.rows // 2000 * 1000
    with live_mysql(runner) as mysql:
        mysql.sql("INSERT INTO test.live VALUES (-1, 'first', 0)")
        folder = runner.new_folder()
        script = runner.script("live", folder, MYSQL_PORT=mysql.port)
        command = [str(AGLET), "--until-caught-up", "-f", str(script)]
        measure_process(command, None, folder)
        mysql.sql(insert_rows(rows))
        result = Result(measure_process(command, None, folder))
        check(runner, mysql, script)
    require(
        "the rows of each commit",
        re.findall(r"committed ([1-9][\d,]*) row", (folder / "stderr").read_text()),
        [f"{rows:,}"],
    )
    result.limit_memory(DEFAULT_BUDGET_MB)
    return result


def single_row_transactions(runner: Runner) -> Result:
    """A backlog of as many transactions as rows, beside MySQL's own client fetching that binlog."""
    rows = runner.rows // 50
    with live_mysql(runner) as mysql:
        mysql.sql("INSERT INTO test.live VALUES (-1, 'first', 0)")
        before = runner.aglet("live", MYSQL_PORT=mysql.port).table
        mysql.sql(f"""SET GLOBAL sync_binlog = 0, GLOBAL innodb_flush_log_at_trx_commit = 0; FLUSH BINARY LOGS;
            CREATE PROCEDURE test.fill() BEGIN DECLARE n INT DEFAULT 0;
              WHILE n < {rows} DO INSERT INTO test.live VALUES (n, UUID(), n); SET n = n + 1; END WHILE;
            END; CALL test.fill()""")
        result = Result(runner.aglet("live", before, MYSQL_PORT=mysql.port))
        check(runner, mysql, result.aglet.folder / "script.sql")
        client, *login = mysql.client_command()
        fetch = [f"{client}binlog", *login, "--read-from-remote-server", "--raw", mysql.sql("SHOW BINARY LOGS")[-1][0]]
        drain = runner.median(lambda folder: measure_process([*fetch, f"--result-file={folder}/"], None, folder))
    result.compare_with_drain(drain, at_most=TIMES_THE_FLOOR)
    return result


def many_tables(runner: Runner) -> Result:
    """The same backlog, in one table and spread over many, each with a scan of its own, and only counted."""
    rows = max(1, runner.rows // 5 // TABLES // 1000) * 1000
    runs: dict[int, Measurement] = {}
    for count in (1, TABLES):
        with live_mysql(runner) as mysql:
            mysql.sql("".join(f"CREATE TABLE test.t{i} LIKE test.live;" for i in range(count)))
            for i in range(TABLES):
                mysql.sql(insert_rows(rows, f"t{i % count}").replace("m * 1000 + n", f"{i * rows} + m * 1000 + n"))
            runs[count] = _drain(runner, mysql, count, rows * TABLES)
    result = Result(runs[TABLES], {"1 table": runs[1]})
    result.limit_memory(DEFAULT_BUDGET_MB)
    return result


def _drain(runner: Runner, mysql: MySql, tables: int, rows: int) -> Measurement:
    folder = runner.new_folder()
    script = runner.script("live", folder, MYSQL_PORT=mysql.port)
    declaration = next(statement for statement in script.read_text().split(";\n") if "TABLE source" in statement)
    sources = (
        declaration.replace("source", f"t{i}").replace("'live'", f"'t{i}', 'scan.startup.mode' = 'earliest-offset'")
        for i in range(tables)
    )
    union = " UNION ALL ".join(f"SELECT * FROM t{i}" for i in range(tables))
    script.write_text(f"{';'.join(sources)}; SELECT count(name) FROM ({union});")
    run = measure_process([AGLET, "--until-caught-up", "--format", "json", "-f", script], None, folder)
    if (found := json.loads((folder / "stdout").read_text().splitlines()[-1])["EXPR$0"]) != rows:
        raise BenchmarkError(f"wrong result: {found} rows, expected {rows}")
    return run
