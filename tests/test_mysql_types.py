"""Each MySQL type gives the same values from a snapshot as from the binlog."""

import base64
import json
import random
from decimal import Decimal

import pytest

from tests.support.cdc import BATCH, EARLIEST, source

SELECT = "SELECT * FROM source;"


def same(*values):
    return {repr(value) if isinstance(value, str) else str(value): value for value in values}


def numbers(*texts):
    return {text: Decimal(text) for text in texts}


def encoded(data):
    return base64.b64encode(data).decode()


# The MySQL type, the declared type, and what each MySQL literal must be read as.
TYPES = [
    ("TINYINT", "TINYINT", same(-128, 127)),
    ("TINYINT UNSIGNED", "SMALLINT", same(0, 255)),
    ("SMALLINT", "SMALLINT", same(-32768, 32767)),
    ("SMALLINT UNSIGNED", "INT", same(65535)),
    ("MEDIUMINT", "INT", same(-8388608, -1, 8388607)),
    ("MEDIUMINT UNSIGNED", "INT", same(16777215)),
    ("INT", "BIGINT", same(-(2**31), 2**31 - 1)),
    ("INT UNSIGNED ZEROFILL", "BIGINT", same(7, 2**32 - 1)),
    ("BIGINT", "BIGINT", same(-(2**63), 2**63 - 1)),
    ("BIGINT", "TINYINT", same(-128, 127)),
    ("BIGINT", "STRING", {"-12": "-12"}),
    ("BIGINT UNSIGNED", "DECIMAL(20, 0)", same(0, 2**63, 2**64 - 1)),
    ("BOOLEAN", "BOOLEAN", {"TRUE": True, "FALSE": False}),
    ("YEAR", "INT", same(0, 1901, 2155)),
    ("FLOAT", "FLOAT", {"1.2345678": Decimal("1.2345678"), "-3.4e38": Decimal("-3.4e38")}),
    ("FLOAT", "DOUBLE", {"0.1": Decimal("0.10000000149011612")}),
    ("DOUBLE", "DOUBLE", numbers("0.30000000000000004", "-1.7976931348623157e308")),
    ("DECIMAL(12, 2)", "DECIMAL(12, 2)", numbers("0", "-0.01", "9999999999.99", "-1000000000")),
    ("DECIMAL(30, 30)", "DECIMAL(38, 38)", numbers("-0." + "9" * 30)),
    ("DECIMAL(38, 0)", "DECIMAL(38, 0)", numbers("9" * 38)),
    ("DECIMAL(65, 30)", "DECIMAL(20, 3)", numbers("-12345678901234567.891", "0")),
    ("DECIMAL(65, 2)", "STRING", same("-" + "9" * 63 + ".10", "0.00")),
    ("DECIMAL(6, 2) ZEROFILL", "STRING", same("1.50")),
    ("DECIMAL(6, 2)", "DOUBLE", numbers("-19.99")),
    ("DECIMAL(6, 2)", "INT", same(-1900)),
    ("BIT(1)", "BOOLEAN", {"1": True, "0": False}),
    ("BIT(10)", "BYTES", {"513": encoded(b"\2\1")}),
    ("BIT(64)", "DECIMAL(20, 0)", same(2**64 - 1)),
    ("CHAR(5)", "CHAR(5)", {"'a  '": "a", "''": "", "'😀😀😀😀😀'": "😀😀😀😀😀"}),
    ("CHAR(255)", "STRING", same("号" * 255, "a")),
    ("VARCHAR(63)", "STRING", same("trailing ", "")),
    ("VARCHAR(300) CHARSET utf8mb3", "VARCHAR(300)", same("号" * 300)),
    ("VARCHAR(9) CHARSET ascii", "STRING", same("plain")),
    ("VARCHAR(9) CHARSET latin1", "STRING", {"'é€'": "é€", "x'818D9D'": "\x81\x8d\x9d"}),
    ("CHAR(9) CHARSET gbk", "STRING", same("中文 text")),
    ("TEXT CHARSET gb18030", "STRING", same("中😀")),
    ("TEXT CHARSET cp1251", "STRING", same("Жук")),
    ("TEXT CHARSET sjis", "STRING", same("日本語ｱ")),
    ("CHAR(4) CHARSET utf16", "STRING", same("a😀", "")),
    ("TINYTEXT", "STRING", same("tiny")),
    ("MEDIUMTEXT", "STRING", {"REPEAT('m', 70000)": "m" * 70000}),
    ("ENUM('a', 'it''s, (so)', 'back\\\\slash', '号')", "STRING", {"2": "it's, (so)", "3": "back\\slash", "4": "号"}),
    ("ENUM('é', 'b') CHARSET latin1", "STRING", {"1": "é", "'no such label'": ""}),
    (f"ENUM({', '.join(repr(f'v{i}') for i in range(300))})", "STRING", same("v0", "v299")),
    ("BINARY(4)", "BINARY(4)", {"x'0100'": encoded(b"\1\0\0\0"), "x'20202020'": encoded(b"    "), "''": "AAAAAA=="}),
    ("VARBINARY(9)", "BYTES", {"x'ff00'": encoded(b"\xff\0")}),
    ("LONGBLOB", "BYTES", {"x'00'": encoded(b"\0"), "''": ""}),
    ("DATE", "DATE", {**same("0001-01-01", "1969-12-31", "9999-12-31"), "'0000-00-00'": None, "'2020-00-01'": None}),
    ("TIME", "TIME", same("00:00:00", "23:59:59")),
    ("TIME(2)", "TIME(3)", same("01:02:03.450")),
    ("TIME(4)", "TIME(3)", same("01:02:03.456")),
    ("TIME(6)", "TIME(3)", same("01:02:03.001")),
    ("DATETIME", "TIMESTAMP(0)", {**same("1000-01-01 00:00:00", "9999-12-31 23:59:59"), "0": None}),
    ("DATETIME(1)", "TIMESTAMP(1)", same("1969-12-31 23:59:59.9")),
    ("DATETIME(3)", "TIMESTAMP(9)", {"'2024-02-29 01:02:03.004'": "2024-02-29 01:02:03.004000000"}),
    ("DATETIME(6)", "TIMESTAMP(6)", same("2024-02-29 01:02:03.000004")),
    ("DATETIME", "TIMESTAMP_LTZ(0)", {"'2024-07-01 08:00:00'": "2024-07-01 12:00:00"}),
    ("TIMESTAMP(6) NULL", "TIMESTAMP_LTZ(6)", {**same("2038-01-19 03:14:07.999999"), "0": None}),
    (
        "TIMESTAMP NULL",
        "TIMESTAMP(0)",
        {"'1970-01-01 00:00:01'": "1969-12-31 19:00:01", "'2024-07-01 12:00:00'": "2024-07-01 08:00:00"},
    ),
]
# Not declared, but in every row event.
SKIPPED = {"JSON": "'{\"a\": [1]}'", "SET('a', 'b')": "'a,b'", "POINT": "POINT(1, 2)", "TIME(5)": "'-838:00:00.1'"}


def by_both_paths(aglet, database, columns, options=None):
    """The rows as tuples, with exact numbers, once the snapshot and the binlog have agreed on them."""

    def read(script):
        lines = aglet.sql(script + SELECT, "--format", "json").stdout.split("\n")[:-1]
        rows = (json.loads(line, parse_float=Decimal) for line in lines)
        return sorted(tuple(value for name, value in row.items() if name != "op") for row in rows)

    rows = read(BATCH + source(database, columns, options))
    assert read(source(database, columns, {**EARLIEST, **(options or {})})) == rows
    return rows


def test_every_type(aglet, mysql):
    stored = [*(f"s{i} {kind}" for i, kind in enumerate(SKIPPED)), *(f"c{i} {t[0]}" for i, t in enumerate(TYPES))]
    mysql.sql(f"CREATE TABLE t ({', '.join(stored)}, id INT PRIMARY KEY) CHARSET utf8mb4")
    count = max(len(values) for _, _, values in TYPES) + 1
    cells = [[*values.items(), *[("NULL", None)] * count] for _, _, values in TYPES]
    for row in range(count):
        literals = [*SKIPPED.values(), *(column[row][0] for column in cells), str(row)]
        mysql.sql(f"SET sql_mode = ''; INSERT INTO t VALUES ({', '.join(literals)})")

    declared = ", ".join(["ID INT", *(f"c{i} {t[1]}" for i, t in enumerate(TYPES))])
    rows = by_both_paths(aglet, mysql, declared, {"server-time-zone": "America/New_York"})
    found = {(i, t[0]): [row[i + 1] for row in rows] for i, t in enumerate(TYPES)}
    assert found == {(i, t[0]): [value for _, value in cells[i][:count]] for i, t in enumerate(TYPES)}


def test_decimals_of_every_shape(aglet, mysql):
    rng = random.Random(3)
    shapes = [(precision, rng.randint(0, min(precision, 30))) for precision in [*range(1, 39)] * 3]
    columns = "id INT, " + ", ".join(f"c{i} DECIMAL{shape}" for i, shape in enumerate(shapes))
    rows = [
        (row, *(Decimal(f"{rng.choice('+-')}{rng.randrange(10 ** rng.randint(1, p))}e-{s}") for p, s in shapes))
        for row in range(20)
    ]
    values = ", ".join(f"({', '.join(f'{Decimal(value):f}' for value in row)})" for row in rows)
    mysql.sql(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES {values}")
    assert by_both_paths(aglet, mysql, columns) == rows


@pytest.mark.parametrize("tls", ["DISABLED", "REQUIRED"])
def test_a_row_larger_than_a_packet(aglet, mysql, tls):
    mysql.sql("CREATE TABLE t (id INT PRIMARY KEY, name LONGTEXT)")
    # The second row exactly fills a result set's packet.
    mysql.sql(f"INSERT INTO t VALUES (1, REPEAT('abcdefg', 5000000)), (2, REPEAT('x', {2**24 - 11})), (3, 'small')")
    rows = by_both_paths(aglet, mysql, "id INT, name STRING", {"jdbc.properties.sslMode": tls})
    assert [hash(row) for row in rows] == [hash(row) for row in mysql.sql("SELECT * FROM t")]


def test_odd_names_stay_names_and_the_zone_is_the_servers(aglet, private_mysql):
    database = private_mysql("--default-time-zone=+05:30")
    database.sql("CREATE TABLE `it's ``a; 表` (`k``; --` INT PRIMARY KEY, `select` TIMESTAMP)")
    database.sql("INSERT INTO `it's ``a; 表` VALUES (1, '2024-01-01 10:00:00')")
    rows = by_both_paths(aglet, database, "`k``; --` INT, `select` TIMESTAMP(0)", {"table-name": "it's `a; 表"})
    assert rows == [(1, "2024-01-01 10:00:00")]


@pytest.mark.parametrize(
    ("stored", "literal", "declared", "shown"),
    [
        ("BIGINT", "2147483648", "INT", "2147483648"),
        ("BIGINT UNSIGNED", str(2**63), "BIGINT", str(2**63)),
        ("TINYINT(1)", "2", "BOOLEAN", "2"),
        ("DECIMAL(6, 3)", "1.005", "DECIMAL(6, 2)", "1.005"),
        ("DECIMAL(65, 0)", "1" + "0" * 38, "DECIMAL(38, 0)", "1" + "0" * 38),
        ("DOUBLE", "0.1", "FLOAT", "0.1"),
        ("TEXT", "'号号号号'", "VARCHAR(3)", 'the 4 characters of "号号号号"'),
        ("BINARY(4)", "'a'", "BINARY(3)", "4 bytes"),
        ("DATETIME(6)", "'2024-01-01 00:00:00.0001'", "TIMESTAMP(3)", "2024-01-01 00:00:00.000100"),
        ("DATE", "'2023-02-31'", "DATE", "2023-02-31"),
        ("DATE", "'0000-00-00'", "DATE NOT NULL", "0000-00-00"),
        ("TIME", "'100:00:01'", "TIME", "100:00:01"),
        ("TIME(2)", "'-00:00:01.25'", "TIME(3)", "-00:00:01.250000"),
        ("INT", "NULL", "INT NOT NULL", "NULL"),
    ],
)
def test_a_value_that_does_not_fit_is_named(aglet, mysql, stored, literal, declared, shown):
    mysql.sql(f"CREATE TABLE t (id INT PRIMARY KEY, v {stored})")
    file, offset, *_ = mysql.sql("SHOW MASTER STATUS")[0]
    mysql.sql(f"SET sql_mode = 'ALLOW_INVALID_DATES'; INSERT INTO t VALUES (1, {literal})")
    start = {"scan.startup.specific-offset.file": file, "scan.startup.specific-offset.pos": offset}
    for options in ({}, {"scan.startup.mode": "specific-offset", **start}):
        error = aglet.error(source(mysql, f"v {declared}", options) + SELECT)
        assert "column `v`" in error
        assert f"cannot hold {shown}" in error
