"""What the workloads start from: MySQL's data, and tables written by Spark. Both are made once and kept."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pymysql

from tools.bench.measure import BenchmarkError
from tools.environment import ROOT
from tools.peers.mysql import MySql, MySqlServer
from tools.peers.spark import Options, Spark

SCRIPTS = ROOT / "benchmarks"
MYSQL_FLAGS = [
    "--innodb-buffer-pool-size=2G",
    "--innodb-redo-log-capacity=100M",
    "--innodb-doublewrite=ON",
    "--binlog-expire-logs-seconds=0",
]

# Spark is tuned in its favour: no metadata table, no sorting, Snappy.
SPARK_OPTIONS = {
    "hoodie.table.name": "target",
    "hoodie.datasource.write.recordkey.field": "id",
    "hoodie.parquet.compression.codec": "snappy",
    "hoodie.metadata.enable": "false",
}
BULK_INSERT = SPARK_OPTIONS | {
    "hoodie.datasource.write.operation": "bulk_insert",
    "hoodie.bulkinsert.sort.mode": "NONE",
}
_BUCKETED_MERGE_ON_READ = SPARK_OPTIONS | {
    "hoodie.datasource.write.table.type": "MERGE_ON_READ",
    "hoodie.datasource.write.precombine.field": "c0",
    "hoodie.index.type": "BUCKET",
    "hoodie.bucket.index.num.buckets": "4",
    "hoodie.compact.inline": "false",
}
MOR_READ_QUERY = ("count(*)", "max(c1)", "max(s)")
WIDE_COLUMNS = ", ".join(["id", *(f"c{i}" for i in range(10)), "s"])


def checksum(columns: str) -> tuple[str, str]:
    """The row count and a sum that depends on every value, in the SQL of both MySQL and Spark."""
    return "count(*)", f"sum(crc32(concat_ws('|', {columns})))"


def aggregate(spark: Spark, table: Path | str, *expressions: str, options: Options | None = None) -> list[Any]:
    (row,) = spark.read(table, *expressions, options=options)
    return list(row.values())


def add_view(spark: Spark, name: str, table: Path) -> None:
    spark.sql(f"CREATE OR REPLACE TEMPORARY VIEW {name} USING hudi OPTIONS (path '{table}')")


def _running_mysql(data: Path) -> MySql | None:
    """The server that someone has left running on these files, if any."""
    for pid_file in data.glob("*.pid"):
        with suppress(FileNotFoundError):
            arguments = Path(f"/proc/{int(pid_file.read_text())}/cmdline").read_text().split("\0")
            if f"--datadir={data}" in arguments:
                return MySql(next(int(word[7:]) for word in arguments if word.startswith("--port=")))
    return None


def _load(mysql: MySql, data: Path, rows: int) -> MySql:
    if not mysql.sql("SHOW DATABASES LIKE 'test'"):
        print("Loading MySQL, which takes a few minutes at full size", flush=True)
        scripts = [(SCRIPTS / "mysql" / name).read_text() for name in ("data.sql", "changes.sql")]
        script = "".join([f"SET @rows = {rows};", *scripts]).encode()
        subprocess.run(mysql.client_command(), input=script, stderr=subprocess.PIPE, check=True)
    with suppress(pymysql.ProgrammingError):
        if mysql.sql("SELECT 1 FROM test.live_orders WHERE region = 'last'"):
            return mysql
    raise BenchmarkError(f"loading MySQL was interrupted: delete {data}")


@contextmanager
def loaded_mysql(data: Path, rows: int) -> Iterator[MySql]:
    if running := _running_mysql(data):
        yield _load(running, data, rows)
    else:
        with MySqlServer(data, MYSQL_FLAGS) as server:
            yield _load(server, data, rows)


def upsert_every_tenth_row(spark: Spark, table: Path, rows: int) -> None:
    spark.write(table, _updates(rows), SPARK_OPTIONS)


def compact(spark: Spark, table: Path | str) -> None:
    due_at_once = SPARK_OPTIONS | {"hoodie.compact.inline.max.delta.commits": "1"}
    options = ",".join(f"{key}={value}" for key, value in due_at_once.items())
    if not spark.sql(f"CALL run_compaction(op => 'scheduleandexecute', path => '{table}', options => '{options}')"):
        raise BenchmarkError("Spark found nothing to compact")


def _updates(rows: int) -> str:
    return f"SELECT int(id) AS id, concat('new', id) AS name FROM range(1, {rows + 1}, 10, 2)"


def write_narrow_tables(spark: Spark, folder: Path, rows: int) -> None:
    """Writes `target` and `updates`, and in expected.json the checksum of the one upserted with the other."""
    ids = f"range(1, {rows + 1}, 1, 4)"
    spark.write(folder / "target", f"SELECT int(id) AS id, concat('test', id) AS name FROM {ids}", BULK_INSERT)
    spark.write(folder / "updates", _updates(rows), BULK_INSERT)
    expressions = ", ".join(checksum("id, concat(if(id % 10 = 1, 'new', 'test'), id)"))
    (row,) = spark.sql(f"SELECT {expressions} FROM {ids}")
    (folder / "expected.json").write_text(json.dumps({"checksum": list(row.values())}))


def write_upserted_table(spark: Spark, folder: Path, rows: int) -> None:
    """Writes `target` in five commits of random upserts, and in expected.json what Spark reads from it."""
    keys = rows // 5
    numbers = ", ".join(f"xxhash64(rand()) AS c{i}" for i in range(10))
    columns = f"1 + bigint(rand() * {keys}) AS id, {numbers}, concat(hex(xxhash64(rand())), 'abcd') AS s"
    for _ in range(5):
        spark.write(folder / "target", f"SELECT {columns} FROM range(0, {keys}, 1, 2)", _BUCKETED_MERGE_ON_READ)
    count, largest_c1, largest_s, total = aggregate(
        spark, folder / "target", *MOR_READ_QUERY, checksum(WIDE_COLUMNS)[1]
    )
    expected = {"query": [count, largest_c1, largest_s], "checksum": [count, total]}
    (folder / "expected.json").write_text(json.dumps(expected))
