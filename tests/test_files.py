"""The filesystem source, read once: folders, partitions, compression, large files, Parquet and stores."""

import bz2
import csv
import gzip
import io
import json
import os
import random
import subprocess
import zlib

import pytest

from tests.support.files import files_table, put, tuples, write_parquet
from tools.peers import hudi_rs
from tools.peers.s3 import BUCKET

FIRST_SEED, LAST_SEED = map(int, os.environ.get("AGLET_TEST_SEEDS", "0-0").split("-"))
ALL = "SELECT * FROM source"


def test_a_tree_is_read_in_order_with_its_partitions_and_metadata(aglet, tmp_path):
    root = tmp_path / "in"
    first = put(root / "day=2024-01-02/city=a%2Fb/part-9.csv.gz", gzip.compress(b"1\n") + gzip.compress(b"2\n"))
    os.utime(first, (60, 60))
    put(root / "day=2024-01-02/city=a%2Fb/part-10.csv.bz2", bz2.compress(b"3\n"))
    put(root / "day=2024-01-03/city=__HIVE_DEFAULT_PARTITION__/deeper/x.deflate", zlib.compress(b"4\n"))
    put(root / "day=2024-01-03/city=c/empty.csv.gz", "")
    for skipped in ["_SUCCESS", ".part-0.inprogress", "_temporary/0/part", "a.csv._COPYING_", "b.tmp"]:
        put(root / skipped, "oops")
    metadata = "p STRING METADATA FROM 'file.path', s INT METADATA FROM 'file.size'"
    columns = f"city STRING, n INT, `day` DATE, {metadata}, t TIMESTAMP_LTZ(3) METADATA FROM 'file.modification-time'"
    table = files_table(columns, root, "csv", partitioned_by="`day`, city")
    rows = tuples(aglet.query(table + ALL))
    assert [row[:3] for row in rows] == [("a/b", n, "2024-01-02") for n in (1, 2, 3)] + [(None, 4, "2024-01-03")]
    assert rows[0][3:] == (str(first), first.stat().st_size, "1970-01-01 00:01:00.000")

    damaged = put(root / "day=2024-01-01/city=c/cut.gz", gzip.compress(b"5\n" * 100)[:-9])
    assert str(damaged) in aglet.error(table + ALL)
    assert tuples(aglet.query(table + "SELECT n FROM source WHERE `day` > DATE '2024-01-02'")) == [(4,)]
    put(root / "stray.csv", "6\n")
    assert "stray.csv lies in no folder named city=" in aglet.error(table + ALL)
    picked = files_table("n INT", root, "csv", {"source.path.regex-pattern": r".*\.(csv|bz2)"})
    assert tuples(aglet.query(picked + ALL)) == [(3,), (6,)]


def test_what_is_no_table_of_files_is_refused(aglet, tmp_path):
    assert "there is no file or folder" in aglet.error(files_table("n INT", tmp_path / "*.csv", "csv") + ALL)
    os.mkfifo(tmp_path / "pipe")
    assert "is a pipe" in aglet.error(files_table("n INT", tmp_path / "pipe", "csv") + ALL)
    table = files_table("n INT", put(tmp_path / "t/.hoodie/x", "").parents[1], "parquet")
    assert "is a Hudi table" in aglet.error(table + ALL)
    assert "'filesystem' cannot be written" in aglet.error(table + "INSERT INTO source VALUES (1)")


def test_a_quote_that_is_never_closed_meets_the_limit(aglet, tmp_path):
    path = put(tmp_path / "in.csv", "1\n" * 200 + '"')
    os.truncate(path, 10 << 30)
    assert "line 201: the record is larger than the limit of 256 MB" in aglet.error(
        files_table("n INT", path, "csv") + ALL
    )


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
@pytest.mark.parametrize("layout", ["csv", "lines", "array"])
def test_a_large_file_keeps_its_order_and_its_line_numbers(aglet, tmp_path, layout, seed):
    chance = random.Random(seed)
    texts = ["".join(chance.choices('ab,"\n\r\\{}[é', k=chance.randrange(120))) for _ in range(500)]
    rows = [(n, chance.choice(texts)) for n in range(40_000)]
    rows[20_000] = (20_000, '\n"' * 700_000)

    def script(rows):
        out = io.StringIO(newline="")
        if layout == "csv":
            csv.writer(out).writerows(rows)
        elif layout == "lines":
            out.writelines(json.dumps({"n": n, "v": v}) + "\n" for n, v in rows)
        else:
            out.write(json.dumps([{"n": n, "v": v} for n, v in rows]).replace(', {"n"', ',\n{"n"'))
        path = put(tmp_path / "in", out.getvalue())
        table = files_table("n INT, v STRING", path, "csv" if layout == "csv" else "json")
        return "SET 'aglet.threads' = '4';" + table + ALL, len(out.getvalue().splitlines())

    assert tuples(aglet.query(script(rows)[0])) == rows
    bad, last_line = script([*rows, ("x", "")])
    assert f"in, line {last_line}: column `n`" in aglet.error(bad)


WRITE_PARQUET = """
import sys, pyarrow as pa, pyarrow.parquet as pq
from datetime import datetime
from decimal import Decimal
noon = datetime(1500, 1, 1, 12, 0, 0, 999999), datetime(2024, 7, 1, 12, 0, 0, 999999)
inner = pa.struct({"other": pa.int8(), "N": pa.int8()})
table = pa.table({
    "ID": pa.array([1, 2], pa.uint8()),
    "kind": pa.array(["a", None]).dictionary_encode(),
    "price": pa.array([Decimal("1.50"), Decimal("-2.25")], pa.decimal128(5, 2)),
    "seen": pa.array([None, noon[1]], pa.timestamp("us", "UTC")),
    "born": pa.array(noon, pa.timestamp("us")),
    "tags": pa.array([["x"], None], pa.large_list(pa.large_string())),
    "extra": pa.array([[("k", {"N": 1, "other": 2})], []], pa.map_(pa.string(), inner)),
})
pq.write_table(table, sys.argv[1] + "/new.parquet", row_group_size=1, store_decimal_as_integer=True)
old = dict(use_deprecated_int96_timestamps=True, use_compliant_nested_type=False)
pq.write_table(table, sys.argv[1] + "/old.parquet", **old)
"""


def test_parquet_of_another_writer_is_read_by_name(aglet, tmp_path):
    (root := tmp_path / "in").mkdir()
    command, environment = hudi_rs.command(root)
    subprocess.run([command[0], "-c", WRITE_PARQUET, root], env=environment, check=True)
    columns = (
        "extra MAP<STRING, ROW<n INT>>, id BIGINT, kind STRING, price DECIMAL(9, 3), tags ARRAY<STRING>, added INT"
    )
    run = aglet.sql(files_table(columns, root, "parquet") + ALL, "--format", "json")
    assert tuples(run.rows) == [({"k": {"n": 1}}, 1, "a", 1.5, ["x"], None), ({}, 2, None, -2.25, None, None)] * 2
    assert "has no column `added`" in run.stderr
    assert (
        tuples(aglet.query(files_table(columns, root, "parquet") + "SELECT id FROM source WHERE id > 1")) == [(2,)] * 2
    )

    # An INT96 is an instant, as Flink, Hive and Spark write it.
    def times(**options):
        table = files_table("seen TIMESTAMP(0), born TIMESTAMP(3)", root, "parquet", options)
        return tuples(aglet.query(table + ALL, env={"TZ": "Asia/Shanghai"}))

    utc, local = ("2024-07-01 12:00:00", "2024-07-01 20:00:00")
    assert times()[1::2] == [(local, utc + ".999"), (local, local + ".999")]
    assert times(**{"parquet.utc-timezone": True}) == [(None, "1500-01-01 12:00:00.999"), (utc, utc + ".999")] * 2

    for declared, cause in [
        ("id TIMESTAMP(3)", "column `id`: the file holds numbers of no known unit"),
        ("price DECIMAL(2, 2)", "column `price`"),
        ("kind STRING NOT NULL", "`kind` is NOT NULL"),
        ("nothing INT", "none of the declared columns"),
    ]:
        assert cause in aglet.error(files_table(declared, root, "parquet") + ALL)
    put(root / "z.parquet", "1,2\n" * 9)
    assert "z.parquet is damaged" in aglet.error(files_table("id INT", root, "parquet") + ALL)


def test_decimals_of_every_stored_width_are_read_exactly(aglet, tmp_path):
    rows, digits = range(20_000), [2, 4, 6, 9, 11, 14, 16, 18, 20]
    value = "None if n % 7 == 0 and n > 9000 else (10**d - 1 - n * n) % 10**d * (-1) ** n"
    table = f"pa.table({{f'd{{d}}': pa.array([{value} for n in {rows}], pa.decimal128(d, 0)) for d in {digits}}})"
    path = write_parquet(tmp_path / "in.parquet", table, 18_000)
    source = files_table(", ".join(f"d{d} DECIMAL({d}, 0)" for d in digits), path, "parquet")
    expected = [tuple(eval(value, {"n": n, "d": d}) for d in digits) for n in rows]
    assert tuples(aglet.query(source + ALL)) == expected


def test_a_large_parquet_file_keeps_its_order_unless_it_is_only_appended(aglet, tmp_path):
    total, keys = 500_000, 1000
    columns = f"'n': range({total}), 'k': [n % {keys} for n in range({total})]"
    table = f"pa.table({{{columns}, 'v': [os.urandom(220) for _ in range({total})]}})"
    source = files_table(
        "n BIGINT, k BIGINT, v BYTES", write_parquet(tmp_path / "in.parquet", table, 40_000), "parquet"
    )

    def load(operation):
        target = f"""CREATE TABLE t (n BIGINT, k BIGINT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'hudi',
            'path' = '${{WAREHOUSE}}/{operation}', 'write.operation' = '{operation}');"""
        aglet.sql(f"SET 'aglet.threads' = '3'; {source} {target} INSERT INTO t SELECT n, k FROM source;")
        summary = "SET 'execution.runtime-mode' = 'batch'; SELECT count(*), count(DISTINCT n), min(n) FROM t"
        return *tuples(aglet.query(target + summary))[0], len(list(aglet.warehouse.glob(f"{operation}/*.parquet")))

    assert load("upsert") == (keys, keys, total - keys, 1)
    assert load("bulk_insert") == (total, total, 0, 3)
    for call, expected in {"sum(n)": sum(range(total)), "LAST_VALUE(n)": total - 1}.items():
        assert tuples(aglet.query(f"SET 'aglet.threads' = '3'; {source} SELECT {call} FROM source")) == [(expected,)]
    disorder = (
        "SELECT count(*) FROM (SELECT n, ROW_NUMBER() OVER (ORDER BY PROCTIME()) AS r FROM source) WHERE r <> n + 1"
    )
    assert tuples(aglet.query(f"SET 'aglet.threads' = '3'; {source} {disorder}")) == [(0,)]


def test_objects_are_read_once_and_monitored(aglet, s3, store):
    place = store("s3")

    def upload(name, content):
        assert s3.request("PUT", f"/{BUCKET}/{place.path.rsplit('/', 1)[1]}/in/{name}", content)[0] == 200

    upload("a/1.csv", b"n\n1\n2")
    upload("b/2.csv.gz", gzip.compress(b"3\n"))
    settings = "".join(f"SET '{key}' = '{value}';" for key, value in place.options.items())
    assert tuples(aglet.query(settings + files_table("n INT", f"{place.path}/in/a/1.csv", "csv") + ALL)) == [(1,), (2,)]
    source = files_table("n INT", f"{place.path}/in", "csv", {"source.monitor-interval": "1s", **place.options})
    target = f"CREATE TABLE t (n INT) {place.table(**{'write.operation': 'insert'})};"
    aglet.sql(source + target + "INSERT INTO t SELECT * FROM source")
    upload("a/0.csv", b"4")
    rows = aglet.query(source + target + "INSERT INTO t SELECT * FROM source; SELECT * FROM t")
    assert sorted(tuples(rows)) == [(1,), (2,), (3,), (4,)]
