"""`aglet pipeline`: its file, its routes and transforms, and what it does when MySQL's tables change."""

import pytest

from tests.support.database import Database
from tests.support.pipelines import Pipeline, pipeline_text
from tools.environment import ROOT
from tools.peers.mysql import PASSWORD, USER

EVOLVE = {"schema.change.behavior": "evolve"}


def create(mysql, *tables):
    for table in tables:
        mysql.sql(f"""CREATE TABLE `{table}` (id INT PRIMARY KEY, n INT, name VARCHAR(9));
            INSERT INTO `{table}` VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c')""")


def test_the_example(aglet, mysql):
    mysql.sql("CREATE DATABASE shop")
    shop = Database(mysql.server, "shop")
    create(shop, "users", "tmp_users")
    for shard in ("orders_1", "orders_2"):
        shop.sql(f"""CREATE TABLE {shard} (id INT PRIMARY KEY, status ENUM('draft', 'paid'), created DATETIME);
            INSERT INTO {shard} VALUES (1, 'paid', '2024-01-31'), (2, 'draft', '2024-02-01')""")
    env = {"MYSQL_HOST": "127.0.0.1", "MYSQL_PORT": str(mysql.server.port), "MYSQL_USER": USER}
    env |= {"MYSQL_PASSWORD": PASSWORD, "WAREHOUSE": str(aglet.warehouse)}
    command = ("pipeline", ROOT / "examples/pipeline.yaml")
    aglet.run(*command, "--until-caught-up", env=env)
    shop.sql("""UPDATE orders_1 SET status = IF(id = 1, 'draft', 'paid'); ALTER TABLE orders_2 ADD note TEXT;
        UPDATE orders_2 SET note = 'x'; CREATE TABLE orders_3 LIKE orders_1;
        INSERT INTO orders_3 SELECT * FROM orders_1""")
    aglet.run(*command, "--until-caught-up", env=env)
    query = "SELECT shard, id, created_month, note FROM lake.lake.orders ORDER BY shard;"
    expected = [("orders_1", 2, "2024-02", None), ("orders_2", 1, "2024-01", "x"), ("orders_3", 2, "2024-02", None)]
    lake = Pipeline(aglet, shop)
    assert [tuple(row.values()) for row in lake.query(query)] == expected
    assert sorted(folder.name for folder in (aglet.warehouse / "lake").iterdir()) == ["orders", "shop_users"]

    # The script that it prints writes the same tables.
    script = aglet.run(*command, "--sql", env=env).stdout
    aglet.run("verify", aglet.warehouse / "lake/shop_users", sql=script, env=env)
    aglet.warehouse.rename(aglet.warehouse.with_name("aside"))
    aglet.sql(script, env=env)
    assert [tuple(row.values()) for row in lake.query(query)] == expected


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("  port:", "  prot:", 4, "did you mean 'port'"),
        ("  port:", "\tport:", 4, "not tabs"),
        ('"mysql"', "postgres", 2, "not supported"),
        (f'"{PASSWORD}"', f"*{PASSWORD}", 6, "needs quotes"),
        (f'"{PASSWORD}"', f"!{PASSWORD}", 6, "needs quotes"),
        (r'.\\.*"', '.*"', 7, r"write database.\.*"),
        ("sink:", "sink:\n  path: x", 11, "given twice"),
        ("sink:", "sink:\n  table.properties.table.typ: x", 9, "table.type"),
        ("sink:", "sink:\n  hoodie.table.type: MERGE", 9, "MERGE_ON_READ"),
        ("sink:", "sink:\n  exclude.schema.changes: [drop.colum]", 9, "not a kind of schema change"),
        ("pipeline:", "pipelin:", 11, "no section 'pipelin'"),
        ("pipeline:", "pipeline:\n  schema.change.behavior: all", 12, "try_evolve"),
        ("pipeline:", "pipeline:\n  local-time-zone: Mars", 12, "Asia/Shanghai"),
        ("pipeline:", "pipeline:\n  user-defined-function:\n    - name: f", 12, "not supported"),
        ("pipeline:", "route:\n  - source-table: a.b\npipeline:", 12, "needs the key 'sink-table'"),
        ("pipeline:", "transform:\n  - source-table: a.b\n    projection: *, id\npipeline:", 13, r"\*"),
        ("pipeline:", "transform:\n  - source-table: a.b\n    projection: id + 1\npipeline:", 13, "needs a name"),
        ("pipeline:", "transform:\n  - source-table: a.b\n    filter: a); DROP TABLE (b\npipeline:", 13, "brackets"),
        ("pipeline:", "transform:\n  - source-table: a.b\n    filter: a LIKE 'x%'\npipeline:", 13, "regular expr"),
    ],
)
def test_a_fault_in_the_file_is_told_by_line(aglet, mysql, old, new, line, message):
    lake = Pipeline(aglet, mysql)
    lake.file.write_text(lake.file.read_text().replace(old, new))
    error = lake.error()
    assert f"pipeline.yaml:{line}: " in error
    assert message in error
    assert PASSWORD not in error


def test_a_file_from_windows_and_every_kind_of_transform(aglet, mysql):
    mysql.sql("""CREATE TABLE t_a (id INT PRIMARY KEY, name TEXT, flag BOOL, secret INT, at TIMESTAMP NULL);
        INSERT INTO t_a VALUES (1, 'a', 1, 0, '2024-01-01 20:00:00+00:00'),
        (2, 'b', 0, 0, NULL), (3, 'c', 0, 1, NULL)""")
    projection = """id, UPPER(name) name, flag, -- a comment
        DATE_FORMAT(`at`, 'dd HH') AS `hour`, __schema_name__ || '.' || __table_name__ AS origin,
        __data_event_type__ AS op, op_ts / 1000 AS second_of_change"""
    rule = {"source-table": rf"{mysql.name}.\.*", "projection": projection, "filter": "name <> 'B' AND secret = 0"}
    sections = {
        "source": {"metadata.list": "op_ts"},
        "pipeline": {"local-time-zone": "Asia/Shanghai"},
        "transform": [rule | {"table-options": "table.type=COPY_ON_WRITE,comment=x"}],
        "route": [{"source-table": rf"{mysql.name}.t_(\.*)", "sink-table": name} for name in ("x.y$1", "z")],
    }
    lake = Pipeline(aglet, mysql)
    lake.file.write_text("\ufeff" + pipeline_text(aglet, mysql, **sections), newline="\r\n")
    lake.catch_up()
    mysql.sql("SET timestamp = 1700000000; UPDATE t_a SET secret = 0")
    lake.catch_up()
    origin = {"origin": f"{mysql.name}.t_a"}
    assert lake.rows("ya", "x") == lake.rows("z")
    assert lake.rows("z") == [
        {"id": 1, "name": "A", "flag": True, "hour": "02 04", **origin, "op": "+I", "second_of_change": 0},
        {"id": 3, "name": "C", "flag": False, "hour": None, **origin, "op": "+U", "second_of_change": 1700000000},
    ]
    assert "=COPY_ON_WRITE" in (aglet.warehouse / "x/ya/.hoodie/hoodie.properties").read_text()
    assert PASSWORD not in aglet.run("pipeline", lake.file, "--sql").stdout

    lake.edit(**sections | {"transform": [rule | {"projection": "id, name", "filter": "id < 3"}]})
    assert "its transform has changed" in lake.catch_up().stderr
    assert lake.rows("z") == [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]


def test_names_stay_names_and_a_table_that_cannot_be_mirrored_halts_alone(aglet, mysql):
    create(mysql, "../up", "${env:HOME}", "it's ``x``; --", "a+", "aa")
    mysql.sql("CREATE TABLE keyless (a INT); INSERT INTO keyless VALUES (1); CREATE VIEW v AS SELECT 1")
    lake = Pipeline(aglet, mysql)
    error = lake.error()
    assert "3 tables halted" in error
    assert "keyless has no primary key" in error
    assert [path.name for path in aglet.warehouse.iterdir()] == [mysql.name]
    assert sorted(path.name for path in (aglet.warehouse / mysql.name).iterdir()) == ["a+", "aa", "it's `x`; --"]
    assert lake.differing("a+", "aa") == []

    job = lake.start()
    job.wait_until(lambda: "keyless has no primary key" in job.stderr)
    mysql.sql("ALTER TABLE keyless ADD PRIMARY KEY (a)")
    job.wait_until(lambda: not lake.differing("keyless"))


CHANGES = {
    "added": ("ALTER TABLE {t} ADD c INT AFTER id; UPDATE {t} SET c = 5 WHERE id = 1", False),
    "widened": ("ALTER TABLE {t} MODIFY id BIGINT, MODIFY name TEXT; UPDATE {t} SET id = 1e10 WHERE id = 1", False),
    "narrowed": ("UPDATE {t} SET n = 1e6; UPDATE {t} SET n = id; ALTER TABLE {t} MODIFY n TINYINT", False),
    "swapped": (
        """CREATE TABLE _{t}_gho LIKE {t}; ALTER TABLE _{t}_gho ADD c INT; INSERT INTO _{t}_gho SELECT *, NULL FROM {t};
        RENAME TABLE {t} TO _{t}_del, _{t}_gho TO {t}; UPDATE {t} SET c = 1 WHERE id = 1""",
        False,
    ),
    "defaulted": ("ALTER TABLE {t} ADD c INT NOT NULL DEFAULT 7", True),
    "readded": ("ALTER TABLE {t} DROP name; DO SLEEP(0.2); ALTER TABLE {t} ADD name VARCHAR(9)", True),
    "renamed": ("ALTER TABLE {t} RENAME COLUMN name TO title", True),
    "converted": ("ALTER TABLE {t} MODIFY n CHAR(5), ADD c INT; UPDATE {t} SET n = 'x' WHERE id = 1", True),
    "cut": ("SET sql_mode = ''; ALTER TABLE {t} MODIFY name VARCHAR(0)", True),
}


@pytest.mark.parametrize(
    ("running", "behavior", "table_type"), [(True, "lenient", "MERGE_ON_READ"), (False, "evolve", "COPY_ON_WRITE")]
)
def test_every_change_leaves_the_table_equal_to_mysql(aglet, mysql, running, behavior, table_type):
    create(mysql, *CHANGES)
    lake = Pipeline(aglet, mysql, pipeline={"schema.change.behavior": behavior}, sink={"hoodie.table.type": table_type})
    job = lake.start()
    job.wait_until(lambda: "caught up" in job.stderr)
    if not running:
        job.stop()
    for table, (change, _) in CHANGES.items():
        mysql.sql(f"DELETE FROM {table} WHERE id = 2; {change.format(t=table)}; DELETE FROM {table} WHERE id = 3")
    create(mysql, "late")
    if running:
        job.wait_until(lambda: not lake.differing(*CHANGES, "late"))
        job.stop()
    else:
        job = lake.catch_up()
    assert lake.differing(*CHANGES, "late") == []
    assert {t: f".{t}: loading it again" in job.stderr for t in CHANGES} == {t: CHANGES[t][1] for t in CHANGES}
    assert ("name" in lake.rows("renamed")[0]) == (behavior == "lenient")
    assert len(list((aglet.warehouse / mysql.name).iterdir())) == len(CHANGES) + 1
    assert "loading it again" not in lake.catch_up().stderr


def test_a_column_that_is_added_during_the_first_load(aglet, mysql):
    mysql.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES " + ",".join(f"({i})" for i in range(3000)))
    lake = Pipeline(aglet, mysql, source={"aglet.snapshot.chunk-rows": 5})
    job = lake.start()
    job.wait_until(lambda: "committed" in job.stderr)
    mysql.sql("ALTER TABLE t ADD c INT; UPDATE t SET c = id WHERE id % 2 = 0; DELETE FROM t WHERE id % 7 = 0")
    job.wait_until(lambda: not lake.differing("t"))
    assert "loading it again" not in job.stderr


def test_ignore_keeps_the_columns_and_exception_stops(aglet, mysql):
    create(mysql, "t")
    lake = Pipeline(aglet, mysql, pipeline={"schema.change.behavior": "ignore"})
    lake.catch_up()
    mysql.sql("ALTER TABLE t ADD c INT DEFAULT 1, MODIFY n BIGINT, DROP name; UPDATE t SET n = 0 WHERE id = 1")
    lake.catch_up()
    assert lake.rows("t")[:2] == [{"id": 1, "n": 0, "name": None}, {"id": 2, "n": 20, "name": "b"}]
    mysql.sql("UPDATE t SET n = 1e10")
    assert "10000000000" in lake.error()
    lake.edit(pipeline={"schema.change.behavior": "exception"})
    assert "column `c` is added, and schema.change.behavior is exception" in lake.error()
    lake.catch_up("--reload", f"{mysql.name}.t")
    assert lake.differing("t") == []


@pytest.mark.parametrize(
    ("sections", "ids"),
    [({}, None), ({"pipeline": EVOLVE}, [9]), ({"sink": {"exclude.schema.changes": ["truncate"]}}, [1, 2, 3, 4, 9])],
)
def test_truncate(aglet, mysql, sections, ids):
    create(mysql, "t", "u")
    lake = Pipeline(aglet, mysql, **sections)
    lake.catch_up()
    mysql.sql("INSERT INTO t (id) VALUES (4); TRUNCATE t; INSERT INTO t (id) VALUES (9); DELETE FROM u WHERE id = 1")
    if ids is None:
        assert f"--reload {mysql.name}.t" in lake.error()
        assert [row["id"] for row in lake.rows("t")] == [1, 2, 3, 4]
        assert lake.differing("u") == []
        lake.catch_up("--reload", f"{mysql.name}.t")
    lake.catch_up()
    assert [row["id"] for row in lake.rows("t")] == (ids or [9])


def test_a_table_that_is_dropped_keeps_its_rows_until_it_comes_back(aglet, mysql):
    create(mysql, "t", "u")
    lake = Pipeline(aglet, mysql, pipeline=EVOLVE)
    job = lake.start()
    job.wait_until(lambda: "caught up" in job.stderr)
    mysql.sql("DELETE FROM t WHERE id = 1; DROP TABLE t")
    job.wait_until(lambda: "no longer fed" in job.stderr)
    assert [row["id"] for row in lake.rows("t")] == [2, 3]
    mysql.sql("CREATE TABLE t (id INT PRIMARY KEY, n DATE); INSERT INTO t VALUES (7, '2024-01-31')")
    job.wait_until(lambda: not lake.differing("t"))
    job.stop()


def test_shards_are_altered_one_by_one_and_loaded_again_together(aglet, mysql):
    create(mysql, "s1", "s2")
    mysql.sql("UPDATE s2 SET id = id + 10; CREATE VIEW t AS SELECT * FROM s1")
    lake = Pipeline(aglet, mysql, route=[{"source-table": rf"{mysql.name}.s\d", "sink-table": "t"}])
    job = lake.start()
    job.wait_until(lambda: "caught up" in job.stderr)
    mysql.sql("ALTER TABLE s1 ADD c INT DEFAULT 1, MODIFY n TEXT; DELETE FROM s2 WHERE id = 11")
    job.wait_until(lambda: [row.get("c") for row in lake.rows("t", check=False)] == [1, 1, 1, None, None])
    mysql.sql("""ALTER TABLE s2 ADD c INT DEFAULT 2; CREATE TABLE s3 LIKE s1; INSERT INTO s3 (id) VALUES (21);
        ALTER VIEW t AS TABLE s1 UNION ALL TABLE s2 UNION ALL TABLE s3""")
    job.wait_until(lambda: not lake.differing("t"))
    job.stop()
    mysql.sql("DROP TABLE s2")
    assert f"rows of {mysql.name}.s2, which no longer feeds it" in lake.error()


def test_startup_modes(aglet, mysql):
    create(mysql, "t")
    lake = Pipeline(aglet, mysql, source={"scan.startup.mode": "latest-offset"})
    lake.catch_up()
    mysql.sql("ALTER TABLE t ADD c INT DEFAULT 1; INSERT INTO t (id) VALUES (4)")
    create(mysql, "late")
    lake.catch_up()
    assert lake.rows("t") == [{"id": 4, "n": None, "name": None, "c": 1}]
    assert lake.differing("late") == []

    lake.edit(source={"scan.startup.mode": "snapshot", "tables": f"{mysql.name}.late"})
    mysql.sql("DELETE FROM late WHERE id = 1")
    aglet.run("pipeline", lake.file)
    assert lake.differing("late") == []
    lake.edit()
    mysql.sql("DELETE FROM late WHERE id = 2")
    lake.catch_up()
    assert lake.differing("late") == []


def test_rows_that_no_pipeline_wrote_are_replaced_only_when_asked(aglet, mysql):
    create(mysql, "t")
    aglet.sql(f"""CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'hudi',
        'path' = '${{WAREHOUSE}}/{mysql.name}/t', 'table.type' = 'MERGE_ON_READ'); INSERT INTO t VALUES (50);""")
    lake = Pipeline(aglet, mysql)
    assert "rows that no pipeline has written" in lake.error()
    lake.catch_up("--reload", rf"{mysql.name}.\.*")
    assert lake.differing("t") == []


def test_a_compaction_that_was_planned_before_a_reload(aglet, mysql):
    create(mysql, "t")
    only_plans = {"table.properties.compaction.async.enabled": False, "table.properties.compaction.delta_commits": 1}
    lake = Pipeline(aglet, mysql, sink=only_plans)
    lake.catch_up()
    mysql.sql("UPDATE t SET n = 0")
    lake.catch_up()
    table = aglet.warehouse / mysql.name / "t"
    assert list(table.glob(".hoodie/*.compaction.requested"))
    mysql.sql("DELETE FROM t WHERE id = 3; UPDATE t SET name = id; ALTER TABLE t MODIFY name INT")
    lake.catch_up()
    aglet.run("compact", "--path", table)
    aglet.run("verify", table)
    assert lake.differing("t") == []
