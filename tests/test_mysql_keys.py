"""First loads along keys that are awkward to compare or to share out. AGLET_TEST_SEEDS=a-b runs more histories."""

import os
import random
import time
import uuid

import pytest

from tests.support.cdc import BATCH, mirror, mirrored, random_writes, source
from tools.peers.mysql import MARIADB

FIRST_SEED, LAST_SEED = map(int, os.environ.get("AGLET_TEST_SEEDS", "0-0").split("-"))


def random_uuid(rng):
    return uuid.UUID(int=random.Random(rng.randrange(1500)).getrandbits(128), version=rng.choice([1, 4]))


def random_spelling(rng):
    """One of several spellings that a case-blind collation with PAD SPACE calls the same."""
    word = random.Random(rng.randrange(1000)).choices("abcé号z09-", k=4)
    return "".join(rng.choice([letter, letter.upper()]) for letter in word) + rng.choice(["", "", " "])


# The server, the key's columns there and as declared, and a random key.
KEYS = {
    "case-blind text": (
        "5.7",
        "id VARCHAR(9) COLLATE utf8mb4_general_ci",
        "id STRING",
        lambda r: (random_spelling(r),),
    ),
    "gbk": ("8.0", "id CHAR(9) CHARSET gbk", "id STRING", lambda r: (random_spelling(r).replace("É", "e"),)),
    "uuid": (MARIADB, "id UUID", "id STRING", lambda r: (str(random_uuid(r)),)),
    "address": (MARIADB, "id INET6", "id STRING", lambda r: (f"{r.choice(['1', 'ffff'])}::{r.randrange(999):x}:0",)),
    "skewed and composite": (
        "9",
        "a VARCHAR(9), b BIGINT",
        "a STRING, b BIGINT",
        lambda r: (r.choice(["big", "BIG"] * 9 + ["a", "z"]), r.choice([r.randrange(900), -(2 ** r.randrange(63))])),
    ),
}


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
@pytest.mark.parametrize("kind", KEYS)
def test_a_load_stays_exact_through_kills_under_writes(aglet, mysql_of, kind, seed):
    version, stored, declared, random_key = KEYS[kind]
    database, rng = mysql_of(version), random.Random(seed)
    key = ", ".join(column.split()[0] for column in stored.split(", "))
    database.sql(f"CREATE TABLE t ({stored}, name VARCHAR(30), PRIMARY KEY ({key}))")
    keys = [random_key(rng) for _ in range(2000)]
    with database.connect() as connection, connection.cursor() as cursor:
        cursor.executemany(f"REPLACE INTO t ({key}) VALUES ({', '.join(['%s'] * len(keys[0]))})", keys)
    columns = f"{declared}, name STRING, PRIMARY KEY ({key}) NOT ENFORCED"
    script = "SET 'aglet.threads' = '3';" + mirror(database, columns=columns, options={"aglet.snapshot.chunk-rows": 4})
    with random_writes(database, random_key, key, writers=2, seed=seed):
        for _ in range(3):
            process = aglet.start(sql=script)
            process.wait_until(lambda process=process: "committed" in process.stderr)
            time.sleep(rng.uniform(0, 0.1))
            process.kill()
    aglet.sql(script)
    assert mirrored(aglet, columns=columns) == sorted(database.sql("SELECT * FROM t"))


def test_a_change_of_a_keys_letter_case_moves_the_row(aglet, mysql):
    columns = "id STRING PRIMARY KEY NOT ENFORCED, name STRING"
    mysql.sql("""
        CREATE TABLE t (id VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, name TEXT);
        INSERT INTO t VALUES ('a', 'case'), ('b', 'space'), ('e', 'accent')""")
    aglet.sql(mirror(mysql, columns=columns))
    mysql.sql("UPDATE t SET id = CASE id WHEN 'a' THEN 'A' WHEN 'b' THEN 'b ' ELSE 'é' END")
    aglet.sql(mirror(mysql, columns=columns))
    assert mirrored(aglet, columns=columns) == [("A", "case"), ("b ", "space"), ("é", "accent")]


def test_two_readers_share_any_key_without_walking_it(aglet, private_mysql):
    database = private_mysql("--slow-query-log", "--log-output=TABLE", "--long-query-time=0", version=MARIADB)
    rows = 60_000
    for stored, values in {
        "a BIGINT": "IF(seq < 63, 1 << seq, -seq)",
        "a CHAR(32)": "MD5(seq)",
        "a BINARY(16)": "UNHEX(MD5(seq))",
        "a VARCHAR(30)": "CONCAT(IF(seq % 2, 'Order-', 'order-'), seq)",
        "a VARCHAR(30) COLLATE utf8mb4_bin": "CONCAT(CHAR(19968 + seq % 20000 USING utf32), seq)",
        "a INT, b DATETIME": "IF(seq < 9, seq, 5), FROM_UNIXTIME(seq)",
    }.items():
        key = "a, b" if "," in stored else "a"
        database.sql(f"""
            CREATE OR REPLACE TABLE t ({stored}, PRIMARY KEY ({key}));
            INSERT INTO t SELECT {values} FROM seq_1_to_{rows}; ANALYZE TABLE t; TRUNCATE mysql.slow_log""")
        declared = "a BYTES" if "BINARY" in stored else "a STRING"
        script = f"SET 'aglet.threads' = '2'; {BATCH} {source(database, declared)} SELECT COUNT(*) AS n FROM source;"
        assert aglet.query(script) == [{"n": rows}]
        [(largest_part, longest_walk)] = database.sql("""
            SELECT MAX(rows_sent), MAX(rows_examined - LEAST(rows_examined, rows_sent)) FROM mysql.slow_log
            WHERE sql_text LIKE '%FORCE INDEX%'""")
        assert rows * 0.2 < largest_part < rows * 0.85 and longest_walk < 100, stored


def test_huge_rows_after_tiny_ones_take_little_memory(aglet, mysql_of):
    database = mysql_of(MARIADB)
    database.sql("""
        SET sql_log_bin = 0, column_compression_zlib_level = 1;
        CREATE TABLE t (id INT PRIMARY KEY, name LONGTEXT COMPRESSED CHARSET ascii);
        INSERT INTO t SELECT seq, IF(seq > 20000, REPEAT(REPEAT('x', 1024), 1024), '') FROM seq_1_to_20400""")
    script = f"{source(database, 'name STRING')} SELECT CHAR_LENGTH(name) AS size FROM source;"
    process = aglet.start("--format", "json", sql=f"SET 'aglet.threads' = '2'; {script}")
    process.wait_until(lambda: process.stdout.count("\n") == 20400)
    with open(f"/proc/{process.pid}/status") as status:
        peak_kb = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert sum(row["size"] for row in process.stop().rows) == 400 << 20
    assert peak_kb < 200_000
