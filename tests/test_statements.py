"""Statements that a file in tests/sql cannot test."""

import json

import pytest

from tests.support.cdc import create_names, source


def test_show_create_makes_the_same_table_and_view(aglet):
    script = """CREATE TABLE `a``b` (c AS `x y` || '''' COMMENT '''', `x y` VARCHAR(5) NOT NULL,
      t TIMESTAMP(3) METADATA, m MAP<STRING, ARRAY<INT NOT NULL>>, WATERMARK FOR t AS t, PRIMARY KEY (`x y`))
      COMMENT '注' PARTITIONED BY (`x y`) WITH ('k''' = '\t');
      CREATE TEMPORARY VIEW v (n) AS SELECT c -- why
      FROM `a``b`;"""
    shown = [aglet.sql(f"{script} SHOW CREATE {subject}").stdout for subject in ("TABLE `a``b`", "VIEW v")]
    assert aglet.sql(script + ";".join(shown)).stderr.count("already exists with the same definition") == 2


def test_json_of_multisets_intervals_and_the_current_database(aglet):
    script = "CREATE DATABASE d; USE d; SELECT COLLECT(x) AS c, CURRENT_DATABASE() AS d FROM (VALUES 'a', 'a') t (x)"
    assert aglet.query(script) == [{"c": {"a": 2}, "d": "d"}]
    assert aglet.query("SELECT INTERVAL '14' MONTH AS i") == [{"i": "+1-02"}]


def test_describe_leaves_blanks_and_explain_runs_nothing(aglet):
    script = "CREATE TABLE t (id INT PRIMARY KEY) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t');"
    assert aglet.sql(script + "DESC t").stdout.splitlines()[1:4:2] == [
        "| name | type |  null |     key | extras | watermark |",
        "|   id |  INT | FALSE | PRI(id) |        |           |",
    ]
    plan = aglet.sql(script + "EXPLAIN PLAN FOR INSERT INTO t SELECT id FROM t WHERE id > 1").stdout
    assert "Filter" in plan and "Scan" in plan and not list(aglet.warehouse.iterdir())


@pytest.mark.parametrize("begin", ["BEGIN STATEMENT SET;", "EXECUTE STATEMENT SET BEGIN"])
def test_a_statement_set_is_checked_whole_and_runs_side_by_side(aglet, begin):
    first = f"""SET execution.checkpointing.interval = 1h;
        CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');
        CREATE TABLE hole (n INT) WITH ('connector' = 'blackhole');
        CREATE TABLE shown (n INT) WITH ('connector' = 'print');
        {begin} INSERT INTO shown VALUES (0);"""
    process = aglet.run(sql=first + "INSERT INTO endless VALUES (1); END", check=False)
    assert "cannot be written" in process.stderr and not process.stdout
    assert "has no END" in aglet.error(first)
    rest = "INSERT INTO hole SELECT * FROM endless; INSERT INTO shown SELECT 1 FROM endless; END"
    process = aglet.start(sql=first + rest)
    process.wait_until(lambda: process.stdout.startswith("+I[0]\n+I[1]\n"))
    process.stop()


def test_mysql_gives_its_metadata(aglet, mysql):
    create_names(mysql, 1)
    columns = """kind STRING METADATA FROM 'row_kind' VIRTUAL, id BIGINT PRIMARY KEY, table_name STRING METADATA,
        op_ts TIMESTAMP_LTZ(3) METADATA VIRTUAL, wall TIMESTAMP(6) METADATA FROM 'op_ts',
        database_name STRING METADATA"""
    script = f"SET 'table.local-time-zone' = 'Asia/Shanghai'; {source(mysql, columns)} SELECT * FROM source"
    process = aglet.start("--format", "json", sql=script)
    process.wait_until(lambda: process.rows)
    mysql.sql("SET timestamp = 1700000000; UPDATE t SET name = 'x'; SET timestamp = 1700000001; DELETE FROM t")
    process.wait_until(lambda: len(process.rows) == 4)
    process.stop()
    times = ["1970-01-01 08:00:00", "2023-11-15 06:13:20", "2023-11-15 06:13:20", "2023-11-15 06:13:21"]
    assert [tuple(row.values()) for row in process.rows] == [
        (kind, kind, 1, "t", f"{time}.000", f"{time}.000000", mysql.name)
        for kind, time in zip(["+I", "-U", "+U", "-D"], times, strict=True)
    ]


def as_flink_prints(row):
    return f"+I[{', '.join(value if isinstance(value, str) else json.dumps(value) for value in row.values())}]"


def test_like_and_listings_are_flinks(aglet, flink):
    base = """CREATE TEMPORARY TABLE base (twice AS `id` * 2, id INT, k STRING METADATA FROM 'key' VIRTUAL,
        t TIMESTAMP(3), a ARRAY<INT NOT NULL>, p AS PROCTIME(), WATERMARK FOR t AS `t` - INTERVAL '5' SECOND,
        PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (t) WITH ('connector' = 'datagen')"""
    for derived, likeness in [
        ("(more VARCHAR(3) NOT NULL)", ""),
        ("(more DECIMAL, PRIMARY KEY (more, id) NOT ENFORCED)", "(EXCLUDING ALL INCLUDING WATERMARKS)"),
        ("(twice AS `id` + 1, WATERMARK FOR t AS `t`)", "(OVERWRITING GENERATED OVERWRITING WATERMARKS)"),
        ("(k INT METADATA)", "(EXCLUDING GENERATED OVERWRITING METADATA EXCLUDING PARTITIONS)"),
    ]:
        tables = [base, f"CREATE TEMPORARY TABLE derived {derived} WITH ('connector' = 'print') LIKE base {likeness}"]
        for listing in ["DESCRIBE derived", "SHOW TABLES LIKE 'der%'", "SHOW CURRENT DATABASE"]:
            ours = aglet.query(";".join([*tables, listing]))
            assert list(map(as_flink_prints, ours)) == flink.sql(*tables, listing)
        shown = [*tables, "SHOW CREATE TABLE derived"]
        assert "PARTITIONED BY (`t`)" in aglet.sql(";".join(shown)).stdout
        assert "PARTITIONED BY (`t`)" in flink.sql(*shown)[0]
