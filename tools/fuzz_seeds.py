"""Inputs for the fuzzers to start from, besides the few that each target has of its own."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.environment import ROOT
from tools.peers.mysql import MARIADB, MySqlServer

# Each becomes a small binlog, in which a table with a column of this type is made and changed.
VALUES = {
    "TINYINT UNSIGNED": "200",
    "MEDIUMINT": "-70000",
    "BIGINT UNSIGNED": "18446744073709551615",
    "DECIMAL(20, 6)": "-1234567890.5",
    "DECIMAL(65, 30)": "1.5",
    "DOUBLE": "1e300",
    "BIT(13)": "4097",
    "YEAR": "2155",
    "DATE": "'1000-01-01'",
    "TIME(4)": "'-838:00:00.1'",
    "DATETIME(6)": "'2021-03-04 05:06:07.000008'",
    "TIMESTAMP(2) NULL": "'2021-03-04 05:06:07.08'",
    "CHAR(100)": "'\u4e2d'",
    "TEXT CHARSET gbk": "'\u4e2d'",
    "BINARY(4)": "x'01'",
    "ENUM('a', 'b')": "'b'",
    "SET('a', 'b')": "'a,b'",
    "JSON": "JSON_OBJECT('a', JSON_ARRAY(1, 'long enough to patch', 1e3, NULL, 2.50, NOW(), CURTIME()), 'b', 70000)",
    "GEOMETRY": "ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 2), MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0))))')",
}
CHANGES = """
    BEGIN; UPDATE t SET id = 2; SAVEPOINT s; UPDATE t SET id = 3; ROLLBACK TO s; COMMIT;
    XA START 'x'; DELETE FROM t; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'"""
PATCH = "UPDATE t SET v = JSON_REMOVE(JSON_REPLACE(v, '$.a[1]', 'short'), '$.b')"


def binlogs() -> Iterator[bytes]:
    """From real servers, without the checksums that would turn away every mutation."""
    compression = {"8.0": "binlog_transaction_compression = ON", MARIADB: "GLOBAL log_bin_compress_min_len = 10"}
    flags = {"8.0": "--binlog-row-value-options=PARTIAL_JSON", MARIADB: "--log-bin-compress"}
    for version, flag in flags.items():
        with tempfile.TemporaryDirectory() as scratch:
            data = Path(scratch) / "data"
            with MySqlServer(data, ["--binlog-checksum=NONE", flag], version) as server:
                server.sql("CREATE DATABASE d")
                scripts = [
                    f"CREATE TABLE t (id INT PRIMARY KEY, v {kind}); INSERT INTO t VALUES (1, {value});"
                    f"{PATCH if kind == 'JSON' else 'DO 0'}; {CHANGES}"
                    for kind, value in VALUES.items()
                ]
                for script in [*scripts, f"SET {compression[version]}; {scripts[0]}"]:
                    server.sql(f"FLUSH BINARY LOGS; {script}; SET sql_log_bin = 0; DROP TABLE t", "d")
            yield from (path.read_bytes()[4:] for path in sorted(data.glob("binlog.0*")))


def scripts() -> Iterator[bytes]:
    """The tests' own scripts and expressions, which between them use all of the grammar."""
    for path in sorted((ROOT / "tests").rglob("*.sql")):
        yield b"\n".join(line for line in path.read_bytes().splitlines() if not line.startswith(b"--"))
    for path in sorted((ROOT / "tests" / "expressions").iterdir()):
        yield from (b"SELECT " + text for text in re.findall(rb"^(.+?)  =>", path.read_bytes(), re.MULTILINE))


SEEDS = {"binlog": binlogs, "sql": scripts}
