"""Real Flink judges the rules for types: what a cast gives, and what an INSERT accepts."""

import itertools

from tools.peers.jvm import PeerError

EXPRESSIONS = """
    1.50 | -0.0000000001 | 1e7 | 9999999e0 | 0.001e0 | 0.00099e0 | 1.5E300 | CAST(0.1 AS FLOAT) | CAST(1e10 AS FLOAT)
    CAST(2.7 AS INT) | CAST(-2.7 AS INT) | CAST(300 AS TINYINT) | CAST(3000000000 AS INT) | CAST(TRUE AS INT)
    CAST(' 12 ' AS INT) | CAST('-1.9' AS BIGINT) | CAST('1e3' AS DOUBLE) | CAST(2 AS BOOLEAN) | CAST('no' AS BOOLEAN)
    CAST(1.005 AS DECIMAL(5, 2)) | CAST(-1.005 AS DECIMAL(5, 2)) | CAST(1.005e0 AS DECIMAL(5, 2))
    CAST('1.5e2' AS DECIMAL(6, 1)) | CAST(0.004 AS DECIMAL(2, 2)) | CAST(7 AS DECIMAL)
    CAST('999.994' AS DECIMAL(5, 2))
    CAST(123456789.0123456789 AS DOUBLE) | CAST('12345678901234567890.123456789012345678' AS DECIMAL(38, 18))
    CAST('abc' AS CHAR(5)) | CAST('中文字' AS VARCHAR(2)) | CAST(X'616263' AS VARBINARY(2)) | CAST('ab' AS BYTES)
    DATE '1969-12-31' | TIME '01:02:03' | TIMESTAMP '2020-01-02 03:04:05.10' | TIMESTAMP '1900-01-02 03:04:05.123456789'
    CAST('2020-01-02' AS TIMESTAMP(3)) | CAST('2020-01-02 03:04:05.678' AS DATE) | CAST(DATE '2020-01-02' AS TIMESTAMP)
    CAST(TIMESTAMP '2020-01-02 03:04:05.678' AS TIMESTAMP(1)) | CAST(TIMESTAMP '2020-01-02 03:04:05.678' AS TIME)
    CAST(TIMESTAMP '2020-01-02 03:04:05.678' AS TIMESTAMP_LTZ(3))
    ARRAY[1, CAST(NULL AS INT)] | ARRAY[1, 2.50] | ARRAY[1.5, 1e0] | MAP['a', ARRAY[TRUE]] | ROW(1, 'a')
    1 < 1.5 | 'a' < 'b' | DATE '2020-01-02' < '2020-01-03' | 2 NOT BETWEEN 1 AND 3 | 1 IN (2, 1.0)
"""

TYPES = """
    BOOLEAN | TINYINT | INT | BIGINT | FLOAT | DOUBLE | DECIMAL(5, 2) | CHAR(2) | STRING | BINARY(2) | BYTES | DATE
    TIME | TIMESTAMP(3) | TIMESTAMP_LTZ(6) | ARRAY<INT> | ARRAY<BIGINT>
"""


def items(table):
    return [item.strip() for line in table.strip().splitlines() for item in line.split(" | ")]


def test_literals_and_casts_give_flinks_values(aglet, flink):
    expressions = items(EXPRESSIONS)
    query = "SELECT " + ", ".join(f"CAST(({text}) AS STRING) AS `{text}`" for text in expressions)
    assert aglet.query(query)[0] == flink.sql(query)[0]


def test_insert_accepts_the_types_that_flink_does(aglet, flink):
    def flink_accepts(tables, insert):
        try:
            flink.sql(*tables, "EXPLAIN " + insert)
        except PeerError as error:
            assert "do not match" in str(error)
            return False
        return True

    differences = []
    for given, wanted in itertools.permutations(items(TYPES), 2):
        tables = (
            f"CREATE TABLE s (c {given}) WITH ('connector' = 'datagen', 'number-of-rows' = '9')",
            f"CREATE TABLE t (c {wanted}) WITH ('connector' = 'blackhole')",
        )
        insert = "INSERT INTO t SELECT c FROM s"
        ours = aglet.sql(";".join([*tables, insert]), check=False)
        assert ours.returncode == 0 or f"the column `c` is {wanted}" in ours.stderr
        if (ours.returncode == 0) != flink_accepts(tables, insert):
            differences.append((given, wanted, ours.returncode))
    assert differences == []
