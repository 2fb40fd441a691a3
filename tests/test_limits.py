"""The limits on scripts and tables in docs/guarantees.md. Those of a source are tested with that source."""

import pytest


def table(columns):
    return f"""CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, {columns}) WITH (
        'connector' = 'hudi', 'path' = '${{WAREHOUSE}}/t', 'table.type' = 'MERGE_ON_READ');"""


def wide(count):
    columns = ", ".join(f"c{n} INT" for n in range(1, count))
    return table(columns) + f"INSERT INTO t (id, c{count - 1}) VALUES (1, 7); SELECT c{count - 1} AS v FROM t;"


def deep(levels):
    value = f"{'ARRAY[' * levels}7{']' * levels}"
    upsert = f"INSERT INTO t VALUES (1, {value});"
    return table(f"a {'ARRAY<' * levels}INT{'>' * levels}") + upsert * 2 + f"SELECT a{'[1]' * levels} AS v FROM t;"


def parenthesised(levels):
    return f"SELECT {'(' * levels}7{')' * levels} AS v;"


def long_script(mebibytes):
    return f"SELECT 7 AS v; --{'x' * ((mebibytes << 20) - 100)}"


@pytest.mark.parametrize(
    ("script", "within", "past", "message"),
    [
        (wide, 10_000, 10_001, "more than 10000 columns"),
        (deep, 24, 25, "column `a`: the type is nested more than 24 deep"),
        (parenthesised, 190, 201, "nested more than 200 deep"),
        (long_script, 64, 65, "larger than 64 MiB"),
    ],
)
def test_a_limit_refuses_only_what_is_past_it(aglet, script, within, past, message):
    assert message in aglet.error(script(past))
    assert aglet.query(script(within)) == [{"v": 7}]


def test_a_row_past_the_limit_leaves_the_table_as_it_was(aglet):
    declared = table("small STRING, large STRING")
    insert = "INSERT INTO t SELECT id, x, REPEAT(REPEAT(x, 1048576), n) FROM (VALUES {}) AS v(id, x, n);"
    aglet.sql(declared + insert.format("(1, 'a', 20)"))
    error = aglet.error(declared + insert.format("(2, 'b', 1), (3, 'c', 257)"))
    assert "a row is larger than the limit of 256 MiB; its largest column is `large`" in error
    assert aglet.query(declared + "SELECT id, CHAR_LENGTH(large) AS n FROM t;") == [{"id": 1, "n": 20 << 20}]
