"""Loading CSV, JSON and Parquet files into Hudi."""

import subprocess
import sys
import zlib
from pathlib import Path

from tools.bench.result import DEFAULT_BUDGET_MB, Result, check_rows, require
from tools.bench.runner import Runner
from tools.environment import AGLET
from tools.peers import hudi_rs

COLUMNS = "id, customer, status, amount, quantity, note, due, updated"
# Spark spells these values as Aglet does.
ORDERS = """
CREATE TABLE numbers (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '{rows}');
SET 'aglet.threads' = '1';
SELECT id, id * 7919 % 1000003 AS customer, IF(id % 3 = 0, 'shipped', 'waiting') AS status,
  CAST(CAST(id * 31 % 100000 AS DECIMAL(12, 2)) / 100 AS DECIMAL(12, 2)) AS amount, CAST(id % 20 AS INT) AS quantity,
  MD5(CAST(id AS STRING)) AS note, TIMESTAMPADD(DAY, CAST(id % 365 AS INT), DATE '2026-01-01') AS due,
  TIMESTAMPADD(SECOND, CAST(id AS INT), TIMESTAMP '2026-01-01 00:00:00') AS updated FROM numbers;
"""
# With timestamps and decimals as Spark stores them. Flink 1.16 cannot read pyarrow's own.
CSV_TO_PARQUET = f"""
import sys, pyarrow as pa, pyarrow.csv, pyarrow.parquet
names = pa.csv.ReadOptions(column_names="{COLUMNS}".split(", "))
types = pa.csv.ConvertOptions(column_types=dict(amount=pa.decimal128(12, 2), quantity=pa.int32()))
table = pa.csv.read_csv(sys.argv[1], names, None, types)
pa.parquet.write_table(table, sys.argv[2], use_deprecated_int96_timestamps=True, store_decimal_as_integer=True)
"""


def _print_orders(path: Path, kind: str, rows: int) -> Path:
    command = [str(AGLET), "--format", kind, "-e", ORDERS.format(rows=rows)]
    with path.open("wb") as file, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as aglet:
        assert aglet.stdout
        if kind == "csv":
            aglet.stdout.readline()  # Flink would not skip the header.
        file.writelines(aglet.stdout)
    require("printing the orders", aglet.returncode, 0)
    return path


def _write_input(runner: Runner, kind: str, rows: int) -> tuple[Path, list[int]]:
    """The file, and its count and checksum."""
    folder = runner.new_folder()
    path = csv = _print_orders(folder / "orders.csv", "csv", rows)
    if kind == "json":
        path = _print_orders(folder / "orders.json", "json", rows)
    elif kind == "parquet":
        path = folder / "orders.parquet"
        subprocess.run([sys.executable, "-c", CSV_TO_PARQUET, csv, path], env=hudi_rs.command(folder)[1], check=True)
    with csv.open("rb") as lines:
        return path, [rows, sum(zlib.crc32(line.rstrip().replace(b",", b"|")) for line in lines)]


def file_load(kind: str, runner: Runner) -> Result:
    path, expected = _write_input(runner, kind, runner.rows // 2)
    tenth, _ = _write_input(runner, kind, runner.rows // 20)
    load = {"INPUT": path, "FORMAT": kind, "INTO": "target", "MEMORY": DEFAULT_BUDGET_MB}
    result = Result(runner.aglet("file-load", None, **load))
    check_rows(runner, result.aglet, COLUMNS, expected)
    result.limit_memory(DEFAULT_BUDGET_MB)
    # Buffers grow until they meet their shares, so what else the reader holds shows only without a writer, in a small
    # budget.
    for name, source in {"read": path, "a tenth": tenth}.items():
        result.peers[name] = runner.aglet("file-load", INPUT=source, FORMAT=kind, INTO="nowhere", MEMORY=64)
    result.limit_ratio(result.peers["read"].peak_mb / result.peers["a tenth"].peak_mb, "the memory of a tenth", 1.5)
    if runner.with_peers:
        result.compare_with_flink(runner.flink("file-load", None, None, **load), 10)
    return result
