"""MySQL into Hudi: the table must equal its source, whatever happens on the way."""

import contextlib
import random
import signal
import time
from pathlib import Path

import pymysql
import pytest

from tests.support.cdc import (
    TABLE_TYPES,
    binlog_readers,
    commits,
    create_names,
    mirror,
    mirrored,
    random_writes,
    rows_of,
)

SMALL_CHUNKS = {"aglet.snapshot.chunk-rows": 40}


def spark_rows(rows):
    return sorted((row["id"], row.get("name")) for row in rows)


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_the_import_script_gives_spark_exactly_mysqls_rows(aglet, mysql, spark, table_type):
    create_names(mysql, 20_000)
    mysql.sql("ALTER TABLE t MODIFY id INT NOT NULL AUTO_INCREMENT, RENAME TO mysql_cdc")
    script = (Path(__file__).parents[1] / "examples" / "mysql-import.sql").read_text()
    script = script.replace("hdfs://127.0.0.1:8020/tmp/hudi", "${WAREHOUSE}")
    script = script.replace("'3306'", f"'{mysql.server.port}'").replace("'test'", f"'{mysql.name}'")
    script = script.replace("MERGE_ON_READ", table_type)
    path = aglet.warehouse / "flink_hudi_mysql_cdc"

    def run_and_check(name):
        process = aglet.sql(script, "--format", "json")
        expected = rows_of(mysql, "mysql_cdc")
        assert [row["EXPR$0"] for row in process.rows] == [len(expected)] * 2
        assert "abc123" not in process.stdout + process.stderr
        for version in ("0.15.0", "1.2.0"):
            assert spark_rows(spark(version).read(path, "id", "name")) == expected
            spark(version).sql(f"CREATE TABLE {name} (id int, name varchar(100)) using hudi location '{path}'")
            assert spark_rows(spark(version).sql(f"SELECT id, name FROM {name}")) == expected

    run_and_check(f"loaded_{table_type}")
    mysql.sql("""
        UPDATE mysql_cdc SET name = 'a lower name' WHERE id % 100 = 1;
        UPDATE mysql_cdc SET name = NULL WHERE id % 100 = 2;
        UPDATE mysql_cdc SET id = id + 50000 WHERE id % 100 = 3;
        DELETE FROM mysql_cdc WHERE id % 100 IN (4, 5);
        INSERT INTO mysql_cdc VALUES (4, 'again'), (NULL, '新')""")
    run_and_check(f"changed_{table_type}")
    assert not [file for file in path.rglob("*") if file.is_file() and b"abc123" in file.read_bytes()]


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_it_stays_exact_through_kills_under_writes(aglet, mysql, spark, table_type):
    create_names(mysql, 10_000)
    script = mirror(mysql, table_type, options=SMALL_CHUNKS)
    rng = random.Random(table_type)
    with random_writes(mysql, lambda rng: (rng.randint(-100, 11_000),)):
        for round_ in range(14):
            process = aglet.start(sql=script)
            if round_ % 2:  # Progress does not depend on the machine's speed.
                process.wait_until(lambda process=process: commits(process))
            time.sleep(rng.uniform(0, 0.25))
            assert process.returncode is None, process.stderr
            process.kill()
        aglet.sql(script)
    aglet.sql(script)
    assert mirrored(aglet, table_type) == rows_of(mysql)
    assert spark_rows(spark("1.2.0").read(aglet.warehouse / "target", "id", "name")) == rows_of(mysql)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_commits_a_partial_load_and_the_next_run_reads_only_the_rest(aglet, mysql, number):
    create_names(mysql, 20_000)
    script = mirror(mysql, options={"aglet.snapshot.chunk-rows": 2}).replace("100ms", "1h")

    def snapshots():
        return int(mysql.sql("SHOW GLOBAL STATUS LIKE 'Com_begin'")[0][1])

    before = snapshots()
    process = aglet.start(sql=script)
    process.wait_until(lambda: snapshots() > before + 20)
    process.stop(number)
    loaded = len(mirrored(aglet))
    assert 0 < loaded < 20_000

    assert f"committed {20_000 - loaded:,} rows" in aglet.sql(mirror(mysql).replace("100ms", "1h")).stderr
    assert mirrored(aglet) == rows_of(mysql)


def test_a_text_key_resumes_in_the_middle_of_its_load(aglet, mysql):
    columns = "id STRING PRIMARY KEY NOT ENFORCED, name STRING"
    create_names(mysql, 3000)
    mysql.sql("ALTER TABLE t MODIFY id VARCHAR(20); UPDATE t SET id = CONCAT(ELT(1 + id % 3, 'é', 'E', 'f'), id)")
    script = mirror(mysql, columns=columns, options=SMALL_CHUNKS).replace("100ms", "20ms")
    with random_writes(mysql, lambda rng: (rng.choice("eéEfF") + str(rng.randint(1, 3000)),)):
        for _ in range(4):
            process = aglet.start(sql=script)
            process.wait_until(lambda process=process: commits(process))
            process.kill()
        aglet.sql(script)
    aglet.sql(script)
    assert mirrored(aglet, columns=columns) == sorted(rows_of(mysql))


def test_a_live_job_outlasts_a_crash_of_the_server(aglet, private_mysql):
    database = private_mysql()
    create_names(database, 100)
    process = aglet.start(sql=mirror(database))
    process.wait_until(lambda: commits(process))
    database.server.kill()
    database.server.start()
    database.sql("FLUSH BINARY LOGS; UPDATE t SET name = 'after' WHERE id < 10")
    process.wait_until(lambda: mirrored(aglet) == rows_of(database))
    process.stop()


def test_a_position_survives_a_new_password_and_another_name_for_the_host(aglet, mysql):
    create_names(mysql, 100)
    aglet.sql(mirror(mysql))
    user = f"{mysql.name}_reader"
    mysql.sql(f"""
        CREATE USER {user} IDENTIFIED BY 'it''s new' REQUIRE SSL;
        GRANT SELECT, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO {user};
        DELETE FROM t WHERE id > 97""")
    process = aglet.sql(mirror(mysql, options={"hostname": "localhost", "username": user, "password": "it's new"}))
    assert "committed 3 rows" in process.stderr
    assert mirrored(aglet) == rows_of(mysql)


def test_columns_that_are_not_declared_may_come_and_go(aglet, mysql):
    create_names(mysql, 10)
    aglet.sql(mirror(mysql))
    for step, clause in enumerate(
        [
            "ADD a VARCHAR(100) DEFAULT 'a' AFTER id, ADD b JSON FIRST",
            "ADD INDEX (name), ADD INDEX ((id + 1)), MODIFY a TEXT AFTER name",
            "DROP b, CHANGE a c VARCHAR(100) FIRST",
        ]
    ):
        mysql.sql(f"UPDATE t SET name = 'before {step}' WHERE id = {step + 1}; ALTER TABLE t {clause}")
        mysql.sql(f"UPDATE t SET name = 'after {step}' WHERE id = {step + 5}")
        if step > 0:
            aglet.sql(mirror(mysql))
            assert mirrored(aglet) == rows_of(mysql)


def test_a_load_lets_alter_table_through_and_outlasts_lost_connections(aglet, mysql):
    create_names(mysql, 10_000)
    mysql.sql(f"""
        CREATE USER {mysql.name} IDENTIFIED BY 'abc123';
        GRANT SELECT, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO {mysql.name}""")
    script = mirror(mysql, options={"aglet.snapshot.chunk-rows": 10, "username": mysql.name})
    with random_writes(mysql, lambda rng: (rng.randint(1, 10_000),)):
        process = aglet.start(sql=script)
        process.wait_until(lambda: commits(process))
        for clause in ["ADD a INT FIRST", "ENGINE = InnoDB", "DROP a"] * 2:
            mysql.sql(f"SET lock_wait_timeout = 20; ALTER TABLE t {clause}")
        for (session,) in mysql.sql(f"SELECT id FROM information_schema.processlist WHERE user = '{mysql.name}'"):
            with contextlib.suppress(pymysql.OperationalError):  # It has ended by itself.
                mysql.sql(f"KILL {session}")
    process.wait_until(lambda: mirrored(aglet) == rows_of(mysql))
    assert "trying again" in process.stop().stderr


def test_a_rollback_beside_a_table_that_cannot_roll_back(aglet, private_mysql):
    database = private_mysql("--gtid-mode=OFF", "--enforce-gtid-consistency=OFF")
    create_names(database, 3)
    aglet.sql(mirror(database))
    database.sql("""
        CREATE TABLE plain (n INT) ENGINE = MyISAM;
        BEGIN; DELETE FROM t; INSERT INTO plain VALUES (1); ROLLBACK;
        BEGIN; INSERT INTO t VALUES (8, 'kept'); SAVEPOINT s; DELETE FROM t; INSERT INTO plain VALUES (2);
        ROLLBACK TO s; COMMIT""")
    aglet.sql(mirror(database))
    assert mirrored(aglet) == [(1, "test1"), (2, "test2"), (3, "test3"), (8, "kept")]


def test_a_run_leaves_only_its_binlog_connection_for_the_server_to_close(aglet, private_mysql):
    database = private_mysql()
    create_names(database, 3)
    for _ in range(3):
        aglet.sql(mirror(database))
    assert len(binlog_readers(database)) <= 3
