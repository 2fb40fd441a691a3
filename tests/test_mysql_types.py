"""Each MySQL type gives the same values from a snapshot as from the binlog."""

import json
import random
import struct
from decimal import Decimal

import pytest

from tests.support.aglet import with_clause
from tests.support.cdc import BATCH, EARLIEST, replay, source
from tests.support.mysql_types import ROWS, TYPES, ZONE, create_every_type, expected_values, touch_every_row, types_of
from tools.peers.mysql import MARIADB, VERSIONS

SELECT = "SELECT * FROM source;"


def by_both_paths(aglet, database, columns, options=None):
    """The rows as tuples, with exact numbers, once the snapshot and the binlog have agreed on them."""

    def read(script):
        lines = aglet.sql(script + SELECT, "--format", "json").stdout.split("\n")[:-1]
        return [json.loads(line, parse_float=Decimal) for line in lines]

    rows = sorted(tuple(row.values()) for row in read(BATCH + source(database, columns, options)))
    assert replay(read(source(database, columns, {**EARLIEST, **(options or {})}))) == rows
    return rows


def declare(types):
    return ", ".join(f"{name} {kind.declared}" for name, kind in types.items())


def spark_expression(name, declared):
    """Spells a value as the fixture does."""
    if declared.startswith("TIMESTAMP"):
        digits = int(declared[-2])
        return f"date_format({name}, 'yyyy-MM-dd HH:mm:ss{'.' * (digits > 0)}{'S' * digits}')"
    if declared.startswith("TIME"):
        return f"date_format(timestamp_millis({name}), 'HH:mm:ss{'.SSS' * (declared != 'TIME')}')"
    return f"string({name})" if declared.startswith(("DECIMAL", "FLOAT", "DOUBLE")) else name


def test_every_type_reaches_spark_by_both_paths_from_every_server(aglet, mysql_of, spark):
    reader = spark("1.2.0")
    path = aglet.warehouse / "types"
    hudi = with_clause({"connector": "hudi", "path": path, "table.type": "MERGE_ON_READ"})
    target = f"""CREATE TABLE target (
        origin STRING, id INT, touched INT, {declare(TYPES)}, PRIMARY KEY (origin, id) NOT ENFORCED)"""
    expected = {}
    for version in VERSIONS:
        database, types = mysql_of(version), types_of(version)
        create_every_type(database)
        columns = f"id INT PRIMARY KEY NOT ENFORCED, touched INT, {declare(types)}"
        names = f"id, touched, {', '.join(types)}"
        for mode in ("snapshot", "earliest-offset"):
            origin = f"{version} {mode}"
            script = f"""
                {source(database, columns, {"scan.startup.mode": mode, "server-time-zone": ZONE})} {target} {hudi};
                INSERT INTO target (origin, {names}) SELECT '{origin}', {names} FROM source;"""
            aglet.sql(script, env={"TZ": "Asia/Kathmandu"})
            expected |= {(origin, name, kind.stored[:40]): expected_values(kind) for name, kind in types.items()}
        if version in ("5.7", "9", MARIADB):  # These rows then lie in Avro logs, and the others in Parquet files.
            touch_every_row(database)
            aglet.sql(script, env={"TZ": "Asia/Kathmandu"})

    values = (f"{spark_expression(name, kind.declared)} AS {name}" for name, kind in TYPES.items())
    rows = sorted(reader.read(path, "origin", "id", "touched", *values), key=lambda row: row["id"])
    assert len(rows) == len(VERSIONS) * 2 * ROWS
    assert sum(row.get("touched") == 1 for row in rows) == 3 * ROWS

    def found(origin, name):
        is_number = TYPES[name].declared.startswith(("DECIMAL", "FLOAT", "DOUBLE"))
        cells = (row.get(name) for row in rows if row["origin"] == origin)
        return [Decimal(cell) if is_number and cell is not None else cell for cell in cells]

    assert {key: found(*key[:2]) for key in expected if found(*key[:2]) != expected[key]} == {}


def test_columns_of_every_type_may_be_left_undeclared(aglet, every_mysql):
    create_every_type(every_mysql)
    touch_every_row(every_mysql)
    last = [*types_of(every_mysql.server.version)][-1]
    assert by_both_paths(aglet, every_mysql, f"ID INT, {last} STRING") == [(row, f"v{row}") for row in range(ROWS)]


def test_the_forms_of_time_from_before_mysql_5_6(aglet, private_mysql):
    database = private_mysql("--mysql56-temporal-format=OFF", version=MARIADB)
    limits = {
        "TIME": ["-838:59:58.999999", "-00:00:01.123456", "838:59:59.000000"],
        "DATETIME": ["0000-00-00 00:00:00.000000", "1000-01-02 03:04:05.123456", "9999-12-31 23:59:59.999999"],
        "TIMESTAMP": ["0000-00-00 00:00:00.000000", "1970-01-01 00:00:01.123456", "2038-01-19 03:14:07.999999"],
    }
    columns = [(kind, digits) for kind in limits for digits in range(7)]
    rows = [
        (row, *(limits[kind][row][: len(limits[kind][row]) - 6 + digits].rstrip(".") for kind, digits in columns))
        for row in range(3)
    ]
    stored = ", ".join(f"c{i} {kind}({digits}) NULL" for i, (kind, digits) in enumerate(columns))
    database.sql(f"CREATE TABLE t (id INT PRIMARY KEY, {stored}); INSERT INTO t VALUES {', '.join(map(str, rows))}")
    assert "mariadb-5.3" in database.sql("SHOW CREATE TABLE t")[0][1]
    assert by_both_paths(aglet, database, "id INT" + "".join(f", c{i} STRING" for i in range(len(columns)))) == rows
    assert by_both_paths(aglet, database, "id INT, c20 STRING") == [(row[0], row[-1]) for row in rows]


def test_mariadbs_hidden_columns(aglet, mysql_of):
    database = mysql_of(MARIADB)
    database.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT NOT NULL UNIQUE); INSERT INTO t VALUES (1, 'a')")
    assert by_both_paths(aglet, database, "id INT, v STRING PRIMARY KEY NOT ENFORCED") == [(1, "a")]
    database.sql("ALTER TABLE t ADD SYSTEM VERSIONING")
    assert "system versioned" in aglet.error(source(database, "id INT") + SELECT)


def random_document(rng, depth=0):
    choice = rng.random() * (0.7 if depth > 3 else 1)
    if choice < 0.25:
        value = struct.unpack("d", struct.pack("Q", rng.getrandbits(62) | rng.getrandbits(1) << 63))[0]
        return rng.choice([value, round(rng.uniform(-9, 9), rng.randrange(17)) * 10.0 ** rng.randint(-20, 20)])
    if choice < 0.45:
        return rng.randint(-(2 ** (bits := rng.choice([3, 15, 16, 31, 32, 63]))), 2**bits)
    if choice < 0.7:
        text = "".join(rng.choices('ab"\\/\n\x01\x7f é😀.[', k=rng.choice([0, 2, 3, 200])))
        return rng.choice([text, text, None, True, False])
    items = [random_document(rng, depth + 1) for _ in range(rng.randrange(6))]
    return items if choice < 0.85 else {rng.choice(KEYS): item for item in items}


KEYS = ["a", "b", "ab", "", "a b", 'q"\\', "é", "😀", "x.y", "[0]", "tab\t", "\x01", "$", "1"]


@pytest.mark.parametrize("version", ["5.7", "9"])
def test_random_documents_are_spelt_as_the_server_spells_them(aglet, mysql_of, version):
    database, rng = mysql_of(version), random.Random(1)
    database.sql("CREATE TABLE t (id INT PRIMARY KEY, v JSON)")
    with database.connect() as connection, connection.cursor() as cursor:
        documents = [(i, json.dumps([random_document(rng) for _ in range(8)])) for i in range(300)]
        cursor.executemany("INSERT INTO t VALUES (%s, %s)", documents)
    database.sql("INSERT INTO t VALUES (-1, JSON_ARRAY(TIME '-838:00:00.5', TIME '32:00:00', TIME '24:00:00'))")
    assert by_both_paths(aglet, database, "id INT, v STRING") == database.sql("SELECT * FROM t ORDER BY id")


def random_path(rng, value):
    """Leads into `value`, and perhaps a step beyond what is there."""
    if isinstance(value, dict):
        key = rng.choice([*value, rng.choice(KEYS)])
        step, inner = "." + json.dumps(key), value.get(key)
    elif isinstance(value, list):
        index = rng.randint(0, len(value))
        from_end = f"[last-{len(value) - 1 - index}]" if index < len(value) else "[99]"
        step, inner = rng.choice([f"[{index}]", from_end]), value[index] if index < len(value) else None
    else:
        return rng.choice(["", "", "", "[0]"])
    return step + (random_path(rng, inner) if rng.random() < 0.7 else "")


@pytest.mark.parametrize("version", ["8.0", "9"])
def test_partial_json_updates_give_whole_documents(aglet, mysql_of, version):
    database, rng = mysql_of(version), random.Random(2)
    database.sql("CREATE TABLE t (id INT PRIMARY KEY, undeclared JSON, v JSON, other JSON, n INT)")
    history = []
    with database.connect() as connection, connection.cursor() as cursor:
        cursor.execute("SET binlog_row_value_options = PARTIAL_JSON")
        for step in range(600):
            if step % 20 == 0:
                start = json.dumps({"padding that makes changes shorter": "x" * 999, "v": [{}, random_document(rng)]})
                cursor.execute("REPLACE INTO t VALUES (1, %s, %s, %s, 0)", (start, start, rng.choice([start, None])))
            else:
                value = "v"
                for _ in range(rng.randint(1, 3)):
                    function = rng.choice(["JSON_SET", "JSON_SET", "JSON_REPLACE", "JSON_REMOVE"])
                    arguments = [connection.escape("$.v" + random_path(rng, json.loads(history[-1][0]).get("v")))]
                    if function != "JSON_REMOVE":
                        arguments.append(f"CAST({connection.escape(json.dumps(random_document(rng, 2)))} AS JSON)")
                    value = f"{function}({value}, {', '.join(arguments)})"
                cursor.execute(f"UPDATE t SET v = {value}, undeclared = JSON_SET(undeclared, '$.n', n), n = n + 1")
            cursor.execute("SELECT v, other FROM t")
            history.append(cursor.fetchone())
        cursor.execute(f"SHOW BINLOG EVENTS IN '{database.sql('SHOW BINARY LOGS')[-1][0]}'")
        assert sum(event[2] == "Update_rows_partial" for event in cursor.fetchall()) > 300
    changes = aglet.query(source(database, "id INT, v STRING, other STRING", EARLIEST) + SELECT)
    assert [(change["v"], change["other"]) for change in changes if change["op"] in ("+I", "+U")] == history


CHARSETS = [
    *("ascii", "latin1", "latin2", "latin5", "latin7", "greek", "hebrew", "cp1250", "cp1251", "cp1256", "cp1257"),
    *("cp850", "cp866", "koi8r", "koi8u", "tis620", "gbk", "gb2312", "gb18030", "big5", "sjis", "cp932", "ujis"),
    *("euckr", "ucs2", "utf16", "utf16le", "utf32"),
]


def test_every_character_of_every_set_is_the_one_that_the_server_means(aglet, mysql):
    # Without the code points for private use, of which GB 18030 has since given 24 to real characters.
    characters = "".join(chr(code) for code in [*range(1, 0xD800), *range(0xF900, 0xFFFD), 0x1F600])
    mysql.sql(f"CREATE TABLE t (id INT PRIMARY KEY, {', '.join(f'{it} MEDIUMTEXT CHARSET {it}' for it in CHARSETS)})")
    converted = ", ".join(f"CONVERT(@text USING {charset})" for charset in CHARSETS)
    mysql.sql(
        f"SET sql_mode = '', @text = _utf8mb4 x'{characters.encode().hex()}'; INSERT INTO t SELECT 1, {converted}"
    )
    [(_, *found)] = by_both_paths(aglet, mysql, "id INT" + "".join(f", {charset} STRING" for charset in CHARSETS))
    [(_, *expected)] = mysql.sql("SELECT * FROM t")
    wrong = {
        charset: [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]][:20]
        for charset, ours, theirs in zip(CHARSETS, found, expected, strict=True)
        if ours != theirs
    }
    assert wrong == {}


def test_emoji_labels_take_a_privilege_only_on_older_servers(aglet, every_mysql):
    every_mysql.sql(f"""
        CREATE TABLE t (id INT PRIMARY KEY, v ENUM('😀')) CHARSET utf8mb4; INSERT INTO t VALUES (1, 1);
        CREATE USER {every_mysql.name} IDENTIFIED BY 'reader'; GRANT SELECT ON t TO {every_mysql.name}""")
    login = {"username": every_mysql.name, "password": "reader"}
    script = BATCH + source(every_mysql, "v STRING", login) + SELECT
    if every_mysql.server.version in ("5.7", "8.0", "8.4"):
        assert "CREATE TEMPORARY TABLES" in aglet.error(script)
        assert aglet.query(BATCH + source(every_mysql, "id INT", login) + SELECT) == [{"id": 1}]
        every_mysql.sql(f"GRANT CREATE TEMPORARY TABLES ON {every_mysql.name}.* TO {every_mysql.name}")
    assert aglet.query(script) == [{"v": "😀"}]


def test_a_row_past_the_limit_is_refused_and_one_under_it_is_read(aglet, private_mysql):
    database = private_mysql("--max-allowed-packet=1G", "--innodb-log-file-size=256M", version=MARIADB)
    database.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT COMPRESSED CHARSET ascii)")
    scripts = [
        f"{source(database, 'v STRING', {'scan.startup.mode': mode})} SELECT CHAR_LENGTH(v) AS size FROM source;"
        for mode in ("snapshot", "earliest-offset")
    ]
    database.sql(
        "SET column_compression_zlib_level = 1; INSERT INTO t VALUES (1, REPEAT(REPEAT('a', 1024), 255 << 10))"
    )
    assert [aglet.query(script)[0]["size"] for script in scripts] == [255 << 20] * 2
    database.sql(
        "SET column_compression_zlib_level = 1; REPLACE INTO t VALUES (1, REPEAT(REPEAT('a', 1024), 257 << 10))"
    )
    for script in scripts:
        error = aglet.error(script)
        assert f"{database.name}.t" in error and "256 MiB" in error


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
        ("SET('abc')", "1", "ARRAY<VARCHAR(2)>", 'the 3 characters of "abc"'),
        ("DATETIME", "'2300-01-01'", "TIMESTAMP(9)", "2300-01-01"),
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
