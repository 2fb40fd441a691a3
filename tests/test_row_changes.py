"""UPDATE, DELETE and TRUNCATE."""

import random

import pytest

from tests.support.aglet import with_clause

MOR = {"table.type": "MERGE_ON_READ"}
LAYOUTS = {
    "cow": {},
    "mor": MOR,
    "bucket-changelog": MOR | {"index.type": "BUCKET", "changelog.enabled": True},
    "partial": MOR | {"write.payload.class": "org.apache.hudi.common.model.PartialUpdateAvroPayload"},
    "appended": {"write.operation": "insert"},
}


def declare(options=None, columns="id INT PRIMARY KEY, v INT, ts INT, part STRING"):
    options = {"connector": "hudi", "path": "${WAREHOUSE}/t", **(options or {})}
    return f"CREATE TABLE t ({columns}) PARTITIONED BY (part) {with_clause(options)};\n"


def rows(aglet, table):
    return sorted((tuple(row.values()) for row in aglet.query(table + "SELECT * FROM t")), key=repr)


def commits(aglet):
    return len([path for path in (aglet.warehouse / "t/.hoodie").iterdir() if path.suffix.endswith("commit")])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_random_statements_do_what_they_say(aglet, layout):
    """Whatever the ordering field `ts`, the payload or the options for reading would make of them."""
    generator = random.Random(layout)
    table = declare(LAYOUTS[layout] | {"compaction.schedule.enabled": False})
    ids = [*range(20), *(range(10) if layout == "appended" else [])]
    model = [{"id": id, "v": n, "ts": 100, "part": "ab"[id % 2]} for n, id in enumerate(ids)]
    script = "INSERT INTO t VALUES " + ", ".join(str(tuple(row.values())) for row in model) + ";\n"
    script += "ALTER TABLE t SET ('read.streaming.enabled' = 'true', 'hoodie.datasource.query.type' = 'incremental');\n"
    changes = [
        ("v = v + 100", lambda row: {"v": row["v"] + 100}),
        ("ts = ts - 1, v = ts", lambda row: {"ts": row["ts"] - 1, "v": row["ts"]}),
        ("ts = ts + 5", lambda row: {"ts": row["ts"] + 5}),
        ("v = NULL", lambda row: {"v": None}),
        (None, None),
    ]
    if layout != "bucket-changelog":
        changes.append(("part = 'c'", lambda row: {"part": "c"}))
    for assignment, change in generator.sample(changes * 2, 2 * len(changes)):
        remainder = generator.randrange(7)
        chosen = [row for row in model if row["v"] is not None and row["v"] % 7 == remainder]
        script += f"{f'UPDATE t SET {assignment}' if change else 'DELETE FROM t'} WHERE MOD(v, 7) = {remainder};\n"
        for row in chosen:
            row.update(change(row)) if change else model.remove(row)
    aglet.sql(table + script)
    assert rows(aglet, table) == sorted((tuple(row.values()) for row in model), key=repr), script


@pytest.mark.parametrize("layout", ["cow", "partial", "appended"])
def test_nested_values_that_are_not_declared_whole_are_not_written_over(aglet, layout):
    def table(fields):
        return declare(LAYOUTS[layout], f"id INT PRIMARY KEY, ts INT, part STRING, items ARRAY<ROW<{fields}>>")

    whole = table("a INT, b DOUBLE")
    aglet.sql(whole + "INSERT INTO t SELECT 1, 1, 'a', ARRAY[ROW(1, 0.1e0)]")
    for narrow in [table("a INT"), table("a INT, b FLOAT")]:
        assert "`items.b` DOUBLE, whose values would be lost" in aglet.error(narrow + "UPDATE t SET ts = 2")
    if layout != "appended":
        upsert = table("a INT") + "INSERT INTO t SELECT 1, 2, 'a', ARRAY[ROW(1)]"
        assert "'items.b' DOUBLE, which updates would erase" in aglet.error(upsert)
    aglet.sql(whole + "UPDATE t SET ts = 3")
    assert rows(aglet, whole) == [(1, 3, "a", [{"a": 1, "b": 0.1}])]


def test_each_statement_is_one_commit_or_none(aglet):
    table = declare(MOR)
    aglet.sql(table + "INSERT INTO t VALUES (1, 1, 1, 'a'), (2, 0, 1, 'b'), (3, 3, 1, 'b')")
    for statement, message in [
        ("UPDATE t SET v = 6 / v", "by zero"),
        ("UPDATE t SET id = id + 1", "UPDATE cannot set `id`"),
        ("UPDATE t /*+ OPTIONS('index.global.enabled' = 'false') */ SET part = 'c'", "UPDATE cannot set `part`"),
        ("UPDATE t SET v = 'text'", "the column `v` is INT"),
        ("UPDATE t SET v = 1, v = 2", "`v` is set twice"),
        ("UPDATE t SET vv = 1", "did you mean `v`?"),
        ("CREATE TABLE p (a INT) WITH ('connector' = 'print'); DELETE FROM p", "not a Hudi table"),
    ]:
        assert message in aglet.error(table + statement)
    narrow = declare(MOR, "id INT PRIMARY KEY, ts INT, part STRING")
    assert "`v` INT, whose values would be lost" in aglet.error(narrow + "UPDATE t SET ts = 0")
    assert commits(aglet) == 1
    aglet.sql(table + "UPDATE t AS x SET x.ts = 6 / x.v WHERE v <> 0 AND id IN (SELECT MAX(id) FROM t)")
    assert rows(aglet, table) == [(1, 1, 1, "a"), (2, 0, 1, "b"), (3, 3, 2, "b")] and commits(aglet) == 2
    aglet.sql(table + "TRUNCATE TABLE t")
    assert rows(aglet, table) == [] and commits(aglet) == 3


def test_a_table_without_a_key(aglet):
    table = declare({"write.operation": "insert"}, "v INT, part STRING")
    aglet.sql(table + "INSERT INTO t VALUES (1, 'a'), (1, 'a'), (2, 'a'), (NULL, 'b'); DELETE FROM t WHERE v > 1")
    aglet.sql(table + "UPDATE t SET part = 'c' WHERE v = 1")
    assert rows(aglet, table) == [(1, "c"), (1, "c"), (None, "b")]


@pytest.mark.parametrize("assignment", ["v = v + 1", "v = v + 1, ts = 0"], ids=["by-key", "rewriting"])
def test_a_commit_between_reading_and_writing_is_not_lost(aglet, assignment):
    table = declare(MOR)
    aglet.sql(table + "INSERT INTO t VALUES (1, 10, 1, 'a')")
    slow = """CREATE TABLE slow (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '2', 'number-of-rows' = '5',
      'a' = 'b'); ALTER TABLE slow RESET ('a');"""
    update = aglet.start(sql=f"{table} {slow} UPDATE t SET {assignment} WHERE (SELECT COUNT(*) FROM slow) > 0")
    update.wait_until(lambda: "Altered" in update.stderr)
    aglet.sql(table + "SELECT * FROM t; INSERT INTO t VALUES (1, 20, 1, 'a')")
    update.wait()
    assert [row[1] for row in rows(aglet, table)] == [21], update.stderr
