"""Real Flink judges which types an INSERT accepts."""

import itertools

from tools.peers.jvm import PeerError

TYPES = """
    BOOLEAN | TINYINT | INT | BIGINT | FLOAT | DOUBLE | DECIMAL(5, 2) | CHAR(2) | STRING | BINARY(2) | BYTES | DATE
    TIME | TIMESTAMP(3) | TIMESTAMP_LTZ(6) | ARRAY<INT> | ARRAY<BIGINT>
"""


def items(table):
    return [item.strip() for line in table.strip().splitlines() for item in line.split(" | ")]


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
