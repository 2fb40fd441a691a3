"""Patterns in 'database-name' and 'table-name': many tables read as one."""

import json
import os

from tests.support.aglet import with_clause
from tests.support.cdc import BATCH, commits, numbers, replay, source, stored_position
from tests.support.hudi_files import read_timeline

COLUMNS = "db STRING METADATA FROM 'database_name' VIRTUAL, tab STRING METADATA FROM 'table_name' VIRTUAL, "
COLUMNS += "id BIGINT, name STRING, PRIMARY KEY (id) NOT ENFORCED"
SHAPE = "(id BIGINT PRIMARY KEY, name VARCHAR(100))"
SELECT = "SELECT * FROM source;"


def sharded(database, **options):
    return source(database, COLUMNS, {"database-name": f"{database.name}(_eu)?", "table-name": r"t_\d+", **options})


def mirror(database, key="db, tab, id", **options):
    hudi = {"connector": "hudi", "path": "${WAREHOUSE}/target", "table.type": "MERGE_ON_READ"}
    columns = f"db STRING, tab STRING, id BIGINT, name STRING, PRIMARY KEY ({key}) NOT ENFORCED"
    declarations = f"{sharded(database, **options)} CREATE TABLE target ({columns}) {with_clause(hudi)};"
    return declarations, "SET 'execution.checkpointing.interval' = '100ms'; INSERT INTO target SELECT * FROM source;"


def rows_in_mysql(database):
    tables = database.sql(f"""
        SELECT table_schema, table_name FROM information_schema.tables
        WHERE table_schema IN ('{database.name}', '{database.name}_eu') AND table_name REGEXP '^[tT]_[0-9]+$'""")
    return sorted(database.sql(" UNION ALL ".join(f"SELECT '{d}', '{t}', id, name FROM {d}.{t}" for d, t in tables)))


def rows_in_hudi(aglet, declarations):
    return sorted(tuple(row.values()) for row in aglet.query(declarations + "SELECT * FROM target;"))


def create_shards(database):
    """Their keys repeat, their columns are in different orders, and others have names much like theirs."""
    database.sql(f"""
        CREATE DATABASE {database.name}_eu; CREATE DATABASE {database.name}_us;
        CREATE TABLE t_1 {SHAPE}; CREATE TABLE T_2 (name TEXT, extra INT, id INT PRIMARY KEY);
        CREATE TABLE {database.name}_eu.t_1 {SHAPE}; CREATE TABLE {database.name}_us.t_1 {SHAPE};
        CREATE TABLE t_1_old {SHAPE}; CREATE TABLE at_1 {SHAPE}""")
    for table in ["t_1", "T_2", "t_1_old", "at_1", f"{database.name}_eu.t_1", f"{database.name}_us.t_1"]:
        database.sql(f"INSERT INTO {table} (id, name) SELECT n, '{table}' FROM ({numbers(100)}) numbers")


def test_shards_give_one_changelog_in_the_order_of_the_binlog(aglet, every_mysql):
    create_shards(every_mysql)
    expected = rows_in_mysql(every_mysql)
    assert sorted(tuple(row.values()) for row in aglet.query(BATCH + sharded(every_mysql) + SELECT)) == expected

    process = aglet.start("--format", "json", sql=sharded(every_mysql) + SELECT)
    process.wait_until(lambda: len(process.rows) == 300)
    every_mysql.sql("""
        BEGIN; DELETE FROM T_2 WHERE id = 1; DELETE FROM at_1; UPDATE t_1 SET name = 'new' WHERE id = 1;
        INSERT INTO T_2 VALUES ('again', 0, 1); COMMIT;
        ALTER TABLE t_1 ADD first INT FIRST; INSERT INTO t_1 VALUES (0, 101, 'last')""")
    process.wait_until(lambda: len(process.rows) == 305)
    tail = [(row["op"], row["tab"], row["name"]) for row in process.stop().rows[300:]]
    assert tail == [
        ("-D", "T_2", "T_2"),
        ("-U", "t_1", "t_1"),
        ("+U", "t_1", "new"),
        ("+I", "T_2", "again"),
        ("+I", "t_1", "last"),
    ]
    assert replay(process.rows, key_columns=3) == rows_in_mysql(every_mysql)


def test_a_key_that_repeats_across_shards_is_stored_once(aglet, mysql):
    create_shards(mysql)
    declarations, insert = mirror(mysql, key="id")
    aglet.sql(declarations + insert)
    assert sorted(row[2] for row in rows_in_hudi(aglet, declarations)) == list(range(1, 101))


def test_shards_that_appear_are_loaded_whether_the_job_runs_or_not(aglet, mysql):
    create_shards(mysql)
    declarations, insert = mirror(mysql, **{"aglet.snapshot.chunk-rows": 7})
    process = aglet.start(sql=declarations + insert)
    process.wait_until(lambda: commits(process))
    mysql.sql("CREATE TABLE t_3 LIKE T_2; INSERT INTO t_3 SELECT * FROM T_2; RENAME TABLE t_1_old TO t_4")

    def change_until_loaded():
        mysql.sql("UPDATE t_4 SET name = UUID() WHERE id % 9 = 0; UPDATE t_3 SET id = id + 1000 ORDER BY id LIMIT 1")
        return len(rows_in_hudi(aglet, declarations)) == 500

    process.wait_until(change_until_loaded)
    process.wait_until(lambda: rows_in_hudi(aglet, declarations) == rows_in_mysql(mysql))
    process.kill()

    mysql.sql(f"""
        CREATE TABLE t_5 (id BIGINT PRIMARY KEY); INSERT INTO t_5 VALUES (1); ALTER TABLE t_5 ADD name TEXT;
        CREATE TABLE t_6 {SHAPE}; INSERT INTO t_6 VALUES (1, 'brief'); DROP TABLE t_6; DELETE FROM t_4 WHERE id < 50""")
    aglet.sql(declarations + insert)
    assert rows_in_hudi(aglet, declarations) == rows_in_mysql(mysql)

    mysql.sql("DROP TABLE t_4")
    assert "t_4 was one of" in aglet.error(declarations + insert)


def test_a_row_that_moves_to_a_new_shard_is_kept(aglet, mysql):
    mysql.sql(f"CREATE TABLE t_1 {SHAPE}; INSERT INTO t_1 VALUES (1, 'stays'), (2, 'moves')")
    declarations, insert = mirror(mysql, key="id")
    aglet.sql(declarations + insert)
    mysql.sql("CREATE TABLE t_2 LIKE t_1; DELETE FROM t_1 WHERE id = 2; INSERT INTO t_2 VALUES (2, 'moved')")
    aglet.sql(declarations + insert)
    assert rows_in_hudi(aglet, declarations) == rows_in_mysql(mysql)


def test_a_row_that_is_copied_before_it_is_deleted_is_kept_by_a_forced_materializer(aglet, mysql):
    mysql.sql(f"CREATE TABLE t_1 {SHAPE}; CREATE TABLE t_2 {SHAPE}; INSERT INTO t_1 VALUES (1, 'moves')")
    declarations, insert = mirror(mysql, key="id")
    script = f"SET 'table.exec.sink.upsert-materialize' = 'FORCE'; {declarations} {insert}"
    aglet.sql(script)
    mysql.sql("INSERT INTO t_2 SELECT * FROM t_1; DELETE FROM t_1")
    aglet.sql(script)
    assert rows_in_hudi(aglet, declarations) == rows_in_mysql(mysql)


def create_shards_of_which_one_loads_slowly(database):
    """In chunks of one row, t_1 is soon loaded, and t_2 is far from its highest keys."""
    database.sql(f"""
        CREATE TABLE t_1 {SHAPE}; INSERT INTO t_1 SELECT 90000 + n, 'old' FROM ({numbers(5)}) numbers;
        CREATE TABLE t_2 {SHAPE}; INSERT INTO t_2 SELECT n, '' FROM ({numbers(5000)}) numbers ORDER BY n""")


LEAVE = "DELETE FROM t_1 WHERE id > 90001"
ARRIVE = """INSERT INTO t_2 VALUES (90002, 'moved'), (90003, 'moved'), (90004, 'moved');
    UPDATE t_2 SET name = 'then changed' WHERE id = 90003; DELETE FROM t_2 WHERE id = 90004"""


def test_rows_that_move_during_the_first_load_are_in_every_commit(aglet, mysql):
    """So a kill at any time loses none, even if a long stretch of the binlog lies between leaving and arriving."""
    create_shards_of_which_one_loads_slowly(mysql)
    declarations, insert = mirror(mysql, key="id", **{"aglet.snapshot.chunk-rows": 1})
    process = aglet.start(sql=declarations + insert)
    process.wait_until(lambda: commits(process) and 90005 in [row[2] for row in rows_in_hudi(aglet, declarations)])
    process.kill()
    killed_at = read_timeline(aglet.warehouse / "target")[-1].time
    churn = f"INSERT INTO t_1 SELECT -n, '' FROM ({numbers(40000)}) numbers; DELETE FROM t_1 WHERE id < 0"
    mysql.sql(f"{LEAVE}; {churn}; {ARRIVE}")

    declarations, insert = mirror(mysql, key="id")
    aglet.sql(declarations + insert.replace("100ms", "1ms"))
    assert rows_in_hudi(aglet, declarations) == rows_in_mysql(mysql)
    timeline = read_timeline(aglet.warehouse / "target")
    times = {i.time for i in timeline if i.action == "deltacommit" and i.state == "completed" and i.time > killed_at}
    query = "SELECT id FROM target /*+ OPTIONS('read.end-commit' = '{}') */ WHERE id = 90002;"
    assert len(aglet.query(declarations + "".join(map(query.format, times)))) == len(times) > 0


def test_rows_that_move_during_the_first_load_leave_the_changelog_exact(aglet, mysql):
    create_shards_of_which_one_loads_slowly(mysql)
    mysql.sql("DELETE FROM t_2 WHERE id > 300")
    process = aglet.start("--format", "json", sql=sharded(mysql, **{"aglet.snapshot.chunk-rows": 1}) + SELECT)
    process.wait_until(lambda: any(row["id"] == 90005 for row in process.rows))
    with mysql.connect() as connection, connection.cursor() as cursor:
        for statement in ["LOCK TABLES t_1 WRITE, t_2 WRITE", LEAVE, *ARRIVE.split(";"), "UNLOCK TABLES"]:
            cursor.execute(statement)
    expected = rows_in_mysql(mysql)

    def by_id():
        last = {row["id"]: tuple(row.values()) for row in process.rows}
        return sorted(row[1:] for row in last.values() if row[0].startswith("+"))

    process.wait_until(lambda: any(row["op"] == "-D" for row in process.rows) and by_id() == expected, timeout_s=20)
    assert replay(process.stop().rows, key_columns=3) == expected


def test_a_table_is_not_a_pattern_if_it_has_just_that_name(aglet, mysql):
    mysql.sql(f"CREATE TABLE `t.+` {SHAPE}; CREATE TABLE tt {SHAPE}")
    mysql.sql("INSERT INTO `t.+` VALUES (1, 'named'); INSERT INTO tt VALUES (2, 'matched')")
    rows = aglet.query(source(mysql, options={"table-name": "t.+"}) + SELECT)
    assert [row["name"] for row in rows] == ["named"]


def test_a_position_grows_only_by_the_names_of_its_shards(aglet, mysql_of):
    database, count = mysql_of("mariadb"), int(os.environ.get("AGLET_TEST_SHARDS", 60))
    database.sql(";".join(f"CREATE TABLE t_{i} {SHAPE}" for i in range(count)))
    declarations, insert = mirror(database)
    database.sql("INSERT INTO t_0 VALUES (0, 'loaded')")
    aglet.sql(declarations + insert)
    database.sql(f"BEGIN; {';'.join(f'INSERT INTO t_{i} VALUES (1, {i})' for i in range(count))}; COMMIT")
    assert f"committed {count:,} rows" in aglet.sql(declarations + insert).stderr
    assert len(rows_in_hudi(aglet, declarations)) == count + 1
    assert len(json.dumps(stored_position(aglet))) < 1000 + 15 * count
