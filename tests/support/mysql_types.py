"""A table with every MySQL and MariaDB type at its limits, and what must be read from it."""

import base64
import json
import struct
from decimal import Decimal
from typing import NamedTuple

from tools.peers.mysql import MARIADB, VERSIONS


def same(*values):
    return {repr(value) if isinstance(value, str) else str(value): value for value in values}


def numbers(*texts):
    return {text: Decimal(text) for text in texts}


def encoded(data):
    return base64.b64encode(data).decode()


def shape(wkt, srid=0):
    return f"ST_GeomFromText('{wkt}', {srid})"


def document(text):
    """For JSON text that is as MySQL spells it."""
    return {"'" + text.replace("\\", "\\\\") + "'": text}


MYSQL = ("5.7", "8.0", "8.4", "9")
ZONE = "America/New_York"  # the one that the tables name as the server's
LARGE_DOCUMENT = json.dumps({f"{i:05}": [i, -70000, "x" * 20] for i in range(2000)})
# As Flink CDC 3.1 gives them.
SHAPES = {
    shape("POINT(1 -2.5)"): '{"coordinates":[1,-2.5],"type":"Point","srid":0}',
    shape("LINESTRING(1e20 1e-7, 0.1 12345678.5)", 3857): (
        '{"coordinates":[[1.0E20,1.0E-7],[0.1,1.23456785E7]],"type":"LineString","srid":3857}'
    ),
    shape("POLYGON((0 0, 0 9, 9 9, 0 0), (1 3, 2 4, 1 4, 1 3))"): (
        '{"coordinates":[[[0,0],[9,9],[0,9],[0,0]],[[1,3],[1,4],[2,4],[1,3]]],"type":"Polygon","srid":0}'
    ),
    shape("GEOMETRYCOLLECTION(POINT(1 2), MULTIPOINT(3 4, 5 6))"): (
        '{"geometries":[{"type":"Point","coordinates":[1,2]},{"type":"MultiPoint","coordinates":[[3,4],[5,6]]}],'
        '"type":"GeometryCollection","srid":0}'
    ),
    shape("MULTILINESTRING((1 1, 2 2), (3 3, 4 4))"): (
        '{"coordinates":[[[1,1],[2,2]],[[3,3],[4,4]]],"type":"MultiLineString","srid":0}'
    ),
    shape("MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0)), ((5 5, 7 5, 7 7, 5 5)))"): (
        '{"coordinates":[[[[0,0],[1,0],[1,1],[0,0]]],[[[5,5],[7,5],[7,7],[5,5]]]],"type":"MultiPolygon","srid":0}'
    ),
}
MEMBERS = [f"m{i}" for i in range(64)]


class Type(NamedTuple):
    stored: str
    declared: str
    values: dict  # what each MySQL literal must be read as
    versions: tuple = VERSIONS


_TYPES = [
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
    ("TEXT CHARSET gb18030", "STRING", same("中😀"), MYSQL),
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
    ("DATETIME(3)", "TIMESTAMP(3)", same("0001-01-01 00:00:00.001", "1582-10-10 00:00:00.000")),
    ("DATETIME(6)", "TIMESTAMP(6)", same("2024-02-29 01:02:03.000004", "9999-12-31 23:59:59.999999")),
    ("DATETIME", "TIMESTAMP_LTZ(0)", {"'2024-07-01 08:00:00'": "2024-07-01 12:00:00"}),
    ("TIMESTAMP(6) NULL", "TIMESTAMP_LTZ(6)", {**same("2038-01-19 03:14:07.999999"), "0": None}),
    (
        "TIMESTAMP NULL",
        "TIMESTAMP(0)",
        {"'1970-01-01 00:00:01'": "1969-12-31 19:00:01", "'2024-07-01 12:00:00'": "2024-07-01 08:00:00"},
    ),
    (
        "TIMESTAMP(2) NULL",
        "STRING",
        {"'2024-07-01 12:00:00.5'": "2024-07-01 08:00:00.50", "0": "0000-00-00 00:00:00.00"},
    ),
    ("DATE", "STRING", same("0000-00-00", "2020-00-01", "2023-02-31", "9999-12-31")),
    ("DATETIME(5)", "STRING", same("0000-00-00 00:00:00.00000", "0000-01-01 23:59:59.99999")),
    ("TIME", "STRING", same("-838:59:59", "838:59:59", "24:00:00", "-00:00:01")),
    ("TIME(1)", "STRING", same("-00:00:00.1", "-838:59:58.9")),
    ("TIME(4)", "STRING", same("-00:00:00.0001", "100:00:00.9999")),
    ("TIME(6)", "STRING", same("-00:00:00.000001", "-838:59:58.999999", "838:59:59.000000")),
    ("BIGINT UNSIGNED ZEROFILL", "STRING", same("0", str(2**64 - 1))),
    ("DECIMAL(65, 30)", "STRING", same("9" * 35 + "." + "9" * 30, "-0." + "0" * 29 + "1")),
    ("DOUBLE", "DOUBLE", numbers("4.9e-324", "1.7976931348623157e308")),
    ("DOUBLE", "STRING", {"1e-7": "1.0E-7", "2": "2.0"}),
    ("BIT(64)", "BYTES", {str(2**64 - 1): encoded(b"\xff" * 8), "0": encoded(bytes(8))}),
    ("TINYBLOB", "BYTES", {"REPEAT(x'ff', 255)": encoded(b"\xff" * 255)}),
    ("BLOB", "BYTES", {"REPEAT(x'00', 65535)": encoded(bytes(65535))}),
    ("MEDIUMBLOB", "BYTES", {"REPEAT(x'80', 65536)": encoded(b"\x80" * 65536)}),
    ("LONGTEXT CHARSET gbk", "STRING", same("镕" * 40000)),
    ("ENUM('😀', 'why?', '😁''s') COLLATE utf8mb4_bin", "STRING", {"1": "😀", "2": "why?", "3": "😁's"}),
    ("SET('😀', 'b c', '😁') COLLATE utf8mb4_bin", "ARRAY<STRING>", {"0": [], "5": ["😀", "😁"], "'b c'": ["b c"]}),
    (f"SET{tuple(MEMBERS)}", "ARRAY<STRING>", {repr(",".join(MEMBERS)): MEMBERS, "'m63'": ["m63"]}),
    ("SET('é', 'b', 'c') CHARSET latin1", "STRING", same("", "é,c")),
    ("JSON", "STRING", document('{"a": [1, -32769, 18446744073709551615, 0.1, 1e300, true, null], "b": {}, "号": []}')),
    ("JSON", "STRING", {**document(r'"😀 \" \\ / \n \u0001 \u001f"'), **same("null", "-9223372036854775808")}),
    ("JSON", "STRING", {**document(LARGE_DOCUMENT), **document("[" * 30 + "]" * 30)}),
    (
        "JSON",
        "STRING",
        {
            """'{"long":1,"z":2}'""": '{"z": 2, "long": 1}',
            "JSON_ARRAY(-1.50, DATE '2020-01-31', TIME '-31:00:00.5')": '[-1.50, "2020-01-31", "-31:00:00.500000"]',
            "CAST(TIMESTAMP '0001-02-03 04:05:06.7' AS JSON)": '"0001-02-03 04:05:06.700000"',
            "CAST(CAST(REPEAT('a', 60) AS BINARY(60)) AS JSON)": '"base64:type15:' + "YWFh" * 19 + '\\nYWFh"',
        },
        MYSQL[1:],
    ),
    ("GEOMETRY", "STRING", SHAPES),
    ("POINT", "BYTES", {shape("POINT(1 2)", 3857): encoded(struct.pack("<IBIdd", 3857, 1, 1, 1, 2))}),
    ("VECTOR(3)", "ARRAY<FLOAT>", {"TO_VECTOR('[1.5, -2, 0]')": [1.5, -2, 0], "TO_VECTOR('[8]')": [8]}, ("9",)),
    ("VECTOR(1)", "BYTES", {"TO_VECTOR('[1]')": encoded(struct.pack("<f", 1))}, ("9",)),
    ("JSON", "STRING", same('{"long":1,  "z":2}'), (MARIADB,)),
    (
        "UUID",
        "STRING",
        same(*(f"00112233-4455-{v}677-8899-aabbccddee00" for v in "147"), "00000000-0000-0000-0000-000000000000"),
        (MARIADB,),
    ),
    ("INET4", "STRING", same("0.0.0.0", "255.1.2.0"), (MARIADB,)),
    ("INET6", "STRING", same("::", "::1", "1::2:3:4:5:6:0", "1:0:0:2::", "::ffff:1.2.3.4", "::1.2.3.4"), (MARIADB,)),
    ("VARCHAR(255) COMPRESSED CHARSET latin1", "STRING", same("", "short", "é" * 255), (MARIADB,)),
    ("MEDIUMBLOB COMPRESSED", "BYTES", {"REPEAT(x'00', 70000)": encoded(bytes(70000)), "''": ""}, (MARIADB,)),
    ("YEAR(2)", "INT", same(1970, 2069), (MARIADB,)),
    ("INT INVISIBLE", "INT", same(7), ("8.0", "8.4", "9", MARIADB)),
    ("VARCHAR(9) AS (CONCAT('v', id)) VIRTUAL", "STRING", {}),
    ("VARCHAR(9) AS (CONCAT('v', id)) STORED", "STRING", {}),
]
TYPES = {f"c{i}": Type(*entry) for i, entry in enumerate(_TYPES)}
ROWS = max(len(kind.values) for kind in TYPES.values()) + 1


def types_of(version):
    return {name: kind for name, kind in TYPES.items() if version in kind.versions}


def _padded(items, filler):
    return [*items, *[filler] * (ROWS - len(items))]


def expected_values(kind):
    """One for each row."""
    return _padded(kind.values.values(), None) if kind.values else [f"v{row}" for row in range(ROWS)]


def create_every_type(database):
    """Makes the table t."""
    types = types_of(database.server.version)
    stored = ", ".join(f"{name} {kind.stored}" for name, kind in types.items())
    literals = {name: _padded(kind.values, "NULL") for name, kind in types.items() if kind.values}
    rows = ", ".join(f"({row}, {', '.join(column[row] for column in literals.values())})" for row in range(ROWS))
    database.sql(f"""
        SET sql_mode = 'ALLOW_INVALID_DATES', innodb_strict_mode = OFF;
        CREATE TABLE t (id INT PRIMARY KEY, touched INT, {stored}) CHARSET utf8mb4;
        INSERT INTO t (id, {", ".join(literals)}) VALUES {rows}""")


def touch_every_row(database):
    database.sql("SET sql_mode = 'ALLOW_INVALID_DATES'; UPDATE t SET touched = 1")
