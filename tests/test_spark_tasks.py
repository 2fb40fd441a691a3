"""How `aglet.spark` divides MySQL's tables and what it sends with a task. test_spark.py has the real cluster."""

import os
import subprocess
import sys

import pytest

import aglet as package
from aglet import spark as on_spark
from tests.support.cdc import (
    BATCH,
    commits,
    create_counted_names,
    mirror,
    mirrored,
    numbers,
    random_writes,
    rows_of,
    source,
    target,
)
from tools.environment import ROOT
from tools.peers.inline_spark import InlineSpark

SMALL_CHUNKS = {"aglet.snapshot.chunk-rows": 100}


@pytest.fixture(autouse=True)
def in_the_command_lines_zone(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def run(aglet, script, spark=None, **keywords):
    spark = spark or InlineSpark()
    on_spark.run(spark, script.replace("${WAREHOUSE}", str(aglet.warehouse)), **keywords)
    return spark.jobs


def test_the_command_line_goes_on_exactly(aglet, every_mysql, caplog):
    create_counted_names(every_mysql, 3000)
    script = mirror(every_mysql, options=SMALL_CHUNKS)
    with random_writes(every_mysql, lambda rng: (rng.randint(-100, 3100),)):
        assert run(aglet, script, tasks=5) == [5]
    aglet.sql(script)
    assert mirrored(aglet) == rows_of(every_mysql)

    every_mysql.sql("DELETE FROM t WHERE id % 3 = 0")
    assert run(aglet, script) == []
    assert "runs on the driver: there is no first load to do" in caplog.text
    assert mirrored(aglet) == rows_of(every_mysql)


def test_changes_between_tasks_are_given_once(aglet, mysql):
    create_counted_names(mysql, 1000)
    spark = InlineSpark(lambda index: mysql.sql(f"UPDATE t SET name = 'before {index}'"))
    assert run(aglet, mirror(mysql), spark, tasks=4) == [4]
    stale = sum(name != "before 3" for _, name in mirrored(aglet))
    behind = sum(3 - int(name[-1]) for _, name in mirrored(aglet))
    assert 500 < stale < 900
    assert f"committed {2 * behind:,} rows" in aglet.sql(mirror(mysql).replace("100ms", "1h")).stderr
    assert mirrored(aglet) == rows_of(mysql)


def test_a_text_key_under_writes(aglet, mysql):
    columns = "id STRING PRIMARY KEY NOT ENFORCED, name STRING"
    create_counted_names(mysql, 3000)
    mysql.sql("ALTER TABLE t MODIFY id VARCHAR(20); UPDATE t SET id = CONCAT(ELT(1 + id % 3, 'é', 'E', 'f'), id)")
    mysql.sql("ANALYZE LOCAL TABLE t")
    script = mirror(mysql, columns=columns, options=SMALL_CHUNKS)
    with random_writes(mysql, lambda rng: (rng.choice("eéEfF") + str(rng.randint(1, 3000)),)):
        assert run(aglet, script, tasks=7)[0] > 1
    aglet.sql(script)
    assert mirrored(aglet, columns=columns) == sorted(rows_of(mysql))


def test_many_tasks_take_every_sparse_key_once(aglet, mysql):
    mysql.sql(f"""
        CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR(100));
        INSERT INTO t SELECT IF(n % 2, -n, n * n * n), 'x' FROM ({numbers(4000)}) numbers; ANALYZE TABLE t""")
    jobs = run(aglet, BATCH + mirror(mysql), InlineSpark(threads=8), tasks=520)
    assert 400 < jobs[0] <= 520
    assert mirrored(aglet) == rows_of(mysql)


def test_it_finishes_a_load_that_the_command_line_began(aglet, mysql):
    create_counted_names(mysql, 10_000)
    process = aglet.start(sql=mirror(mysql, options={"aglet.snapshot.chunk-rows": 2}))
    process.wait_until(lambda: commits(process))
    process.kill()
    assert 0 < len(mirrored(aglet)) < 10_000
    mysql.sql("UPDATE t SET name = 'later' WHERE id % 7 = 0")
    assert run(aglet, mirror(mysql), tasks=4)[0] >= 3
    aglet.sql(mirror(mysql))
    assert mirrored(aglet) == rows_of(mysql)


def test_shards_and_a_table_without_a_key_are_appended(aglet, mysql):
    create_counted_names(mysql, 1000)
    mysql.sql("CREATE TABLE t2 AS SELECT id + 1000 AS id, name FROM t")
    insert = "INSERT INTO target /*+ OPTIONS('write.operation' = 'bulk_insert') */ SELECT * FROM source;"
    tables = source(mysql, "id BIGINT, name STRING", {"table-name": "t.*"}) + target()
    assert run(aglet, BATCH + tables + insert, tasks=6)[0] > 2
    assert mirrored(aglet) == rows_of(mysql) + rows_of(mysql, "t2")


def test_executors_need_neither_the_drivers_environment_nor_its_catalog(aglet, mysql, monkeypatch):
    create_counted_names(mysql, 100)
    monkeypatch.setenv("SECRET_OF_DRIVER", mysql.cdc_options("t")["password"])
    monkeypatch.setenv("TZ", "Asia/Shanghai")

    def leave_the_driver(index):
        monkeypatch.delenv("SECRET_OF_DRIVER", raising=False)
        monkeypatch.setenv("TZ", "UTC")

    catalog = "CREATE CATALOG lake WITH ('type' = 'hudi', 'catalog.path' = '${WAREHOUSE}');"
    script = f"""{BATCH} {catalog} CREATE DATABASE lake.db;
        {source(mysql, options={"password": "${env:SECRET_OF_DRIVER}"})}
        CREATE TABLE lake.db.copy WITH ('write.operation' = 'insert') AS
        SELECT FROM_UNIXTIME(0) AS epoch, CAST(CURRENT_TIMESTAMP AS STRING) AS began FROM source;"""
    assert run(aglet, script, InlineSpark(leave_the_driver), tasks=3) == [3]
    query = "SELECT epoch, count(*) AS n FROM lake.db.copy GROUP BY epoch, began;"
    assert aglet.query(BATCH + catalog + query) == [{"epoch": "1970-01-01 08:00:00", "n": 100}]


def test_an_interruption_commits_nothing(aglet, mysql):
    def interrupt(index):
        if index == 2:
            raise KeyboardInterrupt

    create_counted_names(mysql, 1000)
    with pytest.raises(KeyboardInterrupt):
        run(aglet, mirror(mysql), InlineSpark(interrupt), tasks=4)
    assert not [*aglet.warehouse.rglob("*.parquet"), *aglet.warehouse.rglob("*.inflight")]
    with pytest.raises(package.InvalidError, match="at least 1"):
        run(aglet, mirror(mysql), tasks=0)


def test_the_next_writer_removes_what_a_driver_left_that_died_while_files_were_moved(aglet, mysql):
    create_counted_names(mysql, 1000)
    driver = """if True:
        import os, sys, aglet.spark
        from tools.peers.inline_spark import InlineSpark
        spark = InlineSpark(lambda index: len(spark.jobs) == 2 and index == 1 and os._exit(9))
        aglet.spark.run(spark, sys.argv[1], tasks=40)"""
    script = mirror(mysql).replace("${WAREHOUSE}", str(aglet.warehouse))
    environment = os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT / 'python'}"}
    assert subprocess.run([sys.executable, "-c", driver, script], env=environment).returncode == 9
    left = set(aglet.warehouse.rglob("*.parquet"))
    assert {".hoodie" in file.parts for file in left} == {True, False}
    assert mirrored(aglet) == []

    assert "rolled back the unfinished commit" in aglet.sql(script).stderr
    assert mirrored(aglet) == rows_of(mysql)
    assert not left & set(aglet.warehouse.rglob("*.parquet"))
