"""The changelog itself: every row once, then every change once, in order."""

import random

import pytest

from tests.support.cdc import BATCH, EARLIEST, create_names, random_writes, replay, source

SELECT = "SELECT * FROM source;"
# Each commit reaches the binlog 5 ms before a snapshot can see it.
SLOW_COMMITS = ("--sync-binlog=1", "--binlog-group-commit-sync-delay=5000")
NO_GTIDS = ("--gtid-mode=OFF", "--enforce-gtid-consistency=OFF", "--binlog-checksum=NONE")


def check_under_writes(aglet, database, columns, random_key, key="id", chunk_rows=10):
    key_columns = key.count(",") + 1
    declared = f"{columns}, name STRING, PRIMARY KEY ({key}) NOT ENFORCED"
    script = "SET 'aglet.threads' = '3';" + source(database, declared, {"aglet.snapshot.chunk-rows": chunk_rows})
    with random_writes(database, random_key, key):
        process = aglet.start("--format", "json", sql=script + SELECT)
        process.wait_until(lambda: process.stdout.count('"-U"') > 50)
    database.sql("UPDATE t SET name = 'the end' LIMIT 1")
    process.wait_until(lambda: "the end" in process.stdout)
    process.stop()
    expected = aglet.query(BATCH + source(database, declared) + SELECT)
    assert len(expected) == database.sql("SELECT COUNT(*) FROM t")[0][0]
    assert replay(process.rows, key_columns) == sorted(tuple(row.values()) for row in expected)


@pytest.mark.parametrize(
    "flags",
    [SLOW_COMMITS, SLOW_COMMITS + NO_GTIDS, ("--binlog-transaction-compression=ON", "--max-binlog-size=16384")],
    ids=["gtids", "no gtids or checksums", "compressed and rotating"],
)
def test_a_load_under_writes_is_exact(aglet, private_mysql, flags):
    database = private_mysql(*flags)
    create_names(database, 300)
    check_under_writes(aglet, database, "id BIGINT", lambda rng: (rng.randint(-10, 310),), chunk_rows=25)
    for _ in range(3):  # A commit is missed only if it is under way while its own keys are read.
        check_under_writes(aglet, database, "id BIGINT", lambda rng: (rng.randint(-10, 310),), chunk_rows=100)


def random_text(rng):
    return ("".join(rng.choices(["", "a", "A", "á", "a ", "a\t", "b", "B,", "ß", "ss", "it's", "Z", "ž"], k=3)),)


KEYS = {
    "sparse": ("id BIGINT UNSIGNED", "id DECIMAL(20, 0)", lambda r: (2 ** r.randint(6, 64) - r.randint(1, 6),)),
    "case-blind": ("id VARCHAR(20) COLLATE utf8mb4_0900_ai_ci", "id STRING", random_text),
    "case-blind and padded": ("id VARCHAR(20) COLLATE utf8mb3_general_ci", "id STRING", random_text),
    "fixed width": ("id CHAR(12) COLLATE utf8mb4_0900_ai_ci", "id STRING", random_text),
    "latin1": ("id CHAR(12) COLLATE latin1_german2_ci", "id STRING", random_text),
    "prefix": ("id TEXT COLLATE utf8mb4_bin", "id STRING", random_text),
    "float": ("id FLOAT", "id FLOAT", lambda r: (r.randint(-200, 200) / 8,)),
    "bits": ("id BIT(9)", "id INT", lambda r: (r.randrange(512),)),
    "binary": ("id BINARY(3)", "id BYTES", lambda r: (bytes(r.choices(b"\0\1 a\x80\xff", k=3)),)),
    "integers": ("a INT, b TINYINT", "a INT, b INT", lambda r: (r.randint(-12, 12), r.randint(-12, 12))),
    "years": ("a YEAR, b INT", "a INT, b INT", lambda r: (r.choice([0, 1901, 2000, 2155]), r.randint(1, 90))),
    "mixed": (
        "a ENUM('z', 'a'), b DECIMAL(4, 1), c TIMESTAMP(1), d DATE, e TIME",
        "a STRING, b DECIMAL(4, 1), c TIMESTAMP(1), d DATE, e TIME",
        lambda r: (
            r.choice("az"),
            r.choice(["-10.5", "-0.5", "0", "9.5", "10"]),
            f"2024-02-29 23:59:5{r.randint(8, 9)}.{r.choice('05')}",
            r.choice(["0999-12-31", "2024-01-01", "9999-12-31"]),
            r.choice(["00:00:00", "09:00:00", "10:00:00"]),
        ),
    ),
}


@pytest.mark.parametrize("kind", KEYS)
def test_any_key_is_exact_under_writes(aglet, mysql, kind):
    mysql_columns, columns, random_key = KEYS[kind]
    key = "id" if columns.startswith("id") else ", ".join("abcde"[: len(random_key(random.Random()))])
    index = "id(4)" if kind == "prefix" else key
    mysql.sql(f"CREATE TABLE t ({mysql_columns}, name VARCHAR(30), PRIMARY KEY ({index}))")
    rng = random.Random(1)
    keys = [random_key(rng) for _ in range(500)]
    with mysql.connect() as connection, connection.cursor() as cursor:
        cursor.executemany(f"REPLACE INTO t ({key}) VALUES ({', '.join(['%s'] * len(keys[0]))})", keys)
    check_under_writes(aglet, mysql, columns, random_key, key, chunk_rows=5)


def test_a_unique_key_serves_in_place_of_the_primary_key(aglet, mysql):
    create_names(mysql, 300)
    mysql.sql("ALTER TABLE t DROP PRIMARY KEY, ADD UNIQUE (id), ADD serial INT AUTO_INCREMENT PRIMARY KEY")
    check_under_writes(aglet, mysql, "id BIGINT", lambda rng: (rng.randint(1, 400),))


def test_a_count_is_exact_while_rows_move_between_ranges(aglet, mysql):
    create_names(mysql, 2000)
    script = source(mysql, options={"aglet.snapshot.chunk-rows": 20}) + "SELECT count(*) AS n FROM source;"
    process = aglet.start("--until-caught-up", "--format", "json", sql=script)
    rng = random.Random(2)
    with mysql.connect() as connection, connection.cursor() as cursor:
        while process.returncode is None:
            cursor.execute("UPDATE IGNORE t SET id = %s WHERE id = %s", (rng.randint(1, 4000), rng.randint(1, 4000)))
    assert process.wait().rows[-1]["n"] == 2000


def test_each_change_has_flinks_kind(aglet, mysql):
    create_names(mysql, 1)
    file, offset, *_ = mysql.sql("SHOW MASTER STATUS")[0]
    mysql.sql("""
        CREATE TABLE other LIKE t; INSERT INTO other VALUES (9, 'other'); TRUNCATE other;
        XA START 'x'; INSERT INTO other VALUES (9, 'other'); XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x';
        BEGIN; INSERT INTO t VALUES (7, 'rolled back'); ROLLBACK;
        BEGIN; UPDATE t SET name = NULL; SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; UPDATE t SET id = 2; COMMIT;
        DELETE FROM t""")
    start = {"scan.startup.specific-offset.file": file, "scan.startup.specific-offset.pos": offset}
    process = aglet.sql(
        source(mysql, options={"scan.startup.mode": "specific-offset", **start}) + SELECT, "--format", "json"
    )
    assert [tuple(row.values()) for row in process.rows] == [
        ("-U", 1, "test1"),
        ("+U", 1, None),
        ("-D", 1, None),
        ("+I", 2, None),
        ("-D", 2, None),
    ]
    assert "XA" not in process.stderr


def test_jobs_with_one_server_id_leave_each_other_alone(aglet, mysql):
    create_names(mysql, 1)
    script = source(mysql, options={"server-id": "5409-5415", "scan.startup.mode": "latest-offset"}) + SELECT
    processes = [aglet.start("--format", "json", sql=script) for _ in range(2)]
    for process in processes:
        process.wait_until(lambda process=process: mysql.sql("UPDATE t SET name = UUID()") or process.rows)
    mysql.sql("DELETE FROM t")
    for process in processes:
        process.wait_until(lambda process=process: '"-D"' in process.stdout)
        assert "trying again" not in process.stop().stderr
        assert process.rows[0]["op"] == "-U"


@pytest.mark.parametrize("compression", ["OFF", "ON"])
def test_a_transaction_may_span_batches(aglet, mysql, compression):
    create_names(mysql, 40_000)
    mysql.sql(f"SET binlog_transaction_compression = {compression}; UPDATE t SET name = MD5(name)")
    assert replay(aglet.query(source(mysql, options=EARLIEST) + SELECT)) == mysql.sql("SELECT * FROM t ORDER BY id")


def test_reading_once_needs_neither_binlog_nor_key(aglet, private_mysql):
    database = private_mysql("--skip-log-bin")
    database.sql("CREATE TABLE u (id INT, name TEXT) ENGINE = MyISAM; INSERT INTO u VALUES (1, 'a'), (1, 'a')")
    database.sql("CREATE VIEW t AS SELECT id + 1 AS id, name FROM u")
    columns = "id INT, name STRING"
    assert aglet.query(BATCH + source(database, columns) + SELECT) == [{"id": 2, "name": "a"}] * 2
    once = source(database, columns, {"scan.startup.mode": "snapshot", "table-name": "u"})
    assert aglet.query(once + "SELECT count(*) AS n FROM source;")[-1]["n"] == 2
    assert "binlog off" in aglet.error(source(database, columns, {"table-name": "u"}) + SELECT)
